//! The argument that vouches for a table of effects.

use std::fs::Metadata;
use std::path::Path;
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result, bail};
use clap::Args;

use super::reading::Reading;
use super::session::Session;
use super::usage;
use crate::identity::Effects;
use crate::time::{MINUTE, Time, TimeResolution};

#[derive(Args)]
pub struct AsOf {
    /// When the table of effects was exported: it holds all that was done until then [default: its last row]
    #[arg(long, value_name = "TIME|now", requires = "effects")]
    effects_as_of: Option<String>,
}

impl AsOf {
    fn time(&self, reading: &Reading, now: Time) -> Result<Option<Time>> {
        let time = match self.effects_as_of.as_deref() {
            None => return Ok(None),
            Some("now") => now,
            Some(text) => reading.calendar().parse(text).map_err(usage)?.0,
        };
        if time > now.plus(MINUTE) {
            return Err(usage(format!(
                "--effects-as-of is {}, which is in the future. If it is a local time, name its zone with --tz",
                time.spoken()
            )));
        }
        Ok(Some(time.min(now)))
    }

    pub fn read(&self, path: Option<&Path>, reading: &Reading) -> Result<Option<Effects>> {
        let Some(path) = path else { return Ok(None) };
        let now = Time::now();
        let mut as_of = self.time(reading, now)?;
        let rows = reading.effects(path)?;
        if rows.is_empty() && as_of.is_none() {
            bail!(
                "the table of effects {} has no rows. If nothing was done, say when it was exported with --effects-as-of",
                path.display()
            );
        }
        if self.effects_as_of.as_deref() == Some("now") {
            // `now` means when the file was written, so that the same command run later does not take it for a newer
            // export. A file time from before its own rows is not believed.
            let is_credible = |written: &Time| rows.iter().all(|row| row.at <= Some(written.plus(MINUTE)));
            as_of = Some(written(path).filter(is_credible).map_or(now, |written| written.min(now)));
        }
        let table = Effects::new(rows, as_of, now);
        table.map(Some).with_context(|| format!("cannot use the table of effects {}", path.display()))
    }

    /// Puts the time itself into the commands that are printed, which are run later.
    pub fn pin(&self, table: Option<&Effects>, session: &mut Session) {
        if let (Some("now"), Some(end)) = (self.effects_as_of.as_deref(), table.and_then(Effects::end)) {
            session.restate("--effects-as-of", &end.written(TimeResolution::Second));
        }
    }
}

fn written(path: &Path) -> Option<Time> {
    let modified = path.metadata().ok().filter(Metadata::is_file)?.modified().ok()?;
    Some(Time::default().plus(modified.duration_since(UNIX_EPOCH).ok()?))
}
