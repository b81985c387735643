//! Finds a sender's deliveries and its entry in the lists, so that many findings need no scan each.

use std::sync::OnceLock;

use foldhash::HashMap;

use super::Case;
use super::routes::is_listed_as;
use crate::capture::{Registration, SwitchedOff};
use crate::identity::{Fingerprint, Role, Sender};
use crate::receiver::Receiver;

/// Indexes in the evidence, in order.
type Sent<'a> = HashMap<Sender<'a>, Vec<usize>>;

/// Each part is made when it is first needed.
#[derive(Default)]
pub struct Index<'a> {
    /// The numbers of the deliveries that do not show which change they carry.
    blind: OnceLock<Vec<u32>>,
    /// By provider and receiver.
    routes: OnceLock<HashMap<(&'a str, &'a Receiver), Sent<'a>>>,
    /// By id.
    listed: OnceLock<HashMap<&'a str, Vec<&'a Registration>>>,
}

impl<'a> Case<'a> {
    fn routes(&self) -> &HashMap<(&'a str, &'a Receiver), Sent<'a>> {
        self.index.routes.get_or_init(|| {
            let (mut sent, mut routes) = (Sent::default(), HashMap::<_, Sent>::default());
            self.evidence
                .deliveries
                .iter()
                .enumerate()
                .for_each(|(at, d)| sent.entry(d.sender()).or_default().push(at));
            for (sender, deliveries) in sent {
                routes.entry((sender.provider, sender.receiver)).or_default().insert(sender, deliveries);
            }
            routes
        })
    }

    /// Whether nothing can have come between two deliveries unseen: none without its body, and no missing page.
    pub(super) fn sees_all_between(&self, a: &Fingerprint, b: &Fingerprint) -> bool {
        let blind = self.index.blind.get_or_init(|| {
            let is_blind = |d: &&Fingerprint| {
                d.role == Role::Event && (!d.body.is_whole() || (d.lacking() > 0 && d.resource.is_none()))
            };
            self.evidence.deliveries.iter().filter(is_blind).map(|d| d.n).collect()
        });
        let before = |d: &Fingerprint| blind.partition_point(|n| *n < d.n);
        self.unused.is_empty() && before(a) == before(b)
    }

    /// In no order.
    pub(super) fn senders_on<'s>(
        &'s self,
        route: (&'s str, &'s Receiver),
    ) -> impl Iterator<Item = (&'s Sender<'s>, &'s Vec<usize>)> {
        self.routes().get(&route).into_iter().flatten()
    }

    pub(super) fn sent_by<'s>(&'s self, sender: Sender<'s>) -> &'s [usize] {
        self.routes()
            .get(&(sender.provider, sender.receiver))
            .and_then(|sent| sent.get(&sender))
            .map_or(&[], Vec::as_slice)
    }

    pub fn switched_off(&self, entry: &Registration) -> Option<&'a SwitchedOff> {
        self.off.iter().find(|off| (&off.id, &off.place) == (&entry.id, &entry.place))
    }

    pub(super) fn entry(&self, provider: &str, source: Option<&str>, id: &str) -> Option<&'a Registration> {
        let by_id = self.index.listed.get_or_init(|| {
            let mut by_id = HashMap::<_, Vec<_>>::default();
            self.listed.iter().for_each(|entry| by_id.entry(entry.id.as_str()).or_default().push(entry));
            by_id
        });
        by_id.get(id)?.iter().copied().find(|entry| is_listed_as(entry, provider, source, id))
    }
}
