//! Makes part of a batch look as it would have if the provider had sent it alone.
//!
//! WhatsApp lists its senders' `contacts` beside their messages, and receivers read the first of each.

use foldhash::HashSet;
use itertools::Itertools;

use super::batch::{list, members, replaced};
use super::{Document, Kind, Path, Value};

impl Path {
    /// Takes a batch that has lost some of its elements. Removes the lists that were emptied, and from the list named
    /// `companions`, those that were about the lost elements.
    pub fn tidied(&self, body: Vec<u8>, companions: &str) -> Vec<u8> {
        let ([outer @ .., lists, _], Ok(document)) = (self.steps(), Document::json(&body)) else { return body };
        let holders = Path::from(outer.join(".")).all(document.root());
        let tidied = |holder| Some((holder, tidy(holder, &members(holder, lists), companions)?));
        replaced(document.root(), holders.into_iter().filter_map(tidied))
    }
}

/// The object that holds these lists of elements, written anew. `None` if it needs no change.
fn tidy(holder: Value, lists: &[Value], companions: &str) -> Option<Vec<u8>> {
    let elements = lists.iter().flat_map(|list| list.children()).collect_vec();
    let is_emptied = |member: Value| member.raw() == b"[]" && lists.iter().any(|list| list.key() == member.key());
    let kept = holder.get(companions).and_then(|all| companions_of(&elements, all));
    if kept.is_none() && !holder.children().any(is_emptied) {
        return None;
    }
    let written = holder.children().filter(|member| !is_emptied(*member)).map(|member| {
        let value = kept.as_deref().filter(|_| member.key() == companions.as_bytes()).unwrap_or(member.raw());
        [serde_json::Value::from(member.name()).to_string().as_bytes(), b":", value].concat()
    });
    Some([b"{", &written.collect_vec().join(&b',')[..], b"}"].concat())
}

/// The list of the companions that share an id with one of these elements. If some element shares none, the others
/// follow, since any of them may be its own. `None` if the list needs no change.
fn companions_of(elements: &[Value], all: Value) -> Option<Vec<u8>> {
    let known: HashSet<_> = all.children().flat_map(ids).collect();
    let used: HashSet<_> = elements.iter().copied().flat_map(ids).collect();
    let (mut kept, others): (Vec<_>, Vec<_>) =
        all.children().partition(|companion| ids(*companion).any(|id| used.contains(id)));
    if !elements.iter().all(|element| ids(*element).any(|id| known.contains(id))) {
        kept.extend(others);
    }
    let kept = kept.into_iter().map(|companion| companion.raw().to_vec()).collect_vec();
    if kept.iter().eq(all.children().map(Value::raw)) { None } else { Some(list(&kept)) }
}

/// Any string among an object's own members may be an id.
fn ids(object: Value<'_>) -> impl Iterator<Item = &[u8]> {
    object.children().filter(|member| member.kind() == Kind::String).map(Value::bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tidied(holder: &str) -> String {
        let body = format!(r#"{{"v": {holder}, "n": 1}}"#).into_bytes();
        let text = String::from_utf8(Path::from("v.*es.*").tidied(body, "who")).unwrap();
        text.strip_prefix(r#"{"v": "#).unwrap().strip_suffix(r#", "n": 1}"#).unwrap().to_owned()
    }

    #[test]
    fn only_the_companions_of_the_elements_that_are_left_stay() {
        assert_eq!(
            tidied(r#"{"who": [{"id":"a"}, {"id":"b"}], "notes": [{"by":"b"}], "votes":[]}"#),
            r#"{"who":[{"id":"b"}],"notes":[{"by":"b"}]}"#
        );
    }

    #[test]
    fn all_stay_where_an_element_names_none_of_them_and_the_named_come_first() {
        let holder = r#"{"who": [{"id":"a"}, {"id":"b"}], "notes": [{"by":"a"}, {"by":"+b"}]}"#;
        assert_eq!(tidied(holder), holder);
        assert_eq!(
            tidied(r#"{"who": [{"id":"a"}, {"id":"b"}], "notes": [{"by":"b"},{"by":"+a"}]}"#),
            r#"{"who":[{"id":"b"},{"id":"a"}],"notes":[{"by":"b"},{"by":"+a"}]}"#
        );
    }
}
