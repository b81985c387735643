//! Changes that the evidence cannot tell apart. `doubts` finds them, and the decision holds all but one.

use smallvec::SmallVec;

/// Why the evidence cannot tell whether a change is new.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Doubt {
    /// A resource went from state A to B and back to A, unless the second A is a late copy of the first.
    Return,
    /// Equal requests of a sender that has no event ids.
    EqualBytes,
    /// Equal bodies, of which one was captured without the source, topic or event id that would tell them apart.
    Unnamed,
    /// Equal bytes, of which one has a signature that no given secret verifies.
    LikeForged,
    /// The change lacks its source or topic, and several fit. Unlike the other doubts, this is about one change alone.
    Scope,
}

impl Doubt {
    pub fn explain(self) -> &'static str {
        match self {
            Doubt::Return => "a return to an earlier state looks just like a resend or a late copy of that state",
            Doubt::EqualBytes => "the body equals another request's, and no event id tells them apart",
            Doubt::Unnamed => {
                "another may repeat or replace it, but one of the two has lost the headers that would tell"
            }
            Doubt::LikeForged => "the target has had this body, with a signature that no given secret verifies",
            Doubt::Scope => "the source or topic was not captured, and several fit",
        }
    }
}

/// A set of changes of which any two may really be one. `D` is how a delivery is named: by its index in the evidence,
/// or by its id in a ledger.
#[derive(Clone, Debug)]
pub struct LookAlikes<D = usize> {
    pub doubt: Doubt,
    /// The changes' indexes. If the target has had none of them, the first is sent and the others are held.
    pub changes: SmallVec<[usize; 2]>,
    /// Pairs of their deliveries that surely tell of different changes.
    pub apart: Vec<[D; 2]>,
}

impl<D: PartialEq> LookAlikes<D> {
    pub fn new(doubt: Doubt, changes: impl IntoIterator<Item = usize>) -> LookAlikes<D> {
        LookAlikes { doubt, changes: changes.into_iter().collect(), apart: Vec::new() }
    }

    pub fn are_apart(&self, a: D, b: D) -> bool {
        self.apart.iter().any(|pair| pair.contains(&a) && pair.contains(&b))
    }
}

impl LookAlikes {
    /// The same set, with each index of a delivery turned into another kind of name.
    pub fn renamed<D>(self, name: impl Fn(usize) -> D) -> LookAlikes<D> {
        let apart = self.apart.into_iter().map(|pair| pair.map(&name)).collect();
        LookAlikes { doubt: self.doubt, changes: self.changes, apart }
    }
}
