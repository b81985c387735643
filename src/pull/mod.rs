//! Asks a provider's API what happened, and writes that down as evidence. It only reads, and prints nothing.

mod address;
mod api;
mod error;
mod file;
mod github;
mod line_file;
mod oauth;
mod options;
mod retry;
mod run;
mod shopify;
mod states;
mod stripe;
mod svix;
mod woocommerce;

pub use error::PullError;
pub use file::{Webhook, WebhookState};
pub use options::{Pull, PullProgress, Service, Window};
pub use run::Pulled;

use address::{address, is_loopback, is_name, is_tamper_proof};
use file::digest;
