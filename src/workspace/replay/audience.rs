//! Sorts a run's deliveries into those that are meant for its target and those that are not.

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;

use crate::capture::Registration;
use crate::delivery::Text;
use crate::identity::{Filter, Fingerprint, Flow, Meant, RecordCounts, RivalReceivers, Takes, rival_receivers};
use crate::ledger::Ledger;
use crate::receiver::Receiver;
use crate::replay::{Destination, Target};

/// What the ledger holds that shows which providers and topics a target takes.
#[derive(Default)]
struct KnownToLedger {
    listed: Vec<Registration>,
    flows: Vec<Flow>,
    addresses: Vec<Receiver>,
    /// The providers of the operations that the target has.
    providers: Vec<Text>,
}

impl KnownToLedger {
    fn read(ledger: &mut Ledger, target: &Target) -> Result<KnownToLedger> {
        let mut known =
            KnownToLedger { listed: ledger.registrations()?, flows: ledger.flows()?, ..KnownToLedger::default() };
        for id in ledger.targets_named(&target.name)? {
            known.addresses.extend(ledger.addresses(id)?);
            for provider in known.flows.iter().map(|flow| &flow.provider).unique() {
                if ledger.has_scope(id, &format!("{provider} "))? {
                    known.providers.push(provider.clone());
                }
            }
        }
        Ok(known)
    }
}

#[derive(Default)]
pub struct Audience {
    pub takes: Takes,
    /// The flows that the filters select, but that the target does not get.
    pub left_out: BTreeSet<Flow>,
    pub left_out_records: RecordCounts,
    /// Elements of batches are not in `left_out_records`, since the rest of their batch may go.
    pub left_out_elements: usize,
    /// Some of `left_out` may have been meant for the target after all.
    pub is_unsure: bool,
    /// If this is not empty, the target is new and could stand for any one of these receivers.
    pub rivals: RivalReceivers,
}

impl Audience {
    /// `listed` are the webhooks that the run's files list. Call it inside a transaction of the ledger.
    pub fn of<'d>(
        target: &Target,
        filter: &Filter,
        deliveries: impl Iterator<Item = &'d Fingerprint> + Clone,
        listed: Vec<Registration>,
        ledger: Option<&mut Ledger>,
    ) -> Result<Audience> {
        if matches!(target.destination, Destination::Local) || !filter.receivers.is_empty() {
            return Ok(Audience::default());
        }
        let mut selected = foldhash::HashMap::<Flow, usize>::default();
        for d in deliveries.clone().flat_map(Fingerprint::each_element) {
            if let Some(flow) = Flow::of(&d) {
                *selected.entry(flow).or_default() += usize::from(filter.selects(&d));
            }
        }
        let mut known = ledger.map(|ledger| KnownToLedger::read(ledger, target)).transpose()?.unwrap_or_default();
        known.flows.extend(selected.keys().cloned());
        known.listed.extend(listed);
        selected.retain(|_, deliveries| *deliveries > 0);

        let own = target.spellings().cloned().chain(known.addresses).collect_vec();
        let mut takes = Takes::of(&own, &known.flows, &known.listed);
        let rivals = rival_receivers(selected.keys());
        if takes.is_everything() && !rivals.is_empty() {
            if known.providers.is_empty() {
                return Ok(Audience { rivals, ..Audience::default() });
            }
            takes = Takes::providers(known.providers);
        }
        selected.retain(|flow, _| takes.judge(flow) != Meant::Yes);
        if selected.is_empty() || !filter.topics.is_empty() {
            return Ok(Audience::default());
        }
        let is_unsure = selected.keys().any(|flow| takes.judge(flow) == Meant::Unshown);
        let is_left_out = |d: &Fingerprint| filter.selects(d) && !takes.selects(d);
        let (batches, single) = (deliveries.clone().filter(|d| d.is_batch()), deliveries.filter(|d| !d.is_batch()));
        let left_out_records = RecordCounts::of(single.filter(|d| is_left_out(d)));
        let left_out_elements = batches.flat_map(Fingerprint::each_element).filter(|d| is_left_out(d)).count();
        Ok(Audience {
            takes,
            left_out: selected.into_keys().collect(),
            left_out_records,
            left_out_elements,
            is_unsure,
            rivals: RivalReceivers::new(),
        })
    }
}
