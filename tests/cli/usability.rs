//! Short help, output files, and what is said of the mistakes that people make first.

use crate::support::deliveries::orders;
use crate::support::*;

#[test]
fn short_help_is_short_and_long_help_has_the_rest() {
    let sandbox = Sandbox::new();
    for command in ["explain", "replay", "listen", "drill", "status", "ledger retry", "ledger list"] {
        let help = sandbox.expect(0, &format!("{command} -h")).stdout;
        let options = help
            .split("Example")
            .next()
            .unwrap()
            .lines()
            .filter(|line| line.starts_with("  -") || line.starts_with("      --"));
        assert!(options.count() <= 11 && !help.contains("--lock-timeout"), "{help}");
        sandbox.expect(0, &format!("{command} --help")).says("--lock-timeout");
    }
    sandbox.expect(0, "replay -h").says("--to <URL>").says("--secret");
    let ran = sandbox.expect(2, "explain a.jsonl --order 37");
    assert!(ran.stderr.contains("--resource") && !ran.stderr.contains("--provider"), "{}", ran.stderr);
}

#[test]
fn a_report_goes_to_a_file_in_the_format_of_its_name() {
    let sandbox = Sandbox::new();
    sandbox.capture("a.jsonl", &orders(2));
    sandbox.write("out.md", "old ".repeat(9000));
    assert_eq!(sandbox.expect(0, "explain a.jsonl -o out.md").stdout, "");
    assert_eq!(sandbox.read("out.md"), sandbox.expect(0, "explain a.jsonl --format md").stdout);
    sandbox.expect(0, "explain a.jsonl -o out.html");
    assert!(sandbox.read("out.html").contains("<html"));
    sandbox.expect(0, "explain a.jsonl -o out.html --format json");
    assert!(sandbox.read("out.html").starts_with('{'));
    sandbox.expect(1, "explain missing.jsonl -o out.html");
    assert!(sandbox.read("out.html").starts_with('{'), "a run with no result keeps the old one");
}

#[test]
fn an_output_file_never_costs_evidence_a_ledger_or_a_send() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    sandbox.capture("a.jsonl", &orders(2));
    sandbox.expect(0, "import a.jsonl");
    sandbox.expect(2, "export a.jsonl -o ./a.jsonl").says("overwrite");
    sandbox.expect(2, "explain -o ledger.db").says("overwrite");
    sandbox.expect(1, &format!("replay a.jsonl --secret env:SECRET --to {} -o no/such/out.json", receiver.url));
    assert_eq!(
        [receiver.count(), sandbox.rows("fingerprint a.jsonl").len(), sandbox.rows("fingerprint").len()],
        [0, 2, 2]
    );
}

#[test]
fn what_is_no_evidence_is_named_for_what_it_is() {
    let sandbox = Sandbox::new();
    let ran = sandbox.expect(1, "explain 'http://ann:hunter2@127.0.0.1:1/orders?key=hunter2'");
    assert!(!ran.says("it is a URL").says("hooksleuth pull").stderr.contains("hunter2"));
    sandbox.write("ship.csv", "order_id,shipment_id,created_at\n1,S1,2026-03-14 10:00:05\n");
    sandbox.expect(1, "explain ship.csv").says("--effects ship.csv");
    for error in [
        r#"{"code":"woocommerce_rest_cannot_view","message":"Sorry, you cannot list resources.","data":{"status":401}}"#,
        r#"{"error":{"message":"Invalid API Key provided","type":"invalid_request_error"}}"#,
        r#"{"message":"Bad credentials","documentation_url":"https://docs.github.com/rest","status":"401"}"#,
        r#"{"errors":"[API] Invalid API key or access token"}"#,
    ] {
        sandbox.write("saved.json", error);
        // WooCommerce also sends such bodies to a webhook's receiver.
        let code = i32::from(!error.contains("woocommerce"));
        let ran = sandbox.expect(code, "explain saved.json");
        assert!(!ran.says("an API's error message").says("fetch them again").stdout.contains("PROVEN"));
    }
}

#[test]
fn a_log_without_bodies_leads_to_pull() {
    let sandbox = Sandbox::new();
    sandbox.write("webhooks-delivery.log", orders(3).iter().map(|order| order.logged(false)).collect::<String>());
    for options in ["--secret env:SECRET", ""] {
        sandbox.run(&format!("replay webhooks-delivery.log --dry-run {options}")).says("hooksleuth pull");
    }
    sandbox.run("explain webhooks-delivery.log --resource 2").says("no body").says("hooksleuth pull");
}

#[test]
fn in_a_wordpress_root_the_code_is_not_read() {
    let (sandbox, log) = (Sandbox::new(), orders(1)[0].logged(true));
    sandbox.write("www/wp-content/uploads/wc-logs/webhooks-delivery.log", log);
    for code in [
        "wp-config.php",
        "wp-includes/a.jsonl",
        "wp-content/plugins/shop/tests/a.jsonl",
        "wp-content/uploads/2026/a.jsonl",
    ] {
        sandbox.capture(&format!("www/{code}"), &orders(3));
    }
    for root in ["www", "www/wp-content"] {
        assert_eq!(sandbox.rows(&format!("fingerprint {root}")).len(), 1);
    }
}

#[test]
fn skipped_files_and_the_list_of_formats_are_said_once() {
    let sandbox = Sandbox::new();
    sandbox.capture("case/a.jsonl", &orders(1));
    ["case/notes.md", "case/todo.md"].iter().for_each(|name| sandbox.write(name, "call the warehouse\n"));
    assert!(!sandbox.expect(0, "explain case").says("skipped 2 files").stderr.contains("notes.md"));
    sandbox.expect(0, "explain case --verbose").says("case/notes.md");
    assert!(sandbox.expect(1, "explain case/notes.md case/todo.md").stderr.matches("hooksleuth reads").count() == 1);
}

#[test]
fn advice_on_deduping_is_left_out_of_a_plain_outage() {
    for (status, is_given) in [(200, true), (404, false)] {
        let sandbox = Sandbox::new();
        let saves =
            [(0.1, "pending"), (0.5, "processing")].map(|(at, state)| deliveries::save(at, state).answered(status));
        sandbox.capture("a.jsonl", &saves);
        let verdict = sandbox.expect(0, "explain a.jsonl").stdout;
        assert_eq!([verdict.contains("Not duplicates"), verdict.contains("delivery id")], [is_given; 2], "{verdict}");
    }
}
