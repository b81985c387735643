//! Why a pull failed. No message holds a credential or a query.

use std::io;

#[derive(Debug, thiserror::Error)]
pub enum PullError {
    #[error("{0}")]
    Usage(String),
    #[error("{host} does not accept the key in {credential}; {remedy}")]
    WrongKey { host: String, credential: String, remedy: &'static str },
    #[error("the key in {credential} lacks the permission to read {what}; {remedy}")]
    Forbidden { what: &'static str, credential: String, remedy: &'static str },
    #[error("there are no {what} at {place} (HTTP 404); {remedy}")]
    NotFound { what: &'static str, place: String, remedy: &'static str },
    #[error(
        "{place} answered with a web page (HTTP {status}) where JSON was due; check the address, and that no \
         firewall, login or maintenance page stands in front of the API"
    )]
    WebPage { place: String, status: u16 },
    #[error("{place} redirects to {target}, and a key follows no redirect; if that is the API, name its address")]
    Redirect { place: String, target: String },
    #[error("{place} refused the request with HTTP {status}{message}")]
    Refused { place: String, status: u16, message: String },
    #[error("the answer about {what} is not in the form that this API has ({cause}); check the address")]
    Malformed { what: &'static str, cause: String },
    #[error("cannot reach {host}: {cause}")]
    Unreachable { host: String, cause: String },
    #[error("gave up on {place} after {tries} tries: {cause}; pull again later")]
    GaveUp { place: String, tries: u32, cause: String },
    #[error("{host} asks for a wait of {wait}, which is more than --max-wait; pull again then, or raise that")]
    LongWait { host: String, wait: String },
    #[error("the list of {0} gives the same page again and again; a cache in front of the API may ignore the query")]
    Stuck(&'static str),
    #[error("cannot use the key that seals a pull: {0}")]
    Seal(io::Error),
    #[error("cannot write the file: {0}")]
    Io(io::Error),
}

impl PullError {
    pub(super) fn usage(message: impl Into<String>) -> PullError {
        PullError::Usage(message.into())
    }
}

impl From<io::Error> for PullError {
    fn from(error: io::Error) -> PullError {
        PullError::Io(error)
    }
}
