//! What it takes to make a provider's request of a bare payload.

use itertools::Itertools;

use super::dressing::Dressing;
use super::{Names, Provider};
use crate::delivery::{Request, Text};
use crate::document::Document;
use crate::template::{Location, Variable, View};
use crate::time::Time;

/// Lower case, with `_` before and after each word.
fn words(name: &str) -> String {
    let mut words = name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    format!("_{}_", words.join("_").to_ascii_lowercase())
}

/// The longest of the terms with which these words begin, and the words after it. A plural may be written singular.
fn leading<'t, 'w>(terms: &'t [Text], words: &'w str) -> Option<(&'t str, &'w str)> {
    let after = |term: &str| words.strip_prefix('_')?.strip_prefix(term).filter(|rest| rest.starts_with('_'));
    let found =
        terms.iter().filter_map(|term| Some((term.as_str(), after(term).or_else(|| after(term.strip_suffix('s')?))?)));
    found.min_by_key(|(_, rest)| rest.len())
}

impl Provider {
    pub fn looks_like_sender_of(&self, view: View) -> bool {
        self.fixture.looks_like.iter().any(|condition| condition.holds(|location| view.get(location)))
    }

    /// Whether a request has no topic without a header that names it.
    pub fn has_topic_in_header(&self) -> bool {
        let templates = &self.identity.topic.0;
        !templates.is_empty()
            && templates
                .iter()
                .all(|template| template.fields().any(|field| matches!(field.location, Location::Header(_))))
    }

    /// Whether this provider sends the topic in a header, and the request has none.
    pub fn misses_topic_header(&self, request: &Request) -> bool {
        self.has_topic_in_header()
            && self.with_payload(request, |view| self.identity.topic.render(|at| view.get(at)).is_none())
    }

    /// The topic that a payload's file is named after: `orders-paid`, `issues.opened`, or `opened` in `issues`.
    pub fn topic_in_name(&self, folder: &str, stem: &str, view: View) -> Option<String> {
        let Dressing { nouns, verbs, separator, .. } = &self.fixture;
        // No list has every noun, and `company_locations.create` must not become `locations/create`.
        if let Some((noun, verb)) = stem.split_once(['.', '-'])
            && noun.ends_with('s')
            && nouns.iter().any(|known| known.ends_with('s'))
            && noun.bytes().all(|b| b.is_ascii_lowercase() || b == b'_')
            && !noun.starts_with(self.name.as_str())
            && verbs.iter().any(|known| known == verb)
        {
            return Some(format!("{noun}{separator}{verb}"));
        }
        // The action in `pull_request.review_requested` must not make the event `pull_request_review`.
        let in_payload = self.identity.topic.locations().filter_map(|location| view.get(location));
        let stem =
            in_payload.fold(words(stem), |stem, part| stem.replacen(&words(&String::from_utf8_lossy(&part)), "_", 1));
        let of_folder = leading(nouns, &words(folder)).filter(|(_, rest)| *rest == "_").map(|(noun, _)| (noun, &*stem));
        let in_stem = stem.match_indices('_').filter_map(|(at, _)| leading(nouns, &stem[at..]));
        of_folder.into_iter().chain(in_stem).find_map(|(noun, rest)| {
            if verbs.is_empty() {
                return Some(noun.to_owned());
            }
            leading(verbs, rest).map(|(verb, _)| format!("{noun}{separator}{verb}"))
        })
    }

    /// Whether a file is named after the topic that its payload would have as this provider's. A noun alone is too
    /// little, since `package.json` is no event of GitHub's.
    pub fn has_topic_in_name(&self, folder: &str, stem: &str, view: View) -> bool {
        let mut in_payload = self.identity.topic.locations().filter_map(|location| view.get(location));
        in_payload.any(|part| words(stem).contains(&words(&String::from_utf8_lossy(&part))))
            || (!self.fixture.verbs.is_empty() && self.topic_in_name(folder, stem, view).is_some())
    }

    /// Whether a file's name spells one of this provider's known topics to the letter, as `orders-paid` does.
    pub fn owns_name(&self, folder: &str, stem: &str) -> bool {
        let name = words(&format!("{folder}/{stem}"));
        let mut topics = self.fixture.nouns.iter().cartesian_product(&self.fixture.verbs);
        topics.any(|(noun, verb)| name.contains(&format!("_{noun}_{verb}_")))
    }

    /// Adds every header that the provider would send and its libraries demand, but for the signature.
    pub fn dress(&self, request: &mut Request, names: Names, at: Time) {
        let given = request.headers.clone();
        self.complete_headers(request, names);
        let plain = request.clone();
        let document = Document::body(&plain.body);
        let view = View::new(&plain, document.as_ref());
        let look_up = |location: &Location| match location {
            Location::Variable(Variable::ReceivedAt) => Some(at.to_string().into_bytes().into()),
            _ => view.get(location),
        };
        let cases = self.fixture.cases.iter().filter(|case| case.when.holds(look_up));
        let of_cases = cases.flat_map(|case| &case.headers).map(|(name, value)| (name, value.clone()));
        let usual = self.fixture.headers.iter().filter_map(|(name, value)| Some((name, value.render(look_up)?)));
        for (name, value) in of_cases.chain(usual).unique_by(|(name, _)| *name) {
            let is_a_default = self.headers.contains_key(name) && given.get(name).is_none();
            if is_a_default || plain.headers.get(name).is_none() {
                request.headers.set(name, &value);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::provider::Providers;

    #[test]
    fn a_topic_is_found_in_the_names_that_repositories_give_their_fixtures() {
        for (provider, folder, stem, action, topic) in [
            ("github", "fixtures", "issues.opened", "opened", Some("issues")),
            ("github", "fixtures", "github-issue-comment-created", "created", Some("issue_comment")),
            ("github", "fixtures", "pull_request.review_requested", "review_requested", Some("pull_request")),
            ("github", "issues", "opened.with-organization.payload", "opened", Some("issues")),
            ("github", "fixtures", "payload", "opened", None),
            ("shopify", "fixtures", "orders-paid", "", Some("orders/paid")),
            ("shopify", "orders", "partially_fulfilled", "", Some("orders/partially_fulfilled")),
            ("shopify", "fixtures", "02_DRAFT_ORDERS_CREATE", "", Some("draft_orders/create")),
            ("shopify", "orders", "refund-create", "", Some("refunds/create")),
            ("shopify", "fixtures", "company_locations.create", "", Some("company_locations/create")),
            ("shopify", "fixtures", "order", "", None),
            ("woocommerce", "fixtures", "order-updated-2", "", Some("order.updated")),
        ] {
            let request = Request { body: format!(r#"{{"action":"{action}"}}"#).into(), ..Request::default() };
            let (document, provider) = (Document::body(&request.body), Providers::default().find(provider).unwrap());
            let found = provider.topic_in_name(folder, stem, View::new(&request, document.as_ref()));
            assert_eq!(found.as_deref(), topic, "{folder}/{stem}");
        }
    }
}
