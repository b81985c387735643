//! The table of facts. Each kind is stored by name, so the words here are a released format.

use std::sync::LazyLock;

use anyhow::Result;
use itertools::Itertools;

use super::Ledger;
use super::database::{Cell, Row, cells, damaged, word};
use crate::decision::{DeliveryId, Fact, FactId, FactKind, Key, Listed, Release, RunId, Scope, TargetId};
use crate::delivery::Text;
use crate::time::Time;

const COLUMNS: usize = 12;

/// A fact as it was recorded.
pub struct Entry {
    pub target: TargetId,
    pub fact: Fact,
    /// `user@host`, for an attempt or a decision.
    pub actor: Option<Text>,
}

/// The columns that say which kind of fact it is.
#[derive(Default)]
struct Encoded<'a> {
    kind: &'a str,
    manner: Option<&'a str>,
    run: Option<RunId>,
    scope: Option<&'a str>,
    /// A key, an external id, or the name of a remark.
    name: Option<&'a str>,
}

impl<'a> Encoded<'a> {
    fn of(kind: &'a FactKind) -> Encoded<'a> {
        let plain = |kind| Encoded { kind, ..Encoded::default() };
        let with = |kind, manner| Encoded { manner: Some(manner), ..plain(kind) };
        match kind {
            FactKind::Offer(offer) => with("offer", word(offer)),
            FactKind::Unsendable(reason) => with("unsendable", word(reason)),
            FactKind::Attempt(key, run) => Encoded {
                run: Some(*run),
                scope: Some(key.scope.as_str()),
                name: Some(&key.text),
                ..with("attempt", if key.declared { "declared" } else { "own" })
            },
            FactKind::Result(outcome, id) => Encoded { name: id.as_deref(), ..with("result", word(outcome)) },
            FactKind::Declined => plain("declined"),
            FactKind::RunDied => plain("run died"),
            FactKind::Expired => plain("expired"),
            FactKind::Effect(Listed::Found(id)) => Encoded { name: id.as_deref(), ..with("effect", "found") },
            FactKind::Effect(Listed::Unclear) => with("effect", "unclear"),
            FactKind::Effect(Listed::Missing) => with("effect", "missing"),
            FactKind::Resolve(resolution, id) => Encoded { name: id.as_deref(), ..with("resolve", word(resolution)) },
            FactKind::Overrule(certainty) => with("overrule", word(certainty)),
            FactKind::Release(release) => Encoded { run: release.run, ..with("release", release_word(*release)) },
            FactKind::Withdraw => plain("withdraw"),
            FactKind::Receipt(certainty) => with("receipt", word(certainty)),
            FactKind::Remark(name, state) => Encoded { name: Some(name), ..with("remark", word(state)) },
        }
    }

    fn decode(self) -> Option<FactKind> {
        let (manner, name) = (self.manner.unwrap_or_default(), self.name.map(Text::from));
        Some(match (self.kind, manner) {
            ("offer", _) => FactKind::Offer(manner.parse().ok()?),
            ("unsendable", _) => FactKind::Unsendable(manner.parse().ok()?),
            ("attempt", _) => {
                let key = Key { scope: Scope(self.scope?.into()), text: name?, declared: manner == "declared" };
                FactKind::Attempt(key, self.run?)
            }
            ("result", _) => FactKind::Result(manner.parse().ok()?, name),
            ("declined", _) => FactKind::Declined,
            ("run died", _) => FactKind::RunDied,
            ("expired", _) => FactKind::Expired,
            ("effect", "found") => FactKind::Effect(Listed::Found(name)),
            ("effect", "unclear") => FactKind::Effect(Listed::Unclear),
            ("effect", "missing") => FactKind::Effect(Listed::Missing),
            ("resolve", _) => FactKind::Resolve(manner.parse().ok()?, name),
            ("overrule", _) => FactKind::Overrule(manner.parse().ok()?),
            ("release", _) => FactKind::Release(read_release(manner, self.run)),
            ("withdraw", _) => FactKind::Withdraw,
            ("receipt", _) => FactKind::Receipt(manner.parse().ok()?),
            ("remark", _) => FactKind::Remark(name?, manner.parse().ok()?),
            _ => return None,
        })
    }
}

pub(super) fn release_word(release: Release) -> &'static str {
    match (release.lost, release.deduped, release.may_turn_back) {
        (true, _, false) => "lost",
        (true, _, true) => "lost, may turn back",
        (false, true, false) => "deduped",
        (false, true, true) => "deduped, may turn back",
        (false, false, false) => "again",
        (false, false, true) => "again, may turn back",
    }
}

pub(super) fn read_release(words: &str, run: Option<RunId>) -> Release {
    let (lost, deduped) = (words.starts_with("lost"), words.starts_with("deduped"));
    Release { run, lost, deduped, may_turn_back: words.ends_with("may turn back") }
}

pub(super) fn row<'a>(target: TargetId, fact: &'a Fact, actor: Option<&'a str>) -> [Cell<'a>; COLUMNS] {
    let Encoded { kind, manner, run, scope, name } = Encoded::of(&fact.kind);
    let (delivery, note) = (fact.delivery, fact.note.as_deref());
    cells![delivery.row, fact.id, delivery.element, target, fact.at, kind, manner, run, scope, name, note, actor]
}

fn read(row: &mut Row) -> Result<Entry> {
    let (delivery, id, element, target, at) = (row.next()?, row.next()?, row.next()?, row.next()?, row.next()?);
    let (kind, manner, run) = (row.text()?, row.optional_text()?, row.next()?);
    let encoded = Encoded { kind, manner, run, scope: row.optional_text()?, name: row.optional_text()? };
    let (delivery, kind) = (DeliveryId { row: delivery, element }, encoded.decode().ok_or_else(damaged)?);
    Ok(Entry { target, fact: Fact { id, delivery, at, kind, note: row.next()? }, actor: row.next()? })
}

/// Whose doing a fact is, where that is worth keeping.
fn actor(kind: &FactKind) -> Option<&'static str> {
    static ACTOR: LazyLock<String> = LazyLock::new(|| {
        format!("{}@{}", whoami::username().unwrap_or_default(), whoami::hostname().unwrap_or_default())
    });
    if matches!(kind, FactKind::Offer(_)) { None } else { Some(&ACTOR) }
}

impl Ledger {
    /// The number that the next fact gets.
    pub fn next_fact(&self) -> FactId {
        FactId(self.progress.facts + 1)
    }

    /// Adds one fact. Whoever does so must bring the cache in line, in the same transaction.
    pub fn record(
        &mut self,
        target: TargetId,
        delivery: DeliveryId,
        kind: FactKind,
        note: Option<Text>,
    ) -> Result<Fact> {
        self.add_fact(target, Fact { id: self.next_fact(), delivery, at: Time::now(), kind, note })
    }

    pub(super) fn add_fact(&mut self, target: TargetId, fact: Fact) -> Result<Fact> {
        self.database.insert("facts", COLUMNS, &row(target, &fact, actor(&fact.kind)))?;
        self.progress.facts = fact.id.0;
        Ok(fact)
    }

    /// Adds facts that were numbered from [`Ledger::next_fact`] on.
    pub(super) fn add_facts<'f>(&mut self, target: TargetId, facts: impl Iterator<Item = &'f Fact>) -> Result<()> {
        let facts = facts.sorted_by_key(|fact| (fact.delivery.row, fact.id)).collect_vec();
        for facts in facts.chunks(256) {
            let rows = facts.iter().map(|fact| row(target, fact, actor(&fact.kind))).collect_vec();
            self.database.insert("facts", COLUMNS, rows.as_flattened())?;
        }
        self.progress.facts += facts.len() as i64;
        Ok(())
    }

    /// The facts about these rows at every target, each row's oldest first.
    pub fn each_fact(&mut self, rows: impl Iterator<Item = i64>, mut take: impl FnMut(Entry)) -> Result<()> {
        if self.progress.facts == 0 {
            return Ok(());
        }
        let (sql, mut sets) =
            ("SELECT * FROM facts WHERE delivery = ?1 ORDER BY id", rows.map(|row| cells![row].into()));
        self.database.query_many(sql, &mut sets, &mut |row| read(row).map(&mut take))
    }
}
