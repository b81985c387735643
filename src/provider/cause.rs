//! Why a signature does not simply hold.

use strum::{Display, EnumString, IntoStaticStr};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Cause {
    // Shown by a repair after which the signature matches.
    ReEncodedJson,
    FinalNewline,
    LineEnds,
    DoubleEncoded,
    Base64Body,
    Charset,
    FormEncoding,
    Compressed,
    RoundedId,
    SecretWhitespace,
    SecretForm,
    SecretQuoting,
    SecretHtml,
    DigestEncoding,
    OtherUrl,
    BodyDigest,
    // Read off the request or the secret.
    LossyText,
    NotASigningSecret,
    ConnectedAccount,
    OtherEndpoint,
    RefusedNonAscii,
    Malformed,
    OutsideWindow,
    MissingParam,
    MissingUrl,
    MissingHeader,
    NoSignature,
    BodyRewritten,
    BodyTruncated,
    BodyAbsent,
    /// Every repair was tried in vain.
    Unexplained,
}

impl Cause {
    /// Whether undoing the cause made the signature match.
    pub fn is_proven(self) -> bool {
        self <= Cause::BodyDigest
    }

    /// What happened.
    pub fn diagnosis(self) -> &'static str {
        self.diagnosis_and_remedy().0
    }

    /// What to do about it.
    pub fn remedy(self) -> &'static str {
        self.diagnosis_and_remedy().1
    }

    fn diagnosis_and_remedy(self) -> (&'static str, &'static str) {
        const RAW: &str = "verify and capture the raw request bytes, before any parser sees them";
        match self {
            Cause::ReEncodedJson => ("the JSON was parsed and written out again after it was signed", RAW),
            Cause::FinalNewline => ("a newline at the end of the body was added or removed", RAW),
            Cause::LineEnds => ("the body's line ends were changed", RAW),
            Cause::DoubleEncoded => ("the body was escaped a second time, as a string", RAW),
            Cause::Base64Body => ("the body is still wrapped in base64", "decode it before verifying"),
            Cause::Charset => ("the body was decoded with the wrong character set, or gained a byte order mark", RAW),
            Cause::FormEncoding => ("the form was decoded and built again", RAW),
            Cause::Compressed => ("the signature is over the gzip bytes", "verify before inflating"),
            Cause::RoundedId => ("a JSON parser rounded a 64-bit id", RAW),
            Cause::SecretWhitespace => (
                "the secret differs by a space or a newline at one end",
                "copy the secret again; echo adds a newline, printf does not",
            ),
            Cause::SecretForm => (
                "one side uses the secret as text, and the other strips its prefix or decodes it",
                "use the secret in the same form on both sides",
            ),
            Cause::SecretQuoting => (
                "the secret holds quotes or escapes that are not part of it",
                "remove them where the secret is configured",
            ),
            Cause::SecretHtml => (
                "one side uses the secret in HTML-escaped form, such as &amp; for &",
                "set a new secret of letters and digits alone, on both sides",
            ),
            Cause::DigestEncoding => (
                "the digest is right, but in hex where base64 belongs, or the reverse",
                "make the signer use the provider's encoding",
            ),
            Cause::OtherUrl => (
                "it was signed for another spelling of the URL: its scheme, host, port or final slash",
                "verify against the URL as registered, not as seen behind the proxy",
            ),
            Cause::BodyDigest => ("the URL is signed, but the body is not the one that it names", RAW),
            Cause::LossyText => ("the body holds U+FFFD, so it was decoded with loss", RAW),
            Cause::NotASigningSecret => {
                ("a given secret looks like an API key or an endpoint id", "pass the endpoint's signing secret instead")
            }
            Cause::ConnectedAccount => (
                "the event is of a connected account, whose endpoint has a secret of its own",
                "add that endpoint's secret with another --secret",
            ),
            Cause::OtherEndpoint => (
                "the same bytes also came with a signature that holds, so a second or removed \
                 endpoint signs with another secret",
                "add that endpoint's secret with another --secret, or remove the endpoint",
            ),
            Cause::RefusedNonAscii => (
                "the signature holds, yet the receiver refused this body, which is not ASCII",
                "check that the receiver hashes the bytes, and not text encoded as ASCII",
            ),
            Cause::Malformed => (
                "the signature is cut short, or not in the provider's format",
                "compare the header with the provider's own record of the delivery",
            ),
            Cause::OutsideWindow => (
                "the signature matches, but its time was outside the provider's window on arrival",
                "check the receiver's clock and --tz; else the request was queued or replayed",
            ),
            Cause::MissingParam => (
                "the scheme signs a value that is never sent",
                "pass it with --param, such as webhook_id=… or endpoint_id=…",
            ),
            Cause::MissingUrl => ("the scheme signs the URL, and the evidence has no host", "log the host"),
            Cause::MissingHeader => ("the evidence lacks a header that is signed", "log that header too"),
            Cause::NoSignature => (
                "the request has no signature: the webhook has no secret set, a proxy dropped the header, \
                 or someone else sent it",
                "set the secret on the webhook, and make the receiver refuse what is unsigned",
            ),
            Cause::BodyRewritten => ("the evidence holds parsed or re-encoded JSON", RAW),
            Cause::BodyTruncated => ("the body is shorter than its Content-Length", RAW),
            Cause::BodyAbsent => ("the evidence has no body", RAW),
            Cause::Unexplained => (
                "no repair makes it match: another secret signed it, or it was forged or altered",
                "add every secret that was in use, old ones too, each with its own --secret",
            ),
        }
    }
}
