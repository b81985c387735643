//! Finds a receiver that drops a change because it has seen a newer change to another resource.

use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;

use super::fixtures::{Fixture, Fixtures};
use super::meter::Wait;
use super::mint::{Fresh, Mint, MintedChange, time_locations};
use super::rig::{RequestKind, Rig};
use crate::fixture::edit;
use crate::time::Time;

pub struct Dated<'a> {
    pub fixture: &'a Fixture,
    /// It has an effect on a new resource, with its own time.
    pub is_active: bool,
}

/// The fixture's modified time, and how it is written.
fn modified(fixture: &Fixture) -> Option<(Time, String)> {
    let provider = fixture.fingerprint.provider;
    let text = time_locations(fixture).iter().find_map(|location| edit::read(&fixture.request, provider, location))?;
    Some((Time::parse(&text)?, text))
}

/// Whether the receiver acknowledges `older` and does nothing, although `newer` has an effect.
async fn acts_only_on(newer: &MintedChange<'_>, older: &MintedChange<'_>, rig: &mut Rig) -> Result<bool> {
    let to_older = send(older, rig).await?;
    Ok(to_older.acknowledged && to_older.effects == 0 && send(newer, rig).await?.effects > 0)
}

struct Reaction {
    acknowledged: bool,
    effects: u64,
}

async fn send(change: &MintedChange<'_>, rig: &mut Rig) -> Result<Reaction> {
    rig.reset().await?;
    let before = rig.meter.total;
    let answer = rig.deliver(change, RequestKind::First).await?;
    rig.meter.reach(before + 1, Wait::Usual).await?;
    rig.meter.stragglers(Duration::ZERO).await?;
    Ok(Reaction { acknowledged: answer.acknowledged(), effects: rig.meter.total - before })
}

/// The fixtures whose effect on a new resource depends on their time.
///
/// Nothing is dated later than the newest fixture, since such a receiver would then drop all the others.
pub async fn dropped_as_older<'a>(
    fixtures: &'a Fixtures<'a>,
    all: &[Dated<'a>],
    rig: &mut Rig,
) -> Result<Vec<&'a Fixture>> {
    let issue = |fixture| Mint::new(fixtures).issue(fixture, Fresh::Resource);
    let active = all.iter().filter(|dated| dated.is_active);
    let times = active.filter_map(|dated| Some((modified(dated.fixture)?, dated.fixture)));
    let Some(((latest, text), newest)) = times.max_by_key(|((time, _), _)| *time) else { return Ok(Vec::new()) };
    let as_newest = |fixture| {
        let mut change = issue(fixture);
        change.redate(|location, _| {
            edit::read(&newest.request, newest.fingerprint.provider, location).or(Some(text.clone()))
        });
        change
    };
    let is_older = |fixture: &Fixture| {
        fixture.fingerprint.provider == newest.fingerprint.provider
            && modified(fixture).is_some_and(|(time, _)| time < latest)
    };
    let idle =
        all.iter().filter(|dated| !dated.is_active && is_older(dated.fixture)).map(|dated| dated.fixture).collect_vec();
    // Usually a later time makes no difference, and one shared wait shows that.
    for &fixture in &idle {
        rig.deliver(&as_newest(fixture), RequestKind::First).await?;
    }
    let mut dropped = Vec::new();
    if !idle.is_empty() && rig.meter.stragglers(Duration::ZERO).await? > 0 {
        for fixture in idle {
            if acts_only_on(&as_newest(fixture), &issue(fixture), rig).await? {
                dropped.push(fixture);
            }
        }
    }
    // Where no older fixture has shown that its time does not matter, one is made.
    if dropped.is_empty() && !all.iter().any(|dated| dated.is_active && is_older(dated.fixture)) {
        let mut older = issue(newest);
        older.redate(|_, own| edit::add_minutes(own, -1));
        if acts_only_on(&issue(newest), &older, rig).await? {
            dropped.push(newest);
        }
    }
    Ok(dropped)
}
