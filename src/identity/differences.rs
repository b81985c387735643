//! The fields in which two deliveries' bodies differ.

use super::Fingerprint;
use crate::document::Difference;
use crate::shelf::Bodies;

/// `None` where either body is missing, or is neither JSON nor a form.
pub fn differences(
    bodies: &mut dyn Bodies,
    before: &Fingerprint,
    after: &Fingerprint,
) -> anyhow::Result<Option<Vec<Difference>>> {
    let (Some(a), Some(b)) = (bodies.request(before.slot)?, bodies.request(after.slot)?) else {
        return Ok(None);
    };
    Ok(before.provider.with_payload(&a, |a| {
        after.provider.with_payload(&b, |b| Some(after.provider.volatile.differences(a.body?, b.body?)))
    }))
}

/// The paths of the differences that matter.
pub fn changed_fields(
    bodies: &mut dyn Bodies,
    before: &Fingerprint,
    after: &Fingerprint,
) -> anyhow::Result<Vec<Vec<String>>> {
    let differences = differences(bodies, before, after)?.unwrap_or_default();
    Ok(differences.into_iter().filter(|difference| !difference.volatile).map(|difference| difference.path).collect())
}
