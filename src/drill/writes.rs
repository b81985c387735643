//! Tells a downstream write that changes something from one that HTTP makes harmless to repeat.

use foldhash::HashMap;
use hyper::Method;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct DownstreamWrite {
    pub method: Method,
    pub url: String,
    pub body_hash: u64,
}

#[derive(Default)]
pub struct Writes {
    /// The last write to each URL, and the number of its effect.
    last: HashMap<String, (DownstreamWrite, u64)>,
    /// How often each write is still expected. Different changes may make the very same write, and each one counts.
    expected: HashMap<DownstreamWrite, usize>,
    /// Those that have taken effect, in order.
    pub log: Vec<DownstreamWrite>,
    /// How many have only repeated the last write to their URL.
    pub repeated: u64,
}

impl Writes {
    /// The effect that this write only repeats, if it is a PUT or DELETE just like the last write to its URL.
    pub fn repeats(&self, write: &DownstreamWrite) -> Option<u64> {
        let is_idempotent = matches!(write.method, Method::PUT | Method::DELETE);
        let is_expected = self.expected.get(write).is_some_and(|times| *times > 0);
        let (last, effect) = self.last.get(&write.url)?;
        if is_idempotent && last == write && !is_expected { Some(*effect) } else { None }
    }

    pub fn record(&mut self, write: DownstreamWrite, effect: u64) {
        if let Some(times) = self.expected.get_mut(&write) {
            *times = times.saturating_sub(1);
        }
        self.log.push(write.clone());
        self.last.insert(write.url.clone(), (write, effect));
    }

    /// Announces the writes that the next new changes made in calibration.
    pub fn expect<'w>(&mut self, writes: impl Iterator<Item = &'w DownstreamWrite>) {
        self.expected.clear();
        for write in writes {
            *self.expected.entry(write.clone()).or_default() += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(method: Method, url: &str, body_hash: u64) -> DownstreamWrite {
        DownstreamWrite { method, url: url.to_owned(), body_hash }
    }

    fn effects(mut writes: Writes, calls: &[&DownstreamWrite]) -> usize {
        for call in calls {
            if writes.repeats(call).is_none() {
                writes.record((*call).clone(), 0);
            }
        }
        writes.log.len()
    }

    #[test]
    fn only_a_put_or_delete_like_the_last_write_to_its_url_is_no_effect() {
        let (a, b, other) = (write(Method::PUT, "/1", 1), write(Method::PUT, "/1", 2), write(Method::PUT, "/2", 1));
        let (delete, post) = (write(Method::DELETE, "/1", 1), write(Method::POST, "/1", 1));
        for (calls, expected) in [
            ([&a, &a, &a], 1),
            ([&a, &b, &a], 3),
            ([&a, &other, &a], 2),
            ([&a, &delete, &delete], 2),
            ([&a, &post, &a], 3),
            ([&post, &post, &post], 3),
        ] {
            assert_eq!(effects(Writes::default(), &calls), expected);
        }
    }

    #[test]
    fn a_write_counts_once_for_each_change_that_makes_it() {
        let (a, mut writes) = (write(Method::PUT, "/1", 1), Writes::default());
        writes.expect([&a, &a].into_iter());
        assert_eq!(effects(writes, &[&a; 5]), 2);
    }
}
