//! Where a receiver redirected deliveries, and whether that is an address to send them to.

use url::Url;

use crate::identity::Fingerprint;
use crate::mask;

pub(super) struct Redirect {
    /// It may hold a credential.
    pub to: String,
    /// Only the scheme, a `www.` or a final slash differs. Anything else may be a login page, or a stranger's host.
    pub is_respelling: bool,
}

impl Redirect {
    /// `None` unless the evidence has the answer's `Location`.
    pub fn of(d: &Fingerprint) -> Option<Redirect> {
        Some(Redirect::between(&d.address(), d.redirect()?))
    }

    fn between(from: &str, location: &str) -> Redirect {
        let from = Url::parse(from).ok();
        let Ok(to) = Url::options().base_url(from.as_ref()).parse(location) else {
            return Redirect { to: location.to_owned(), is_respelling: false };
        };
        let place = |url: &Url| {
            let host = url.host_str().map(|host| host.trim_start_matches("www.").to_owned());
            (host, url.port(), url.path().trim_end_matches('/').to_owned(), url.query().map(str::to_owned))
        };
        let is_respelling = from.is_some_and(|from| {
            from != to && place(&from) == place(&to) && (to.scheme() == "https" || to.scheme() == from.scheme())
        });
        Redirect { to: to.into(), is_respelling }
    }

    pub fn shown(&self) -> String {
        mask::url(&self.to).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_another_spelling_is_an_address_to_send_to() {
        let from = "https://app.example/hooks";
        for location in ["/hooks/", "https://www.app.example/hooks"] {
            assert!(Redirect::between(from, location).is_respelling, "{location}");
        }
        assert!(Redirect::between("http://app.example/hooks", from).is_respelling);
        for location in ["/login?next=/hooks", "https://other.example/hooks", "http://app.example/hooks/", from, "//"] {
            assert!(!Redirect::between(from, location).is_respelling, "{location}");
        }
        assert_eq!(Redirect::between(from, "/hooks/").to, "https://app.example/hooks/");
    }
}
