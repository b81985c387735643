//! Where a delivery was sent.

use std::fmt;
use std::net::IpAddr;

use serde::Serialize;

use crate::delivery::Text;
use crate::mask;

/// Host, port, path and query. The scheme, the host's case, a default port and a trailing slash
/// do not count. Empty when the evidence does not say.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Receiver(Text);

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
        Receiver(text)
    }

    /// From the text that [`Receiver::as_str`] gave.
    pub fn stored(text: Text) -> Receiver {
        Receiver(text)
    }

    pub fn masked(self) -> Receiver {
        match mask::url(&self.0) {
            std::borrow::Cow::Owned(masked) => Receiver(masked.into()),
            std::borrow::Cow::Borrowed(_) => self,
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// With the scheme that it most likely has.
    pub fn url(&self) -> String {
        match self.parts().0 {
            "" => self.0.to_string(),
            _ => format!("{}://{}", if self.is_public() { "https" } else { "http" }, self.0),
        }
    }

    pub fn is_known(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn has_host(&self) -> bool {
        !self.parts().0.is_empty()
    }

    /// Host and port, and path.
    fn parts(&self) -> (&str, &str) {
        let location = self.0.split('?').next().unwrap_or_default();
        let (authority, path) = location.split_at(location.find('/').unwrap_or(location.len()));
        (authority, path.trim_end_matches('/'))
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
        self.parts() == other.parts()
    }

    /// Whether this receiver, seen in a capture, could be `target` under another spelling.
    pub fn may_be(&self, target: &Receiver) -> bool {
        let ((authority, path), (target_authority, target_path)) = (self.parts(), target.parts());
        let host_fits = authority == target_authority || !self.is_public();
        !self.is_known() || (path == target_path && host_fits)
    }
}

/// `https://shop.example/` is `shop.example`.
#[inline]
pub fn bare_source(source: &str) -> &str {
    let unschemed = source.strip_prefix("https://").or_else(|| source.strip_prefix("http://"));
    unschemed.unwrap_or(source).trim_end_matches('/')
}

impl fmt::Display for Receiver {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if self.is_known() { &self.0 } else { "an unknown receiver" })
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
