//! What a pull is asked to fetch.

use std::path::Path;
use std::time::Duration;

use super::error::PullError;
use super::file::Output;
use crate::secret::Secret;
use crate::time::{self, Time};

/// A provider that has an API to ask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Service {
    Woocommerce,
    Stripe,
    Github,
    Shopify,
    Svix,
}

impl Service {
    /// Whether it has neither events nor deliveries to list.
    pub fn keeps_only_states(self) -> bool {
        matches!(self, Service::Woocommerce | Service::Shopify)
    }
}

/// The outage.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub since: Time,
    pub until: Option<Time>,
}

impl Window {
    pub(super) fn ended_before(self, time: Time) -> bool {
        self.until.is_some_and(|until| until < time)
    }

    /// Most APIs keep whole seconds, so the second in which the window begins is part of it.
    pub(super) fn first_second(self) -> Time {
        Time::from_unix(self.since.unix())
    }

    pub(super) fn began_after(self, time: Time) -> bool {
        time < self.first_second()
    }

    pub(super) fn holds(self, time: Time) -> bool {
        !self.began_after(time) && !self.ended_before(time)
    }
}

pub struct Pull<'a> {
    pub service: Service,
    /// The shop, repository, organisation or application.
    pub place: Option<&'a str>,
    /// In place of the provider's own address.
    pub api: Option<&'a str>,
    pub credential: &'a Secret,
    pub authority: Option<&'a Path>,
    pub window: Window,
    /// The topics to write states on, in place of those that the listed webhooks take.
    pub topics: &'a [String],
    /// The connected accounts to ask about, in place of all.
    pub accounts: &'a [String],
    pub max_wait: Duration,
    pub output: &'a Path,
}

pub enum PullProgress<'a> {
    /// One more answer has come, about such things as `orders`.
    Answered(&'a str),
    Waiting {
        length: Duration,
        cause: &'a str,
    },
}

impl Pull<'_> {
    pub(super) fn check_options(&self) -> Result<(), PullError> {
        let fault = if self.window.since > Time::now() {
            "--since is in the future; for a local time, pass --tz"
        } else if self.window.ended_before(self.window.since) {
            "--until is before --since"
        } else if !self.topics.is_empty() && !self.service.keeps_only_states() {
            "--topic is for woocommerce and shopify; for the others, pass it to replay"
        } else if !self.accounts.is_empty() && self.service != Service::Stripe {
            "--account is for stripe"
        } else {
            return Ok(());
        };
        Err(PullError::usage(fault))
    }

    /// The credential, without the white space that comes of pasting it.
    pub(super) fn token(&self) -> Result<&str, PullError> {
        let text = str::from_utf8(self.credential.expose()).map(str::trim).ok();
        text.filter(|text| !text.is_empty() && !text.contains(char::is_control))
            .ok_or_else(|| PullError::usage(format!("{} must hold one line of text", self.credential.name)))
    }

    /// Notes that the window begins before the oldest thing that the provider keeps.
    pub(super) fn check_retention(&self, days: u64, keeps: &str, output: &mut Output) {
        let kept = Duration::from_secs(days * 86_400);
        let oldest = Time::now().minus(kept);
        if self.window.since < oldest {
            let (kept, oldest) = (time::spoken(kept), oldest.spoken());
            output.gap(format!("{keeps} for {kept}, so what happened before {oldest} may be missing."));
        }
    }
}
