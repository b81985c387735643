//! Scenarios with two real changes.

use std::slice::from_ref;

use itertools::Itertools;

use super::pairs::{FixturePair, MintedPair};
use super::states::quoted;
use super::steps::{EarlyEnd, Play, StepResult, skip};
use crate::drill::meter::Wait;
use crate::drill::result::Property;
use crate::drill::rig::RequestKind;
use crate::drill::succession::Precedence;
use crate::identity::Sameness;

impl<'a, 'p> Play<'a, 'p> {
    /// Makes the result be about this pair.
    fn turn_to(&mut self, pair: FixturePair<'a, 'p>) {
        self.subject = pair.newer;
        self.partner = Some(pair.older.fixture);
    }

    async fn begin_history(&mut self, pair: FixturePair<'a, 'p>) -> StepResult<MintedPair<'a>> {
        self.begin(&[pair.older, pair.newer]).await?;
        let mut history = pair.issue(self.mint());
        history.newer.date_after(&history.older);
        Ok(history)
    }

    /// Takes whatever effects come as right. A resource that exists may need fewer than a new one, or more.
    async fn accept_effects(&mut self) -> StepResult {
        self.rig.meter.settle().await?;
        self.due = self.rig.meter.total;
        Ok(())
    }

    /// Delivers the two in order. Says whether the later one left a trace.
    async fn in_order(&mut self, pair: FixturePair<'a, 'p>, history: &MintedPair<'_>) -> StepResult<bool> {
        self.deliver_new(from_ref(&history.older), pair.older.effects).await?;
        if self.rig.options.state.is_some() {
            self.accept_effects().await?;
        }
        let count = self.due;
        let state = self.state(&history.newer).await?;
        let repeated_writes = self.rig.repeated_writes();
        self.deliver_until_taken(&history.newer, RequestKind::First, Wait::Usual).await?;
        // The later change may rightly write downstream just what the earlier one did.
        if pair.newer.effects > 0 && self.rig.repeated_writes() == repeated_writes {
            self.rig.meter.reach(count + 1, Wait::Usual).await?;
        }
        self.accept_effects().await?;
        Ok(self.due > count
            || self.rig.repeated_writes() > repeated_writes
            || self.state(&history.newer).await? != state)
    }

    fn dropped(&self, pair: FixturePair) -> EarlyEnd {
        self.fail(
            Property::Liveness,
            &format!("no effect from the later change, which alone has {}", pair.newer.effects),
        )
    }

    pub(super) async fn later_change(&mut self) -> StepResult {
        let pairs = self.pairs(|pair| pair.must_have_effect())?;
        // Only two changes on one topic show a receiver that dedupes on the resource and the topic.
        let on_one_topic = pairs.iter().find(|pair| pair.is_one_topic() && pair.order == Precedence::Shown);
        for pair in [&pairs[0]].into_iter().chain(on_one_topic).unique_by(|pair| pair.fixture_ids()) {
            self.follow_up(*pair).await?;
        }
        Ok(())
    }

    async fn follow_up(&mut self, pair: FixturePair<'a, 'p>) -> StepResult {
        self.turn_to(pair);
        let history = self.begin_history(pair).await?;
        if self.in_order(pair, &history).await? {
            return Ok(());
        }
        // It may be the earlier of the two, and rightly dropped.
        if pair.order == Precedence::Unknown && pair.older.is_active() {
            let swapped = FixturePair { older: pair.newer, newer: pair.older, ..pair };
            let history = self.begin_history(swapped).await?;
            if self.in_order(swapped, &history).await? {
                return Ok(());
            }
        }
        Err(self.dropped(pair))
    }

    /// Catches a receiver that remembers only the last change to each resource.
    pub(super) async fn late_repeat(&mut self) -> StepResult {
        let pair = self.pairs(|pair| pair.must_have_effect())?[0];
        self.turn_to(pair);
        let history = self.begin_history(pair).await?;
        self.in_order(pair, &history).await?;
        let clean = self.state(&history.newer).await?;
        // The older one goes last, so that nothing mends a state that it sets back.
        self.deliver(&history.newer, RequestKind::Repeat).await?;
        self.deliver(&history.older, RequestKind::Repeat).await?;
        self.expect(0, Wait::Usual, "after both were repeated").await?;
        if self.state(&history.newer).await? == clean {
            return Ok(());
        }
        let deliver_cleanly = async |play: &mut Self| {
            let history = play.begin_history(pair).await?;
            play.in_order(pair, &history).await?;
            Ok(history.newer)
        };
        self.judge_state(&history.newer, deliver_cleanly).await
    }

    pub(super) async fn shared_delivery_id(&mut self) -> StepResult {
        let d = &self.subject.fixture.fingerprint;
        if d.sameness != Sameness::Snapshot || d.delivery.is_none() {
            return Err(skip("this provider never gives two changes one delivery id"));
        }
        let lead = self.subject;
        if !self.rig.keeps_ids() {
            let mut changes = self.prepare_each(&[lead, lead]).await?;
            let first = self.mint().fingerprint(&changes[0]);
            changes[1].share_delivery_id(&first);
            self.deliver_new(from_ref(&changes[0]), lead.effects).await?;
            self.deliver_until_taken(&changes[1], RequestKind::First, Wait::Usual).await?;
            self.expect(lead.effects, Wait::Usual, "from changes to two resources").await?;
        }
        let pair = match self
            .pairs(|pair| pair.must_have_effect() && pair.order == Precedence::Shown && pair.is_one_topic())
        {
            Ok(pairs) => pairs[0],
            Err(_) if !self.rig.keeps_ids() => return Ok(()),
            Err(skipped) => return Err(skipped),
        };
        self.turn_to(pair);
        self.begin(&[pair.older, pair.newer]).await?;
        // The times stay as they are: changes that share a delivery id may share a second too.
        let mut history = pair.issue(self.mint());
        history.newer.share_delivery_id(&history.mint.fingerprint(&history.older));
        if self.in_order(pair, &history).await? { Ok(()) } else { Err(self.dropped(pair)) }
    }

    pub(super) async fn reversed_order(&mut self) -> StepResult {
        if self.rig.options.state.is_none() {
            let pair = self.pairs(|pair| pair.must_have_effect())?[0];
            return self.reverse(pair).await;
        }
        let mut tried = Vec::new();
        let mut skipped = Ok(());
        for pair in self.pairs_to_reverse()? {
            match self.reverse(pair).await {
                Ok(()) => tried.push(pair),
                Err(skip @ EarlyEnd::Skipped(_)) => skipped = Err(skip),
                Err(end) => return Err(end),
            }
        }
        let Some(first) = tried.first() else { return skipped };
        self.turn_to(*first);
        self.note_untried(&tried);
        Ok(())
    }

    async fn reverse(&mut self, pair: FixturePair<'a, 'p>) -> StepResult {
        self.turn_to(pair);
        let history = self.begin_history(pair).await?;
        let mut is_taken = true;
        if pair.newer.is_active() && pair.newer.after().is_none() {
            self.deliver_new(from_ref(&history.newer), pair.newer.effects).await?;
        } else {
            // The receiver may refuse it until the older one has come, or keep it until then.
            is_taken = self.deliver(&history.newer, RequestKind::First).await?;
            self.rig.meter.settle().await?;
        }
        self.deliver(&history.older, RequestKind::First).await?;
        if !is_taken {
            self.rig.meter.settle().await?;
            self.deliver_until_taken(&history.newer, RequestKind::Repeat, Wait::Usual).await?;
        }
        self.accept_effects().await?;
        let (effects, most) = (self.due - self.baseline, pair.older.effects + pair.newer.effects);
        let reversed = self.state(&history.newer).await?;
        if reversed.is_none() && effects <= most {
            return Ok(());
        }

        let answers = std::mem::take(&mut self.answers);
        let history = self.begin_history(pair).await?;
        self.in_order(pair, &history).await?;
        let most = most.max(self.due - self.baseline);
        let in_order = self.state(&history.newer).await?;
        if effects > most {
            self.answers = answers;
            return Err(
                self.fail(Property::Safety, &format!("{effects} effects, where there should be at most {most}"))
            );
        }
        let Some((reversed, in_order)) = reversed.zip(in_order) else { return Ok(()) };
        if reversed.is_empty() && in_order.is_empty() {
            return Err(skip("--state printed nothing, in either order; it gets the id in HOOKSLEUTH_RESOURCE"));
        }
        if reversed == in_order {
            return Ok(());
        }

        let again = self.begin_history(pair).await?;
        self.in_order(pair, &again).await?;
        let again = self.state(&again.newer).await?.unwrap_or_default();
        if again != in_order {
            return Err(EarlyEnd::Error(anyhow::anyhow!(
                "--state printed {} and {} for two resources with the same history; leave out row ids and the time of writing",
                quoted(&in_order),
                quoted(&again)
            )));
        }
        self.answers = answers;
        let seen = format!("the state is {}, but {} when they arrive in order", quoted(&reversed), quoted(&in_order));
        Err(self.fail(Property::Safety, &seen))
    }
}
