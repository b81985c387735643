//! Finds out from a log that the given secret is wrong, before a replay signs pulled records with it.
//!
//! A pulled record is trusted for its seal, so any secret will sign it, and only the receiver would notice.

use itertools::Itertools;

use super::{Fingerprint, Role, Sameness};
use crate::provider::{Keys, Verdict};
use crate::text::count;
use crate::time::{MINUTE, SECOND, Time};

/// A sentence for each receiver of pulled records whose logged signatures speak against every given secret.
/// Call it after [`super::Clues::name`], which marks the log entries that bear a pulled state's signature.
pub fn doubts_about_secrets(captures: &[Vec<Fingerprint>], keys: &Keys) -> Vec<String> {
    let events = || captures.iter().flatten().filter(|d| d.role == Role::Event);
    if keys.secrets.is_empty() {
        return Vec::new();
    }
    let pulled = events().filter(|d| d.is_state() || d.signature.verdict == Verdict::Sealed);
    let routes = pulled
        .filter(|d| keys.serving(d.provider).next().is_some())
        .into_group_map_by(|d| (d.provider.name.as_str(), &d.receiver));
    let mut sentences = Vec::new();
    for ((provider, receiver), pulled) in routes.into_iter().sorted_by_key(|(route, _)| *route) {
        let logged = events().filter(|d| {
            !d.is_listed() && d.provider.name == provider && (!receiver.is_known() || d.receiver.may_be(receiver))
        });
        let logged = logged.collect_vec();
        let bears_states_signature = |d: &Fingerprint| d.sameness == Sameness::Snapshot && !d.body.is_whole();
        if logged.iter().any(|d| d.signature.verdict.matched() || bears_states_signature(d)) {
            continue;
        }
        let invalid = logged.iter().filter(|d| d.signature.verdict == Verdict::Invalid).count();
        let mismatches = invalid + logged_states(&pulled, &logged);
        if mismatches > 0 {
            sentences.push(format!(
                "the secret for {receiver} is probably wrong: it fits none of {} that it could be checked against in \
                 the log. Unless a plugin alters the payloads, the receiver would refuse a replay signed with it",
                count(mismatches, "signature")
            ));
        }
    }
    sentences
}

/// Counts the pulled states whose signature the log should hold. A state is sent just after it is modified, so those
/// are the states that a signed entry with no body follows closely.
fn logged_states(pulled: &[&Fingerprint], logged: &[&Fingerprint]) -> usize {
    let signed = logged.iter().filter(|d| d.is_opaque() && d.signature.digest.is_some());
    let entries = signed.filter_map(|d| Some((d.at()?, *d))).sorted_by_key(|(at, _)| *at).collect_vec();
    let is_logged = |state: &Fingerprint, modified: Time| {
        let later = &entries[entries.partition_point(|(at, _)| *at < modified.minus(SECOND))..];
        let mut soon = later.iter().take_while(|(at, _)| *at <= modified.plus(3 * MINUTE));
        soon.any(|(_, entry)| {
            entry.kind == state.kind && (entry.resource.is_none() || entry.resource == state.resource)
        })
    };
    let states = pulled.iter().filter(|d| d.is_state() && d.sameness == Sameness::Snapshot);
    states.unique_by(|d| d.content).filter(|d| d.modified.is_some_and(|modified| is_logged(d, modified))).count()
}
