//! A route's commands run in the configuration's folder, wherever `listen` was started.

use crate::listen::Listener;
use crate::support::deliveries::orders;
use crate::support::*;

const ROUTE: &str = "[[route]]\npath = '/hooks'\nprovider = 'woocommerce'\nsecrets = ['env:SECRET']\n";

fn deliver(sandbox: &Sandbox, route: &str, state: &str) {
    sandbox.write("etc/gateway.toml", format!("{ROUTE}{route}"));
    let listener = Listener::start(sandbox, "--config etc/gateway.toml");
    assert_eq!(orders(1)[0].post(listener.port), Some(200));
    wait_until(state, || sandbox.states() == [state]);
    listener.stop();
}

#[test]
fn each_command_of_a_route_runs_beside_the_configuration() {
    let sandbox = Sandbox::new();
    sandbox.write("etc/ship.sh", "echo $HOOKSLEUTH_RESOURCE >> shipped; exit 1");
    sandbox.write("etc/status", "pending\n");
    sandbox.write("etc/answer", "done\n");
    let route = "exec = 'sh ./ship.sh'\nreconcile = 'cat answer'\ntimeout = '2s'\n\
        [route.lifecycle]\nstatus = '{body.status}'\nallow = { pending = ['processing'] }\ncurrent = 'cat status'\n";
    deliver(&sandbox, route, "succeeded");
    assert_eq!(sandbox.read("etc/shipped"), "1\n");
}

#[test]
fn the_printed_replay_runs_the_command_where_the_route_did() {
    let sandbox = Sandbox::new();
    sandbox.write("etc/bin/ship.sh", "test -e mended || exit 75; echo $HOOKSLEUTH_RESOURCE >> shipped");
    deliver(&sandbox, "exec = 'sh ./ship.sh'\nexec_dir = 'bin'\n", "retryable_failed");
    sandbox.write("etc/bin/mended", "");
    let status = sandbox.run("status --json").stdout;
    let status: Value = serde_json::from_str(&status).unwrap();
    let command = status["groups"][0]["command"].as_str().unwrap().replace("--exec ''", "--exec 'sh ./ship.sh'");
    let ran = sandbox.shell(&format!("cd / && {command} --yes --unpause")).output().unwrap();
    assert!(ran.status.success(), "{command}: {ran:?}");
    assert_eq!(sandbox.read("etc/bin/shipped"), "1\n");
}

#[test]
fn the_option_runs_in_the_working_directory() {
    let sandbox = Sandbox::new();
    sandbox.write("etc/rules.toml", "secrets = ['env:SECRET']\n");
    sandbox.capture("a.jsonl", &orders(1));
    let replay = "replay a.jsonl --config etc/rules.toml --target t --exec 'echo 1 > shipped' --yes";
    sandbox.expect(2, &format!("{replay} --exec-dir nowhere")).says("there is no such folder");
    sandbox.expect(0, replay);
    assert_eq!(sandbox.read("shipped"), "1\n");
}
