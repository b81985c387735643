//! Chooses the pairs of fixtures that are played as two changes to one resource.

use itertools::Itertools;

use super::steps::{Play, StepResult, skip};
use crate::drill::calibration::Profile;
use crate::drill::mint::{Fresh, Mint, MintedChange};
use crate::drill::succession::{self, Precedence};
use crate::text::{count, list};

/// The most pairs of one topic that are reversed, and the most that are named as left out.
const MOST_PAIRS: usize = 4;

/// Two fixtures that can be successive operations on one resource.
#[derive(Clone, Copy)]
pub struct FixturePair<'a, 'p> {
    pub older: &'p Profile<'a>,
    pub newer: &'p Profile<'a>,
    pub order: Precedence,
}

/// A pair as changes to a new resource.
pub struct MintedPair<'a> {
    pub mint: Mint<'a>,
    pub older: MintedChange<'a>,
    pub newer: MintedChange<'a>,
}

impl<'a> FixturePair<'a, '_> {
    pub fn issue(self, mut mint: Mint<'a>) -> MintedPair<'a> {
        let older = mint.issue(self.older.fixture, self.older.setup.fresh);
        let newer = mint.issue_next(self.newer.fixture, self.newer.setup.fresh);
        MintedPair { mint, older, newer }
    }

    /// A change of status is the surest to be a new operation to the receiver too, so such pairs come first.
    fn rank(&self) -> impl Ord + use<> {
        let (older, newer) = (self.older.fixture, self.newer.fixture);
        (
            older.statuses == newer.statuses,
            self.newer.effects == 0,
            self.older.effects == 0,
            self.order,
            self.is_one_topic(),
        )
    }

    pub fn is_one_topic(&self) -> bool {
        self.older.fixture.has_topic_of(self.newer.fixture)
    }

    /// A fixture that needs an earlier change was calibrated after one, and may do nothing after another.
    pub fn must_have_effect(&self) -> bool {
        self.newer.is_active() && self.newer.after().is_none_or(|known| known == self.older.fixture)
    }

    /// Equal for pairs of the same two fixtures.
    pub fn fixture_ids(&self) -> [u32; 2] {
        [self.older.fixture.id(), self.newer.fixture.id()]
    }
}

impl<'a, 'p> Play<'a, 'p> {
    /// The pairs that `fit`, and whose newer change is on this topic. There is at least one, and the best is first.
    pub(super) fn pairs(&self, fit: impl Fn(&FixturePair) -> bool) -> StepResult<Vec<FixturePair<'a, 'p>>> {
        let (calibration, keeps_ids) = (self.calibration, self.rig.keeps_ids());
        let newer = calibration.of_topic(self.subject.fixture).filter(|newer| newer.setup.fresh != Fresh::Event);
        let pairs = newer.flat_map(|newer| {
            calibration.before(newer.fixture, keeps_ids).map(move |(older, order)| FixturePair { older, newer, order })
        });
        let is_two_operations = |pair: &FixturePair<'a, 'p>| {
            let MintedPair { mint, older, newer } = pair.issue(self.mint());
            !mint.are_one_operation([&older, &newer])
        };
        let pairs =
            pairs.filter(|pair| fit(pair) && is_two_operations(pair)).sorted_by_key(FixturePair::rank).collect_vec();
        if pairs.is_empty() {
            return Err(skip(if calibration.fixtures.rules.operations.is_empty() {
                "needs an earlier change to the same resource in the fixtures"
            } else {
                "needs an earlier change to the same resource, which the rules make another operation"
            }));
        }
        Ok(pairs)
    }

    /// The best pair, each fixture with its nearest predecessor, and each with its earliest, such as the creation.
    pub(super) fn pairs_to_reverse(&self) -> StepResult<Vec<FixturePair<'a, 'p>>> {
        let pairs = self.pairs(|_| true)?;
        let (mut nearest, mut earliest) = (Vec::new(), Vec::new());
        for newer in self.calibration.of_topic(self.subject.fixture) {
            let own =
                pairs.iter().filter(|pair| pair.newer.fixture == newer.fixture && pair.order != Precedence::Unknown);
            let by_age = |a: &&FixturePair, b: &&FixturePair| succession::by_age(a.older.fixture, b.older.fixture);
            nearest.extend(own.clone().max_by(by_age).copied());
            earliest.extend(own.min_by(by_age).copied());
        }
        Ok([pairs[0]]
            .into_iter()
            .chain(nearest)
            .chain(earliest)
            .unique_by(FixturePair::fixture_ids)
            .take(MOST_PAIRS)
            .collect())
    }

    /// Notes which successive changes that end on this topic were not among those `tried`.
    pub(super) fn note_untried(&mut self, tried: &[FixturePair<'a, 'p>]) {
        let calibration = self.calibration;
        let mut untried = Vec::new();
        for newer in calibration.of_topic(self.subject.fixture) {
            for older in &calibration.profiles {
                let pair = FixturePair { older, newer, order: Precedence::Shown };
                let order = succession::order(older.fixture, newer.fixture, calibration.fixtures.rules);
                if order == Some(Precedence::Shown)
                    && !tried.iter().any(|other| other.fixture_ids() == pair.fixture_ids())
                {
                    untried.push(format!("({}) after ({})", older.fixture.name(), newer.fixture.name()));
                }
            }
        }
        if untried.len() > MOST_PAIRS {
            let more = untried.split_off(MOST_PAIRS).len();
            untried.push(count(more, "more pair"));
        }
        if !untried.is_empty() {
            self.gaps.push(format!("did not try {}; drill two fixtures alone to try them", list(untried)));
        }
    }
}
