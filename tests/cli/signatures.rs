//! Every provider's scheme, against signatures made here from its published description.

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{self, EcdsaKeyPair, Ed25519KeyPair, KeyPair, RsaKeyPair};
use base64::Engine;
use hmac::{KeyInit, Mac};
use itertools::Itertools;
use sha2::Digest;

use crate::support::deliveries::{EPOCH, base64, hmac, payment, plain, sha256, shopify};
use crate::support::*;

const URL: &str = "https://erp.example.com/hooks";
const BODY: &str = r#"{"id":"1","object":"event","note":"Zoë"}"#;

/// The provider, the secret, a delivery signed with it, and its time window in seconds.
type Vector = (&'static str, String, Delivery, Option<u32>);

fn shared_secret_vectors() -> Vec<Vector> {
    let (t, ms) = (&EPOCH.to_string(), &(EPOCH * 1000).to_string());
    let in_hex = |message: String| hex::encode(hmac(SECRET, message));
    let in_base64 = |message: String| base64(hmac(SECRET, message));
    let signed = |headers: &[(&str, &str)]| plain(0.0, headers, BODY);
    let (text, whsec, hex_key) = (|| SECRET.to_owned(), || format!("whsec_{}", base64(SECRET)), || hex::encode(SECRET));
    let standard = &format!("v1,other v1,{}", in_base64(format!("m.{t}.{BODY}")));
    let linear = format!(r#"{{"webhookTimestamp":{ms}}}"#);
    let meta = r#"{"object":"page","entry":[{"id":"1"}]}"#;
    let item = json!({ "pspReference": "P", "merchantAccountCode": "M", "amount": { "value": 5, "currency": "EUR" }, "eventCode": "CAPTURE", "success": "true",
        "additionalData": { "hmacSignature": in_base64("P::M::5:EUR:CAPTURE:true".into()) } });
    let twilio = hmac::Hmac::<sha1::Sha1>::new_from_slice(SECRET.as_bytes())
        .unwrap()
        .chain_update(format!("{URL}Bodya bTo+1"))
        .finalize()
        .into_bytes();
    let data = base64::engine::general_purpose::URL_SAFE.encode("projectid=1&orderid=22");
    let paysera = format!(
        "{URL}?data={}&ss1={}",
        data.replace('=', "%3D"),
        hex::encode(md5::Md5::digest(format!("{data}{SECRET}")))
    );
    vec![
        (
            "woocommerce",
            "test&#45;&amp;".to_owned(),
            signed(&[("X-WC-Webhook-Signature", &base64(hmac("test&#45;&", BODY)))]),
            None,
        ),
        (
            "stripe",
            text(),
            signed(&[(
                "Stripe-Signature",
                &format!("t={t},v1={},v1={},v0=x", "0".repeat(64), in_hex(format!("{t}.{BODY}"))),
            )]),
            Some(300),
        ),
        ("github", text(), github("g", "1", 0.0), None),
        ("shopify", text(), shopify("e", "d", 0.0), None),
        (
            "standard-webhooks",
            whsec(),
            signed(&[("webhook-id", "m"), ("webhook-timestamp", t), ("webhook-signature", standard)]),
            Some(300),
        ),
        ("svix", whsec(), signed(&[("svix-id", "m"), ("svix-timestamp", t), ("svix-signature", standard)]), Some(300)),
        (
            "gitlab",
            whsec(),
            signed(&[
                ("X-Gitlab-Event", "x"),
                ("webhook-id", "m"),
                ("webhook-timestamp", t),
                ("webhook-signature", standard),
            ]),
            None,
        ),
        ("gitlab", text(), signed(&[("X-Gitlab-Token", SECRET)]), None),
        ("asaas", text(), signed(&[("asaas-access-token", SECRET)]), None),
        (
            "slack",
            text(),
            signed(&[
                ("X-Slack-Request-Timestamp", t),
                ("X-Slack-Signature", &format!("v0={}", in_hex(format!("v0:{t}:{BODY}")))),
            ]),
            Some(300),
        ),
        (
            "zoom",
            text(),
            signed(&[
                ("x-zm-request-timestamp", t),
                ("x-zm-signature", &format!("v0={}", in_hex(format!("v0:{t}:{BODY}")))),
            ]),
            None,
        ),
        (
            "paddle",
            text(),
            signed(&[("Paddle-Signature", &format!("ts={t};h1={}", in_hex(format!("{t}:{BODY}"))))]),
            Some(5),
        ),
        ("square", text(), signed(&[("x-square-hmacsha256-signature", &in_base64(format!("{URL}{BODY}")))]), None),
        (
            "hubspot",
            text(),
            signed(&[
                ("X-HubSpot-Request-Timestamp", ms),
                ("X-HubSpot-Signature-v3", &in_base64(format!("POST{URL}{BODY}{ms}"))),
            ]),
            Some(300),
        ),
        ("hubspot", text(), signed(&[("X-HubSpot-Signature", &sha256(format!("{SECRET}{BODY}")))]), None),
        ("razorpay", text(), signed(&[("X-Razorpay-Signature", &in_hex(BODY.into()))]), None),
        ("lemonsqueezy", text(), signed(&[("X-Event-Name", "x"), ("X-Signature", &in_hex(BODY.into()))]), None),
        (
            "mollie",
            text(),
            signed(&[
                ("X-Mollie-Signature", "sha256=00"),
                ("X-Mollie-Signature", &format!("sha256={}", in_hex(BODY.into()))),
            ]),
            None,
        ),
        (
            "surecart",
            text(),
            signed(&[("X-Webhook-Timestamp", t), ("X-Webhook-Signature", &in_hex(format!("{t}.{BODY}")))]),
            None,
        ),
        ("adyen-platform", hex_key(), signed(&[("HmacSignature", &in_base64(BODY.into()))]), None),
        ("linear", text(), plain(0.0, &[("Linear-Signature", &in_hex(linear.clone()))], &linear), Some(60)),
        (
            "meta",
            text(),
            plain(0.0, &[("X-Hub-Signature-256", &format!("sha256={}", in_hex(meta.into())))], meta),
            None,
        ),
        (
            "adyen",
            hex_key(),
            plain(0.0, &[], json!({ "notificationItems": [{ "NotificationRequestItem": item }] })),
            None,
        ),
        (
            "mailgun",
            text(),
            plain(
                0.0,
                &[],
                json!({ "signature": { "timestamp": t, "token": "n", "signature": in_hex(format!("{t}n")) } }),
            ),
            Some(900),
        ),
        ("twilio", text(), plain(0.0, &[("X-Twilio-Signature", &base64(twilio))], "To=%2B1&Body=a+b"), None),
        ("paysera", text(), plain(0.0, &[], "").to(&paysera), None),
    ]
}

fn public_key_vectors() -> Vec<Vector> {
    let (t, random) = (&EPOCH.to_string(), SystemRandom::new());
    let edwards = Ed25519KeyPair::generate().unwrap();
    let curve = EcdsaKeyPair::generate(&signature::ECDSA_P256_SHA256_ASN1_SIGNING).unwrap();
    let curve_key = base64(aws_lc_rs::encoding::AsDer::as_der(curve.public_key()).unwrap().as_ref());
    let rsa = RsaKeyPair::generate(aws_lc_rs::rsa::KeySize::Rsa2048).unwrap();
    let pkcs8 = aws_lc_rs::encoding::AsDer::as_der(&rsa).unwrap();
    let certificate = rcgen::CertificateParams::default()
        .self_signed(&rcgen::KeyPair::try_from(pkcs8.as_ref()).unwrap())
        .unwrap()
        .pem();
    let mut paypal = vec![0; 256];
    rsa.sign(
        &signature::RSA_PKCS1_SHA256,
        &random,
        format!("i|now|WH|{}", crc32fast::hash(BODY.as_bytes())).as_bytes(),
        &mut paypal,
    )
    .unwrap();
    let whpk = || format!("whpk_{}", base64(edwards.public_key()));
    let standard = |signature: String| {
        plain(0.0, &[("webhook-id", "m"), ("webhook-timestamp", t), ("webhook-signature", &signature)], BODY)
    };
    let sendgrid = base64(curve.sign(&random, format!("{t}{BODY}").as_bytes()).unwrap());
    vec![
        (
            "discord",
            hex::encode(edwards.public_key()),
            plain(
                0.0,
                &[
                    ("X-Signature-Timestamp", t),
                    ("X-Signature-Ed25519", &hex::encode(edwards.sign(format!("{t}{BODY}").as_bytes()))),
                ],
                BODY,
            ),
            None,
        ),
        (
            "standard-webhooks",
            whpk(),
            standard(format!("v1a,{}", base64(edwards.sign(format!("m.{t}.{BODY}").as_bytes())))),
            Some(300),
        ),
        (
            "standard-webhooks",
            whpk(),
            standard(format!("v2a,{}", base64(edwards.sign(&sha2::Sha256::digest(format!("EP.m.{t}.{BODY}")))))),
            Some(300),
        ),
        (
            "sendgrid",
            curve_key,
            plain(
                0.0,
                &[("X-Twilio-Email-Event-Webhook-Timestamp", t), ("X-Twilio-Email-Event-Webhook-Signature", &sendgrid)],
                BODY,
            ),
            None,
        ),
        (
            "paypal",
            certificate,
            plain(
                0.0,
                &[
                    ("PAYPAL-TRANSMISSION-ID", "i"),
                    ("PAYPAL-TRANSMISSION-TIME", "now"),
                    ("PAYPAL-TRANSMISSION-SIG", &base64(paypal)),
                ],
                BODY,
            ),
            None,
        ),
    ]
}

#[test]
fn every_scheme_verifies_with_its_key_alone_and_by_the_time_of_receipt() {
    let others = public_key_vectors().into_iter().map(|(_, key, ..)| key);
    let vectors = shared_secret_vectors()
        .into_iter()
        .zip(std::iter::repeat("abcdef00".to_owned()))
        .chain(public_key_vectors().into_iter().zip(others));
    for ((provider, secret, delivery, window), wrong) in vectors {
        let sandbox = Sandbox::new().with("RIGHT", &secret).with("WRONG", &wrong);
        let limit = f64::from(window.unwrap_or(1_000_000));
        sandbox.capture("a.jsonl", &[delivery.clone().at(limit), delivery.at(limit + 1.0)]);
        let read = |secrets: &str, field: &str| {
            column(
                &sandbox.rows(&format!("fingerprint a.jsonl --param webhook_id=WH --param endpoint_id=EP {secrets}")),
                field,
            )
        };
        assert_eq!(read("", "provider"), [provider; 2]);
        assert_eq!(
            read("--secret env:WRONG --secret env:RIGHT", "signature"),
            ["valid", if window.is_some() { "stale" } else { "valid" }],
            "{provider}"
        );
        assert_eq!(read("--secret env:WRONG", "signature"), ["invalid"; 2], "{provider}");
    }
}

#[test]
fn sign_and_verify_agree_for_every_scheme_that_can_sign() {
    let mut random = fastrand::Rng::with_seed(3);
    for (provider, secret, sample, _) in shared_secret_vectors() {
        let (sandbox, mut records) = (Sandbox::new().with("KEY", &secret), String::new());
        for _ in 0..3 {
            let noise: String = (0..random.usize(..40)).map(|_| random.char(..)).collect();
            let body = match sample.body.strip_suffix('}') {
                Some(open) => format!("{open},\"noise\":{}}}", json!(noise)),
                None => format!("{}&noise={}", sample.body, random.u64(..)).trim_start_matches('&').to_owned(),
            };
            sandbox.write("body", body);
            records += &sandbox
                .expect(
                    0,
                    &format!(
                        "sign body --provider {provider} --topic a --secret env:KEY --url '{}' --at {} --json --reveal",
                        sample.url,
                        EPOCH + random.i64(0..999_999)
                    ),
                )
                .stdout;
        }
        sandbox.write("a.jsonl", records);
        assert_eq!(column(&sandbox.rows("verify a.jsonl --secret env:KEY"), "signature"), ["valid"; 3], "{provider}");
    }
}

#[test]
fn sign_prints_headers_for_curl_and_never_the_secret() {
    let sandbox = Sandbox::new();
    sandbox.write("body", BODY);
    let headers = sandbox.expect(0, &format!("sign --provider stripe --secret env:SECRET --at {EPOCH} < body")).stdout;
    assert!(
        headers.lines().contains(
            &format!("Stripe-Signature: t={EPOCH},v1={}", hex::encode(hmac(SECRET, format!("{EPOCH}.{BODY}"))))
                .as_str()
        ),
        "{headers}"
    );
    assert!(!sandbox.expect(0, "sign body --provider gitlab --secret env:SECRET").stdout.contains(SECRET));
    sandbox.expect(1, "sign body --provider discord --secret env:SECRET").says("private key");
    sandbox.expect(2, "sign body --provider square --secret env:SECRET").says("--url");
}

#[test]
fn a_gateway_of_ones_own_takes_a_few_lines() {
    let sandbox = Sandbox::new();
    sandbox.write("acme.toml", "[[provider]]\nname = 'acme'\nidentity = { event = '{body.id}' }\nsignature = [{ in = 'header.X-Acme', prefix = 'sha256=' }]\n");
    let sent = plain(0.0, &[("X-Acme", &format!("sha256={}", hex::encode(hmac(SECRET, BODY))))], BODY);
    sandbox.capture("a.jsonl", &[sent.clone(), sent.at(9.0)]);
    let rows = sandbox.rows("fingerprint a.jsonl --config acme.toml --secret env:SECRET");
    assert_eq!(
        ["provider", "signature", "change"].map(|field| column(&rows, field).join(" ")),
        ["acme acme", "valid valid", "1 1"]
    );
}

#[track_caller]
fn assert_diagnosed(secret: &str, delivery: Delivery, cause: &str) {
    let sandbox = Sandbox::new().with("KEY", secret);
    sandbox.capture("a.jsonl", [&delivery]);
    let row = &sandbox.expect(3, "verify a.jsonl --secret env:KEY --json").rows()[0];
    assert_eq!([&row["signature"], &row["cause"]], ["invalid", cause], "{}", delivery.body);
}

#[test]
fn a_changed_body_is_diagnosed_and_stays_invalid() {
    for (signed, captured, cause) in [
        (r#"{"a":"\/\u00e9"}"#, r#"{"a":"/é"}"#, "re-encoded-json"),
        (r#"{"a":"/é","n":1.0}"#, r#"{"a": "\/\u00e9", "n": 1.0}"#, "re-encoded-json"),
        ("{\n  \"a\": [\n    1\n  ]\n}", r#"{  "a": [    1  ]}"#, "re-encoded-json"),
        (r#"{"a":"\u003cb\u003e\u2028"}"#, "{\"a\":\"<b>\u{2028}\"}", "re-encoded-json"),
        (r#"{"a":"\u001B"}"#, r#"{"a":"\u001b"}"#, "re-encoded-json"),
        (r#"{"a":1,"b":2}"#, r#"{"b":2,"a":1}"#, "re-encoded-json"),
        (r#"{"a":1}"#, r#""{\"a\":1}""#, "double-encoded"),
        (r#"{"a":1}"#, "{\"a\":1}\n", "final-newline"),
        ("[1]\r\n", "[1]", "final-newline"),
        ("[{\"a\":1},\r\n{\"a\":2}]\r\n", r#"[{"a":1},{"a":2}]"#, "line-ends"),
        ("{\n\"a\":1\n}", "{\r\n\"a\":1\r\n}", "line-ends"),
        ("a=b+c", "a=b%20c", "form-encoding"),
        ("payload=%7B%22a%22%3A1%7D", r#"{"a":1}"#, "form-encoding"),
        (r#"{"a":1}"#, "eyJhIjoxfQ==", "base64-body"),
        (r#"{"a":"é€"}"#, r#"{"a":"Ã©â‚¬"}"#, "charset"),
        (r#"{"a":"é"}"#, "{\"a\":\"\u{fffd}\"}", "lossy-text"),
        (
            r#"{"id":9007199254740993,"g":"gid://x/9007199254740993"}"#,
            r#"{"id":9007199254740992,"g":"gid://x/9007199254740993"}"#,
            "rounded-id",
        ),
        (r#"{"a":1}"#, "", "body-absent"),
        (r#"{"a":1}"#, r#"{"a":2}"#, "unexplained"),
    ] {
        assert_diagnosed(
            SECRET,
            plain(0.0, &[("X-WC-Webhook-Signature", &base64(hmac(SECRET, signed)))], captured),
            cause,
        );
    }
}

#[test]
fn a_wrong_form_of_the_secret_the_digest_or_the_url_is_diagnosed() {
    let vector = |name: &str| shared_secret_vectors().into_iter().find(|(provider, ..)| *provider == name).unwrap().2;
    assert_diagnosed("test-secret\n", vector("stripe"), "secret-whitespace");
    assert_diagnosed("\"test-secret\"", vector("stripe"), "secret-quoting");
    assert_diagnosed(&format!("whsec_{}", base64(SECRET)), vector("stripe"), "secret-form");
    assert_diagnosed(SECRET, vector("svix"), "secret-form");
    assert_diagnosed(&format!("v1,whsec_{}", base64(SECRET)), vector("svix"), "secret-form");
    assert_diagnosed("sk_live_1", vector("stripe"), "not-a-signing-secret");
    assert_diagnosed(SECRET, vector("stripe").altered("\"id\"", "\"account\":\"acct_1\",\"id\""), "connected-account");
    assert_diagnosed(
        SECRET,
        plain(0.0, &[("X-Shopify-Hmac-Sha256", &hex::encode(hmac(SECRET, BODY)))], BODY),
        "digest-encoding",
    );
    assert_diagnosed(SECRET, vector("github").header("X-Hub-Signature-256", "sha256=abcd"), "malformed");
    for url in ["http://erp.example.com/hooks", "https://erp.example.com:443/hooks/", "http://app:3000/hooks"] {
        assert_diagnosed(SECRET, vector("square").to(url).header("X-Forwarded-Host", "erp.example.com"), "other-url");
    }
}

#[test]
fn what_the_evidence_around_a_signature_shows() {
    let sandbox = Sandbox::new();
    let (event, short) = (payment("evt_1", 0.0, "pi_1", "Zoë"), github("g", "1", 9.0));
    let cut = Delivery {
        body: short.body[..20].to_owned(),
        ..short.clone().header("Content-Length", &short.body.len().to_string())
    };
    sandbox.capture(
        "a.jsonl",
        &[event.clone().answered(400), event.at(1.0).stripe_signed("removed"), cut, plain(10.0, &[], "{}")],
    );
    let rows = sandbox.expect(3, "verify a.jsonl --secret env:SECRET --json").rows();
    assert_eq!(column(&rows, "signature"), ["valid", "invalid", "unverifiable", "unsigned"]);
    assert_eq!(column(&rows, "cause"), ["refused-non-ascii", "other-endpoint", "body-truncated", "null"]);
    assert_eq!(rows[0]["secret"], "env:SECRET");
    sandbox.expect(0, "verify a.jsonl --secret env:SECRET --until 2026-03-14T10:00:00Z");
    sandbox.expect(3, "verify a.jsonl").says("No secret was given");
}
