//! Lets a table of effects name orders by the numbers that customers see, where those are not the provider's ids.

use std::borrow::Cow;

use anyhow::Result;
use foldhash::{HashMap, HashSet};

use super::effects::without_label;
use super::{Details, Effects, Fingerprint, Role};
use crate::capture::Effect;
use crate::delivery::Text;
use crate::spool::Bodies;

/// The numbers of the resources in some evidence. A resource whose number is its id is in neither field.
#[derive(Default)]
struct OrderNumbers {
    /// The ids of the resources that have each number. Two shops may both have an order 1001.
    ids_by_number: HashMap<Text, Vec<Text>>,
    /// The ids of the resources that may have a number, but have no body to read it from.
    unknown: HashSet<Text>,
}

impl OrderNumbers {
    fn read(deliveries: &[Fingerprint], bodies: &mut dyn Bodies) -> Result<OrderNumbers> {
        let (mut numbers, mut seen) = (OrderNumbers::default(), HashSet::default());
        for d in deliveries.iter().filter(|d| d.role == Role::Event && !d.provider.identity.number.0.is_empty()) {
            let Some(id) = &d.resource else { continue };
            // One body is read for each topic, not just one for the resource, since a deletion's has no number.
            if seen.contains(&(d.shop(), &d.topic, id)) {
                continue;
            }
            let Some(details) = Details::recall(d, bodies)? else {
                numbers.unknown.insert(id.clone());
                continue;
            };
            seen.insert((d.shop(), &d.topic, id));
            for number in &details.numbers {
                let ids =
                    numbers.ids_by_number.entry(without_label(number.trim_start_matches('#')).into()).or_default();
                if !ids.contains(id) {
                    ids.push(id.clone());
                }
            }
        }
        for (.., id) in seen {
            numbers.unknown.remove(id);
        }
        Ok(numbers)
    }
}

impl Effects {
    /// The table with the provider's id in place of each order number, if it has the number of any of these orders.
    ///
    /// One order's number can be another's id. So if the table has ids of these orders too, nothing says which of the
    /// two a row means, and its rows are left in doubt.
    pub fn with_provider_ids(&self, deliveries: &[Fingerprint], bodies: &mut dyn Bodies) -> Result<Cow<'_, Effects>> {
        let OrderNumbers { ids_by_number, unknown } = OrderNumbers::read(deliveries, bodies)?;
        let listed = || self.rows.iter().filter_map(|row| row.resource.as_ref());
        if !listed().any(|name| ids_by_number.contains_key(name)) {
            return Ok(Cow::Borrowed(self));
        }
        let ids: HashSet<&Text> = ids_by_number.values().flatten().chain(&unknown).collect();
        let has_ids_too = listed().any(|name| ids.contains(name));
        let mut rows = Vec::with_capacity(self.rows.len());
        for row in &self.rows {
            let by_number = row.resource.iter().filter_map(|name| ids_by_number.get(name)).flatten();
            let meant: Vec<&Text> = by_number.chain(row.resource.iter().filter(|name| ids.contains(name))).collect();
            // A row with a key names its operation by that.
            let is_in_doubt = (has_ids_too || meant.len() > 1) && row.key.is_none();
            let done = if is_in_doubt && row.done == Some(true) { None } else { row.done };
            if meant.is_empty() {
                rows.push(row.clone());
            }
            let named = if row.key.is_some() { 1 } else { meant.len() };
            rows.extend(meant[..named.min(meant.len())].iter().map(|id| Effect {
                resource: Some((*id).clone()),
                done,
                ..row.clone()
            }));
        }
        Ok(Cow::Owned(self.with_rows(rows, unknown)))
    }
}
