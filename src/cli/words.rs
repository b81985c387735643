//! Options whose values are the names of an enum that knows nothing of the command line.

use std::str::FromStr;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use strum::VariantNames;

use crate::workspace::release::Resend;

pub fn words<T: VariantNames + FromStr + Clone + Send + Sync + 'static>() -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(T::VARIANTS).map(|word| word.parse().ok().expect("it is one of the names"))
}

/// The words of `status`. `terminal_failed` is what JSON output calls the first.
pub fn resend_words() -> impl TypedValueParser<Value = Resend> {
    let words =
        [PossibleValue::new("failed").alias("terminal_failed"), "uncertain".into(), "held".into(), "accepted".into()];
    PossibleValuesParser::new(words).map(|word| match word.as_str() {
        "uncertain" => Resend::Uncertain,
        "held" => Resend::Held,
        "accepted" => Resend::Accepted,
        _ => Resend::Failed,
    })
}
