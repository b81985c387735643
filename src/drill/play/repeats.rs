//! Scenarios in which one operation arrives more than once.

use std::time::{Duration, Instant};

use itertools::Itertools;

use super::{Play, Step, Stop, skip};
use crate::drill::Property;
use crate::drill::calibration::Profile;
use crate::drill::meter::Wait;
use crate::drill::mint::Change;
use crate::drill::rig::Sending;
use crate::identity::{Keyed, Sameness};
use crate::time::SECOND;

fn key<'k>(profile: &'k Profile) -> Option<&'k str> {
    if let Keyed::Key(key) = &profile.fixture.fingerprint.ruling.as_ref()?.keyed { Some(key) } else { None }
}

impl Play<'_, '_> {
    async fn first_and_repeat(&mut self, first: &Change<'_>, repeat: &Change<'_>) -> Step<bool> {
        self.first(first, self.subject.effects).await?;
        let is_taken = self.deliver_until_taken(repeat, Sending::Repeat, Wait::Usual).await?;
        self.expect(0, Wait::Usual, "after the second request").await?;
        Ok(is_taken)
    }

    /// Each fixture of the topic may take another path through the receiver, so each is tried.
    pub(super) async fn same_request(&mut self) -> Step {
        let (lead, calibration) = (self.subject, self.calibration);
        for profile in calibration.of_topic(lead.fixture).filter(|profile| profile.is_active()) {
            self.subject = profile;
            let change = self.prepare().await?;
            if !self.first_and_repeat(&change, &change).await? {
                let fix = "answer 2xx to a repeat. After an error the provider keeps retrying, and then switches the webhook off.";
                let seen = "the repeat had no effect, but was not acknowledged";
                return Err(Stop::Failed(self.failure(Property::Liveness, seen, fix)));
            }
        }
        self.subject = lead;
        Ok(())
    }

    pub(super) async fn new_envelope(&mut self) -> Step {
        let change = self.prepare().await?;
        let other = change.in_new_envelope();
        let options = &self.rig.options;
        let (first, second) = (options.sign(&change, Sending::First)?, options.sign(&other, Sending::Repeat)?);
        let is_identical = first.headers == second.headers && first.body == second.body;
        if is_identical || !self.mint().are_one_operation([&change, &other]) {
            return Err(skip("nothing in this provider's requests shows two envelopes to hold one change"));
        }
        self.first_and_repeat(&change, &other).await.map(drop)
    }

    pub(super) async fn concurrent_copies(&mut self) -> Step {
        let (started, mut round) = (Instant::now(), 0);
        while self.has_time_for(round, started, SECOND * 3 / 2) {
            let change = self.prepare().await?;
            if let Some(downstream) = &self.rig.downstream {
                downstream.state().latency = Duration::from_millis(60);
            }
            let request = self.rig.options.sign(&change, Sending::First)?;
            let mut is_taken = false;
            for answer in self.rig.send_together(vec![request; 8], self.lead_time()).await {
                is_taken |= self.hear(answer).await;
            }
            if !is_taken {
                self.deliver_until_taken(&change, Sending::Repeat, Wait::AfterFault).await?;
            }
            self.expect_in_round(self.subject.effects, Wait::Usual, "from eight copies").await?;
            round += 1;
        }
        self.expect(0, Wait::Usual, "from eight copies").await
    }

    pub(super) async fn twin_events(&mut self) -> Step {
        let calibration = self.calibration;
        if !calibration.fixtures.rules.declares_keys() {
            return Err(skip("needs a declared key; pass --config or --key"));
        }
        let keyed =
            calibration.of_topic(self.subject.fixture).filter(|profile| profile.is_active() && key(profile).is_some());
        let keyed = keyed.collect_vec();
        let twins = keyed.iter().cartesian_product(&calibration.profiles).find(|(own, other)| {
            key(own) == key(other) && !std::ptr::eq(own.fixture, other.fixture) && own.setup.after.is_none()
        });
        let (first, second) = match (twins, keyed.first()) {
            (Some((own, other)), _) => {
                (self.subject, self.partner) = (own, Some(other.fixture));
                self.begin().await?;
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
        self.first_and_repeat(&first, &second).await.map(drop)
    }

    pub(super) async fn bad_signature(&mut self) -> Step {
        let change = self.prepare().await?;
        let is_taken = self.deliver(&change, Sending::Forged).await?;
        self.expect(0, Wait::Usual, "from the forgery").await?;
        if is_taken {
            return Err(self.fail(Property::Safety, "the forgery was acknowledged"));
        }
        self.deliver_until_taken(&change, Sending::First, Wait::Usual).await?;
        self.expect_in_round(self.subject.effects, Wait::Usual, "after the real request").await
    }
}
