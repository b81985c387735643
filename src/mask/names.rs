//! What a name alone says of its value.
//!
//! These two tests choose the values that go into an operation's key as a hash, so a change to either changes the keys
//! in existing ledgers. To hide more from reports, add to `fields`.

/// The words of a field's name, in any convention.
pub(super) fn words(name: &str) -> impl Iterator<Item = &[u8]> {
    let parts = name.as_bytes().split(|b| b.is_ascii() && !b.is_ascii_alphanumeric());
    parts.flat_map(|part| part.chunk_by(|a, b| !(a.is_ascii_lowercase() && b.is_ascii_uppercase())))
}

/// `known` is in lower case. Inlined, the search becomes a few comparisons with constants.
#[inline(always)]
fn is_one_of(word: &[u8], known: &[&str]) -> bool {
    let initial = word.first().map(u8::to_ascii_lowercase);
    known
        .iter()
        .map(|known| known.as_bytes())
        .any(|known| known.first().copied() == initial && word.eq_ignore_ascii_case(known))
}

/// Whether a header or query parameter of this name grants access.
pub fn is_credential(name: &str) -> bool {
    const MARKS: [&str; 11] =
        ["auth", "token", "secret", "passw", "cookie", "apikey", "api-key", "api_key", "session", "credential", "jwt"];
    let name = name.to_ascii_lowercase();
    let marked = MARKS.iter().any(|mark| name.contains(mark))
        || name.ends_with("key")
        || matches!(name.as_str(), "code" | "sig" | "signature" | "hash" | "hmac" | "pass" | "pwd");
    marked && !name.contains("idempotency") && !name.starts_with("paypal-auth")
}

/// Whether a field is known to hold something about a person, or a key to their order.
pub fn is_personal<S: AsRef<str>>(path: &[S]) -> bool {
    const MARKS: [&str; 24] = [
        "email",
        "mail",
        "phone",
        "mobile",
        "address",
        "ip",
        "name",
        "username",
        "note",
        "notes",
        "billing",
        "street",
        "city",
        "postcode",
        "zip",
        "password",
        "secret",
        "token",
        "iban",
        "cpf",
        "ssn",
        "passport",
        "birth",
        "recipient",
    ];
    path.iter().map(AsRef::as_ref).any(|step| {
        matches!(step, "shipping" | "order_key" | "payment_url" | "From" | "To" | "from" | "to")
            || words(step).any(|word| is_one_of(word, &MARKS))
    })
}
