//! What a drill found, for people, for scripts, and for CI.

use itertools::Itertools;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use serde_json::{Value, json};

use super::page::Item;
use super::table::Fit;
use super::{Page, Table};
use crate::drill::{
    Drilled, Fixture, Fixtures, LeftOut, Profile, Property, Scenario, ScenarioResult, Tried, Violation,
};
use crate::invocation::Invocation;
use crate::text::{count, list};
use crate::time;

/// What is left of 80 columns beside the scenarios' names.
const ROOM_FOR_TOPICS: usize = 59;
const CELL: usize = "passed".len();
const FEW: usize = 12;

pub struct DrillReport<'a> {
    pub drilled: &'a Drilled<'a>,
    pub left_out: &'a [LeftOut],
    pub invocation: &'a Invocation,
}

fn word(outcome: &ScenarioResult) -> &'static str {
    match outcome {
        ScenarioResult::Passed => "passed",
        ScenarioResult::Failed(_) => "failed",
        ScenarioResult::Skipped(_) => "skipped",
    }
}

fn label(topic: Option<&str>) -> &str {
    topic.unwrap_or("(no topic)")
}

fn lines(tried: &Tried, failure: &Violation) -> Vec<String> {
    let mut fixtures = tried.fixture.name();
    if let Some(partner) = tried.partner {
        fixtures += &format!(", with {}", partner.name());
    }
    if !tried.alongside.is_empty() {
        let others = list(tried.alongside.iter().map(|fixture| fixture.name()));
        fixtures += &format!(". The fault may be that of {others}, which went at the same time");
    }
    vec![
        format!("Fixture: {fixtures}"),
        format!("Sent: {}.", tried.scenario.sends()),
        format!("Seen: {}.", failure.seen),
    ]
}

/// Why a drill has no fixture, and what to do.
pub fn nothing_to_send(fixtures: &Fixtures) -> String {
    let cause = match fixtures.left_out.iter().map(|left_out| &left_out.why).unique().join("; ") {
        reasons if reasons.is_empty() => "no change is selected".to_owned(),
        reasons => reasons,
    };
    format!(
        "nothing can be sent: {cause}. The drill needs payloads that it can sign: name a folder of them or a capture with bodies, or pass --sample PROVIDER"
    )
}

impl DrillReport<'_> {
    fn number(&self, wanted: &str) -> usize {
        self.drilled.tried.iter().filter(|tried| word(&tried.result) == wanted).count()
    }

    /// The command that tries only this again.
    fn rerun(&self, tried: &Tried) -> Invocation {
        let alone = self.invocation.again().without("--require").without("--report-junit");
        let alone = alone.with("--only", tried.scenario.to_string());
        let fixtures = tried.partner.into_iter().chain([tried.fixture]).chain(tried.alongside.iter().copied());
        let topics: Option<Vec<_>> = fixtures.map(Fixture::topic).collect();
        match topics {
            // That no fixture has an effect is a failure of them all.
            Some(topics) if self.drilled.profiles.iter().any(|profile| profile.effects > 0) => {
                alone.with_each("--topic", topics.into_iter().unique())
            }
            _ => alone,
        }
    }

    /// One fixture of each topic: those that were drilled, and those that were not.
    fn topics(&self) -> (Vec<&Profile<'_>>, Vec<&Profile<'_>>) {
        let profiles = self.drilled.profiles.iter();
        let topics =
            profiles.unique_by(|profile| (&profile.fixture.fingerprint.provider.name, profile.fixture.topic()));
        topics.partition(|topic| {
            self.drilled.profiles.iter().any(|other| other.is_active() && other.fixture.has_topic_of(topic.fixture))
                || self.of_topic(topic.fixture).any(|tried| !tried.result.is_skipped())
        })
    }

    fn of_topic(&self, fixture: &Fixture) -> impl Iterator<Item = &Tried<'_>> {
        self.drilled.tried.iter().filter(move |tried| tried.fixture.has_topic_of(fixture))
    }

    /// Whether it had too many effects where the plain repeat of `same-request` had too many already.
    fn follows_from_same_request(&self, tried: &Tried) -> bool {
        let is_unsafe = |tried: &Tried| tried.result.failure().is_some_and(|failure| failure.broke == Property::Safety);
        tried.scenario.builds_on_same_request()
            && is_unsafe(tried)
            && self.of_topic(tried.fixture).any(|other| other.scenario == Scenario::SameRequest && is_unsafe(other))
    }

    fn fix(&self, tried: &Tried, failure: &Violation) -> &'static str {
        if self.follows_from_same_request(tried) {
            "mend same-request on this topic first, since this scenario sends a repeat too."
        } else {
            failure.fix
        }
    }

    /// The fixtures of the topics that were drilled, or of all if there are few. Each has its topic's number, if any.
    fn calibration(&self, drilled: &[&Profile], is_numbered: bool) -> Table {
        let mut table = Table::new([
            ("#", Fit::Drop),
            ("topic", Fit::Shorten(30)),
            ("effects", Fit::Whole),
            ("takes", Fit::Whole),
            ("fixture", Fit::Shorten(20)),
        ]);
        let place = |profile: &Profile| drilled.iter().position(|topic| topic.fixture.has_topic_of(profile.fixture));
        let profiles = &self.drilled.profiles;
        let shown = profiles.iter().filter(|profile| profiles.len() <= FEW || place(profile).is_some());
        for profile in shown.sorted_by_key(|profile| place(profile).unwrap_or(usize::MAX)) {
            let number = match place(profile) {
                Some(at) if is_numbered => (at + 1).to_string(),
                _ => String::new(),
            };
            let took = if profile.effects > 0 { time::spoken(profile.took) } else { String::new() };
            let file = profile.fixture.name();
            table.add([&number, label(profile.fixture.topic()), &profile.effects.to_string(), &took, &file]);
        }
        table
    }

    /// Scenarios down, and these topics across.
    fn matrix(&self, topics: &[(String, &Fixture)]) -> Table {
        let names = topics.iter().map(|(name, _)| name.as_str());
        let mut table = Table::new(["scenario"].into_iter().chain(names).map(|name| (name, Fit::Whole)));
        let ran = self.drilled.tried.iter().filter(|tried| !tried.result.is_skipped());
        for scenario in ran.map(|tried| tried.scenario).unique() {
            let cells = topics.iter().map(|(_, fixture)| {
                match self.of_topic(fixture).find(|tried| tried.scenario == scenario).map(|tried| &tried.result) {
                    Some(ScenarioResult::Passed) => "passed",
                    Some(ScenarioResult::Failed(_)) => "FAILED",
                    Some(ScenarioResult::Skipped(_)) | None => "-",
                }
            });
            table.add([scenario.to_string().as_str()].into_iter().chain(cells));
        }
        table
    }

    /// What the drill says nothing about, a sentence for each reason.
    fn not_covered(&self) -> Vec<String> {
        let (drilled, idle) = self.topics();
        let idle_topics =
            idle.iter().into_group_map_by(|topic| topic.why_inactive()).into_iter().sorted_by(|a, b| a.0.cmp(&b.0));
        let mut sentences = idle_topics
            .map(|(why, topics)| format!("{}: {why}", list(topics.iter().map(|topic| label(topic.fixture.topic())))))
            .collect_vec();
        sentences.extend(self.left_out.iter().map(|LeftOut { topic, changes, why }| {
            format!("{} of {}: {why}", count(*changes, "change"), label(topic.as_deref()))
        }));
        let skips =
            drilled.iter().flat_map(|topic| self.of_topic(topic.fixture)).filter_map(|tried| match &tried.result {
                ScenarioResult::Skipped(why) => Some((why, tried)),
                _ => None,
            });
        let skips = skips.collect_vec();
        for why in skips.iter().map(|(why, _)| *why).unique() {
            let skipped = || skips.iter().filter(|(own, _)| *own == why).map(|(_, tried)| tried);
            let topics = skipped().map(|tried| label(tried.fixture.topic())).unique().collect_vec();
            let is_about_the_topic = drilled.iter().any(|topic| topic.why_inactive() == *why && !topic.is_active());
            let on = if topics.len() < drilled.len() || is_about_the_topic {
                format!(" on {}", list(topics))
            } else {
                String::new()
            };
            sentences
                .push(format!("{}{on}: {why}", skipped().map(|tried| tried.scenario.to_string()).unique().join(", ")));
        }
        let gaps = self
            .drilled
            .tried
            .iter()
            .flat_map(|tried| tried.gaps.iter().map(|gap| format!("{}: {gap}", tried.scenario)));
        sentences.extend(gaps.unique());
        let is_reversed =
            |tried: &Tried| tried.scenario == Scenario::ReversedOrder && matches!(tried.result, ScenarioResult::Passed);
        if !self.drilled.sees_state && self.drilled.tried.iter().any(is_reversed) {
            sentences.push(format!(
                "{}: the final state was not checked, so an older change may overwrite a newer one; needs --state",
                Scenario::ReversedOrder
            ));
        }
        sentences
    }

    pub fn page(&self) -> Page {
        let (drilled, idle) = self.topics();
        let mut page = Page::default();
        let widths = drilled.iter().map(|topic| label(topic.fixture.topic()).len().max(CELL) + 2);
        let is_numbered = widths.sum::<usize>() > ROOM_FOR_TOPICS;
        page.table(self.calibration(&drilled, is_numbered));
        let columns = drilled.iter().zip(1..).map(|(topic, number)| {
            (if is_numbered { format!("#{number}") } else { label(topic.fixture.topic()).to_owned() }, topic.fixture)
        });
        for topics in columns.collect_vec().chunks(ROOM_FOR_TOPICS / (CELL + 2)) {
            page.table(self.matrix(topics));
        }
        let lines_not_covered = self.not_covered().into_iter().map(|sentence| sentence + ".").collect_vec();
        if !lines_not_covered.is_empty() {
            let title = "not covered".to_owned();
            page.item(Item { label: "SKIPPED".to_owned(), title, lines: lines_not_covered, ..Item::default() });
        }
        let (following, others): (Vec<_>, Vec<_>) =
            self.drilled.tried.iter().partition(|tried| self.follows_from_same_request(tried));
        for tried in others {
            if let Some(failure) = tried.result.failure() {
                page.item(Item {
                    label: failure.broke.to_string().to_uppercase(),
                    title: format!("{} on {}", tried.scenario, label(tried.fixture.topic())),
                    alarming: true,
                    lines: lines(tried, failure),
                    next: Some(format!("{} To try this alone:", failure.fix)),
                    commands: vec![self.rerun(tried)],
                });
            }
        }
        if !following.is_empty() {
            let line =
                |tried: &&Tried| format!("{} on {}: see same-request.", tried.scenario, label(tried.fixture.topic()));
            page.item(Item {
                label: "SAFETY".to_owned(),
                title: "other scenarios that send a repeat".to_owned(),
                alarming: true,
                lines: following.iter().map(line).collect(),
                ..Item::default()
            });
        }
        let results = ["passed", "failed", "skipped"].map(|word| format!("{} {word}", self.number(word))).join(", ");
        page.text(format!("{results}, on {} of {}", drilled.len(), count(drilled.len() + idle.len(), "topic")));
        page
    }

    pub fn json(&self) -> Value {
        let scenario = |tried: &Tried| {
            let failure = tried.result.failure();
            json!({
                "name": tried.scenario.to_string(),
                "topic": tried.fixture.topic(),
                "fixture": tried.fixture.name(),
                "other_fixture": tried.partner.map(Fixture::name),
                "result": word(&tried.result),
                "broke": failure.map(|failure| failure.broke.to_string()),
                "sent": tried.scenario.sends(),
                "seen": failure.map(|failure| &failure.seen),
                "fix": failure.map(|failure| self.fix(tried, failure)),
                "command": failure.map(|_| self.rerun(tried)),
                "reason": if let ScenarioResult::Skipped(why) = &tried.result { Some(why) } else { None },
            })
        };
        let fixture = |profile: &Profile| {
            json!({
                "fixture": profile.fixture.name(),
                "provider": profile.fixture.fingerprint.provider.name,
                "topic": profile.fixture.topic(),
                "status": profile.status(),
                "effects": profile.effects,
                "took_ms": profile.took.as_millis() as u64,
                "after": profile.after().map(Fixture::name),
            })
        };
        json!({
            "fixtures": self.drilled.profiles.iter().map(fixture).collect_vec(),
            "scenarios": self.drilled.tried.iter().map(scenario).collect_vec(),
            "not_covered": self.not_covered(),
            "passed": self.number("passed"),
            "failed": self.number("failed"),
            "skipped": self.number("skipped"),
        })
    }

    pub fn junit(&self) -> anyhow::Result<String> {
        let mut suite = TestSuite::new("hooksleuth drill");
        for tried in &self.drilled.tried {
            let status = match &tried.result {
                ScenarioResult::Passed => TestCaseStatus::success(),
                ScenarioResult::Failed(failure) => {
                    let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
                    let seen = lines(tried, failure).join("\n");
                    status
                        .set_type(failure.broke.to_string())
                        .set_message(format!("{}: {}", failure.broke, failure.seen))
                        .set_description(format!(
                            "{seen}\nFix: {}\nAlone: {}",
                            self.fix(tried, failure),
                            self.rerun(tried)
                        ));
                    status
                }
                ScenarioResult::Skipped(why) => {
                    let mut status = TestCaseStatus::skipped();
                    status.set_message(why.as_str());
                    status
                }
            };
            let mut case = TestCase::new(tried.scenario.to_string(), status);
            case.set_classname(format!("drill.{}", label(tried.fixture.topic()))).set_time(tried.took);
            suite.add_test_case(case);
        }
        let mut report = quick_junit::Report::new("hooksleuth");
        report.add_test_suite(suite);
        Ok(crate::mask::shown(&report.to_string()?).into_owned())
    }
}
