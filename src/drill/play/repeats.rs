//! Scenarios in which one operation arrives more than once.

use itertools::Itertools;

use super::steps::{EarlyEnd, Play, StepResult, effects_of, skip};
use crate::drill::calibration::Profile;
use crate::drill::meter::Wait;
use crate::drill::mint::MintedChange;
use crate::drill::result::Property;
use crate::drill::rig::RequestKind;
use crate::drill::scenario::Scenario;
use crate::identity::{Keyed, Sameness};

fn key<'k>(profile: &'k Profile) -> Option<&'k str> {
    if let Keyed::Key(key) = &profile.fixture.fingerprint.ruling.as_ref()?.keyed { Some(key) } else { None }
}

impl<'a, 'p> Play<'a, 'p> {
    /// Says whether every repeat was acknowledged.
    async fn first_and_repeat(
        &mut self,
        profiles: &[&'p Profile<'a>],
        firsts: &[MintedChange<'a>],
        repeats: &[MintedChange<'a>],
    ) -> StepResult<bool> {
        self.deliver_new(firsts, effects_of(profiles)).await?;
        let clean = self.states(firsts).await?;
        let mut are_taken = true;
        for repeat in repeats {
            are_taken = are_taken && self.deliver_until_taken(repeat, RequestKind::Repeat, Wait::Usual).await?;
        }
        self.expect(0, Wait::Usual, "after the second request").await?;
        // A twin is another event, and may rightly add to the state.
        if are_taken && self.scenario != Scenario::TwinEvents {
            self.expect_states(profiles, repeats, &clean).await?;
        }
        Ok(are_taken)
    }

    /// Whether a fixture that has no effect to count shows in `--state`.
    async fn moves_state(&mut self, profile: &'p Profile<'a>) -> StepResult<bool> {
        if self.rig.options.state.is_none() || !profile.answer.acknowledged() {
            return Ok(false);
        }
        let changes = self.prepare_each(&[profile]).await?;
        let before = self.states(&changes).await?;
        self.deliver_new(&changes, 0).await?;
        Ok(self.states(&changes).await? != before)
    }

    /// Each fixture of a topic may take another path through the receiver, so each is tried.
    pub(super) async fn same_request(&mut self) -> StepResult {
        let (group, calibration) = (self.group, self.calibration);
        let profiles = group.iter().flat_map(|lead| calibration.of_topic(lead.fixture));
        let mut profiles = profiles.filter(|profile| profile.is_active()).collect_vec();
        if profiles.is_empty() {
            if !self.moves_state(self.subject).await? {
                return Err(skip(&self.subject.why_inactive()));
            }
            profiles.push(self.subject);
        }
        // A topic that is played alone takes its fixtures one by one, so that a failure names the right one.
        let at_once = if group.len() == 1 { 1 } else { profiles.len() };
        for profiles in profiles.chunks(at_once) {
            self.subject = profiles[0];
            let changes = self.prepare_each(profiles).await?;
            if !self.first_and_repeat(profiles, &changes, &changes).await? {
                let fix = "answer 2xx to a repeat. After an error the provider keeps retrying, and then switches the webhook off.";
                let seen = "the repeat had no effect, but was not acknowledged";
                return Err(EarlyEnd::Failed(self.failure(Property::Liveness, seen, fix)));
            }
        }
        self.subject = group[0];
        Ok(())
    }

    pub(super) async fn new_envelope(&mut self) -> StepResult {
        let changes = self.prepare_each(self.group).await?;
        let others = changes.iter().map(MintedChange::in_new_envelope).collect_vec();
        for (change, other) in changes.iter().zip(&others) {
            let options = &self.rig.options;
            let first = options.sign(change, RequestKind::First)?;
            let second = options.sign(other, RequestKind::Repeat)?;
            let is_identical = first.headers == second.headers && first.body == second.body;
            if is_identical || !self.mint().are_one_operation([change, other]) {
                return Err(skip("nothing in this provider's requests shows two envelopes to hold one change"));
            }
        }
        self.first_and_repeat(self.group, &changes, &others).await.map(drop)
    }

    pub(super) async fn twin_events(&mut self) -> StepResult {
        let calibration = self.calibration;
        if !calibration.fixtures.rules.declares_keys() {
            return Err(skip("needs a declared key; pass --config or --key"));
        }
        let keyed =
            calibration.of_topic(self.subject.fixture).filter(|profile| profile.is_active() && key(profile).is_some());
        let keyed = keyed.collect_vec();
        let twins = keyed
            .iter()
            .cartesian_product(&calibration.profiles)
            .find(|(own, other)| key(own) == key(other) && own.fixture != other.fixture && own.setup.after.is_none());
        let (first, second) = match (twins, keyed.first()) {
            (Some((own, other)), _) => {
                self.subject = own;
                self.partner = Some(other.fixture);
                self.begin(&[own]).await?;
                let mut mint = self.mint();
                (mint.issue(own.fixture, own.setup.fresh), mint.issue(other.fixture, own.setup.fresh))
            }
            (None, Some(own)) if matches!(own.fixture.fingerprint.sameness, Sameness::Event(_)) => {
                self.subject = own;
                let change = self.prepare().await?;
                (change.clone(), change.twin())
            }
            (None, _) => return Err(skip("no two changes in the fixtures share a key")),
        };
        if !self.mint().are_one_operation([&first, &second]) {
            return Err(skip("the declared key tells any two events apart"));
        }
        self.first_and_repeat(&[self.subject], &[first], &[second]).await.map(drop)
    }

    pub(super) async fn bad_signature(&mut self) -> StepResult {
        let changes = self.prepare_each(self.group).await?;
        let mut is_taken = false;
        for change in &changes {
            is_taken |= self.deliver(change, RequestKind::Forged).await?;
        }
        self.expect(0, Wait::Usual, "from the forgery").await?;
        if is_taken {
            return Err(self.fail(Property::Safety, "the forgery was acknowledged"));
        }
        for change in &changes {
            self.deliver_until_taken(change, RequestKind::First, Wait::Usual).await?;
        }
        self.expect_in_round(effects_of(self.group), Wait::Usual, "after the real request").await
    }
}
