//! What waits at each target, and what needs a person.

use anyhow::Result;
use itertools::Itertools;

use super::refused::{self, Refused};
use super::{find, settle};
use crate::decision::{Operation, State, TargetId};
use crate::delivery::Text;
use crate::ledger::{Ledger, Pile, SendingRuns, TransactionMode};
use crate::provider::Providers;
use crate::receiver::Receiver;
use crate::shared_text::SharedText;
use crate::time::Time;

/// How many operations of a group are read whole.
const SAMPLE: usize = 5;

pub struct Status {
    pub at: Time,
    pub targets: Vec<TargetStatus>,
    pub refused: Vec<Refused>,
    /// The ledger has several targets, so a command must name one.
    pub has_several_targets: bool,
}

pub struct TargetStatus {
    pub outlet: Outlet,
    pub paused_until: Option<Time>,
    /// Most pressing first.
    pub groups: Vec<BacklogGroup>,
}

/// A target, and how what is queued for it gets there.
pub struct Outlet {
    pub name: Text,
    /// Its URLs. A command has none.
    pub receivers: Vec<Receiver>,
    pub senders: SendingRuns,
}

pub struct BacklogGroup {
    pub pile: Pile,
    pub size: usize,
    /// The first few of its operations. Never empty.
    pub sample: Vec<Operation>,
    /// What the sample's resources are, such as `order`, if they are of one kind.
    pub kind: Option<SharedText>,
    /// The sample is the whole group, and the ids of its resources select just these operations.
    pub goes_by_resources: bool,
    /// Empty unless [`Listing::Whole`] was asked for.
    pub resources: Vec<Text>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    Sample,
    Whole,
}

impl Outlet {
    pub fn of(ledger: &mut Ledger, target: TargetId) -> Result<Outlet> {
        let profile = ledger.profile_of(target)?;
        let receivers = profile.urls().filter(|url| profile.addresses.contains(url)).cloned().collect();
        Ok(Outlet { receivers, senders: ledger.senders(&profile.name)?, name: profile.name })
    }
}

impl Status {
    /// Reads the status of the targets in `only`, or of all if that is empty.
    pub fn read(ledger: &mut Ledger, providers: &Providers, only: &[TargetId], listing: Listing) -> Result<Status> {
        settle::after_dead_runs(ledger, providers)?;
        ledger.transaction(TransactionMode::Read, |ledger| {
            let (at, all) = (Time::now(), ledger.targets()?.into_keys().sorted().collect_vec());
            let mut targets = Vec::new();
            for &target in if only.is_empty() { &all } else { only } {
                let piles = ledger.piles(target)?.into_iter().sorted_by_key(|(pile, _)| urgency(*pile));
                let groups =
                    piles.map(|(pile, size)| BacklogGroup::read(ledger, providers, target, pile, size, listing));
                targets.push(TargetStatus {
                    groups: groups.try_collect()?,
                    outlet: Outlet::of(ledger, target)?,
                    paused_until: ledger.paused_until(target)?.filter(|until| *until > at),
                });
            }
            let refused = refused::read(ledger, providers, at)?;
            Ok(Status { at, targets, refused, has_several_targets: all.len() > 1 })
        })
    }

    /// Every target's groups, each with its target, most pressing first.
    pub fn groups(&self) -> Vec<(&TargetStatus, &BacklogGroup)> {
        let groups = self.targets.iter().flat_map(|target| target.groups.iter().map(move |group| (target, group)));
        groups.sorted_by_key(|(_, group)| urgency(group.pile)).collect()
    }

    pub fn count(&self, wanted: impl Fn(Pile) -> bool) -> usize {
        self.groups().iter().filter(|(_, group)| wanted(group.pile)).map(|(_, group)| group.size).sum()
    }

    /// How many operations are uncertain, held, failed or failing.
    pub fn needs_person(&self) -> usize {
        self.count(Pile::needs_person)
    }
}

impl BacklogGroup {
    fn read(
        ledger: &mut Ledger,
        providers: &Providers,
        target: TargetId,
        pile: Pile,
        size: usize,
        listing: Listing,
    ) -> Result<BacklogGroup> {
        let sample = ledger.top_of(target, pile, SAMPLE)?;
        let kind = find::kinds(ledger, providers, &sample)?.into_iter().all_equal_value().ok().flatten();
        let mut goes_by_resources = size <= SAMPLE;
        for operation in &sample {
            goes_by_resources = goes_by_resources && find::goes_by_resource(ledger, operation)?;
        }
        let resources = match listing {
            Listing::Whole => ledger.resources_of(target, pile)?.into_iter().unique().collect(),
            Listing::Sample => Vec::new(),
        };
        Ok(BacklogGroup { pile, size, sample, kind, goes_by_resources, resources })
    }
}

fn urgency(pile: Pile) -> u8 {
    match pile {
        Pile::Stuck(State::Uncertain, _) => 0,
        Pile::Stuck(State::TerminalFailed, _) | Pile::Failing => 1,
        Pile::Stuck(..) => 2,
        Pile::Queued => 3,
        Pile::Withholding => 4,
    }
}
