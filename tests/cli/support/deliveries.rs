//! Deliveries as providers send them, signed without any of the code under test.

use base64::Engine;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

pub const SECRET: &str = "test-secret";
/// 2026-03-14T10:00:00Z. Times in tests are seconds after it.
pub const EPOCH: i64 = 1_773_482_400;

#[derive(Clone, Debug)]
pub struct Delivery {
    pub at: Option<f64>,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: String,
    pub status: Option<u16>,
    pub duration_ms: u32,
}

pub fn hmac(secret: impl AsRef<[u8]>, message: impl AsRef<[u8]>) -> Vec<u8> {
    Hmac::<Sha256>::new_from_slice(secret.as_ref()).unwrap().chain_update(message).finalize().into_bytes().to_vec()
}

pub fn base64(bytes: impl AsRef<[u8]>) -> String {
    base64::engine::general_purpose::STANDARD.encode(bytes)
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

pub fn time(seconds: f64) -> String {
    format!("{:.3}", jiff::Timestamp::from_millisecond(EPOCH * 1000 + (seconds * 1000.0).round() as i64).unwrap())
}

/// A WooCommerce order, last modified at this time.
pub fn order(id: u64, status: &str, modified: f64) -> Value {
    json!({ "id": id, "status": status, "date_modified_gmt": time(modified)[..19], "billing": { "first_name": "Zoë", "email": "zoe@example.com" }, "sku": "TEA/01" })
}

pub fn plain(at: f64, headers: &[(&str, &str)], body: impl ToString) -> Delivery {
    let headers = headers.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    Delivery {
        at: Some(at),
        url: "https://erp.example.com/hooks".into(),
        headers,
        body: body.to_string(),
        status: Some(200),
        duration_ms: 5,
    }
}

/// `order.updated`, with the delivery id of its webhook and second.
pub fn woo(webhook: u32, at: f64, body: Value) -> Delivery {
    let body = body.to_string().replace('/', "\\/").replace('ë', "\\u00eb");
    let headers = [
        ("Content-Type", "application/json"),
        ("X-WC-Webhook-Source", "https://shop.example.com/"),
        ("X-WC-Webhook-Topic", "order.updated"),
        ("X-WC-Webhook-ID", &webhook.to_string()),
        ("X-WC-Webhook-Delivery-ID", &sha256(format!("{webhook} {}", at.floor()))[..32]),
        ("X-WC-Webhook-Signature", &base64(hmac(SECRET, &body))),
    ];
    plain(at, &headers, body)
}

/// Order 1, as webhook 1 sends it at once.
pub fn save(at: f64, status: &str) -> Delivery {
    woo(1, at, order(1, status, at))
}

/// Orders 1 to `count`, each processing.
pub fn orders(count: u64) -> Vec<Delivery> {
    (1..=count).map(|id| woo(1, id as f64, order(id, "processing", id as f64))).collect()
}

pub fn stripe(event: &str, topic: &str, at: f64, object: Value) -> Delivery {
    let body = json!({ "id": event, "object": "event", "created": EPOCH + at as i64, "livemode": true, "type": topic, "data": { "object": object } });
    plain(at, &[("Content-Type", "application/json")], serde_json::to_string_pretty(&body).unwrap())
        .stripe_signed(SECRET)
}

pub fn payment(event: &str, at: f64, intent: &str, order: &str) -> Delivery {
    stripe(
        event,
        "payment_intent.succeeded",
        at,
        json!({ "id": intent, "object": "payment_intent", "amount": 4900, "metadata": { "order_id": order } }),
    )
}

pub fn github(guid: &str, hook: &str, at: f64) -> Delivery {
    let body = json!({ "action": "opened", "issue": { "id": 7, "title": "a/b" } }).to_string();
    let signature = format!("sha256={}", hex::encode(hmac(SECRET, &body)));
    plain(
        at,
        &[
            ("X-GitHub-Delivery", guid),
            ("X-GitHub-Event", "issues"),
            ("X-GitHub-Hook-ID", hook),
            ("X-Hub-Signature-256", &signature),
        ],
        body,
    )
}

pub fn shopify(event: &str, delivery: &str, at: f64) -> Delivery {
    let body = r#"{"id":820982911946154508,"admin_graphql_api_id":"gid://shopify/Order/820982911946154508"}"#;
    let signature = base64(hmac(SECRET, body));
    plain(
        at,
        &[
            ("X-Shopify-Topic", "orders/create"),
            ("X-Shopify-Event-Id", event),
            ("X-Shopify-Webhook-Id", delivery),
            ("X-Shopify-Hmac-Sha256", &signature),
        ],
        body,
    )
}

pub fn ping(webhook: u32, at: f64) -> Delivery {
    plain(at, &[("User-Agent", "WooCommerce/11.0.1 Hookshot")], format!("webhook_id={webhook}"))
}

impl Delivery {
    pub fn header(mut self, name: &str, value: &str) -> Delivery {
        self = self.without(name);
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn without(mut self, name: &str) -> Delivery {
        self.headers.retain(|(own, _)| own != name);
        self
    }

    pub fn topic(self, topic: &str) -> Delivery {
        self.header("X-WC-Webhook-Topic", topic)
    }

    pub fn at(self, at: f64) -> Delivery {
        Delivery { at: Some(at), ..self }
    }

    pub fn to(self, url: &str) -> Delivery {
        Delivery { url: url.to_owned(), ..self }
    }

    pub fn answered(self, status: u16) -> Delivery {
        Delivery { status: Some(status), ..self }
    }

    pub fn taking(self, duration_ms: u32) -> Delivery {
        Delivery { duration_ms, ..self }
    }

    /// With its signature left as it is.
    pub fn altered(self, from: &str, to: &str) -> Delivery {
        assert!(self.body.contains(from));
        Delivery { body: self.body.replace(from, to), ..self }
    }

    pub fn stripe_signed(self, secret: &str) -> Delivery {
        let time = EPOCH + self.at.unwrap() as i64;
        let signature = format!("t={time},v1={}", hex::encode(hmac(secret, format!("{time}.{}", self.body))));
        self.header("Stripe-Signature", &signature)
    }

    pub fn header_object(&self) -> Value {
        self.headers.iter().map(|(name, value)| (name.clone(), json!(value))).collect()
    }

    pub fn native(&self) -> Value {
        json!({
            "received_at": self.at.map(time), "method": "POST", "url": self.url, "headers": self.headers, "body": self.body,
            "response_status": self.status, "duration_ms": self.duration_ms,
        })
    }

    pub fn raw(&self) -> String {
        let (host, path) = self.url.split_once("://").unwrap().1.split_once('/').unwrap();
        let headers: String = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        format!(
            "POST /{path} HTTP/1.1\r\nHost: {host}\r\n{headers}Content-Length: {}\r\n\r\n{}",
            self.body.len(),
            self.body
        )
    }

    /// As WooCommerce logs it.
    pub fn logged(&self, with_body: bool) -> String {
        let headers: String = self.headers.iter().map(|(name, value)| format!("  [{name}] => {value}\n")).collect();
        let slashed = self.body.replace('\\', "\\\\").replace('"', "\\\"");
        let body = if with_body { &slashed } else { "Webhook body is not logged unless WP_DEBUG mode is turned on." };
        let code = self.status.map_or("http_request_failed".to_owned(), |status| status.to_string());
        format!(
            "{}+00:00 INFO Array\n(\n    [Webhook Delivery] => Array\n(\n[URL] => {}\n[Duration] => 0.005\n[Request] => Array\n(\n[Method] => POST\n\
             [Headers] => Array\n(\n{headers})\n)\n[Body] => {body}\n[Response] => Array\n(\n[Code] => {code}\n[Message] => Operation timed out\n\
             [Body] => <html>\n[Code] => 418\n</html>\n)\n)\n)\n",
            &time(self.at.unwrap())[..19],
            self.url
        )
    }

    pub fn post(&self, port: u16) -> Option<u16> {
        super::wire::post(port, "/hooks", &self.headers, self.body.as_bytes())
    }
}
