//! Signature algorithms, and the forms that their keys and results take.

use std::borrow::Cow;

use aws_lc_rs::signature::{self, UnparsedPublicKey, VerificationAlgorithm};
use base64::Engine;
use base64::engine::general_purpose::{URL_SAFE, URL_SAFE_PAD_INDIFFERENT};
use hmac::{Hmac, KeyInit, Mac};
use serde::Deserialize;
use sha2::{Digest, Sha256, Sha512};
use subtle::ConstantTimeEq;
use x509_cert::der::{Decode, Encode};

use crate::text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Algorithm {
    #[default]
    HmacSha256,
    HmacSha1,
    HmacSha512,
    /// A plain hash of a message that includes `{secret}`.
    Sha256,
    Md5,
    /// The secret itself.
    Token,
    Ed25519,
    EcdsaP256,
    RsaSha256,
    RsaSha1,
}

pub type MessagePieces<'a> = [Cow<'a, [u8]>];

impl Algorithm {
    /// The signature, unless making one takes the provider's private key.
    pub fn sign(self, key: &[u8], message: &MessagePieces) -> Option<Vec<u8>> {
        Some(match self {
            Algorithm::HmacSha256 => mac::<Hmac<Sha256>>(key, message),
            Algorithm::HmacSha1 => mac::<Hmac<sha1::Sha1>>(key, message),
            Algorithm::HmacSha512 => mac::<Hmac<Sha512>>(key, message),
            Algorithm::Sha256 => Sha256::digest(message.concat()).to_vec(),
            Algorithm::Md5 => md5::Md5::digest(message.concat()).to_vec(),
            Algorithm::Token => key.to_vec(),
            _ => return None,
        })
    }

    pub fn public(self) -> Option<&'static dyn VerificationAlgorithm> {
        match self {
            Algorithm::Ed25519 => Some(&signature::ED25519),
            Algorithm::EcdsaP256 => Some(&signature::ECDSA_P256_SHA256_ASN1),
            Algorithm::RsaSha256 => Some(&signature::RSA_PKCS1_1024_8192_SHA256_FOR_LEGACY_USE_ONLY),
            Algorithm::RsaSha1 => Some(&signature::RSA_PKCS1_1024_8192_SHA1_FOR_LEGACY_USE_ONLY),
            _ => None,
        }
    }

    pub fn verifies_any(self, key: &[u8], message: &MessagePieces, signatures: &[Vec<u8>]) -> bool {
        if let Some(algorithm) = self.public() {
            let (key, message) = (UnparsedPublicKey::new(algorithm, key), message.concat());
            return signatures.iter().any(|signature| key.verify(&message, signature).is_ok());
        }
        let expected = self.sign(key, message).unwrap_or_default();
        signatures.iter().any(|signature| signature.ct_eq(&expected).into())
    }

    /// The length of a signature in bytes, where it is fixed.
    pub fn length(self) -> Option<usize> {
        match self {
            Algorithm::Md5 => Some(16),
            Algorithm::HmacSha1 => Some(20),
            Algorithm::HmacSha256 | Algorithm::Sha256 => Some(32),
            Algorithm::HmacSha512 | Algorithm::Ed25519 => Some(64),
            _ => None,
        }
    }
}

fn mac<M: Mac + KeyInit>(key: &[u8], message: &MessagePieces) -> Vec<u8> {
    let mut mac = M::new_from_slice(key).expect("HMAC takes a key of any length");
    message.iter().for_each(|piece| mac.update(piece));
    mac.finalize().into_bytes().to_vec()
}

/// How a secret, as its owner would paste it, becomes key bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum KeyForm {
    #[default]
    Text,
    /// Text after WordPress has decoded some of its HTML entities.
    Wordpress,
    Hex,
    /// Base64 after an optional `whsec_`.
    Base64,
    /// Base64 after `whpk_`.
    Whpk,
    /// A certificate or public key in PEM, or a bare base64 public key.
    Public,
}

impl KeyForm {
    /// `None` when the secret cannot be a key of this form.
    pub fn key(self, secret: &[u8]) -> Option<Cow<'_, [u8]>> {
        // Anyone could sign with a public key used as a shared secret.
        let public = secret.starts_with(b"whpk_") || secret.trim_ascii().starts_with(b"-----BEGIN");
        Some(match self {
            KeyForm::Whpk => text::from_base64(secret.strip_prefix(b"whpk_")?)?.into(),
            KeyForm::Public => public_key(secret)?.into(),
            _ if public => return None,
            KeyForm::Wordpress if secret.contains(&b'&') => wordpress_decode(secret).into(),
            KeyForm::Text | KeyForm::Wordpress => secret.into(),
            KeyForm::Hex => hex::decode(secret).ok()?.into(),
            KeyForm::Base64 => text::from_base64(secret.strip_prefix(b"whsec_").unwrap_or(secret))?.into(),
        })
    }
}

fn public_key(secret: &[u8]) -> Option<Vec<u8>> {
    let Ok(block) = pem::parse(secret) else {
        let der = text::from_base64(secret.trim_ascii())?;
        x509_cert::spki::SubjectPublicKeyInfoRef::from_der(&der).ok()?;
        return Some(der);
    };
    if block.tag() != "CERTIFICATE" {
        return Some(block.into_contents());
    }
    let certificate = x509_cert::Certificate::from_der(block.contents()).ok()?;
    certificate.tbs_certificate().subject_public_key_info().to_der().ok()
}

/// One pass over the few entities of `wp_specialchars_decode`. A full HTML decoder gives another key.
fn wordpress_decode(mut rest: &[u8]) -> Vec<u8> {
    let entity = |name: &[u8]| {
        let name = str::from_utf8(name).ok()?;
        let decimal = name.strip_prefix('#').map(|digits| digits.trim_start_matches('0'));
        let hex = name.strip_prefix("#x").map(|digits| digits.trim_start_matches('0'));
        match (name, decimal, hex) {
            ("amp", ..) | (_, Some("38"), _) | (.., Some("26")) => Some(b'&'),
            ("quot", ..) | (_, Some("34"), _) | (.., Some("22")) => Some(b'"'),
            (_, Some("39"), _) | (.., Some("27")) => Some(b'\''),
            ("lt", ..) | (_, Some("60"), _) => Some(b'<'),
            ("gt", ..) | (_, Some("62"), _) => Some(b'>'),
            _ => None,
        }
    };
    let mut key = Vec::with_capacity(rest.len());
    while let Some((&byte, after)) = rest.split_first() {
        let end = if byte == b'&' { memchr::memchr(b';', after) } else { None };
        let decoded = end.and_then(|end| Some((entity(&after[..end])?, &after[end + 1..])));
        let (byte, after) = decoded.unwrap_or((byte, after));
        key.push(byte);
        rest = after;
    }
    key
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Encoding {
    #[default]
    Hex,
    Base64,
    Base64Url,
    Text,
}

impl Encoding {
    pub fn encode(self, bytes: &[u8]) -> String {
        match self {
            Encoding::Hex => hex::encode(bytes),
            Encoding::Base64 => text::to_base64(bytes),
            Encoding::Base64Url => URL_SAFE.encode(bytes),
            Encoding::Text => String::from_utf8_lossy(bytes).into_owned(),
        }
    }

    pub fn decode(self, text: &[u8]) -> Option<Vec<u8>> {
        match self {
            Encoding::Hex => hex::decode(text).ok(),
            Encoding::Base64 => text::from_base64(text),
            Encoding::Base64Url => URL_SAFE_PAD_INDIFFERENT.decode(text).ok(),
            Encoding::Text => Some(text.to_vec()),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn wordpress_decodes_a_few_entities_once() {
        let stored = b"&amp;&lt;&gt;&quot;&#039;&#x27;&apos;&#x3c;&AMP;&amp;lt;&";
        assert_eq!(super::wordpress_decode(stored), b"&<>\"''&apos;&#x3c;&AMP;&lt;&");
    }
}
