//! Which fields of a body may be shown. A name says what a field should hold, and its value must look like that.

use std::sync::LazyLock;

use compact_str::CompactString;
use foldhash::HashSet;
use itertools::Itertools;
use smallvec::SmallVec;

use super::{HIDDEN, has_contact, is_personal, names, phones};
use crate::time::Time;

/// Words in lower case, whose plurals count too.
struct Words(LazyLock<HashSet<&'static str>>);

macro_rules! words {
    ($list:literal) => {
        Words(LazyLock::new(|| $list.split_whitespace().collect()))
    };
}

impl Words {
    fn has(&self, word: &str) -> bool {
        [Some(word), word.strip_suffix('s'), word.strip_suffix("es")]
            .into_iter()
            .flatten()
            .any(|word| self.0.contains(word))
    }
}

/// What providers give ids to.
static THINGS: Words = words!(
    "account adjustment api app application asset attributes capture cart charge check checkout collection comment commit
     coupon customer data delivery deployment discount discussion dispute entity entry event fulfillment hook image installation
     instance intent inventory invoice issue item job label line location mandate merchant method milestone node
     notification object option order organization parent payload payment payout plan price product project quote rate
     refund related release repo repository request resource review run schedule shipment shop source status store
     subscription suite team transaction transfer variant variation webhook workflow"
);
/// People as a service knows them, by account numbers of up to nine digits.
static ACCOUNTS: Words = words!("actor assignee author committer creator owner reviewer sender user");
/// The last word of a field that holds one of a few fixed values.
static ENUMS: Words = words!(
    "association behavior brand category channel check class code conclusion environment exempt frequency funding gateway
     interval kind level management method network outcome period permission policy provider reason recommendation result
     role scheme scope service severity source stage tier unit usage via visibility"
);
/// The same, for values that need not look like words.
static LABELS: Words = words!("action branch currency event mode object ref sha sku state status topic type version");
/// What stands before `code` in a field that is no secret and no part of an address.
static CODES: Words = words!("currency decline error event failure reason response result status tax");
/// Things whose `name` is chosen by a developer.
static NAMED: Words = words!("event gateway job label run source tag workflow");
static AMOUNTS: Words = words!(
    "amount balance cost count discount fee gross net paid percent percentage price qty quantity refunded spent subtotal
     tip total"
);
/// After these, a name such as `paid_by` or `balance_account` is no longer an amount's.
static NOT_AMOUNTS: Words = words!("account by card code for holder id no number ref reference");
/// Numbers only where the word is the last.
static MEASURES: Words = words!("addition attempt available cent comment commit day deletion file gram index position rate sequence size stock tax vat
     webhook weight");
static TIMES: Words = words!("at completed created gmt modified paid timestamp updated");
/// Times only where the value is surely one.
static MAYBE_TIMES: Words = words!("after anchor attempt by date end expire on start time until");
/// Beyond `is_personal`, what marks a person's details or a credential.
static PRIVATE: Words = words!(
    "birthdate birthday cnpj contact credential dni dob document identification identity licence license login national
     nickname otp pin postal vat wa"
);
static PEOPLE: Words = words!(
    "attendee buyer contact customer employee guest member participant passenger patient payer people person player
     recipient student subscriber user"
);
/// Anyone can put anything under these.
static CUSTOM: Words = words!("answer custom input meta metadata note properties");
/// The members of a list that is wrapped in an object.
static LIST_PARTS: Words = words!("count data edge href item more node object url");
/// Words in the name of a field that a shop fills in as it likes.
static REFERENCES: Words = words!("custom external reference");
/// Words that stand in a shop's own references, and are nobody's name.
static REFERENCE_WORDS: Words = words!("booking client live member test user");
/// What a payload's wrapper is called, which says nothing of what it holds.
static WRAPPERS: Words = words!("attributes data entity object payload resource");
static KEY_PREFIXES: Words = words!("api ek gho ghp ghs ghu key pk rk secret shpat shpss sk tok token wc whsec");

/// The words of a name, in lower case.
#[derive(Default)]
struct Name(SmallVec<[CompactString; 4]>);

impl Name {
    fn new(name: &str) -> Name {
        let words = names::words(name).map(|word| CompactString::from_utf8_lossy(word).to_ascii_lowercase());
        Name(words.collect())
    }

    fn last(&self) -> &str {
        self.word_from_end(0)
    }

    /// Empty where there is none.
    fn word_from_end(&self, back: usize) -> &str {
        self.0.iter().nth_back(back).map_or("", CompactString::as_str)
    }

    fn has(&self, list: &Words) -> bool {
        self.0.iter().any(|word| list.has(word))
    }
}

fn is_index(step: &str) -> bool {
    step.parse::<usize>().is_ok()
}

fn is_private(step: &str) -> bool {
    is_personal(&[step]) || Name::new(step).has(&PRIVATE)
}

/// What a field's name, and the names that lead to it, say of its values. Working that out takes far longer
/// than judging one value, so keep it for a field that is met often.
#[derive(Default)]
pub struct FieldPath {
    step: CompactString,
    name: Name,
    parent: Name,
    is_custom: bool,
    is_named_private: bool,
    is_under_private: bool,
    /// Any number in it is an amount.
    is_amount: bool,
    /// A short number in it is a measure, such as a weight.
    is_measure: bool,
    time: Likelihood,
    /// It holds an id that someone chose freely, or a person's.
    is_free_id: bool,
    /// Its last word is a thing that has an id, as Stripe's `customer` is.
    is_thing: bool,
    /// Its last word is said of such a thing, or of nothing.
    is_of_thing: bool,
}

/// How far a field's name says that it holds a time.
#[derive(Clone, Copy, Default)]
enum Likelihood {
    #[default]
    No,
    Maybe,
    Sure,
}

impl FieldPath {
    pub fn new<S: AsRef<str>>(path: &[S]) -> FieldPath {
        let mut above: SmallVec<[&str; 8]> = path.iter().map(AsRef::as_ref).filter(|step| !is_index(step)).collect();
        let step = above.pop().unwrap_or_default();
        let field = FieldPath {
            step: step.into(),
            name: Name::new(step),
            parent: above.last().map(|step| Name::new(step)).unwrap_or_default(),
            is_custom: above.iter().any(|step| Name::new(step).has(&CUSTOM)),
            is_named_private: is_private(step),
            is_under_private: above.iter().any(|step| is_private(step)),
            ..FieldPath::default()
        };
        let (last, subject) = (field.name.last(), field.subject());
        FieldPath {
            is_amount: field.names_amount(),
            is_measure: MEASURES.has(last) && !NOT_AMOUNTS.has(last) && !field.is_under_private,
            time: field.names_time(),
            is_free_id: field.names_free_id(),
            is_thing: THINGS.has(last),
            is_of_thing: subject.is_empty() || THINGS.has(subject),
            ..field
        }
    }

    fn names_amount(&self) -> bool {
        let last = self.name.last();
        let is_part = self.parent.has(&AMOUNTS) && matches!(last, "value" | "shipping");
        let is_named = self.name.has(&AMOUNTS) && (last == "shipping" || !is_private(last));
        (is_part || is_named) && !NOT_AMOUNTS.has(last)
    }

    fn names_time(&self) -> Likelihood {
        let last = self.name.last();
        let is_billing = self.name.0.first().is_some_and(|first| first == "billing");
        if self.is_custom || (self.is_private() && !is_billing) {
            Likelihood::No
        } else if TIMES.has(last) {
            Likelihood::Sure
        } else if MAYBE_TIMES.has(last) {
            Likelihood::Maybe
        } else {
            Likelihood::No
        }
    }

    fn names_id(&self) -> bool {
        matches!(self.name.last(), "id" | "ids" | "number" | "order" | "ref")
    }

    fn names_free_id(&self) -> bool {
        let (last, subject, is_id) = (self.name.last(), self.subject(), self.names_id());
        let is_chosen = self.name.has(&REFERENCES) && (is_id || REFERENCES.has(last))
            || is_id && (self.is_custom || (self.name.0.len() > 1 && subject == "invoice"));
        is_chosen || PEOPLE.has(last) || (is_id && PEOPLE.has(subject))
    }

    /// Whether the value is an id, an enum's value, an amount or a time. Free text and fields that are not
    /// known count as customer data.
    pub fn is_plain(&self, value: &str) -> bool {
        if matches!(value, "" | "0" | "true" | "false" | "null" | "{…}" | "[…]") {
            return true;
        }
        if value.len() > 96 || !value.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-.:/+=".contains(&b)) {
            return false;
        }
        (self.holds_amount(value)
            || self.holds_time(value)
            || (self.holds_id(value) && !self.may_name_a_person(value))
            || self.holds_enum(value))
            && !has_contact(value)
    }

    /// What the last word is said of: `order` in both `order_id` and `order.id`.
    fn subject(&self) -> &str {
        if self.name.0.len() > 1 { self.name.word_from_end(1) } else { self.parent.last() }
    }

    fn is_private(&self) -> bool {
        self.is_named_private || self.is_under_private
    }

    /// Whether it is an id that someone chose freely, or a person's, and its value may be a name or a phone number.
    fn may_name_a_person(&self, value: &str) -> bool {
        if self.is_free_id {
            return !is_code(value);
        }
        phones::is_dialable(value) && self.names_id() && (self.subject().is_empty() || WRAPPERS.has(self.subject()))
    }

    fn holds_amount(&self, value: &str) -> bool {
        // A `vat` may as well be the customer's tax number.
        let is_short = || value.split('.').next().is_some_and(|whole| whole.len() < 8);
        (self.is_amount || (self.is_measure && is_short())) && is_number(value)
    }

    fn holds_time(&self, value: &str) -> bool {
        match self.time {
            Likelihood::No => false,
            Likelihood::Maybe if is_number(value) => matches!(value.len(), 10 | 13) && value.starts_with('1'),
            Likelihood::Maybe => Time::parse(value).is_some(),
            Likelihood::Sure => is_number(value) || Time::parse(value).is_some(),
        }
    }

    fn holds_enum(&self, value: &str) -> bool {
        let (last, subject) = (self.name.last(), self.subject());
        if last == "country" || (last, subject) == ("code", "country") {
            return value.len() == 2 && value.bytes().all(|b| b.is_ascii_uppercase());
        }
        let fits = match last {
            // WooCommerce's own entries among an order's `meta_data`.
            "key" => return self.parent.has(&CUSTOM) && value.starts_with('_') && is_word(&value[1..]),
            // Also a part of an address.
            "state" => !self.is_private() && !is_number(value),
            "code" => CODES.has(subject) && (is_word(value) || value.len() <= 4),
            "name" | "names" => NAMED.has(subject) && !self.is_under_private && !is_number(value),
            "before" | "after" => value.len() == 40 && value.bytes().all(|b| b.is_ascii_hexdigit()),
            // Only a Git ref is safe. Any other is a reference that someone typed.
            "ref" => matches!(subject, "" | "base" | "deployment" | "head") && !is_personal_number(value),
            "sku" | "sha" | "version" => !self.is_private(),
            _ if LABELS.has(last) => is_word(value) || (!self.is_private() && !is_personal_number(value)),
            _ => ENUMS.has(last) && is_word(value),
        };
        fits && !self.is_custom
    }

    fn holds_id(&self, value: &str) -> bool {
        let (last, subject) = (self.name.last(), self.subject());
        let is_own = self.name.0.len() == 1;
        match last {
            "id" | "ids" if (is_own && self.is_under_private) || self.is_named_private => is_object_id(value),
            "id" | "ids" if self.is_of_thing => is_own || !self.is_custom || value.bytes().any(|b| b.is_ascii_digit()),
            // A short number is a row's id. A longer one may be a passport's or a telephone's.
            "id" | "ids" => {
                let most_digits = if ACCOUNTS.has(subject) {
                    9
                } else if is_own {
                    6
                } else {
                    0
                };
                (value.len() <= most_digits && is_digits(value)) || is_object_id(value) || is_uuid(value)
            }
            "number" => {
                self.is_of_thing && subject != "account" && value.len() < 8 && is_digits(value) && !self.is_private()
            }
            // A field that is named for a thing holds its id.
            _ if self.is_thing => {
                is_prefixed(value) && value.bytes().any(|b| b.is_ascii_digit()) || is_object_id(value)
            }
            _ => is_object_id(value) && !self.is_private() && !super::is_credential(&self.step),
        }
    }
}

fn is_digits(value: &str) -> bool {
    value.bytes().all(|b| b.is_ascii_digit())
}

fn is_number(value: &str) -> bool {
    value.starts_with(|c: char| c.is_ascii_digit() || c == '-') && value.parse::<f64>().is_ok()
}

fn is_personal_number(value: &str) -> bool {
    value.len() >= 9 && value.bytes().all(|b| b.is_ascii_digit() || b".-".contains(&b))
}

/// `subscription_cycle` or `FIRST_TIME`, but not `Jane`.
fn is_word(value: &str) -> bool {
    let is_all = |is_letter: fn(&u8) -> bool| {
        value.bytes().next().is_some_and(|b| is_letter(&b))
            && value.bytes().all(|b| is_letter(&b) || b.is_ascii_digit() || b"_-.".contains(&b))
    };
    (is_all(u8::is_ascii_lowercase) || is_all(u8::is_ascii_uppercase))
        && value.bytes().filter(u8::is_ascii_digit).count() < 4
}

fn is_uuid(value: &str) -> bool {
    value.len() == 36 && uuid::Uuid::try_parse(value).is_ok()
}

/// `in_1` or `cs_test_a1B2`, but no API key and no client secret.
fn is_prefixed(value: &str) -> bool {
    let Some((prefix, rest)) = value.rsplit_once('_') else { return false };
    let is_kind =
        |word: &str| word.len() <= 8 && word.bytes().all(|b| b.is_ascii_lowercase()) && !KEY_PREFIXES.0.contains(word);
    prefix.split('_').all(is_kind) && rest.bytes().all(|b| b.is_ascii_alphanumeric())
}

/// Whether the value alone shows it to be a provider's id.
fn is_object_id(value: &str) -> bool {
    let end = value.rsplit('_').next().unwrap_or_default();
    let is_random = end.len() >= 14 && end.bytes().filter(|b| !b.is_ascii_lowercase()).count() >= 4 && !is_digits(end);
    (is_random && is_prefixed(value)) || value.starts_with("gid://")
}

/// Whether a freely chosen value is a number or a code, such as `18452`, `INV-2027-7` or `order_18452`, with no word
/// in it that could be a name, and no telephone number.
pub(super) fn is_code(value: &str) -> bool {
    let is_hex = value.len() >= 16 && value.bytes().all(|b| b.is_ascii_hexdigit());
    if is_hex || is_uuid(value) || is_object_id(value) {
        return true;
    }
    let is_harmless = |word: &str| {
        let word = word.to_lowercase();
        word.chars().count() <= 3 || THINGS.has(&word) || REFERENCE_WORDS.has(&word)
    };
    value.contains(|c: char| c.is_ascii_digit())
        && value.split(|c: char| !c.is_alphabetic()).all(is_harmless)
        && !value.split(|c: char| !c.is_ascii_digit()).any(phones::is_dialable)
}

/// Whether a value must be hidden even though a provider's definition or a rule reads it.
pub fn may_name_a_person<S: AsRef<str>>(path: &[S], value: &str) -> bool {
    let field = FieldPath::new(path);
    is_personal(path) || field.may_name_a_person(value) || (phones::is_phone_field(&field.step) && is_digits(value))
}

pub fn is_plain<S: AsRef<str>>(path: &[S], value: &str) -> bool {
    FieldPath::new(path).is_plain(value)
}

/// Whether a member of the object at `path` has a field's name, as opposed to data used as a key.
pub fn is_field_name<S: AsRef<str>>(path: &[S], name: &str) -> bool {
    let digits = name.bytes().filter(u8::is_ascii_digit).count();
    if name.len() > 64 || digits > 5 || !name.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-+$[]".contains(&b)) {
        return false;
    }
    let is_capitalised =
        |word: &str| word.starts_with(|c: char| c.is_ascii_uppercase()) && word.bytes().any(|b| b.is_ascii_lowercase());
    let mut above = path.iter().rev().map(AsRef::as_ref);
    // `attendees.jane`: a map of people.
    let is_of_people = above.clone().next().is_some_and(|parent| {
        let parent = Name::new(parent);
        (parent.last().ends_with('s') || parent.last() == "people") && PEOPLE.has(parent.last())
    });
    // `seats.Jane`: a capital among fields that have none.
    let breaks_convention = is_capitalised(name)
        && match above.find(|step| !is_index(step)) {
            Some(parent) => !is_capitalised(parent),
            None => name.split_once('_').is_some_and(|(_, second)| is_capitalised(second)),
        };
    if is_index(name) || !(is_of_people || breaks_convention) {
        return true;
    }
    let words = Name::new(name);
    let last = words.last();
    let lists = [&THINGS, &ENUMS, &LABELS, &AMOUNTS, &TIMES, &LIST_PARTS];
    // Price is a surname too, so one known word is not enough.
    let is_known = |word: &str| lists.iter().any(|list| list.has(word)) || is_personal(&[word]);
    matches!(last, "id" | "name" | "type" | "more") || words.0.iter().all(|word| is_known(word))
}

/// A dotted path for a report.
pub fn path(steps: &[String]) -> String {
    steps.iter().enumerate().map(|(at, step)| if is_field_name(&steps[..at], step) { step } else { HIDDEN }).join(".")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain(field: &str) -> bool {
        let (path, value) = field.split_once('=').unwrap();
        is_plain(&path.split('.').collect_vec(), value)
    }

    #[test]
    fn what_handlers_branch_on_is_plain() {
        let fields = "line_items.0.total=34.00 date_modified_gmt=2027-01-02T09:47:45 amount_due=2000 amount_remaining=0
            total_details.amount_shipping=500 total_shipping_price_set.shop_money.amount=5.00 amount.value=10.00
            total_shipping_price_set.shop_money.currency_code=USD billing_reason=subscription_cycle cancel_reason=customer
            collection_method=send_invoice last_payment_error.decline_code=insufficient_funds customer=cus_Q1w2E3r4T5y6U7
            latest_invoice=in_1 destination=acct_1Pgc79B7WZ01zgkW current_period_end=1721954054 billing.country=DE
            billing_cycle_anchor=1721954054 customer.id=7207119551234 admin_graphql_api_id=gid://shopify/Order/1
            metadata.order_id=18452 pull_request.number=2 pull_request.base.ref=main label.name=bug sender.type=Bot
            sender.id=21031067 check_run.conclusion=success shipping_lines.0.method_id=flat_rate meta_data.0.id=4
            meta_data.0.key=_stripe_intent_id";
        assert_eq!(fields.split_whitespace().filter(|field| !plain(field)).collect_vec(), [""; 0]);
    }

    #[test]
    fn a_harmless_name_does_not_vouch_for_its_value() {
        let fields = "billing.state=BY billing_state=bavaria order_key=wc_order_Q1w2E3r4T5y6U7 gift_for=Ann reason=Ann
            id=+4915112345678 id=502-459-2181 messages.0.id=wamid.HBgLMTY1MDM4Nzk0 identification.id=12345678
            contacts.0.id=4915112345678 holder.id=12345678901 holder.id=jane.smith wa_id=4915112345678 tax_id=12345678
            tax_number=12345678 vat=123456789 address.number=12 card.number=4242 postal_code=ab1 discount_codes.0.code=ANN10
            client_secret=pi_1Pgc79B7WZ01zgkW_secret_Q1w2E3r4T5y6U7 value=sk_live_Q1w2E3r4T5y6U7 birth_date=1990-01-02T00:00:00Z
            paid_by=4915112345678 customer_ref=Jane_Smith id=4915112345678 customer_id=15024592181 customer.id=jane_smith
            metadata.order_id=jane-smith-12 invoice_id=JaneSmith data.object.id=015112345678
            metadata.reason=jane customer=jane_smith user.login=jane customer.name=Jane status=4915112345678";
        assert_eq!(fields.split_whitespace().filter(|field| plain(field)).collect_vec(), [""; 0]);
        assert!(!plain("status=call Ann first"));
    }

    #[test]
    fn a_name_used_as_a_key_is_hidden() {
        let shown = |dotted: &str| path(&dotted.split('.').map(str::to_owned).collect_vec());
        for hidden in ["attendees.jane_smith.seat", "seats.Jane.row", "seats.JanePrice.row", "Jane_Smith.seat"] {
            assert!(!shown(hidden).to_lowercase().contains("jane"), "{hidden}");
        }
        for kept in ["attendees.0.seat", "customers.data", "MessageSid", "Record.Sns", "metadata.OrderId", "rates.EUR"]
        {
            assert_eq!(shown(kept), kept);
        }
    }
}
