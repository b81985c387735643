//! The arguments that select from evidence, which are the same everywhere.

use super::session::Session;
use super::usage;
use crate::identity::Filter;
use crate::receiver::Receiver;
use crate::time::{Calendar, Time};
use anyhow::Result;
use clap::Args;

#[derive(Args, Default)]
#[command(next_help_heading = "Filters")]
pub struct Filters {
    /// Only this resource, such as an order's id
    #[arg(long, value_name = "ID")]
    pub resource: Vec<String>,
    /// Only this topic; * stands for any text
    #[arg(long)]
    pub topic: Vec<String>,
    /// Only this webhook
    #[arg(long, value_name = "ID", alias = "webhook")]
    registration: Vec<String>,
    /// Only what was sent here
    #[arg(long, value_name = "URL")]
    receiver: Vec<String>,
    /// Only this shop or account
    #[arg(long)]
    source: Vec<String>,
    /// Only this provider. It is also taken to have sent any payload that has no headers
    #[arg(long, value_name = "NAME")]
    pub provider: Vec<String>,
    /// Only what arrived at this time or later; 3h means three hours ago
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Only what arrived by the end of this time or day
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
}

impl Filters {
    pub fn resolve(&self, session: &Session, calendar: &Calendar) -> Result<Filter> {
        self.provider.iter().try_for_each(|name| session.provider(name).map(drop))?;
        let now = Time::now();
        Ok(Filter {
            resources: self.resource.clone(),
            topics: self.topic.clone(),
            registrations: self.registration.clone(),
            receivers: self.receiver.iter().map(|url| Receiver::new(url)).collect(),
            sources: self.source.clone(),
            providers: self.provider.clone(),
            since: self.since.as_ref().map(|text| calendar.start_of(text, now)).transpose().map_err(usage)?,
            until: self.until.as_ref().map(|text| calendar.end_of(text, now)).transpose().map_err(usage)?,
            ..Filter::default()
        })
    }
}
