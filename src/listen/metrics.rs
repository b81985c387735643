//! The listener's counts, for Prometheus.

use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use strum::IntoEnumIterator;

use super::health::{Health, HealthProblem, QueueHealth};
use super::message::{Handling, RouteLabel};
use super::refusals::NO_ROUTE;

pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labels<const N: usize> = [(&'static str, &'static str); N];

#[derive(Default)]
pub struct Metrics {
    requests: Family<Labels<2>, Counter>,
    attempts: Family<Labels<2>, Counter>,
    refused: Counter,
}

impl Metrics {
    pub fn count(&self, route: RouteLabel, decision: &Handling) {
        let (family, result) = match decision {
            Handling::Refused { .. } => {
                self.refused.inc();
                (&self.requests, "refused")
            }
            Handling::Rejected(_) => (&self.requests, "rejected"),
            Handling::Challenged(_) => (&self.requests, "not-an-event"),
            Handling::Stored { reception, .. } => (&self.requests, reception.into()),
            Handling::Changed(notice) => match notice.attempt.as_ref().and_then(|attempt| attempt.outcome) {
                Some(outcome) => (&self.attempts, outcome.into()),
                None => return,
            },
            Handling::Target { .. } | Handling::Reloaded(_) | Handling::Trouble(_) => return,
        };
        family.get_or_create(&[("route", route.unwrap_or(NO_ROUTE)), ("result", result)]).inc();
    }

    pub fn refused(&self) -> u64 {
        self.refused.get()
    }

    /// `health` is `None` while nothing can be stored.
    pub fn text(&self, health: Option<&Health>) -> String {
        let mut registry = Registry::with_prefix("hooksleuth");
        registry.register("requests", "Requests, by what became of them", self.requests.clone());
        registry.register("attempts", "Attempts at forwarding, by their result", self.attempts.clone());
        registry.register("ledger_up", "1 while requests can be stored", gauge(health.is_some().into()));
        if let Some(health) = health {
            register_health(&mut registry, health);
        }
        let mut text = String::new();
        encode(&mut text, &registry).expect("a string takes any text");
        text
    }
}

fn gauge(value: i64) -> Gauge {
    let gauge = Gauge::default();
    gauge.set(value);
    gauge
}

fn register_health(registry: &mut Registry, health: &Health) {
    let mut by_route = |name: &str, help: &str, value: fn(&QueueHealth) -> i64| {
        let family = Family::<Labels<1>, Gauge>::default();
        for queue in &health.queues {
            family.get_or_create(&[("route", queue.route)]).set(value(queue));
        }
        registry.register(name, help, family);
    };
    by_route("queued", "Operations that are waiting or in flight", |queue| queue.census.queued.into());
    by_route("oldest_queued_seconds", "The age of the oldest of those", |queue| queue.age().as_secs() as i64);
    by_route("needs_person", "Operations that are uncertain, held, failed or failing", |queue| {
        queue.census.needs_person().into()
    });
    by_route("withheld", "Keys that keep back a later change", |queue| queue.census.withholding.into());
    by_route("paused", "1 while the target is paused", |queue| queue.is_paused.into());
    let stranded = gauge(health.stranded_operations().into());
    registry.register("stranded", "Operations queued for a target that nothing sends to", stranded);

    let (family, found) = (Family::<Labels<1>, Gauge>::default(), health.problems());
    for problem in HealthProblem::iter() {
        let holds = found.iter().any(|found| found.problem == problem);
        family.get_or_create(&[("problem", problem.into())]).set(holds.into());
    }
    registry.register("problem", "1 while /healthz reports this problem", family);
}
