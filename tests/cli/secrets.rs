//! A secret speaks for its own provider, and no error repeats one.

use crate::listen::Listener;
use crate::support::deliveries::{orders, payment};
use crate::support::*;

fn sandbox() -> Sandbox {
    Sandbox::new().with("STRIPE_KEY", "whsec_own").with("GITHUB_KEY", SECRET)
}

#[test]
fn one_providers_secret_forges_nothing_for_another() {
    let sandbox = sandbox();
    let forged = payment("evt_1", 0.0, "pi_1", "7");
    sandbox.capture("a.jsonl", &[forged.clone(), github("guid", "1", 1.0), orders(1)[0].clone().at(2.0)]);
    sandbox.write("a.toml", r#"secrets = ["stripe=env:STRIPE_KEY", "GitHub=env:GITHUB_KEY"]"#);
    let verdicts = column(&sandbox.rows("fingerprint a.jsonl --config a.toml"), "signature");
    assert_eq!(verdicts, ["invalid", "valid", "unchecked"]);

    let listener = Listener::start(&sandbox, "--config a.toml");
    let now = forged.at((jiff::Timestamp::now().as_second() - deliveries::EPOCH) as f64);
    assert_eq!(now.clone().stripe_signed(SECRET).post(listener.port), Some(401));
    assert_eq!(orders(1)[0].post(listener.port), Some(401));
    assert_eq!(now.stripe_signed("whsec_own").post(listener.port), Some(200));
    sandbox.expect(2, "verify a.jsonl --secret strip=env:STRIPE_KEY").says("there is no provider");
}

#[test]
fn several_secrets_with_no_provider_get_a_corrected_command() {
    let (sandbox, receiver) = (sandbox(), Receiver::accepting());
    sandbox.capture("a.jsonl", &[payment("evt_1", 0.0, "pi_1", "7").answered(404), github("guid", "1", 1.0)]);
    sandbox
        .expect(2, "listen --secret env:STRIPE_KEY --secret env:SECRET")
        .says("--secret stripe=env:STRIPE_KEY --secret PROVIDER=env:SECRET");
    let options = "--secret env:STRIPE_KEY --secret env:GITHUB_KEY --sign-with env:STRIPE_KEY";
    let refused = sandbox.expect(2, &format!("replay a.jsonl {options} --to {}", receiver.url));
    let corrected = refused.stderr.lines().find_map(|line| line.trim().strip_prefix("hooksleuth ")).unwrap();
    assert_eq!(receiver.count(), 0);
    sandbox.run(corrected);
    let got = receiver.got();
    assert_eq!(got.iter().map(|request| request.json()["action"].clone()).collect::<Vec<_>>(), ["opened"]);
}

#[test]
fn a_targets_secret_signs_for_no_other_provider() {
    let (sandbox, receiver) = (sandbox(), Receiver::accepting());
    sandbox.capture("a.jsonl", &[github("guid", "1", 1.0)]);
    let ran = sandbox
        .run(&format!("replay a.jsonl --secret env:SECRET --sign-with stripe=env:STRIPE_KEY --to {}", receiver.url));
    assert_eq!((receiver.count(), ran.code == 0), (0, false));
}

#[test]
fn no_error_repeats_a_secret_that_was_put_where_its_name_goes() {
    let sandbox = sandbox();
    sandbox.capture("a.jsonl", &orders(1));
    for secret in ["whsec_Zm9vYmFy", "44782DEF547AAA06C910C43932B1EB0C", "hunter2", "c2Vj/cmV0IQ=="] {
        for source in ["env:", "stripe=env:", "file:", "evn:", "stripe="] {
            let ran = sandbox.run(&format!("verify a.jsonl --secret '{source}{secret}'"));
            assert!(ran.code > 0 && !ran.stderr.contains(&secret[..6]), "{}", ran.stderr);
        }
    }
    sandbox.expect(1, "verify a.jsonl --secret stripe=env:B2B_SECRET_2").says("B2B_SECRET_2 is not set");
}
