//! The verdict.

use jiff::tz::TimeZone;
use serde::Serialize;
use serde_json::{Value, json};

use super::Page;
use super::page::Item;
use super::timeline::Moment;
use crate::forensics::{CaseVerdict, Confidence, DetectorCheck, Finding, Incident, Need};

pub(super) fn item(finding: &Finding) -> Item {
    Item {
        label: if finding.kind.is_note() { "NOTE".to_owned() } else { finding.confidence.to_string().to_uppercase() },
        title: finding.kind.title(),
        alarming: !finding.kind.is_note() && finding.confidence != Confidence::Unknown,
        lines: finding.summary.clone(),
        next: Some(finding.next_step.clone()),
        commands: finding.command.iter().cloned().collect(),
    }
}

/// The step, its command, and what the reader must fill in.
fn next_step(finding: &Finding) -> String {
    let Some(command) = &finding.command else { return finding.next_step.clone() };
    let hints: String = command.hints().map(|hint| format!("{hint} ")).collect();
    format!("{hints}{} {command}", finding.next_step)
}

pub(super) fn findings_json(findings: &[Finding]) -> Value {
    let one = |finding: &Finding| {
        json!({
            "kind": finding.kind.to_string(),
            "confidence": finding.confidence.to_string(),
            "summary": finding.summary.join(" "),
            "next_step": next_step(finding),
            "command": finding.command,
            "registrations": finding.registrations,
            "resources": finding.resources,
            "deliveries": finding.deliveries().collect::<Vec<_>>(),
        })
    };
    findings.iter().map(one).collect()
}

pub fn page(verdict: &CaseVerdict) -> Page {
    let mut page = Page::default();
    page.text(&verdict.headline);
    verdict.findings.iter().filter(|finding| !finding.kind.is_note()).for_each(|finding| page.item(item(finding)));
    verdict.gaps.iter().for_each(|gap| page.text(gap));
    verdict.notes.iter().for_each(|note| page.text(note));
    verdict.remarks().for_each(|finding| page.item(item(finding)));
    page
}

/// The verdict as a document to hand over.
pub struct Postmortem<'a> {
    pub verdict: &'a CaseVerdict,
    /// `None` where nothing went wrong.
    pub incident: Option<Incident>,
    pub zone: &'a TimeZone,
}

impl Postmortem<'_> {
    pub fn page(&self) -> Page {
        let Some(incident) = &self.incident else { return page(self.verdict) };
        let mut whole = super::incident::opening(incident, self.zone);
        whole.heading("Findings");
        whole.0.extend(page(self.verdict).0);
        whole
    }
}

pub fn json(verdict: &CaseVerdict) -> Value {
    let check = |check: &DetectorCheck| json!({ "kind": check.kind.to_string(), "judged": check.extent.to_string(), "needs": check.lacks.map(Need::describe) });
    json!({
        "deliveries": verdict.records.deliveries(),
        "pulled_states": verdict.records.pulled_states,
        "changes": verdict.changes,
        "summary": verdict.headline,
        "findings": findings_json(&verdict.findings),
        "conclusion": verdict.conclusion.to_string(),
        "checks": verdict.checks.iter().map(check).collect::<Value>(),
        "gaps": verdict.gaps,
        "notes": verdict.notes,
    })
}

/// A timeline can be long, so it is written as it is and never made a `Value`.
#[derive(Serialize)]
pub struct WithTimeline<'a> {
    #[serde(flatten)]
    pub verdict: Value,
    pub timeline: &'a [Moment<'a>],
    pub operations: Vec<Value>,
}
