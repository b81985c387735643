//! Stores the requests that have arrived, and says what became of each.

use anyhow::Result;
use itertools::Itertools;

use super::message::{Arrived, Handling, Reception, RouteLabel};
use super::settings::ForwardTarget;
use crate::decision::{Lane, Operation, StandsFor};
use crate::identity::{self, Fingerprint};
use crate::ledger::{Admitted, Ledger, Review, TargetProfile, id_of};
use crate::replay::Notice;
use crate::spool::{Packer, Slot};

const BLOCK_BYTES: usize = 1 << 20;

/// What is to be done once the transaction is on disk.
#[derive(Default)]
pub struct Stored {
    pub decisions: Vec<(RouteLabel, Handling)>,
    /// The lanes of waiting operations that their provider has sent again.
    pub resent: Vec<Lane>,
}

/// The fingerprints, and the bytes of each block that they point to.
fn pack(arrivals: &[Arrived]) -> (Vec<Fingerprint>, impl FnMut(i64) -> Result<Vec<u8>>) {
    // Blocks that are not yet in the ledger are numbered -1, -2 and so on, so `!block` is the index of one.
    let mut blocks: Vec<Packer> = Vec::new();
    let mut room = 0usize;
    let pack = |arrived: &Arrived| {
        if room == 0 {
            blocks.push(Packer::default());
            room = BLOCK_BYTES;
        }
        room = room.saturating_sub(arrived.request.body.len());
        let block = -(blocks.len() as i64);
        let index = blocks[!block as usize].add(Some(&arrived.request));
        Fingerprint { slot: Some(Slot { block, index }), ..arrived.fingerprint.clone() }
    };
    let fingerprints = arrivals.iter().map(pack).collect_vec();
    (fingerprints, move |block: i64| Ok(std::mem::take(&mut blocks[!block as usize]).finish()?))
}

impl Stored {
    pub fn capture(ledger: &mut Ledger, arrivals: &[Arrived]) -> Result<Stored> {
        let (mut fingerprints, packed) = pack(arrivals);
        ledger.store(&mut fingerprints, packed)?;
        let captured = |d: Fingerprint| {
            let (reception, key, fields) = (Reception::Captured, None, Vec::new());
            (label(arrivals), Handling::Stored { delivery: d.into(), reception, key, fields })
        };
        Ok(Stored { decisions: fingerprints.into_iter().map(captured).collect(), resent: Vec::new() })
    }

    /// Stores the arrivals of one route, and decides on them. Returns the operations that changed.
    pub fn admit(
        &mut self,
        ledger: &mut Ledger,
        arrivals: &[Arrived],
        forward: &ForwardTarget,
        profile: &TargetProfile,
    ) -> Result<Vec<Operation>> {
        let (mut fingerprints, packed) = pack(arrivals);
        // Another run may have given the target other rules than those that judged these.
        if forward.rules.is_none() {
            fingerprints.iter_mut().for_each(|d| d.ruling = None);
        }
        let first_new = ledger.next_delivery_row()?;
        let Admitted { review, changed } =
            ledger.admit(profile, forward.policy.providers, fingerprints, forward.promises_retries, packed)?;
        for at in review.evidence.deliveries.iter().positions(|d| d.row >= Some(first_new)) {
            let decision = self.describe(ledger, &review, at)?;
            self.decisions.push((label(arrivals), decision));
        }
        for operation in changed.iter().filter(|operation| !operation.standing.queued && review.has_changed(operation))
        {
            let notice = Notice { operation: operation.clone(), attempt: None };
            self.decisions.push((label(arrivals), Handling::Changed(notice.into())));
        }
        Ok(changed)
    }

    fn describe(&mut self, ledger: &mut Ledger, review: &Review, delivery: usize) -> Result<Handling> {
        let (d, conclusions) = (&review.evidence.deliveries[delivery], &review.conclusions);
        let stands_for = review.change_of(delivery).map(|change| conclusions.stands_for[change]).unwrap_or_default();
        let (reception, fields) = match stands_for {
            StandsFor::Own(own) if conclusions.operations[own].delivery == id_of(d) => (Reception::New, Vec::new()),
            StandsFor::Own(_) => (Reception::Repeat, Vec::new()),
            StandsFor::Folded(other) => {
                (Reception::Folded, identity::changed_fields(ledger, review.payload(other), d)?)
            }
            StandsFor::Nothing => (Reception::NotAnEvent, Vec::new()),
        };
        let operation = stands_for.operation().map(|operation| &conclusions.operations[operation]);
        if let (Some(operation), Reception::Repeat) = (operation, reception)
            && operation.standing.is_waiting()
        {
            self.resent.push(operation.lane);
        }
        let key = operation.map(|operation| operation.key.text.clone());
        Ok(Handling::Stored { delivery: d.clone().into(), reception, key, fields })
    }
}

fn label(of_one_route: &[Arrived]) -> RouteLabel {
    of_one_route.first().map(|arrived| arrived.route.label.as_str())
}
