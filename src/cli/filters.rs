//! The arguments that select from evidence, which are the same everywhere.

use super::session::Session;
use super::usage;
use crate::identity::Filter;
use crate::receiver::Receiver;
use crate::time::Calendar;
use anyhow::Result;
use clap::Args;
use std::time::Duration;

#[derive(Args, Default)]
#[command(next_help_heading = "Filters")]
pub struct Filters {
    /// Only this resource, such as an order's id
    #[arg(long, value_name = "ID")]
    pub resource: Vec<String>,
    /// Only this topic; * stands for any text
    #[arg(long)]
    topic: Vec<String>,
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
    /// Only what arrived at this time or later
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Only what arrived by the end of this time or day
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
}

impl Filters {
    pub fn resolve(&self, session: &Session, calendar: &Calendar) -> Result<Filter> {
        self.provider.iter().try_for_each(|name| session.provider(name).map(drop))?;
        let parse = |text: &String| calendar.parse(text).map_err(usage);
        let end = |text: &String| {
            let (start, resolution) = parse(text)?;
            let whole_day = !text.contains(':') && text.parse::<f64>().is_err();
            let length = if whole_day { Duration::from_secs(86_400) } else { resolution.step() };
            anyhow::Ok(start.plus(length.saturating_sub(Duration::from_micros(1))))
        };
        Ok(Filter {
            resources: self.resource.clone(),
            topics: self.topic.clone(),
            registrations: self.registration.clone(),
            receivers: self.receiver.iter().map(|url| Receiver::new(url)).collect(),
            sources: self.source.clone(),
            providers: self.provider.clone(),
            since: self.since.as_ref().map(parse).transpose()?.map(|(start, _)| start),
            until: self.until.as_ref().map(end).transpose()?,
            ..Filter::default()
        })
    }
}
