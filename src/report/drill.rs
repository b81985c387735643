//! What a drill found, for people, for scripts, and for CI.

use itertools::Itertools;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use serde_json::{Value, json};

use super::page::Item;
use super::table::Fit;
use super::{Page, Table};
use crate::drill::{Failure, Outcome, Tried};

fn word(outcome: &Outcome) -> &'static str {
    match outcome {
        Outcome::Passed => "passed",
        Outcome::Failed(_) => "failed",
        Outcome::Skipped(_) => "skipped",
    }
}

fn number(tried: &[Tried], wanted: &str) -> usize {
    tried.iter().filter(|tried| word(&tried.result) == wanted).count()
}

fn lines(tried: &Tried, failure: &Failure) -> Vec<String> {
    vec![format!("Sent: {}.", tried.scenario.sends()), format!("Seen: {}.", failure.seen)]
}

pub fn page(tried: &[Tried]) -> Page {
    let mut table = Table::new([("scenario", Fit::Whole), ("result", Fit::Whole), ("", Fit::Wrap(30))]);
    for Tried { scenario, result, .. } in tried {
        let remark = match result {
            Outcome::Passed => String::new(),
            Outcome::Failed(failure) => failure.broke.to_string(),
            Outcome::Skipped(why) => why.clone(),
        };
        table.add([&scenario.to_string(), word(result), &remark]);
    }
    let mut page = Page::default();
    page.table(table);
    for tried in tried {
        if let Outcome::Failed(failure) = &tried.result {
            let (label, title) = (failure.broke.to_string().to_uppercase(), tried.scenario.to_string());
            page.item(Item {
                label,
                title,
                alarming: true,
                lines: lines(tried, failure),
                next: Some(failure.fix.to_owned()),
                commands: Vec::new(),
            });
        }
    }
    page.text(["passed", "failed", "skipped"].map(|word| format!("{} {word}", number(tried, word))).join(", "));
    page
}

pub fn json(tried: &[Tried]) -> Value {
    let one = |tried: &Tried| {
        let (failure, reason) = match &tried.result {
            Outcome::Passed => (None, None),
            Outcome::Failed(failure) => (Some(failure), None),
            Outcome::Skipped(why) => (None, Some(why)),
        };
        json!({
            "name": tried.scenario.to_string(),
            "result": word(&tried.result),
            "broke": failure.map(|failure| failure.broke.to_string()),
            "sent": tried.scenario.sends(),
            "seen": failure.map(|failure| &failure.seen),
            "fix": failure.map(|failure| failure.fix),
            "reason": reason,
        })
    };
    json!({ "scenarios": tried.iter().map(one).collect_vec(), "passed": number(tried, "passed"), "failed": number(tried, "failed"), "skipped": number(tried, "skipped") })
}

pub fn junit(tried: &[Tried]) -> anyhow::Result<String> {
    let mut suite = TestSuite::new("hooksleuth drill");
    for tried in tried {
        let mut status = match &tried.result {
            Outcome::Passed => TestCaseStatus::success(),
            Outcome::Failed(_) => TestCaseStatus::non_success(NonSuccessKind::Failure),
            Outcome::Skipped(_) => TestCaseStatus::skipped(),
        };
        match &tried.result {
            Outcome::Passed => &mut status,
            Outcome::Failed(failure) => status
                .set_type(failure.broke.to_string())
                .set_message(format!("{}: {}", failure.broke, failure.seen))
                .set_description(format!("{}\nFix: {}", lines(tried, failure).join("\n"), failure.fix)),
            Outcome::Skipped(why) => status.set_message(why.as_str()),
        };
        let mut case = TestCase::new(tried.scenario.to_string(), status);
        case.set_classname("drill").set_time(tried.took);
        suite.add_test_case(case);
    }
    let mut report = Report::new("hooksleuth");
    report.add_test_suite(suite);
    Ok(crate::mask::shown(&report.to_string()?).into_owned())
}
