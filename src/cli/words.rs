//! Options whose values are the names of an enum that knows nothing of the command line.

use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use strum::VariantNames;

pub fn words<T: VariantNames + FromStr + Clone + Send + Sync + 'static>() -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(T::VARIANTS).map(|word| word.parse().ok().expect("it is one of the names"))
}
