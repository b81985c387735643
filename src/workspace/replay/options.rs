//! What one run of `replay` was asked to do.

use crate::decision::Reason;
use crate::identity::{Effects, Filter, Rules};
use crate::ledger::SendingRun;
use crate::replay::{Delay, Policy};
use crate::workspace::release::Resend;

pub struct Replay<'a> {
    pub policy: Policy<'a>,
    /// The rules that the evidence was read with.
    pub rules: &'a Rules,
    /// `rules` were given to this run. Otherwise they are the ones that the target had when the run began.
    pub gives_rules: bool,
    pub filter: &'a Filter,
    pub effects: Option<&'a Effects>,
    pub resend: &'a [Resend],
    /// If any are given, `resend` applies only to operations with one of these reasons.
    pub reasons: &'a [Reason],
    /// Forget a Retry-After that an earlier run got.
    pub unpause: bool,
    pub explain_delay: fn(Delay),
    pub sender: SendingRun,
}
