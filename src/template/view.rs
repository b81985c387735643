//! Reads and writes the places of a request that templates name.

use std::borrow::Cow;

use itertools::Itertools;

use super::{FieldBytes, Location, Variable};
use crate::delivery::Request;
use crate::document::{Document, Kind, Path, Style, Value};

/// A request together with its parsed body.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub request: &'a Request,
    pub body: Option<Value<'a>>,
    pub item: Option<Value<'a>>,
}

impl<'a> View<'a> {
    pub fn new(request: &'a Request, body: Option<&'a Document<'a>>) -> View<'a> {
        View { request, body: body.map(Document::root), item: None }
    }

    pub fn get(&self, location: &Location) -> FieldBytes<'a> {
        let request = self.request;
        match location {
            Location::Header(name) => Some(request.headers.get(name)?.as_bytes().into()),
            Location::Query(name) => form_urlencoded::parse(request.query().as_bytes())
                .find(|(key, _)| key == name.as_str())
                .map(|(_, value)| value.into_owned().into_bytes().into()),
            Location::Body(path) => path.first(self.body?)?.scalar().map(Cow::Borrowed),
            Location::Item(path) => path.first(self.item?)?.scalar().map(Cow::Borrowed),
            Location::Variable(Variable::Body) => Some(request.body[..].into()),
            Location::Variable(Variable::Method) => Some(request.method.as_bytes().into()),
            Location::Variable(Variable::Url) if request.url.contains("://") => Some(request.url.as_bytes().into()),
            Location::Variable(Variable::SortedForm) => {
                let pairs = self.body.into_iter().flat_map(Value::children);
                let sorted = pairs.map(|pair| [pair.key(), pair.bytes()]).sorted().dedup();
                Some(sorted.flatten().flatten().copied().collect_vec().into())
            }
            Location::Param(_) | Location::Variable(_) => None,
        }
    }
}

impl Location {
    pub fn is_header(&self, name: &str) -> bool {
        matches!(self, Location::Header(own) if own.eq_ignore_ascii_case(name))
    }

    /// Writes `value` here, leaving every other byte of the request as it is. Says whether it could.
    pub fn write(&self, request: &mut Request, value: &str) -> bool {
        match self {
            Location::Header(name) => request.headers.set(name, value),
            Location::Query(name) => {
                let base = request.url.split('?').next().unwrap_or_default();
                request.url = format!("{base}?{}", set_parameter(request.query(), name, value));
            }
            Location::Body(path) => match set_member(&request.body, path, value) {
                Some(body) => request.body = body.into(),
                None => return false,
            },
            Location::Item(_) | Location::Param(_) | Location::Variable(_) => return false,
        }
        true
    }
}

fn set_parameter(form: &str, name: &str, value: &str) -> String {
    let others = form.split('&').filter(|pair| !pair.is_empty() && pair.split('=').next() != Some(name));
    let value: String = form_urlencoded::byte_serialize(value.as_bytes()).collect();
    others.map(str::to_owned).chain([format!("{name}={value}")]).join("&")
}

/// The body with `value` at `path`. A missing member is added at the start of the deepest object that exists.
fn set_member(body: &[u8], path: &Path, value: &str) -> Option<Vec<u8>> {
    let document = Document::body(body)?;
    if document.is_form() {
        return Some(set_parameter(str::from_utf8(body).ok()?, &path.to_string(), value).into());
    }
    let mut text = Vec::new();
    Style::default().string(value.as_bytes(), &mut text);
    let range = if let Some(old) = path.first(document.root()) {
        if old.kind() == Kind::Number && value.bytes().all(|b| b.is_ascii_digit()) {
            text = value.into();
        }
        old.range()
    } else {
        let mut parent = document.root();
        let mut steps = path.steps();
        while let Some(child) = parent.get(steps.first()?) {
            parent = child;
            steps = &steps[1..];
        }
        if parent.kind() != Kind::Object {
            return None;
        }
        let names = steps.iter().map(|step| format!("\"{step}\":")).join("{");
        let comma = if parent.children().next().is_some() { "," } else { "" };
        let close = "}".repeat(steps.len() - 1);
        text = [names.as_bytes(), &text, close.as_bytes(), comma.as_bytes()].concat();
        parent.range().start + 1..parent.range().start + 1
    };
    Some([&body[..range.start], &text, &body[range.end..]].concat())
}
