//! Where a delivery was sent.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::net::IpAddr;

use serde::Serialize;

use crate::delivery::Text;
use crate::mask;
use crate::shared_text::SharedText;

/// Host, port, path and query. The scheme, the host's case, a default port and a trailing slash
/// do not count. Empty when the evidence does not say.
///
/// `localhost`, `127.0.0.1` and `[::1]` are one host. The text keeps the spelling that it was given,
/// since a server may listen on only one of them, so compare receivers and never their texts.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(transparent)]
pub struct Receiver {
    text: SharedText,
    /// Masking takes a while, and most receivers are asked for it again and again.
    #[serde(skip)]
    is_masked: bool,
}

const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

/// A receiver's text, or its start, in two parts that are the same for each spelling of loopback.
fn comparable(text: &str) -> (&str, &str) {
    let ends_host = |rest: &&str| rest.is_empty() || rest.starts_with([':', '/', '?']);
    match LOOPBACK.iter().find_map(|host| text.strip_prefix(host).filter(ends_host)) {
        Some(rest) => (LOOPBACK[0], rest),
        None => (text, ""),
    }
}

impl PartialEq for Receiver {
    fn eq(&self, other: &Receiver) -> bool {
        self.text == other.text || comparable(&self.text) == comparable(&other.text)
    }
}

impl Eq for Receiver {}

impl Hash for Receiver {
    fn hash<H: Hasher>(&self, state: &mut H) {
        comparable(&self.text).hash(state);
    }
}

impl Ord for Receiver {
    fn cmp(&self, other: &Receiver) -> Ordering {
        if self.text == other.text { Ordering::Equal } else { comparable(&self.text).cmp(&comparable(&other.text)) }
    }
}

impl PartialOrd for Receiver {
    fn partial_cmp(&self, other: &Receiver) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Receiver {
    /// With credentials replaced by stand-ins, which is how receivers are shown and stored.
    pub fn new(url: &str) -> Receiver {
        Receiver::revealed(url).masked()
    }

    pub fn revealed(url: &str) -> Receiver {
        let url = mask::without_password(url.trim());
        let url = url.split('#').next().unwrap_or_default();
        let (location, query) = url.split_once('?').unwrap_or((url, ""));
        let (scheme, rest) = location.split_once("://").unwrap_or(("", location));
        let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let default_ports: &[&str] = match scheme {
            "https" => &[":443"],
            // A capture behind a proxy knows its Host header, but not its scheme.
            _ => &[":80", ":443"],
        };
        let host = default_ports.iter().find_map(|port| host.strip_suffix(port)).unwrap_or(host);
        let mut text = Text::with_capacity(rest.len() + query.len() + 1);
        text.push_str(host);
        text.make_ascii_lowercase();
        text.push_str(path.trim_end_matches('/'));
        if text.is_empty() && !path.is_empty() {
            text.push('/');
        }
        if !query.is_empty() {
            text.push('?');
            text.push_str(query);
        }
        Receiver { text: text.into(), is_masked: false }
    }

    /// From the text that [`Receiver::as_str`] gave, perhaps in a version that masked less. To find
    /// a stored name, compare this with the receiver that is wanted.
    pub fn stored(text: Text) -> Receiver {
        Receiver { text: text.into(), is_masked: false }.masked()
    }

    pub fn masked(self) -> Receiver {
        if self.is_masked {
            return self;
        }
        Receiver { text: SharedText::from(&*mask::url(&self.text)), is_masked: true }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// With the scheme that it most likely has.
    pub fn url(&self) -> String {
        match self.parts().0 {
            "" => self.text.to_string(),
            _ => format!("{}://{}", if self.is_public() { "https" } else { "http" }, self.text),
        }
    }

    pub fn is_known(&self) -> bool {
        !self.text.is_empty()
    }

    pub fn has_host(&self) -> bool {
        !self.parts().0.is_empty()
    }

    /// Host and port, and path.
    fn parts(&self) -> (&str, &str) {
        let location = self.text.split('?').next().unwrap_or_default();
        let (authority, path) = location.split_at(location.find('/').unwrap_or(location.len()));
        (authority, path.trim_end_matches('/'))
    }

    /// Without host or query. Empty when the evidence does not say.
    pub fn path(&self) -> &str {
        match self.parts().1 {
            "" if self.is_known() => "/",
            path => path,
        }
    }

    fn host(&self) -> &str {
        let authority = self.parts().0;
        match authority.strip_prefix('[') {
            Some(address) => address.split(']').next().unwrap_or_default(),
            None => authority.split(':').next().unwrap_or_default(),
        }
    }

    pub fn is_loopback(&self) -> bool {
        self.host() == "localhost" || self.host().parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    }

    /// Whether the host is one that a provider could have sent to, and not a hop behind a proxy.
    pub fn is_public(&self) -> bool {
        const INSIDE: [&str; 6] = [".local", ".internal", ".localhost", ".lan", ".svc", ".localdomain"];
        match self.host().parse() {
            Ok(IpAddr::V4(ip)) => !(ip.is_private() || ip.is_loopback() || ip.is_link_local() || ip.is_unspecified()),
            Ok(IpAddr::V6(ip)) => !(ip.is_loopback() || ip.is_unique_local() || ip.is_unspecified()),
            Err(_) => self.host().contains('.') && !INSIDE.iter().any(|end| self.host().ends_with(end)),
        }
    }

    pub fn differs_at_most_in_query(&self, other: &Receiver) -> bool {
        self.has_authority_of(other) && self.parts().1 == other.parts().1
    }

    fn has_authority_of(&self, other: &Receiver) -> bool {
        comparable(self.parts().0) == comparable(other.parts().0)
    }

    /// Whether this receiver, seen in a capture, could be `target` under another spelling.
    pub fn may_be(&self, target: &Receiver) -> bool {
        let host_fits = self.has_authority_of(target) || !self.is_public();
        !self.is_known() || (self.parts().1 == target.parts().1 && host_fits)
    }
}

/// `https://shop.example/` is `shop.example`.
#[inline]
pub fn bare_source(source: &str) -> &str {
    let unschemed = source.strip_prefix("https://").or_else(|| source.strip_prefix("http://"));
    unschemed.unwrap_or(source).trim_end_matches('/')
}

/// The sources whose registrations get the events of this one, nearest first. The hook of `acme` gets those of
/// `acme/site`, but a shop in a subfolder of `shop.example` is another shop.
pub fn with_owners(source: &str) -> impl Iterator<Item = &str> {
    let owners = source.rmatch_indices('/').map(|(end, _)| &source[..end]);
    [source].into_iter().chain(owners.filter(|owner| !owner.contains('.')))
}

impl fmt::Display for Receiver {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if self.is_known() { &self.text } else { "an unknown receiver" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_receiver_are_equal() {
        let plain = Receiver::new("http://erp.example/hooks");
        assert_eq!(Receiver::new("https://ERP.example:443/hooks/"), plain);
        assert_ne!(Receiver::new("http://erp.example:8080/hooks"), plain);
        assert_ne!(Receiver::new("http://erp.example/Hooks"), plain);
        assert_ne!(Receiver::new("http://erp.example/hooks?shop=2"), plain);
    }

    #[test]
    fn loopback_is_one_host_that_keeps_its_spelling() {
        let urls = ["http://localhost:3000/in", "http://127.0.0.1:3000/in", "http://[::1]:3000/in"];
        let receivers = urls.map(Receiver::new);
        assert_eq!(receivers.each_ref().map(Receiver::url), urls);
        assert_eq!(std::collections::HashSet::from(receivers.clone()).len(), 1);
        assert_eq!(std::collections::BTreeSet::from(receivers.clone()).len(), 1);
        assert_eq!(Receiver::stored("127.0.0.1:3000/in".into()), receivers[2]);
        assert!(Receiver::new("http://[::1]:3000/in?v=2").differs_at_most_in_query(&receivers[0]));
        for other in ["localhost:3001/in", "localhost/in", "127.0.0.10:3000/in", "localhost.example:3000/in"] {
            assert_ne!(Receiver::new(other), receivers[0], "{other}");
        }
    }

    #[test]
    fn an_internal_host_may_be_the_target() {
        let target = Receiver::new("https://erp.example/hooks");
        for url in ["/hooks", "http://app:3000/hooks", "https://erp.example/hooks?v=2", ""] {
            assert!(Receiver::new(url).may_be(&target), "{url}");
        }
        for url in ["/other", "https://crm.example/hooks"] {
            assert!(!Receiver::new(url).may_be(&target), "{url}");
        }
    }
}
