//! An argument's value, with any credential taken out.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::fmt;

use super::shell;
use crate::mask::{self, HIDDEN};
use crate::receiver::Receiver;

#[derive(Clone, Debug)]
pub struct OptionValue {
    text: OsString,
    hint: Option<String>,
}

impl<T: AsRef<OsStr>> From<T> for OptionValue {
    fn from(text: T) -> OptionValue {
        OptionValue { text: text.as_ref().to_owned(), hint: None }
    }
}

impl OptionValue {
    /// A placeholder that the reader must fill in, as `hint` explains. The command must refuse `text`, in case it is
    /// pasted as it is.
    pub fn incomplete(text: impl Into<OsString>, hint: impl Into<String>) -> OptionValue {
        OptionValue { text: text.into(), hint: Some(hint.into()) }
    }

    /// `URL`, where the address is not known or holds a credential.
    pub fn address_of(what: impl fmt::Display) -> OptionValue {
        OptionValue::incomplete("URL", format!("In the command, URL stands for the full address of {what}."))
    }

    /// Stands for the place to pull from, which differs from any `URL` that is printed beside it.
    pub const PLACE: &str = "WHERE";

    pub fn place(what: impl fmt::Display) -> OptionValue {
        OptionValue::incomplete(Self::PLACE, format!("In the command, {} stands for {what}.", Self::PLACE))
    }

    /// For a replay that must sign what was pulled, and has been given no secret.
    pub fn webhook_secret() -> OptionValue {
        let hint = "Set WEBHOOK_SECRET to the secret with which the receiver checks signatures.";
        OptionValue::incomplete("env:WEBHOOK_SECRET", hint)
    }

    /// For `--exec`, whose command is never stored. An empty one is refused.
    pub fn command() -> OptionValue {
        OptionValue::incomplete("", "In the command, put the target's own command between the quotes after --exec.")
    }

    pub fn text(&self) -> Cow<'_, str> {
        self.text.to_string_lossy()
    }

    /// What the reader must supply, if anything.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }

    pub(super) fn looks_like_an_option(&self) -> bool {
        matches!(self.text.as_encoded_bytes(), [b'-', _, ..])
    }

    /// The value of the option `name` in a form that holds no credential.
    pub(super) fn concealed(self, name: &str) -> OptionValue {
        if self.hint.is_some() {
            return self;
        }
        let text = self.text();
        let is_secret_url = || mask::url(&text) != text || text.contains(HIDDEN);
        match name {
            // These only name a receiver, and its masked form names the same one.
            "--receiver" | "--same-as" if is_secret_url() => Receiver::new(&text).as_str().into(),
            "--target" if text.contains("://") && is_secret_url() => Receiver::new(&text).as_str().into(),
            "--source" => self,
            "--header" => header(&text),
            "--secret" | "--sign-with" | "--auth" if !is_source(&text) => {
                OptionValue::incomplete("SOURCE", "In the command, SOURCE stands for env:NAME or file:PATH.")
            }
            _ if is_web_address(&text) && is_secret_url() => OptionValue::address_of(Receiver::new(&text)),
            _ => self,
        }
    }
}

fn is_web_address(text: &str) -> bool {
    url::Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
}

/// Whether this says where a secret is, perhaps after `PROVIDER=`, and is not the secret itself.
fn is_source(text: &str) -> bool {
    let is_place = |text: &str| text == "empty" || text.starts_with("env:") || text.starts_with("file:");
    is_place(text) || text.split_once('=').is_some_and(|(_, place)| is_place(place))
}

/// Any header may be a key, so a value is shown only under a name that is known to route or describe.
fn header(line: &str) -> OptionValue {
    const HARMLESS: [&str; 12] = [
        "accept",
        "agent",
        "env",
        "environment",
        "host",
        "proto",
        "region",
        "replay",
        "source",
        "tenant",
        "type",
        "version",
    ];
    let (name, value) = line.split_once(':').unwrap_or_default();
    let lower = name.trim().to_ascii_lowercase();
    let last_word = lower.trim_end_matches("-id").rsplit('-').next().unwrap_or_default();
    if value.trim().starts_with("env:") || (HARMLESS.contains(&last_word) && !mask::is_credential(&lower)) {
        return line.into();
    }
    let hint = format!("In the command, put the value of {name} in place of {HIDDEN}, or name it as env:VARIABLE.");
    OptionValue::incomplete(format!("{name}: {HIDDEN}"), hint)
}

/// One word for a POSIX shell.
impl fmt::Display for OptionValue {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&shell::word(self.text.as_encoded_bytes()))
    }
}
