//! The fields in which two deliveries' bodies differ.

use super::Fingerprint;
use crate::delivery::Request;
use crate::document::{self, Difference, Document, Respelling};
use crate::provider::{Keys, Provider};
use crate::spool::Bodies;
use crate::template::View;

/// Two deliveries' requests, fetched so that any thread can compare them.
pub struct RequestPair([(&'static Provider, Request); 2]);

impl RequestPair {
    /// `None` where either request was not kept.
    pub fn fetch(
        bodies: &mut dyn Bodies,
        before: &Fingerprint,
        after: &Fingerprint,
    ) -> anyhow::Result<Option<RequestPair>> {
        let requests = bodies.request(before.slot)?.zip(bodies.request(after.slot)?);
        Ok(requests
            .map(|(a, b)| RequestPair([(before.provider, before.own_part(a)), (after.provider, after.own_part(b))])))
    }

    /// `None` where either body is neither JSON nor a form.
    pub fn differences(&self) -> Option<Vec<Difference>> {
        let [(before, a), (after, b)] = &self.0;
        before.with_payload(a, |a| after.with_payload(b, |b| Some(after.volatile.differences(a.body?, b.body?))))
    }

    /// How the bodies are written differently, if they say the same.
    pub fn respellings(&self) -> Option<Vec<Respelling>> {
        let [(_, a), (_, b)] = &self.0;
        document::respellings(&a.body, &b.body)
    }

    /// For each of the two bodies, whether the signature of either request verifies it. Both are tried, since a body
    /// that was saved by hand often has no headers.
    pub fn verifying(&self, keys: &Keys) -> [bool; 2] {
        self.0.each_ref().map(|(_, own)| {
            let document = Document::body(&own.body);
            self.0.iter().any(|(provider, signed)| {
                let request = Request { body: own.body.clone(), ..signed.clone() };
                provider.verify(View::new(&request, document.as_ref()), keys, None, None).verdict.matched()
            })
        })
    }
}

pub fn differences(
    bodies: &mut dyn Bodies,
    before: &Fingerprint,
    after: &Fingerprint,
) -> anyhow::Result<Option<Vec<Difference>>> {
    Ok(RequestPair::fetch(bodies, before, after)?.and_then(|pair| pair.differences()))
}

/// The paths of the fields that differ, less the volatile ones.
pub fn changed_fields(
    bodies: &mut dyn Bodies,
    before: &Fingerprint,
    after: &Fingerprint,
) -> anyhow::Result<Vec<Vec<String>>> {
    let differences = differences(bodies, before, after)?.unwrap_or_default();
    Ok(differences.into_iter().filter(|difference| !difference.volatile).map(|difference| difference.path).collect())
}
