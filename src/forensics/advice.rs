//! The commands that findings suggest. Each reads the same evidence in the same way as the run that found them.

use super::Case;
use crate::identity::Fingerprint;
use crate::invocation::Invocation;

impl Case<'_> {
    pub(super) fn command(&self, name: &str) -> Invocation {
        self.invocation.for_command(name)
    }

    pub(super) fn comparison(&self, earlier: &Fingerprint, later: &Fingerprint) -> Invocation {
        self.command("compare").with("a", earlier.n.to_string()).with("b", later.n.to_string())
    }
}
