//! Tells which deliveries a replay does not send because they are not meant for its target.

use itertools::Itertools;

use super::output::say;
use crate::invocation::Invocation;
use crate::report::escape;
use crate::text::{count, list};
use crate::workspace::replay::Audience;

pub fn offer_each_receiver(audience: &Audience, target: &str, ran: &Invocation) {
    say(
        "error",
        &format!(
            "nothing was sent: several providers sent these to different receivers, and nothing shows which of \
             those {target} stands for. Run only the command for that one"
        ),
    );
    let again = if ran.has("--dry-run") { ran.again().with_flag("--dry-run") } else { ran.again() };
    for (receiver, providers) in &audience.rivals {
        eprintln!("\n{}", escape::terminal(&format!("For {receiver}, which got {}:", list(providers))));
        eprintln!("  {}", again.clone().with("--receiver", receiver.url()));
    }
    again.hints().for_each(|hint| say("note", hint));
}

pub fn say_left_out(audience: &Audience, target: &str) {
    if audience.left_out.is_empty() {
        return;
    }
    let deliveries = match (audience.left_out_records, audience.left_out_elements) {
        (records, 0) => records.to_string(),
        (records, elements) if records.total() == 0 => count(elements, "batched change"),
        (records, elements) => format!("{records} and {}", count(elements, "batched change")),
    };
    let topics = audience.left_out.iter().map(|flow| match &flow.topic {
        Some(topic) => format!("{} {topic}", flow.provider),
        None => flow.provider.to_string(),
    });
    let topics = list(topics.dedup());
    let why = if audience.is_unsure {
        format!("nothing shows that {target} takes {topics}")
    } else {
        format!("{target} does not take {topics}")
    };
    say("note", &format!("leaving out {deliveries}, since {why}. --topic or --receiver selects them on purpose"));
}
