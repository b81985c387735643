//! What each scenario sends, and what it must see.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::downstream::{Downstream, Fault};
use super::fixtures::{Fixtures, Sample};
use super::mint::Mint;
use super::rig::{Answer, PATIENCE, PATIENCE_AFTER_FAULT, Rig, Wait};
use super::{Failure, Outcome, Property, Scenario};
use crate::delivery::Request;
use crate::identity::{Evidence, Sameness};
use crate::text::count;
use crate::time::{SECOND, Time};

/// Ends a scenario early.
enum Stop {
    With(Outcome),
    Error(anyhow::Error),
}

impl From<anyhow::Error> for Stop {
    fn from(error: anyhow::Error) -> Stop {
        Stop::Error(error)
    }
}

type Step<T = ()> = Result<T, Stop>;

fn skip(why: &str) -> Stop {
    Stop::With(Outcome::Skipped(why.to_owned()))
}

struct Play<'a> {
    scenario: Scenario,
    fixtures: &'a Fixtures<'a>,
    mint: Mint<'a>,
    rig: &'a mut Rig,
    answers: Vec<String>,
}

pub async fn play(scenario: Scenario, fixtures: &Fixtures<'_>, rig: &mut Rig) -> anyhow::Result<Outcome> {
    let mut play =
        Play { scenario, fixtures, mint: Mint::new(fixtures, rig.options.reset.is_some()), rig, answers: Vec::new() };
    let played = match scenario {
        Scenario::SameRequest => play.same_request().await,
        Scenario::NewEnvelope => play.new_envelope().await,
        Scenario::ConcurrentCopies => play.concurrent_copies().await,
        Scenario::TwinEvents => play.twin_events().await,
        Scenario::LaterChange | Scenario::SharedDeliveryId => play.later_change().await,
        Scenario::ReversedOrder => play.reversed_order().await,
        Scenario::BadSignature => play.bad_signature().await,
        Scenario::DownstreamSlow => play.downstream_fault(Fault::Slow(2 * SECOND)).await,
        Scenario::Downstream429 => play.downstream_fault(Fault::Refuse(429)).await,
        Scenario::Downstream500 => play.downstream_fault(Fault::Refuse(500)).await,
        Scenario::KillBeforeEffect => play.kill(Fault::HangBeforeEffect).await,
        Scenario::KillAfterEffect => play.kill(Fault::HangAfterEffect).await,
    };
    match played {
        Ok(()) => Ok(Outcome::Passed),
        Err(Stop::With(outcome)) => Ok(outcome),
        Err(Stop::Error(error)) => Err(error),
    }
}

impl<'a> Play<'a> {
    fn sign(&self, request: &Request) -> Step<Request> {
        Ok(self.rig.sign(request.clone(), &self.mint.fingerprint(request), Time::now(), true)?)
    }

    /// A fresh change that must have one effect.
    async fn begin(&mut self) -> Step<Request> {
        let request = self.mint.issue(&self.fixtures.one);
        let (original, minted) = (&self.fixtures.one.fingerprint, self.mint.fingerprint(&request));
        if self.rig.options.reset.is_none()
            && (minted.sameness, minted.content) == (original.sameness, original.content)
        {
            return Err(skip("the fixture has no id to make fresh; pass --reset"));
        }
        self.rig.begin().await?;
        self.sign(&request)
    }

    /// How many operations these requests are, by the same rules as everywhere else.
    fn operations(&self, requests: [&Request; 2]) -> usize {
        Evidence::new(requests.iter().map(|request| self.mint.fingerprint(request)).collect()).operations(false).len()
    }

    fn fail(&self, broke: Property, seen: &str, fix: &'static str) -> Stop {
        let answers = self
            .answers
            .iter()
            .dedup_with_count()
            .map(|(times, answer)| if times > 1 { format!("{answer} ({times} times)") } else { answer.clone() });
        Stop::With(Outcome::Failed(Failure {
            broke,
            seen: format!("{seen}. The answers: {}", { answers }.join(", ")),
            fix,
        }))
    }

    async fn hear(&mut self, answer: impl Future<Output = Answer>) -> Answer {
        let answer = answer.await;
        self.answers.push(answer.detail.clone());
        answer
    }

    async fn deliver(&mut self, request: &Request) -> Answer {
        self.hear(self.rig.send(request)).await
    }

    /// Repeats a request as a provider would, until it is acknowledged or the patience runs out.
    async fn deliver_until_taken(&mut self, request: &Request) -> Step {
        let started = Instant::now();
        while !self.deliver(&self.sign(request)?).await.acknowledged() && started.elapsed() < PATIENCE_AFTER_FAULT {
            tokio::time::sleep(SECOND / 2).await;
        }
        Ok(())
    }

    async fn expect_within(&mut self, wanted: RangeInclusive<u64>, wait: Wait, when: &str) -> Step {
        let seen = self.rig.settled(*wanted.start(), wait).await?;
        let broke = if seen > *wanted.end() { Property::Safety } else { Property::Liveness };
        let expected = [wanted.start(), wanted.end()].into_iter().dedup().join(" or ");
        match wanted.contains(&seen) {
            true => Ok(()),
            false => Err(self.fail(
                broke,
                &format!("{} {when}, where there should be {expected}", count(seen as usize, "effect")),
                self.scenario.fix(broke),
            )),
        }
    }

    async fn expect(&mut self, effects: u64, when: &str) -> Step {
        self.expect_within(effects..=effects, Wait::Usual, when).await
    }

    /// Delivers a change that the receiver has never seen, which every receiver must get right.
    async fn first(&mut self, request: &Request, effects: u64) -> Step {
        let acknowledged = self.deliver(request).await.acknowledged();
        match self.rig.settled(effects, Wait::Usual).await? {
            seen if seen > effects => Err(self.fail(
                Property::Safety,
                &format!(
                    "{} from the first request alone, where there should be {effects}",
                    count(seen as usize, "effect")
                ),
                Scenario::LaterChange.fix(Property::Safety),
            )),
            seen if seen < effects => Err(self.fail(
                Property::Liveness,
                "no effect from the first request",
                Scenario::SameRequest.fix(Property::Liveness),
            )),
            _ if !acknowledged => Err(self.fail(
                Property::Liveness,
                "the first request was not acknowledged",
                "answer 2xx once the change is safely recorded.",
            )),
            _ => Ok(()),
        }
    }

    async fn first_and_repeat(&mut self, first: &Request, repeat: &Request) -> Step<Answer> {
        self.first(first, 1).await?;
        let answer = self.deliver(repeat).await;
        self.expect(1, "after the second request").await.map(|()| answer)
    }

    async fn same_request(&mut self) -> Step {
        let request = self.begin().await?;
        match self.first_and_repeat(&request, &request).await?.acknowledged() {
            true => Ok(()),
            false => Err(self.fail(Property::Liveness, "the repeat had no effect, but was not acknowledged", "answer 2xx to a repeat. After an error the provider keeps retrying, and then switches the webhook off.")),
        }
    }

    async fn new_envelope(&mut self) -> Step {
        let request = self.begin().await?;
        let other = self.mint.new_envelope(&request);
        // Where the envelope has no ids, its signature's time is all that can be new.
        let other = self.rig.sign(other, &self.mint.fingerprint(&request), Time::now().minus(SECOND), true)?;
        if self.operations([&request, &other]) != 1 || (other.headers == request.headers && other.body == request.body)
        {
            return Err(skip("nothing in this provider's requests shows two envelopes to hold one change"));
        }
        self.first_and_repeat(&request, &other).await.map(drop)
    }

    async fn concurrent_copies(&mut self) -> Step {
        // A race is not lost every time.
        for _ in 0..3 {
            self.mint = Mint::new(self.fixtures, self.rig.options.reset.is_some());
            self.answers.clear();
            let request = self.begin().await?;
            self.rig.downstream.iter().for_each(|downstream| downstream.state().latency = Duration::from_millis(150));
            let mut taken = false;
            for answer in (0..8).map(|_| self.rig.send(&request)).collect_vec() {
                taken |= self.hear(answer).await.acknowledged();
            }
            if !taken {
                self.deliver(&request).await;
            }
            self.expect(1, "from eight copies").await?;
        }
        Ok(())
    }

    async fn twin_events(&mut self) -> Step {
        if !self.fixtures.rules.declares_keys() {
            return Err(skip("needs a declared key; pass --config or --key"));
        }
        let [first, second] = match &self.fixtures.twins {
            Some(twins) => twins.each_ref().map(|sample| self.mint.issue(sample)),
            None if matches!(self.fixtures.one.fingerprint.sameness, Sameness::Event(_)) => {
                let request = self.mint.issue(&self.fixtures.one);
                [self.mint.twin(&request), request]
            }
            None => return Err(skip("no two changes in the fixtures share a key")),
        };
        if self.operations([&first, &second]) != 1 {
            return Err(skip("the declared key tells any two events apart"));
        }
        self.rig.begin().await?;
        self.first_and_repeat(&self.sign(&first)?, &self.sign(&second)?).await.map(drop)
    }

    fn successive(&mut self) -> Step<(&'a Sample, [Request; 2])> {
        let why = match self.fixtures.rules.operations.is_empty() {
            true => "needs two changes to one resource in the fixtures",
            false => {
                "needs two changes to one resource, the later a new operation by the rules; add one, or drill without them"
            }
        };
        let pair = self.fixtures.successive.as_ref().ok_or_else(|| skip(why))?;
        Ok((&pair[0], pair.each_ref().map(|sample| self.mint.issue(sample))))
    }

    async fn later_change(&mut self) -> Step {
        let (sample, [older, mut newer]) = self.successive()?;
        if self.scenario == Scenario::SharedDeliveryId {
            if sample.fingerprint.sameness != Sameness::Snapshot || sample.fingerprint.delivery.is_none() {
                return Err(skip("this provider never gives two changes one delivery id"));
            }
            self.mint.share_delivery_id(&mut newer, &older);
        }
        self.rig.begin().await?;
        self.first(&self.sign(&older)?, sample.counts.into()).await?;
        self.deliver(&self.sign(&newer)?).await;
        self.expect(1 + u64::from(sample.counts), "after the later change").await
    }

    async fn reversed_order(&mut self) -> Step {
        let (sample, [older, newer]) = self.successive()?;
        self.rig.begin().await?;
        self.first(&self.sign(&newer)?, 1).await?;
        self.deliver(&self.sign(&older)?).await;
        self.expect_within(1..=1 + u64::from(sample.counts), Wait::Usual, "after the older change").await
    }

    async fn bad_signature(&mut self) -> Step {
        let request = self.begin().await?;
        let forged = self.rig.sign(request.clone(), &self.mint.fingerprint(&request), Time::now(), false)?;
        let answer = self.deliver(&forged).await;
        self.expect(0, "from the forgery").await?;
        if answer.acknowledged() {
            return Err(self.fail(
                Property::Safety,
                "the forgery was acknowledged",
                self.scenario.fix(Property::Safety),
            ));
        }
        self.deliver(&request).await;
        self.expect(1, "after the real request").await
    }

    /// Sends a change, and returns once its downstream call has met the fault.
    async fn run_into(&mut self, fault: Fault) -> Step<(Request, impl Future<Output = Answer> + use<>)> {
        let downstream: Downstream = self.rig.downstream.clone().ok_or_else(|| skip("needs --downstream"))?;
        let request = self.begin().await?;
        downstream.state().fault = Some(fault);
        let (answer, sent) = (self.rig.send(&request), Instant::now());
        while downstream.state().fault.is_some() {
            if sent.elapsed() > 2 * PATIENCE + self.rig.options.settle {
                self.hear(answer).await;
                return Err(self.fail(
                    Property::Liveness,
                    "no downstream call came",
                    Scenario::SameRequest.fix(Property::Liveness),
                ));
            }
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        Ok((request, answer))
    }

    async fn downstream_fault(&mut self, fault: Fault) -> Step {
        let (request, first) = self.run_into(fault).await?;
        let (mut taken, met) = (false, Instant::now());
        if matches!(fault, Fault::Slow(_)) {
            taken |= self.deliver(&request).await.acknowledged();
        }
        taken |= self.hear(first).await.acknowledged();
        if !taken {
            self.deliver_until_taken(&request).await?;
        }
        // A receiver that works in the background is still in the slow call, and may give up and make another.
        if let Fault::Slow(delay) = fault {
            tokio::time::sleep(delay.saturating_sub(met.elapsed())).await;
        }
        self.expect_within(1..=1, Wait::AfterFault, "in the end").await
    }

    async fn kill(&mut self, fault: Fault) -> Step {
        if !self.rig.can_restart() {
            return Err(skip(if self.rig.downstream.is_some() {
                "needs --start"
            } else {
                "needs --start and --downstream"
            }));
        }
        let (request, first) = self.run_into(fault).await?;
        // Time for a receiver that answers first and works afterwards to have answered.
        tokio::time::sleep(Duration::from_millis(100)).await;
        self.rig.kill().await;
        let acknowledged = self.hear(first).await.acknowledged();
        self.rig.start().await?;
        // A provider repeats only what was not acknowledged, but a repeat can always come.
        if !acknowledged || fault == Fault::HangAfterEffect {
            self.deliver_until_taken(&request).await?;
        }
        self.expect_within(1..=1, Wait::AfterFault, "after the restart").await
    }
}
