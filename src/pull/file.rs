//! The file that a pull writes: a heading, webhooks as their provider lists them, native records, and a seal.

use std::collections::BTreeMap;
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, Serialize};

use super::PullError;
use super::line_file::LineFile;
use crate::delivery::{Failure, Fidelity, Witness};
use crate::document::{Document, Style};
use crate::seal::{self, Ending, Heading, Seal};
use crate::time::{Time, TimeResolution};

/// A delivery, or what stands for one, with the fields that `export` writes.
#[derive(Default, Serialize)]
pub struct PulledRecord<'a> {
    pub received_at: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub headers: Vec<(&'a str, &'a str)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body_state: Option<Fidelity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub response_status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<f64>,
    pub witness: Witness,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stated_registration: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stated_event: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stated_topic: Option<&'a str>,
}

impl PulledRecord<'_> {
    pub fn new(at: Time, witness: Witness) -> Self {
        let resolution = if at == Time::from_unix(at.unix()) { TimeResolution::Second } else { TimeResolution::Fine };
        PulledRecord { received_at: at.written(resolution), witness, ..PulledRecord::default() }
    }

    pub fn answered(self, answer: Result<u16, Failure>) -> Self {
        PulledRecord { response_status: answer.ok(), error: answer.err().map(Into::into), ..self }
    }
}

/// An element of an indented answer, without the white space.
pub fn compact(json: &str) -> String {
    match Document::json(json.as_bytes()) {
        Ok(document) => String::from_utf8_lossy(&Style::default().encode(document.root())).into_owned(),
        Err(_) => json.to_owned(),
    }
}

/// A time as an API writes it: ISO 8601, in UTC unless it says otherwise.
pub fn time<'de, D: Deserializer<'de>>(text: D) -> Result<Time, D::Error> {
    Time::parse(&String::deserialize(text)?).ok_or_else(|| serde::de::Error::custom("a time cannot be read"))
}

/// Likewise, where it may be null.
pub fn optional_time<'de, D: Deserializer<'de>>(text: D) -> Result<Option<Time>, D::Error> {
    Ok(Option::<String>::deserialize(text)?.and_then(|text| Time::parse(&text)))
}

/// Best first, which decides between two webhooks that take one topic to one receiver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum WebhookState {
    Active,
    Disabled,
    Paused,
}

impl WebhookState {
    pub(super) fn active_if(is_on: bool) -> WebhookState {
        if is_on { WebhookState::Active } else { WebhookState::Disabled }
    }
}

#[derive(Clone, Debug)]
pub struct Webhook {
    pub id: String,
    pub url: String,
    pub state: WebhookState,
}

/// What a pull holds.
#[derive(Default)]
pub struct Contents {
    pub webhooks: Vec<Webhook>,
    /// How many there are of each kind, such as `order` or `undelivered event`.
    pub counts: BTreeMap<&'static str, usize>,
    /// The URLs that may be owed something; `None` where no webhook says.
    pub owed: Vec<Option<String>>,
    /// What this pull is known to lack.
    pub gaps: Vec<String>,
}

pub struct Output {
    path: PathBuf,
    lines: LineFile,
    contents: Contents,
}

impl Output {
    /// Fails now for what would otherwise fail after the last request.
    pub fn create(path: &Path) -> Result<Output, PullError> {
        let fault = |cause: &str| PullError::usage(format!("cannot write {}: {cause}", path.display()));
        let metadata = path.metadata().ok();
        if path.as_os_str() == "-" || metadata.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return Err(fault("a pull goes to a file, so that it can be whole or absent"));
        }
        if metadata.is_some() {
            let mut head = Vec::new();
            std::fs::File::open(path)?.take(64).read_to_end(&mut head)?;
            if !head.is_empty() && !seal::begins_a_pull(&head) {
                return Err(fault("it exists, and is not an earlier pull; choose another name"));
            }
        }
        tempfile::tempfile_in(folder(path)).map_err(|error| fault(&error.to_string()))?;
        Ok(Output { path: path.to_owned(), lines: LineFile::new()?, contents: Contents::default() })
    }

    /// `listed` has the provider's own names, and only fields that hold no secret.
    pub fn webhook(&mut self, webhook: Webhook, listed: &impl Serialize) -> Result<(), PullError> {
        self.lines.add(listed)?;
        self.contents.webhooks.push(webhook);
        Ok(())
    }

    pub fn record(&mut self, record: &PulledRecord) -> Result<(), PullError> {
        let arrived = matches!(record.response_status, Some(200..300)) || record.witness == Witness::ListedDelivered;
        let is_known = self.contents.owed.iter().any(|url| url.as_deref() == record.url);
        // An event that no endpoint takes is owed to no one.
        let is_addressed = record.url.is_some() || record.witness != Witness::ListedUnsure;
        if !arrived && !is_known && is_addressed && record.body.is_some() {
            self.contents.owed.push(record.url.map(str::to_owned));
        }
        self.lines.add(record)?;
        Ok(())
    }

    pub fn count(&mut self, noun: &'static str) {
        *self.contents.counts.entry(noun).or_default() += 1;
    }

    pub fn gap(&mut self, sentence: String) {
        if !self.contents.gaps.contains(&sentence) {
            self.contents.gaps.push(sentence);
        }
    }

    pub fn gaps(&self) -> &[String] {
        &self.contents.gaps
    }

    /// The file gets its name only once it is whole. A temporary file has mode 0600, and keeps it.
    pub fn finish(self, heading: &Heading, mut seal: Option<Seal>) -> std::io::Result<Contents> {
        let mut file = BufWriter::with_capacity(64 << 10, tempfile::NamedTempFile::new_in(folder(&self.path))?);
        let heading = serde_json::to_string(heading)?;
        let mut lines = self.lines.finish()?;
        for line in std::iter::once(Ok(heading)).chain(lines.lines_from(0)?) {
            let line = line?;
            if let Some(seal) = &mut seal {
                seal.add(line.as_bytes());
            }
            writeln!(file, "{line}")?;
        }
        writeln!(file, "{}", serde_json::to_string(&Ending { seal: seal.map(Seal::finish) })?)?;
        let file = file.into_inner()?;
        file.as_file().sync_all()?;
        file.persist(&self.path)?;
        Ok(self.contents)
    }
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// What is remembered of an id, in place of its text.
pub(super) fn digest(id: &str) -> u128 {
    xxhash_rust::xxh3::xxh3_128(id.as_bytes())
}
