//! The output of `stripe listen`: each event, as a `-->` line or as JSON, and then its `<--` answer.

use crate::capture::frame::{self, Outcomes, Reader, Step};
use crate::capture::options::Options;
use crate::delivery::{Arrival, Delivery, Failure, Fidelity, Forward, Spot, Stated, Witness};
use crate::document::Document;
use crate::text;
use crate::time::Calendar;

pub fn recognise(head: &[u8], options: &Options) -> Option<Reader> {
    let arrow = |line: &&[u8]| text::contains(line, " --> ") || text::contains(line, " <-- ");
    let mut lines = frame::first_lines(head).filter(|line| line[0].is_ascii_digit()).filter(arrow);
    lines.find(|line| line.ends_with(b"]") && text::contains(line, " [evt_"))?;
    let calendar = options.calendar.clone();
    Some(Box::new(move |input, sink| {
        frame::steps(input, sink, |text, last, spot, outcomes| {
            let Some(end) = memchr::memchr(b'\n', text).or(last.then_some(text.len())) else {
                return Step::More;
            };
            read_line(text[..end].trim_ascii(), &calendar, spot, outcomes);
            Step::Took(end)
        })
    }))
}

fn event(id: &str) -> Delivery {
    let stated = Stated {
        provider: Some("stripe".into()),
        event: Some(id.into()),
        forward: Some(Forward::First),
        ..Stated::default()
    };
    Delivery { stated: Some(stated.into()), witness: Witness::Sender, ..Delivery::default() }
}

/// Other lines are passed over unquoted: the banner holds the signing secret.
fn read_line(line: &[u8], calendar: &Calendar, spot: Spot, outcomes: &mut Outcomes) {
    if line.starts_with(b"{") {
        let id = Document::json(line).ok().and_then(|json| Some(json.root().get("id")?.text()?.into_owned()));
        let delivery = id.map(|id| {
            let mut delivery = event(&id);
            (delivery.request.body, delivery.request.fidelity) = (line.to_vec().into(), Fidelity::Rewritten);
            delivery
        });
        return outcomes.push((spot, delivery.ok_or("the line is not a whole Stripe event; remove it".into())));
    }
    let line = String::from_utf8_lossy(line);
    let words: Vec<&str> = line.split_whitespace().take(64).collect();
    let unbracket = |word: &'_ str| word.trim_matches(['[', ']']).to_owned();
    let [date, clock, rest @ ..] = &words[..] else { return };
    if !matches!(rest.first(), Some(&"-->" | &"<--" | &"[ERROR]")) {
        return;
    }
    let arrival = match calendar.parse(&format!("{date} {clock}")) {
        Ok((at, resolution)) => Some(Arrival { at, resolution, at_end: false }),
        Err(error) => return outcomes.push((spot, Err(error.to_string()))),
    };
    let mut unanswered = outcomes
        .iter_mut()
        .rev()
        .take(64)
        .filter_map(|(_, outcome)| outcome.as_mut().ok())
        .filter(|d| !d.answer.is_known());
    match rest {
        ["-->", .., topic, id] => {
            let mut delivery = Delivery { arrival, ..event(&unbracket(id)) };
            delivery.stated.get_or_insert_default().topic = Some((*topic).into());
            outcomes.push((spot, Ok(delivery)));
        }
        ["<--", status, _, url, id @ ..] => {
            let id = id.first().map(|id| unbracket(id));
            let mut answered = event(id.as_deref().unwrap_or_default());
            let names = |delivery: &Delivery| {
                delivery.stated.as_ref().is_some_and(|stated| stated.event.as_deref() == id.as_deref())
            };
            // Older versions name no event in an answer. Events are sent in order, so it is taken for the oldest's.
            let open = if id.is_some() { unanswered.find(|delivery| names(delivery)) } else { unanswered.last() };
            if id.is_none() {
                answered.stated.get_or_insert_default().event = None;
            }
            let is_new = open.is_none();
            let delivery = open.unwrap_or(&mut answered);
            delivery.arrival = delivery.arrival.or(arrival);
            delivery.answer.status = unbracket(status).parse().ok();
            delivery.request.url = (*url).to_owned();
            if is_new {
                answered.stated.get_or_insert_default().forward = Some(Forward::Extra);
                outcomes.push((spot, Ok(answered)));
            }
        }
        ["-->" | "<--", ..] => outcomes.push((spot, Err("the line is cut off; remove it".into()))),
        _ => {
            if let Some(delivery) = unanswered.next() {
                delivery.arrival = delivery.arrival.or(arrival);
                delivery.answer.failure = Some(Failure::from_message(&line));
            }
        }
    }
}
