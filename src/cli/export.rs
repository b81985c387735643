//! `hooksleuth export`

use anyhow::Result;
use clap::Args;
use itertools::Itertools;

use super::Exit;
use super::evidence::{EvidenceOptions, Gaps, Needs};
use super::output::{self, say};
use super::session::Session;
use crate::identity::Diagnose;
use crate::report::export::{self, Format, Redactor};

/// Write deliveries out as fixtures, with pseudonyms in place of customer data
///
/// Credentials are removed, and each delivery is signed with a test secret, which is printed.
/// --reveal writes the exact bytes instead.
#[derive(Args)]
#[command(after_help = "\
Example:
  hooksleuth export wc-logs/ --resource 18452 \\
    --secret env:WC_SECRET > incident.jsonl")]
pub struct Arguments {
    #[arg(long, default_value = "jsonl")]
    format: Format,
    #[command(flatten)]
    input: EvidenceOptions,
}

impl Arguments {
    pub fn run(self, session: Session) -> Result<Exit> {
        let (loaded, mut store) = self.input.load(session, Needs::SelectedBodies, Diagnose::Never, Gaps::Noted)?;
        let (session, case, selected) = (&loaded.session, loaded.case(), loaded.selected());
        let redactor = if session.reveal { None } else { Some(Redactor::new(&case, &selected, &session.keys)) };
        let secrets = redactor.iter().flat_map(|redactor| &redactor.secrets);
        for (original, secret) in
            secrets.map(|((original, _), secret)| (original, String::from_utf8_lossy(secret.expose()))).unique()
        {
            say("note", &format!("signed with the test secret {secret}, in place of {original}"));
        }
        if matches!(self.format, Format::Http | Format::Curl) {
            let lost = if self.format == Format::Curl { "times or answers" } else { "times" };
            say(
                "note",
                &format!(
                    "this format has no place for {lost}, so findings that rest on them are lost; jsonl keeps everything"
                ),
            );
        }
        let prepare = |at: usize, request: &mut _| match &redactor {
            Some(redactor) => redactor.redact(at, request),
            None => drop(session.tokens.restore(loaded.evidence.deliveries[at].provider, request, &session.keys)),
        };
        store.with_bodies(|bodies| {
            output::print(|out| export::write(out, self.format, &loaded.evidence, &selected, bodies, prepare))
        })?;
        drop(redactor);
        Ok(loaded.finish(false))
    }
}
