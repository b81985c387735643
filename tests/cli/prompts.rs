//! A yes is for what was asked, although the ledger may change while a person thinks.
#![cfg(target_os = "linux")]

use std::io::Write;
use std::process::Stdio;

use crate::on_both;
use crate::support::deliveries::orders;
use crate::support::*;

/// It does the work, and then fails.
const REPLAY: &str =
    "replay --secret env:SECRET --target wms --concurrency 1 --exec 'echo $HOOKSLEUTH_RESOURCE >> sent; exit 1'";

/// Runs a command at a terminal, and says yes to its question after `meanwhile`. Returns all that it showed.
fn confirm_after(sandbox: &Sandbox, arguments: &str, meanwhile: impl FnOnce()) -> String {
    sandbox.write("command", format!("hooksleuth {arguments}"));
    sandbox.write("screen", "");
    let mut terminal =
        sandbox.shell("script -qc 'sh command' /dev/null > screen").stdin(Stdio::piped()).spawn().unwrap();
    wait_until("it asks", || sandbox.read("screen").contains("[y/N]"));
    meanwhile();
    let mut keyboard = terminal.stdin.take().unwrap();
    keyboard.write_all(b"y\n").unwrap();
    terminal.wait().unwrap();
    sandbox.read("screen")
}

on_both! {
    fn a_resend_is_only_of_what_the_plan_showed_as_it_stood(sandbox) {
        let deliveries = orders(3);
        sandbox.capture("a", &deliveries[..2]);
        sandbox.capture("b", &deliveries[2..]);
        sandbox.expect(5, &format!("{REPLAY} a --yes"));
        let screen = confirm_after(&sandbox, &format!("{REPLAY} --resend uncertain"), || {
            sandbox.expect(5, &format!("{REPLAY} b --yes"));
            sandbox.expect(5, &format!("{REPLAY} a --yes --resend uncertain --resource 2"));
        });
        assert!(screen.contains("may already have done the work of 2 operations"), "{screen}");
        assert_eq!(sandbox.read("sent"), "1\n2\n3\n2\n1\n");
    }

    fn a_resend_of_new_evidence_goes_although_something_else_was_stored_meanwhile(sandbox) {
        let (deliveries, url) = (orders(2), "http://127.0.0.1:1/hooks");
        sandbox.capture("a", [&deliveries[0].clone().to(url).answered(500)]);
        sandbox.capture("b", &deliveries[1..]);
        confirm_after(&sandbox, &format!("{REPLAY} a --same-as {url} --resend uncertain"), || {
            sandbox.expect(0, "import b");
        });
        assert_eq!(sandbox.read("sent"), "1\n");
    }

    fn a_retry_leaves_what_another_run_has_tried_since(sandbox) {
        sandbox.capture("a", &orders(2));
        sandbox.expect(5, &format!("{REPLAY} a --yes"));
        confirm_after(&sandbox, "ledger retry --state uncertain", || {
            sandbox.expect(5, &format!("{REPLAY} a --yes --resend uncertain --resource 2"));
        });
        sandbox.expect(5, &format!("{REPLAY} --yes"));
        assert_eq!(sandbox.read("sent"), "1\n2\n2\n1\n");
    }
}
