//! Turns a ledger of format 1, which stored conclusions, into facts and their cache.

use anyhow::{Result, bail};
use foldhash::HashMap;
use itertools::Itertools;

use super::database::{Row, cells, damaged};
use super::{Ledger, describe, facts, keys};
use crate::decision::{
    self, Certainty, ChangeCopy, DeliveryId, Fact, FactId, FactKind, Facts, GroupChange, Key, Listed, Offer, Operation,
    OperationId, Outcome, Reason, Release, Resolution, RulesId, RunId, Scope, Standing, State, TargetId,
};
use crate::delivery::{Delivery, Stated, Text, Witness};
use crate::identity::{self, Fingerprint, Fingerprinter, Keyed, Position, Rules, Ruling};
use crate::provider::{Keys, Providers};
use crate::shared_text::SharedText;
use crate::spool::Bodies;
use crate::time::Time;

const DROPPED: [&str; 7] = ["operations", "carried", "heeded", "claims", "history", "aliases", "rulings"];
/// Format 1 kept the run of an attempt only while it was in flight.
const ENDED_RUN: RunId = RunId(0);

/// An operation with all that format 1 knew of it.
struct Old {
    operation: Operation,
    /// The stream of an operation in sync mode.
    stream: Option<i64>,
    was_decided: bool,
    steps: Vec<UpgradeStep>,
    /// The other deliveries that it stands for, each with whether a rule folded it in.
    delivery_rows: Vec<(i64, bool)>,
    /// The captured answers that counted for it.
    answers: Vec<(i64, Certainty)>,
    /// Its key under the rules that the target had last, if that differs.
    alias: Option<Text>,
}

/// What format 1 called a delivery, and so put into its default key.
struct Former {
    topic: Option<SharedText>,
    resource: Option<Text>,
}

struct UpgradeStep {
    at: Time,
    actor: Text,
    event: Text,
    state: State,
    note: Option<Text>,
}

impl Ledger {
    /// Call it in the transaction that made the tables of the later formats.
    pub(super) fn migrate_from_format_1(&mut self) -> Result<()> {
        const AT_ONCE: i64 = 4096;
        let providers = Providers::new(Vec::new());
        let formers = self.identify_afresh(&providers)?;
        let lost_rules = self.note_lost_rules()?;
        let end = self.database.next_id("operations")?;
        // An operation keeps its id, as that of the fact which offers its delivery.
        self.progress.facts = end - 1;
        for first in (1..end).step_by(AT_ONCE as usize) {
            let olds = self.read_old(first, first + AT_ONCE)?;
            let rows = olds.iter().flat_map(|old| old.rows()).sorted_unstable().dedup();
            let deliveries = self.deliveries(&providers, rows)?.into_iter().map(|d| (d.row.unwrap_or_default(), d));
            let deliveries: HashMap<i64, Fingerprint> = deliveries.collect();
            for old in olds {
                let former = formers.get(&old.operation.delivery.row);
                self.convert(&old, &deliveries, former, lost_rules.get(&old.operation.target).copied())?;
            }
        }
        self.save_progress()?;
        DROPPED.iter().try_for_each(|table| self.database.execute(&format!("DROP TABLE {table}")))
    }

    /// Format 1 took a batch for one change, and its definitions found fewer resources, or others. Returns
    /// the deliveries whose identities have changed, as they were.
    fn identify_afresh(&mut self, providers: &Providers) -> Result<HashMap<i64, Former>> {
        let (keys, rules, mut formers) = (Keys::default(), Rules::default(), HashMap::default());
        let mut fingerprinter = Fingerprinter::new(providers, &keys, &rules);
        let sql = "SELECT id FROM deliveries JOIN origins USING (origin)
            WHERE provider = ?1 AND block IS NOT NULL ORDER BY id";
        let known = providers.names().filter_map(|name| providers.find(name));
        for provider in known.filter(|provider| provider.snapshots.is_none()) {
            for rows in self.database.all(sql, &cells![provider.name.as_str()], |row| row.next::<i64>())?.chunks(1024) {
                let mut deliveries = self.deliveries(providers, rows.iter().copied())?;
                for d in deliveries.iter_mut().filter(|d| d.body.is_whole()) {
                    let Some(request) = self.request(d.slot)? else { continue };
                    let (event, topic) = (d.event.clone(), d.topic.as_deref().map(Text::from));
                    let stated = Stated { provider: Some(provider.name.clone()), event, topic, ..Stated::default() };
                    let fresh = fingerprinter.take(&mut Delivery {
                        request,
                        stated: Some(stated.into()),
                        ..Delivery::default()
                    });
                    if provider.batch.is_some() {
                        d.improved = !fresh.elements.is_empty();
                        d.elements = fresh.elements;
                    } else if fresh.provider == provider || provider == Providers::unknown() {
                        let former = Former { topic: d.topic.clone(), resource: d.resource.clone() };
                        identity::redefine(d, &fresh);
                        if d.improved {
                            formers.insert(d.row.unwrap_or_default(), former);
                        }
                    }
                }
                self.store(&mut deliveries, |_| Err(damaged()))?;
            }
        }
        Ok(formers)
    }

    /// Format 1 kept only a digest of a target's rules, so its next run must give them.
    fn note_lost_rules(&mut self) -> Result<HashMap<TargetId, RulesId>> {
        let sql = "SELECT target FROM rulings UNION SELECT target FROM operations WHERE status IS NOT NULL";
        let mut lost = HashMap::default();
        for (target, id) in self.database.all(sql, &[], |row| row.next::<TargetId>())?.into_iter().zip(1i64..) {
            let digest = format!("lost:{}", target.0);
            self.database.run("INSERT INTO rules VALUES (?1, ?2, NULL, 0)", &cells![id, digest.as_str()])?;
            self.database.run("INSERT INTO rules_given VALUES (?1, ?2, ?1, ?3)", &cells![id, target, Time::now()])?;
            lost.insert(target, RulesId(id));
        }
        Ok(lost)
    }

    fn read_old(&mut self, first: i64, end: i64) -> Result<Vec<Old>> {
        let range = cells![first, end];
        let sql = "SELECT o.*, (SELECT run FROM claims c WHERE c.operation = o.id)
            FROM operations o WHERE id >= ?1 AND id < ?2 ORDER BY id";
        let mut olds = self.database.all(sql, &range, Old::read)?;
        let places: HashMap<i64, usize> = olds.iter().map(|old| old.operation.id.0).zip(0..).collect();
        let mut attach = |sql: &str, add: &dyn Fn(&mut Old, &mut Row) -> Result<()>| {
            self.database
                .query(sql, &range, &mut |row| add(&mut olds[*places.get(&row.next()?).ok_or_else(damaged)?], row))
        };
        let steps = "SELECT operation, at, actor, event, state, note FROM history
            WHERE operation >= ?1 AND operation < ?2 ORDER BY operation, step";
        attach(steps, &|old, row| {
            let (at, actor, event) = (row.next()?, row.next()?, row.next()?);
            old.steps.push(UpgradeStep { at, actor, event, state: row.word()?, note: row.next()? });
            Ok(())
        })?;
        let carried = "SELECT operation, delivery, folded FROM carried WHERE operation >= ?1 AND operation < ?2";
        attach(carried, &|old, row| {
            let (delivery, folded) = (row.next()?, row.next()?);
            if delivery != old.operation.delivery.row {
                old.delivery_rows.push((delivery, folded));
            }
            Ok(())
        })?;
        let answers = "SELECT operation, delivery, answer FROM heeded WHERE operation >= ?1 AND operation < ?2";
        attach(answers, &|old, row| {
            old.answers.push((row.next()?, row.word()?));
            Ok(())
        })?;
        let aliases =
            "SELECT a.operation, a.key FROM aliases a JOIN rulings r ON r.target = a.target AND r.rules = a.rules
            WHERE a.operation >= ?1 AND a.operation < ?2
            AND r.last_operation = (SELECT max(last_operation) FROM rulings l WHERE l.target = a.target)";
        attach(aliases, &|old, row| {
            old.alias = row.next()?;
            Ok(())
        })?;
        Ok(olds)
    }

    fn convert(
        &mut self,
        old: &Old,
        deliveries: &HashMap<i64, Fingerprint>,
        former: Option<&Former>,
        lost: Option<RulesId>,
    ) -> Result<()> {
        let payload = deliveries.get(&old.operation.delivery.row).ok_or_else(damaged)?;
        let mut operation = old.operation.clone();
        operation.key.declared = lost.is_some() && !is_default_key(&operation.key.text, payload, former);
        if former.is_some() {
            operation.resource = payload.resource.clone();
            operation.lane = describe::lane(payload, &Scope(payload.scope().into()));
        }
        operation.topic = payload.topic.clone();
        let is_withheld =
            |(row, folded): &(i64, bool)| *folded && deliveries.get(row).is_some_and(|d| d.content != payload.content);
        operation.withholds = old.delivery_rows.iter().any(is_withheld);

        let told = old.retell(&operation.key, deliveries);
        ensure_still_taken(&operation, &told)?;
        let mut first_facts = Vec::new();
        for (number, Told { row, at, kind, note, actor }) in told.into_iter().enumerate() {
            // What was said of a whole batch holds for each of its elements.
            let elements = deliveries.get(&row).ok_or_else(damaged)?.elements.len() as u32;
            for element in elements.min(1)..=elements {
                let id = if number == 0 && first_facts.is_empty() { FactId(operation.id.0) } else { self.next_fact() };
                self.progress.facts = self.progress.facts.max(id.0);
                let fact =
                    Fact { id, delivery: DeliveryId { row, element }, at, kind: kind.clone(), note: note.clone() };
                let cells = facts::row(operation.target, &fact, actor.as_deref());
                self.database.insert("facts", cells.len(), &cells)?;
                if number == 0 {
                    first_facts.push(fact);
                }
            }
        }
        for (fact, d) in first_facts.iter().zip(payload.clone().into_elements()) {
            let mut operation = Operation { id: OperationId(fact.id.0), delivery: fact.delivery, ..operation.clone() };
            if d.element > 0 {
                (operation.resource, operation.topic) = (d.resource, d.topic);
                operation.position.arrived = d.order;
            }
            self.add_operations(&[&operation])?;
        }
        let Some(rules) = lost else { return Ok(()) };
        for (row, folded) in [(operation.delivery.row, false)].into_iter().chain(old.delivery_rows.iter().copied()) {
            let status = if folded { None } else { operation.status.clone() };
            let ruling = Ruling { keyed: old.keyed(&operation.key), rule: None, status };
            let sql = "INSERT INTO keys VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO NOTHING";
            self.database.run(sql, &keys::row(DeliveryId { row, element: 0 }, rules, &ruling))?;
        }
        Ok(())
    }
}

/// A fact that has no number yet.
struct Told {
    row: i64,
    at: Time,
    kind: FactKind,
    note: Option<Text>,
    actor: Option<Text>,
}

impl Old {
    fn read(row: &mut Row) -> Result<Old> {
        let mut operation = Operation { id: row.next()?, target: row.next()?, ..Operation::default() };
        operation.key = Key { scope: Scope(row.text()?.into()), text: row.next()?, declared: false };
        (operation.resource, operation.delivery.row, operation.lane) = (row.next()?, row.next()?, row.next()?);
        let (stream, ordering) = (row.next()?, row.text()?);
        operation.status = row.next()?;
        operation.position = Position { modified: row.next()?, arrived: row.next()?, written: row.next()? };
        operation.planned_at = row.next()?;
        let (state, reason, taken, _released_by) =
            (row.word::<State>()?, row.optional_word()?, row.next()?, row.cell());
        let (detail, was_decided, attempts, _steps) = (row.next()?, row.next()?, row.next()?, row.cell());
        let sent_at = row.next()?;
        operation.not_before = row.next()?;
        let (external_id, _queued, run) = (row.next()?, row.cell(), row.next::<Option<RunId>>()?);
        let taken = match state {
            State::Succeeded => Some(Certainty::Succeeded),
            State::Accepted => Some(Certainty::Accepted),
            State::Held if taken => Some(Certainty::Accepted),
            _ if taken => Some(Certainty::Uncertain),
            _ => None,
        };
        let claimed_by = (state == State::Processing).then(|| run.unwrap_or(ENDED_RUN));
        let queued = state.is_sendable() || claimed_by.is_some();
        operation.standing = Standing {
            state,
            reason,
            detail,
            taken,
            queued,
            release: None,
            claimed_by,
            attempts,
            sent_at,
            external_id,
        };
        let (steps, delivery_rows, answers) = Default::default();
        let stream = (ordering == "sync").then_some(stream);
        Ok(Old { operation, stream, was_decided, steps, delivery_rows, answers, alias: None })
    }

    fn rows(&self) -> impl Iterator<Item = i64> {
        let others = self.delivery_rows.iter().map(|(row, _)| *row).chain(self.answers.iter().map(|(row, _)| *row));
        others.chain([self.operation.delivery.row])
    }

    fn keyed(&self, key: &Key) -> Keyed {
        match (&self.alias, self.stream) {
            (Some(alias), _) if alias.starts_with("%pruned") => Keyed::Unknown,
            (Some(alias), _) => Keyed::Key(alias.clone()),
            (None, _) if key.declared => Keyed::Key(key.text.clone()),
            (None, Some(stream)) => Keyed::Sync(stream.to_string().into()),
            (None, None) => Keyed::Unmatched,
        }
    }

    /// The facts from which its state follows. The first offers the delivery that it sends.
    fn retell(&self, key: &Key, deliveries: &HashMap<i64, Fingerprint>) -> Vec<Told> {
        let Operation { standing, planned_at, .. } = &self.operation;
        let own = self.operation.delivery.row;
        let told = |row, kind| Told { row, at: *planned_at, kind, note: None, actor: None };
        let has_arrived = deliveries.get(&own).is_some_and(|d| d.witness == Witness::Listener);
        let offer = match standing.reason {
            Some(Reason::TestEvent) => Offer::AmongLive,
            Some(Reason::EventListOnly) => Offer::Replayed,
            _ if has_arrived && standing.state.is_sendable() && !self.was_decided => Offer::Arrived,
            _ => Offer::Bounded,
        };
        let mut facts = vec![told(own, FactKind::Offer(offer))];
        facts.extend(self.delivery_rows.iter().map(|(row, _)| told(*row, FactKind::Offer(Offer::Replayed))));
        for step in &self.steps {
            let (note, actor) = (step.note.clone(), Some(step.actor.clone()));
            facts.push(Told { row: own, at: step.at, kind: self.fact_kind(step, key), note, actor });
            if step.event == "retract" {
                facts.push(told(own, FactKind::Overrule(Certainty::Nearby)));
            }
        }
        if self.steps.iter().any(|step| step.event == "release") {
            facts.push(told(own, FactKind::Withdraw));
        }
        let is_nearby = standing.reason == Some(Reason::MaybeThisReceiver);
        let stands = if is_nearby { standing.taken.max(Some(Certainty::Nearby)) } else { standing.taken };
        for &(row, certainty) in &self.answers {
            let is_overruled = self.was_decided && Some(certainty) > stands;
            let kind = if is_overruled { FactKind::Overrule(certainty) } else { FactKind::Receipt(certainty) };
            let note = if is_overruled { None } else { standing.detail.clone() };
            facts.push(Told { note, ..told(row, kind) });
        }
        let hold = match standing.reason {
            Some(reason @ (Reason::Unverified | Reason::Invalid | Reason::CannotSign)) => {
                Some(FactKind::Unsendable(reason))
            }
            Some(Reason::EffectUnclear) => Some(FactKind::Effect(Listed::Unclear)),
            Some(Reason::MaybeThisReceiver) if self.answers.is_empty() => Some(FactKind::Receipt(Certainty::Nearby)),
            _ => None,
        };
        facts.extend(hold.map(|kind| Told { note: standing.detail.clone(), ..told(own, kind) }));
        facts
    }

    fn fact_kind(&self, step: &UpgradeStep, key: &Key) -> FactKind {
        let standing = &self.operation.standing;
        let external_id = || standing.external_id.clone();
        match (step.event.as_str(), step.state) {
            ("attempt", _) => FactKind::Attempt(key.clone(), standing.claimed_by.unwrap_or(ENDED_RUN)),
            ("result", State::Succeeded) => FactKind::Result(Outcome::Succeeded, external_id()),
            ("result", State::Accepted) => FactKind::Result(Outcome::Accepted, None),
            ("result", State::RetryableFailed) => FactKind::Result(Outcome::Retryable, None),
            ("result", State::TerminalFailed) => FactKind::Result(Outcome::Terminal, None),
            ("result", State::Ignored) => FactKind::Declined,
            ("result", _) => FactKind::Result(Outcome::Uncertain, None),
            ("run died", _) => FactKind::RunDied,
            ("expire", _) => FactKind::Expired,
            ("effect found", _) => FactKind::Effect(Listed::Found(external_id())),
            ("resolve", State::Succeeded) => FactKind::Resolve(Resolution::Done, external_id()),
            ("resolve", State::Ignored) => FactKind::Resolve(Resolution::Abandoned, external_id()),
            ("resolve", _) => FactKind::Resolve(Resolution::Absent, None),
            ("release", state) => FactKind::Release(Release {
                run: Some(ENDED_RUN),
                lost: state == State::Accepted,
                ..Release::default()
            }),
            ("release unused", _) => FactKind::Withdraw,
            _ => FactKind::Remark(step.event.clone(), step.state),
        }
    }
}

/// An upgrade that made a taken operation sendable would do its work twice.
fn ensure_still_taken(operation: &Operation, told: &[Told]) -> Result<()> {
    let mut facts = Facts::default();
    for (told, id) in told.iter().zip(1..) {
        let delivery = DeliveryId { row: told.row, element: 0 };
        facts.add(Fact { id: FactId(id), delivery, at: told.at, kind: told.kind.clone(), note: None });
    }
    let copies = facts.all().map(|fact| fact.delivery).unique().map(|id| ChangeCopy { id, ..ChangeCopy::default() });
    let receipt = decision::receipt(&GroupChange { copies: copies.collect(), ..GroupChange::default() }, &facts);
    if operation.standing.may_be_taken().is_some() && receipt.is_none() {
        bail!("its history does not show why {} is {}, so it was not upgraded", operation.key.text, operation.state());
    }
    Ok(())
}

/// Format 1 did not say whether a rule gave a key. A default one is the topic, the resource, and an event's
/// id or a hash.
fn is_default_key(key: &str, d: &Fingerprint, former: Option<&Former>) -> bool {
    let key = percent_encoding::percent_decode_str(key).decode_utf8_lossy();
    let (topic, resource) = former.map_or((&d.topic, &d.resource), |former| (&former.topic, &former.resource));
    let start: String =
        [topic.as_deref(), resource.as_deref()].into_iter().flatten().map(|part| format!("{part}:")).collect();
    let name = key.strip_prefix(&start).or(key.rsplit(':').next()).unwrap_or_default();
    let is_hash = name.split(['.', '+']).next().is_some_and(|hash| hash.len() == 12 && hex::decode(hash).is_ok());
    is_hash || (key.starts_with(&start) && d.event.as_ref().is_some_and(|event| name.starts_with(event.as_str())))
}
