//! Finds a sender's deliveries and its entry in the lists, so that many findings need no scan each.

use foldhash::HashMap;
use itertools::Itertools;

use super::case::{Case, DeliveriesBySender, Entries};
use crate::capture::Registration;
use crate::delivery::Text;
use crate::identity::{Fingerprint, Role, Sender};
use crate::receiver::{Receiver, with_owners};

impl<'a> Case<'a> {
    fn routes(&self) -> &HashMap<(&'a str, &'a Receiver), DeliveriesBySender<'a>> {
        self.lookups.routes.get_or_init(|| {
            let mut sent = DeliveriesBySender::default();
            let mut routes = HashMap::<_, DeliveriesBySender>::default();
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
        let blind = self.lookups.blind.get_or_init(|| {
            let is_blind = |d: &&Fingerprint| {
                d.role == Role::Event && (!d.body.is_whole() || (d.lacking() > 0 && d.resource.is_none()))
            };
            self.evidence.deliveries.iter().filter(is_blind).map(|d| d.n).collect()
        });
        let before = |d: &Fingerprint| blind.partition_point(|n| *n < d.n);
        self.unused.is_empty() && before(a) == before(b)
    }

    /// Each sender of a provider to a receiver, with the indexes of its deliveries. The senders are in no order.
    pub(super) fn senders_on<'s>(
        &'s self,
        route: (&'s str, &'s Receiver),
    ) -> impl Iterator<Item = (&'s Sender<'s>, &'s Vec<usize>)> {
        self.routes().get(&route).into_iter().flatten()
    }

    /// The deliveries of all those senders, in no order.
    pub(super) fn sent_on<'s>(&'s self, route: (&'s str, &'s Receiver)) -> impl Iterator<Item = &'s Fingerprint> {
        self.senders_on(route).flat_map(|(_, sent)| sent).map(|at| &self.evidence.deliveries[*at])
    }

    pub(super) fn sent_by<'s>(&'s self, sender: Sender<'s>) -> &'s [usize] {
        self.routes()
            .get(&(sender.provider, sender.receiver))
            .and_then(|sent| sent.get(&sender))
            .map_or(&[], Vec::as_slice)
    }

    pub(super) fn sources_of<'s>(&'s self, id: &str) -> &'s [Option<&'a str>] {
        let sources = self.lookups.sources.get_or_init(|| {
            let senders = self.routes().values().flat_map(|sent| sent.keys());
            let named = senders.filter_map(|sender| Some((sender.registration?, sender.source))).sorted().dedup();
            named.into_group_map().into_iter().collect()
        });
        sources.get(id).map_or(&[], Vec::as_slice)
    }

    /// A registration's entry in the lists. Where either side names no source, any source fits.
    pub(super) fn entry(&self, provider: &str, source: Option<&str>, id: &str) -> Option<&'a Registration> {
        let by_id = self.lookups.listed.get_or_init(|| {
            let mut by_id = HashMap::<_, Entries>::default();
            for entry in self.listed {
                let entries = by_id.entry((entry.provider.clone(), entry.id.clone()));
                let entries = entries.or_insert_with(|| Entries { first: entry, by_source: HashMap::default() });
                entries.by_source.entry(entry.shop().map(Text::from)).or_insert(entry);
            }
            by_id
        });
        let entries = by_id.get(&(Text::from(provider), Text::from(id)))?;
        let Some(source) = source else { return Some(entries.first) };
        let mut sources = with_owners(source).map(|source| Some(Text::from(source))).chain([None]);
        sources.find_map(|source| entries.by_source.get(&source)).copied()
    }

    /// Whether the lists agree that two entries held at one time. An organisation and its repository have a list each,
    /// so there it is enough that neither has lists that differ.
    pub(super) fn are_listed_together(&self, a: &Registration, b: &Registration) -> bool {
        let uneven = self.lookups.unevenly_listed.get_or_init(|| {
            let lists = self.listed.iter().map(|entry| ((entry.provider.as_str(), entry.shop()), entry.list));
            lists.unique().map(|(owner, _)| owner).duplicates().collect()
        });
        let is_even =
            |entry: &Registration| entry.shop().is_some() && !uneven.contains(&(entry.provider.as_str(), entry.shop()));
        a.list == b.list || (is_even(a) && is_even(b))
    }
}
