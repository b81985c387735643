//! What the listener's threads tell each other, and what they tell the log.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, oneshot};

use super::health::Health;
use super::settings::{Route, Settings};
use crate::decision::TargetId;
use crate::delivery::{Request, Text};
use crate::identity::Fingerprint;
use crate::provider::{Provider, Verdict};
use crate::replay::{Notice, TaskReport};

pub enum Handling {
    /// For its signature.
    Refused {
        provider: &'static Provider,
        verdict: Verdict,
    },
    /// For anything else.
    Rejected(&'static str),
    /// A challenge that has no signature was answered.
    Challenged(&'static Provider),
    Stored {
        delivery: Box<Fingerprint>,
        reception: Reception,
        key: Option<Text>,
        fields: Vec<Vec<String>>,
    },
    Changed(Box<Notice>),
    Target {
        down: bool,
    },
    /// With why the old configuration stays, if it does.
    Reloaded(Result<(), String>),
    Trouble(String),
}

#[derive(Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Reception {
    Captured,
    New,
    Repeat,
    /// Another change, which a rule's key keeps from being sent.
    Folded,
    NotAnEvent,
}

impl Reception {
    pub fn is_duplicate(self) -> bool {
        matches!(self, Reception::Repeat | Reception::Folded)
    }
}

/// The label of the route that a decision is about, if it is about one.
pub type RouteLabel = Option<&'static str>;

/// Called on any thread. It must not block.
pub type HandlingLog = Arc<dyn Fn(RouteLabel, Handling) + Send + Sync>;

pub struct Arrived {
    /// Those by which it was verified. A reload may have replaced them since.
    pub settings: &'static Settings,
    pub route: &'static Route,
    pub fingerprint: Fingerprint,
    /// With its credentials masked.
    pub request: Request,
    /// Dropped unanswered if it could not be stored.
    pub stored: oneshot::Sender<()>,
    pub _memory: OwnedSemaphorePermit,
}

pub enum Message {
    Arrived(Box<Arrived>),
    Report(TargetId, TaskReport),
    /// Dropped unanswered while nothing can be stored.
    Health(oneshot::Sender<Health>),
    #[cfg_attr(not(unix), expect(dead_code, reason = "only SIGHUP asks for it"))]
    Reload,
    /// No more requests will come.
    Closed,
}
