//! One-legged OAuth 1.0a, by which WooCommerce takes a consumer key without seeing its secret.

use hmac::{Hmac, KeyInit, Mac};
use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sha2::Sha256;

use crate::text;
use crate::time::Time;

#[derive(Clone)]
pub struct Consumer {
    pub key: String,
    pub secret: String,
    /// The address that the shop believes it has, without a last slash. What was dialled does not count.
    pub home: String,
}

impl Consumer {
    /// Adds the parameters that sign a GET of this path and query.
    pub fn sign(&self, path: &str, query: &mut Vec<(String, String)>, at: Time, nonce: &str) {
        let own = [
            ("oauth_consumer_key", self.key.as_str()),
            ("oauth_nonce", nonce),
            ("oauth_signature_method", "HMAC-SHA256"),
            ("oauth_timestamp", &at.unix().to_string()),
        ];
        query.extend(own.map(|(name, value)| (name.to_owned(), value.to_owned())));
        let pairs = query.iter().sorted().map(|(name, value)| format!("{}={}", encode(name), encode(value))).join("&");
        let key = format!("{}&", self.secret);
        let mut mac = Hmac::<Sha256>::new_from_slice(key.as_bytes()).expect("HMAC takes a key of any length");
        mac.update(format!("GET&{}&{}", encode(&format!("{}{path}", self.home)), encode(&pairs)).as_bytes());
        query.push(("oauth_signature".to_owned(), text::to_base64(&mac.finalize().into_bytes())));
    }
}

/// As RFC 3986 has it.
fn encode(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(text, RESERVED).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_signature_is_one_that_woocommerce_accepted() {
        let consumer =
            Consumer { key: "FAKE-ck".into(), secret: "FAKE-cs".into(), home: "http://store.example.org".into() };
        let query = "rest_route=/wc/v3/orders&per_page=2&orderby=id&order=asc&status=pending,processing\
                     &modified_after=2027-01-01T00:00:00&dates_are_gmt=true";
        let mut query = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        consumer.sign("/wp-json/wc/v3/orders", &mut query, Time::from_unix(1_799_061_165), "e88fa58bbf638c82");
        assert_eq!(query.last().unwrap().1, "H1jp3lykBbo1otUa3cbo2dN4SfoDU8iVNSBZ2U2epeU=");
    }
}
