//! Puts the evidence into the words of the decision, as it looks from one target.

use std::ops::Range;

use compact_str::format_compact;
use foldhash::HashMap;
use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use super::TargetProfile;
use super::keys::{Judge, id_of};
use crate::decision::{
    self, Assurance, Caution, Certainty, ChangeCopy, DeliveryId, FactId, FactKind, Facts, Group, GroupChange, Keying,
    Lane, Obstacle, Outcome, Reason, Receipt, Scope, TargetId,
};
use crate::delivery::{Failure, Witness};
use crate::identity::{Doubt, Evidence, Fingerprint, Keyed, LookAlikes, Position, Reported, Role, StateDoubt};
use crate::parallel;
use crate::provider::Verdict;

/// How many one thread describes at a time.
const RESOURCES_AT_ONCE: usize = 2048;

pub(super) struct Describer<'a> {
    pub evidence: &'a Evidence,
    pub profile: &'a TargetProfile,
    pub judge: &'a Judge,
    pub facts: &'a Facts,
    pub facts_elsewhere: &'a HashMap<TargetId, Facts>,
    /// Of equally good copies, one that this says yes to goes.
    pub is_preferred: &'a (dyn Fn(&Fingerprint) -> bool + Sync),
}

impl Describer<'_> {
    /// The changes have the numbers that they have in the evidence. After them come the deliveries that
    /// are no change and that the target may have had all the same; their indexes are returned too.
    pub fn group(&self) -> (Group, Vec<usize>) {
        let evidence = self.evidence;
        let mut group = Group { histories: evidence.histories.clone(), ..Group::default() };
        group.changes.reserve(evidence.changes.len());
        let pieces = evidence.histories.chunks(RESOURCES_AT_ONCE).collect();
        parallel::map(pieces, |histories| self.changes(histories))
            .into_iter()
            .for_each(|own| group.changes.extend(own));
        let name = |at: usize| id_of(&evidence.deliveries[at]);
        group.look_alikes = evidence.look_alikes().map(|alikes| alikes.renamed(name)).collect();

        let strays = (0..evidence.deliveries.len()).filter(|at| evidence.change_of(*at).is_none());
        let strays = strays.filter(|at| self.matters(*at)).collect_vec();
        let mut by_body = HashMap::default();
        for &at in &strays {
            let (d, number) = (&evidence.deliveries[at], group.changes.len());
            let stray = self.stray(d);
            let sent =
                decision::receipt(&GroupChange { copies: [plain(d)].into(), ..GroupChange::default() }, self.facts);
            if sent.is_some() || stray.copies[0].answer.as_ref().is_some_and(|a| a.certainty == Certainty::Accepted) {
                by_body.extend(d.body_hash.map(|hash| (hash, number)));
            }
            group.histories.push(number..number + 1);
            group.changes.push(stray);
        }
        if by_body.is_empty() {
            return (group, strays);
        }
        // A copy that no given secret verifies is no change, yet the target may have acted on its bytes.
        for change in 0..evidence.changes.len() {
            let forged = evidence.copies(change).find_map(|d| by_body.get(&d.body_hash?));
            group.look_alikes.extend(forged.map(|forged| LookAlikes::new(Doubt::LikeForged, [*forged, change])));
        }
        (group, strays)
    }

    fn changes(&self, histories: &[Range<usize>]) -> Vec<GroupChange> {
        let evidence = self.evidence;
        let (mut changes, mut scope) = (Vec::with_capacity(histories.len()), Scope::default());
        for history in histories {
            let first = evidence.first(history.start);
            if scope.as_str() != first.scope() {
                scope = Scope(first.scope().into());
            }
            // A batch is about many resources, so batches take turns with each other.
            let is_batched = history.clone().any(|change| evidence.copies(change).any(|d| d.element > 0));
            let lane =
                if is_batched { Lane(xxh3_64(scope.as_str().as_bytes()).cast_signed()) } else { lane(first, &scope) };
            let past = self.unknown_past(history.clone());
            changes.extend(history.clone().map(|change| self.change(change, scope.clone(), lane, past)));
        }
        changes
    }

    fn matters(&self, at: usize) -> bool {
        let d = &self.evidence.deliveries[at];
        !self.facts.about(id_of(d)).is_empty() || (self.evidence.is_forged(at) && self.answer(d).is_some())
    }

    fn change(&self, change: usize, scope: Scope, lane: Lane, unknown_past: Option<StateDoubt>) -> GroupChange {
        let evidence = self.evidence;
        let mut copies: smallvec::SmallVec<[&Fingerprint; 2]> = evidence.copies(change).collect();
        copies.sort_by_key(|d| (d.quality(), !(self.is_preferred)(d)));
        let best = copies[0];
        // What a forgery was answered says nothing of the real change, unless it said the same.
        let is_real = |d: &Fingerprint| d.signature.verdict != Verdict::Invalid || d.content == best.content;
        // Once a provider has given up on an event, it lists it just as it does a delivered one.
        let was_unsure = copies.iter().any(|d| d.reported() == Some(Reported::Unsure));
        let counts = |d: &Fingerprint| is_real(d) && !(was_unsure && d.is_listed());
        let carrier = |d: &&Fingerprint| ChangeCopy {
            answer: if counts(d) { self.answer(d).map(Box::new) } else { None },
            elsewhere: self.elsewhere(d).map(Box::new),
            ..plain(d)
        };
        let first = evidence.first(change);
        let verdict = best.signature.verdict;
        GroupChange {
            copies: copies.iter().map(carrier).collect(),
            scope,
            lacks_source: first.lacks_source(),
            resource: first.resource.clone(),
            topic: first.topic.clone(),
            position: evidence.position(change),
            lane,
            content: best.content,
            carries_state: best.carries_state(),
            property: best.property.clone(),
            genuine: verdict.is_genuine() || verdict == Verdict::Unchecked,
            default_key: evidence.default_key(change),
            keying: self.keying(best),
            former_keys: copies.iter().flat_map(|d| self.judge.former_keys(d)).cloned().collect(),
            status: best.ruling.as_ref().and_then(|ruling| ruling.status.clone()),
            caution: self.caution(change, unknown_past).map(Box::new),
            sent_elsewhere: copies.iter().filter_map(|d| self.sent_elsewhere(d)).max(),
        }
    }

    fn stray(&self, d: &Fingerprint) -> GroupChange {
        let scope = Scope(d.scope().into());
        let flaw = if d.role == Role::Event { Reason::Invalid } else { Reason::Unverified };
        let carrier =
            ChangeCopy { flaw: Some(Box::new(flaw.into())), answer: self.answer(d).map(Box::new), ..plain(d) };
        let id = carrier.id;
        GroupChange {
            copies: [carrier].into(),
            lane: lane(d, &scope),
            scope,
            resource: d.resource.clone(),
            topic: d.topic.clone(),
            position: Position { modified: d.modified.unwrap_or_default(), arrived: d.order, written: id.row },
            content: d.content,
            default_key: format_compact!("delivery:{}.{}", id.row, id.element),
            ..GroupChange::default()
        }
    }

    fn keying(&self, d: &Fingerprint) -> Keying {
        let Some(ruling) = &d.ruling else { return Keying::Own };
        match &ruling.keyed {
            Keyed::Unmatched | Keyed::Missing(_) if !d.body.is_whole() && self.profile.rules.rules.needs_request() => {
                Keying::Bodiless
            }
            Keyed::Unmatched => Keying::Own,
            Keyed::Key(key) => Keying::Key { text: key.clone(), shared: self.profile.rules.rules.is_shared(ruling) },
            Keyed::Sync(stream) => Keying::Sync(stream.clone()),
            Keyed::Missing(field) => Keying::Missing(field.clone()),
            Keyed::Unknown => Keying::Unknown,
        }
    }

    fn caution(&self, change: usize, unknown_past: Option<StateDoubt>) -> Option<Caution> {
        let evidence = self.evidence;
        let caution = |obstacle, lifted_by| Some(Caution { obstacle, lifted_by });
        if evidence.changes[change].doubt == Some(Doubt::Scope) {
            return caution(Obstacle::new(Reason::Undecided, Doubt::Scope.explain()), None);
        }
        // A request that can itself be sent is owed, whatever a list says.
        if evidence.copies(change).any(is_whole_request) {
            return None;
        }
        let records = self.about_target(change);
        let is_declared = evidence.declared_key(change).is_some();
        let mut doubts = records.iter().filter_map(|d| d.state_doubt());
        if let Some(doubt) = doubts.find(|doubt| !is_declared || *doubt == StateDoubt::UndoneTopic) {
            return caution(Obstacle::new(Reason::CurrentState, doubt.explain()), None);
        }
        // A rule's key says that the work must happen once. Only a table of effects can say whether it has.
        if is_declared && let Some(doubt) = unknown_past {
            return caution(Obstacle::new(Reason::CurrentState, doubt.explain()), Some(Assurance::Effects));
        }
        if !evidence.copies(change).all(Fingerprint::is_listed) {
            return None;
        }
        if let Some(why) = records.iter().find_map(|d| d.why_unsure()) {
            return caution(Obstacle::new(Reason::Undecided, why), None);
        }
        if records.iter().all(|d| d.witness == Witness::EventList) && self.profile.is_beyond_loopback() {
            return caution(Reason::EventListOnly.into(), Some(Assurance::Bounds));
        }
        None
    }

    /// Why the target may have acted on a resource of which there are only pulled states to go by.
    fn unknown_past(&self, mut history: Range<usize>) -> Option<StateDoubt> {
        if history.clone().any(|change| self.evidence.copies(change).any(is_whole_request)) {
            return None;
        }
        let is_about_past = |doubt: &StateDoubt| matches!(doubt, StateDoubt::OlderResource | StateDoubt::AfterOutage);
        history.find_map(|change| self.about_target(change).iter().filter_map(|d| d.state_doubt()).find(is_about_past))
    }

    /// What the provider's own lists say of the change at this target. They have a record for each
    /// receiver, and if none is the target's, all count.
    fn about_target(&self, change: usize) -> Vec<&Fingerprint> {
        let copies = self.evidence.copies(change).filter(|d| d.is_listed());
        let own =
            copies.clone().filter(|d| self.profile.spellings().contains(&d.receiver.clone().masked())).collect_vec();
        if own.is_empty() { copies.collect() } else { own }
    }

    /// A captured answer is an earlier attempt, which the target has already had.
    fn answer(&self, d: &Fingerprint) -> Option<Receipt> {
        let profile = self.profile;
        let outcome = match d.reported() {
            _ if !profile.applies_captured_answers => return None,
            Some(Reported::Delivered) => Some(Outcome::Accepted),
            _ if d.is_listed() || d.witness == Witness::Listener => return None,
            _ => Outcome::of_answer(&d.answer),
        };
        let receiver = d.receiver.clone().masked();
        // A request seen arriving, with no answer on record, may have been acted on. On loopback such a
        // capture is a developer's fixture, made to be sent, unless it is from the receiver's own log.
        // A log may show no URL. A saved payload shows no time or signature either, and so no arrival.
        let is_logged = d.answer.failure == Some(Failure::Unrecorded);
        let has_arrived = is_logged || receiver.is_known() || d.arrival.is_some() || d.signature.digest.is_some();
        let may_be_named = profile.same_as.iter().any(|same| *same == receiver || receiver.may_be(same));
        let was_seen = has_arrived && (is_logged || may_be_named || profile.is_beyond_loopback());
        let certainty = match outcome {
            Some(outcome) => outcome.certainty()?,
            None if was_seen => Certainty::Uncertain,
            None => return None,
        };
        let (certainty, note) = if profile.spellings().contains(&receiver) {
            match outcome {
                Some(_) if d.is_listed() => (certainty, format_compact!("delivered, says {}", d.place)),
                Some(_) if d.answer.is_belied() => {
                    (certainty, format_compact!("answered {} and logged an error in {}", d.answer, d.place))
                }
                Some(_) => (certainty, format_compact!("answered {} in {}", d.answer, d.place)),
                None => (certainty, format_compact!("no answer on record in {}", d.place)),
            }
        } else if profile.urls().any(|own| receiver.may_be(own)) {
            (Certainty::Nearby, format_compact!("{}", d.receiver))
        } else {
            return None;
        };
        let is_unfinished = certainty == Certainty::Nearby && d.answer.failure == Some(Failure::Pending);
        Some(Receipt::new(
            certainty,
            if is_unfinished { Reason::NotDoneYet } else { Reason::CapturedAnswer },
            Some(note),
        ))
    }

    fn sent_elsewhere(&self, d: &Fingerprint) -> Option<FactId> {
        self.elsewhere(d)?;
        let facts = self.facts_elsewhere.values().flat_map(|facts| facts.about(id_of(d)));
        facts.filter(|fact| matches!(fact.kind, FactKind::Attempt(..))).map(|fact| fact.id).max()
    }

    fn elsewhere(&self, d: &Fingerprint) -> Option<Receipt> {
        let mut surest = None;
        for similar in &self.profile.similar_targets {
            let Some(facts) = self.facts_elsewhere.get(&similar.id) else { continue };
            let alone = GroupChange {
                copies: [ChangeCopy { id: id_of(d), ..ChangeCopy::default() }].into(),
                ..GroupChange::default()
            };
            if let Some(certainty) = decision::receipt(&alone, facts) {
                let certainty = if similar.is_same { certainty.min(Certainty::Accepted) } else { Certainty::Nearby };
                let note = format_compact!("sent to {}", similar.name);
                Receipt::new(certainty, Reason::CapturedAnswer, Some(note)).improve(&mut surest);
            }
        }
        surest
    }
}

fn is_whole_request(d: &Fingerprint) -> bool {
    !d.is_listed() && d.body.is_whole()
}

/// A delivery with nothing known of what became of it.
fn plain(d: &Fingerprint) -> ChangeCopy {
    let flaw = match d.slot {
        _ if !d.body.is_whole() => Some(Obstacle::new(Reason::NoBody, <&str>::from(d.body))),
        None => Some(Obstacle::new(Reason::NoBody, "pruned")),
        Some(_) => None,
    };
    let id: DeliveryId = id_of(d);
    ChangeCopy { id, flaw: flaw.map(Box::new), answer: None, elsewhere: None }
}

pub(super) fn lane(d: &Fingerprint, scope: &Scope) -> Lane {
    let subject = d.subject();
    // Resources that are numbered in turn get neighbouring lanes, so a commit writes few index pages.
    let number = if subject.starts_with(['0', '+']) { None } else { subject.parse::<u64>().ok() };
    let rest = if number.is_some() { "" } else { &subject };
    let hash = xxh3_64([scope.as_str(), d.kind.as_deref().unwrap_or_default(), rest].join("\n").as_bytes());
    Lane(hash.wrapping_add(number.unwrap_or_default()).cast_signed())
}
