//! Step 2: the changes that the user's lifecycle, or their system of record, does not allow.

use compact_str::format_compact;

use super::record::ChangeRecord;
use super::{Certainty, GroupChange, Obstacle, Reason};
use crate::delivery::Text;
use crate::identity::Lifecycle;

/// What the lifecycle has against one change.
#[derive(Clone, Default)]
pub enum Objection {
    #[default]
    None,
    /// The change is ignored, and uses up no key.
    Refused(Obstacle),
    /// It was allowed when it happened, but the target now has a newer status from which the lifecycle has no way back
    /// to it.
    NoWayBack(Text),
}

/// Judges one resource's changes, which are oldest first.
pub fn judge(lifecycle: &Lifecycle, changes: &[GroupChange], records: &[ChangeRecord], objections: &mut [Objection]) {
    if lifecycle.asks_system_of_record() {
        apply_system_of_record(records, objections);
    } else {
        walk(lifecycle, changes, records, objections);
        look_back(lifecycle, changes, records, objections);
    }
}

/// Goes from the oldest change on, and refuses each whose status may not follow the one before.
fn walk(lifecycle: &Lifecycle, changes: &[GroupChange], records: &[ChangeRecord], objections: &mut [Objection]) {
    let mut current: Option<&Text> = None;
    // The status of a refused change that the target acknowledged all the same. The resource may have moved on from
    // there.
    let mut acknowledged: Option<&Text> = None;
    for ((change, record), objection) in changes.iter().zip(records).zip(objections) {
        let Some(status) = &change.status else { continue };
        let went = record.standing.may_be_taken().is_some();
        if !went && !change.genuine && record.sendable.is_empty() {
            continue;
        }
        let follows = |from: &Text| lifecycle.allows(from, status);
        match current {
            Some(from) if !went && !follows(from) && !acknowledged.is_some_and(follows) => {
                *objection = Objection::Refused(Obstacle::new(Reason::Lifecycle, transition(from, status)));
                if record.certainty() >= Some(Certainty::Accepted) {
                    acknowledged = Some(status);
                }
            }
            _ => (current, acknowledged) = (Some(status), None),
        }
    }
}

/// Finds the newest status that the target has had, and objects to each older change whose status may not follow it.
fn look_back(lifecycle: &Lifecycle, changes: &[GroupChange], records: &[ChangeRecord], objections: &mut [Objection]) {
    let mut newest: Option<&Text> = None;
    for ((change, record), objection) in changes.iter().zip(records).zip(objections).rev() {
        let Some(status) = &change.status else { continue };
        let Some(had) = newest else {
            if lifecycle.names(status) && record.certainty() > Some(Certainty::Nearby) && !record.is_to_go_again() {
                newest = Some(status);
            }
            continue;
        };
        if lifecycle.allows(had, status) || matches!(objection, Objection::Refused(_)) {
            continue;
        }
        // An old state that someone replays or releases is held for them to decide. Anything else is simply refused, as
        // the lifecycle says.
        let is_for_a_person = (change.carries_state && record.arrived.is_none()) || record.standing.release.is_some();
        let waits = record.standing.state.is_sendable() && record.certainty().is_none();
        *objection = if waits && !is_for_a_person {
            Objection::Refused(Obstacle::new(Reason::Lifecycle, transition(had, status)))
        } else {
            Objection::NoWayBack(transition(had, status))
        };
    }
}

/// A change that the system of record declined stays refused. It is tried again only if an older change was settled
/// afterwards, which may have made it allowed, and the target has had no newer change.
fn apply_system_of_record(records: &[ChangeRecord], objections: &mut [Objection]) {
    let newest_taken = records.iter().rposition(|record| record.certainty().is_some());
    let mut older_settled = None;
    for (at, (record, objection)) in records.iter().zip(objections).enumerate() {
        if let Some(declined) = record.declined
            && (older_settled < Some(declined.id) || newest_taken > Some(at))
        {
            *objection = Objection::Refused(Obstacle { reason: Reason::Lifecycle, detail: declined.note.clone() });
        }
        older_settled = older_settled.max(record.settled);
    }
}

fn transition(from: &str, to: &str) -> Text {
    format_compact!("{from} to {to}")
}
