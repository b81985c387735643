//! Answers a reader's questions from the providers' definitions.

use crate::capture::{Mention, Senders};
use crate::delivery::{Delivery, Headers, Request, Text};
use crate::document::{Document, Value};
use crate::identity::names_a_hook;
use crate::provider::Traces;
use crate::template::{Location, View};

impl Senders for Traces {
    fn of_payload(&self, payload: Value) -> Option<Text> {
        Traces::of_payload(self, payload).map(|provider| provider.name.clone())
    }

    fn of_resource(&self, resource: Value) -> Option<Text> {
        Traces::of_resource(self, resource).map(|provider| provider.name.clone())
    }

    fn suits_named(&self, payload: Value) -> bool {
        Traces::suits_named(self, payload)
    }

    fn recognise(&self, headers: &Headers) -> bool {
        let request = Request { headers: headers.clone(), ..Request::default() };
        self.providers.recognise(View::new(&request, None)).is_some()
    }

    fn mention(&self, text: &[u8]) -> Option<Mention> {
        Traces::mention(self, text).map(|(provider, event)| Mention { provider: provider.name.clone(), event })
    }

    fn event(&self, Delivery { request, stated, .. }: &Delivery) -> Option<Text> {
        let read = || {
            if request.body.is_empty() && request.headers.is_empty() {
                return None;
            }
            let body = Document::body(&request.body);
            let view = View::new(request, body.as_ref());
            let stated = || self.providers.find(stated.as_ref()?.provider.as_ref()?);
            let provider = self.providers.recognise(view).or_else(stated).or(self.named)?;
            provider.identity.event.render(|location| view.get(location))
        };
        read().or_else(|| stated.as_ref()?.event.clone())
    }

    fn signature_header(&self, provider: Option<&str>) -> Option<Text> {
        let provider = provider.and_then(|name| self.providers.find(name)).or(self.named)?;
        provider.signature_locations().find_map(|location| match location {
            Location::Header(name) => Some(name.clone()),
            _ => None,
        })
    }

    fn names_a_hook(&self, path: &str) -> bool {
        names_a_hook(path)
    }
}
