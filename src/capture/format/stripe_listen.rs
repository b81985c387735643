//! The output of `stripe listen`: each event, as a `-->` line or as JSON, and then its `<--` answer.

use std::collections::VecDeque;
use std::time::Duration;

use itertools::Itertools;

use crate::capture::chunk::ParsedChunk;
use crate::capture::frame::{self, Reader};
use crate::capture::options::Options;
use crate::capture::record::chatter;
use crate::capture::{copied, literal};
use crate::delivery::{Answer, Arrival, Delivery, Failure, Fidelity, Forward, Spot, Stated, Witness};
use crate::document::Document;
use crate::text;

/// How many events are kept for their answers.
const MAX_RECENT: usize = 256;
/// Twice as long as `stripe listen` waits for an answer.
const ANSWERED_WITHIN: Duration = Duration::from_secs(60);

pub fn recognise(head: &[u8], _: &Options) -> Option<Reader> {
    let is_event = |line: &[u8]| {
        let has_arrow = text::contains(line, " --> ") || text::contains(line, " <-- ");
        matches!(line, [b'0'..=b'9', .., b']']) && has_arrow && text::contains(line, " [evt_")
    };
    frame::first_lines(head).find(|line| is_event(copied::plain(line).trim_ascii()))?;
    Some(Box::new(|input, sink| {
        let mut transcript = Transcript::default();
        let read = frame::each_piece(input, sink, frame::after_last_line, |piece, first, sink| {
            let mut chunk = sink.new_chunk();
            for (line, number) in frame::split_lines(&copied::plain(&piece)).zip(first..=u32::MAX) {
                transcript.read_line(line, Spot::Line(number), &mut chunk);
            }
            sink.pass_on(chunk);
        });
        let mut chunk = sink.new_chunk();
        transcript.place_answers(&mut chunk);
        transcript.recent.into_iter().for_each(|event| chunk.deliver(event.spot, event.delivery));
        sink.pass_on(chunk);
        read
    }))
}

struct ForwardedEvent {
    spot: Spot,
    delivery: Delivery,
    /// The event has no answer yet, and may still get one of those that name no event.
    is_waiting: bool,
}

struct AnswerLine {
    spot: Spot,
    arrival: Arrival,
    answer: Answer,
    url: String,
}

#[derive(Default)]
struct Transcript {
    recent: VecDeque<ForwardedEvent>,
    /// Answers that name no event: errors, and all answers of older versions. Events are sent concurrently, so these
    /// are kept until there is one for each waiting event.
    unnamed: Vec<AnswerLine>,
}

fn forwarded(id: Option<&str>, forward: Forward) -> Delivery {
    let stated = Stated {
        provider: Some("stripe".into()),
        event: id.map(Into::into),
        forward: Some(forward),
        ..Stated::default()
    };
    Delivery { stated: Some(stated.into()), witness: Witness::Sender, ..Delivery::default() }
}

impl ForwardedEvent {
    fn take(&mut self, reply: AnswerLine) {
        self.delivery.arrival = self.delivery.arrival.or(Some(reply.arrival));
        self.delivery.answer = reply.answer;
        self.delivery.request.url = reply.url;
        self.is_waiting = false;
    }

    fn awaits(&self, id: &str) -> bool {
        let own = self.delivery.stated.as_ref().and_then(|stated| stated.event.as_deref());
        own == Some(id) && !self.delivery.answer.is_known()
    }
}

impl Transcript {
    /// A line that is not understood is never quoted in a message, since the banner holds the signing secret.
    fn read_line(&mut self, line: &[u8], spot: Spot, chunk: &mut ParsedChunk) {
        if line.starts_with(b"{") {
            return self.read_json(line, spot, chunk);
        }
        let line = String::from_utf8_lossy(line);
        let words: Vec<&str> = line.split_whitespace().take(64).collect();
        let [date, clock, rest @ ..] = &words[..] else { return };
        if !matches!(rest.first(), Some(&"-->" | &"<--" | &"[ERROR]")) {
            return;
        }
        let arrival = match chunk.options.calendar.parse(&format!("{date} {clock}")) {
            Ok((at, resolution)) => Arrival { at, resolution, at_end: false },
            Err(error) => return chunk.problem(spot, error),
        };
        let is_overdue = |event: &ForwardedEvent| {
            event.is_waiting && event.delivery.arrival.is_some_and(|own| own.at.distance(arrival.at) > ANSWERED_WITHIN)
        };
        if self.recent.iter().any(is_overdue) {
            self.place_answers(chunk);
            self.recent.iter_mut().filter(|event| is_overdue(event)).for_each(|event| event.is_waiting = false);
        }
        match rest {
            ["-->", .., topic, id] => {
                let id = id.trim_matches(['[', ']']);
                let mut delivery = Delivery { arrival: Some(arrival), ..forwarded(Some(id), Forward::First) };
                delivery.stated.get_or_insert_default().topic = Some((*topic).into());
                self.push(ForwardedEvent { spot, delivery, is_waiting: true }, chunk);
            }
            ["<--", status, _, url, id @ ..] => {
                let answer = Answer { status: status.trim_matches(['[', ']']).parse().ok(), ..Answer::default() };
                let id = id.first().map(|id| id.trim_matches(['[', ']']));
                self.answer(id, AnswerLine { spot, arrival, answer, url: (*url).to_owned() }, chunk);
            }
            ["-->" | "<--", ..] => chunk.problem(spot, "the line is cut off; remove it"),
            _ if self.waiting() > 0 => {
                let answer = Answer { failure: Some(Failure::from_message(&line)), ..Answer::default() };
                self.answer(None, AnswerLine { spot, arrival, answer, url: String::new() }, chunk);
            }
            _ => {}
        }
    }

    /// Reads a line of JSON. It need not be an event, since the receiver's own output is often in the same terminal.
    fn read_json(&mut self, line: &[u8], spot: Spot, chunk: &mut ParsedChunk) {
        let whole = Document::json(line).ok();
        let id = whole.as_ref().and_then(|json| json.root().get("id")?.text()).filter(|id| id.starts_with("evt_"));
        let is_chatter = chatter::is_chatter(&literal::parse(line).json);
        match id {
            Some(id) if !is_chatter => {
                let mut delivery = forwarded(Some(&id), Forward::First);
                (delivery.request.body, delivery.request.fidelity) = (line.to_vec().into(), Fidelity::Rewritten);
                self.push(ForwardedEvent { spot, delivery, is_waiting: true }, chunk);
            }
            None if whole.is_none() && !is_chatter && line.starts_with(b"{\"") => {
                chunk.problem(spot, "the line is not a whole Stripe event; remove it");
            }
            _ => chunk.found.log_lines += 1,
        }
    }

    fn waiting(&self) -> usize {
        self.recent.iter().filter(|event| event.is_waiting).count()
    }

    fn push(&mut self, event: ForwardedEvent, chunk: &mut ParsedChunk) {
        self.recent.push_back(event);
        if self.recent.len() > MAX_RECENT {
            if self.recent[0].is_waiting {
                self.place_answers(chunk);
            }
            let oldest = self.recent.pop_front().expect("there are more than the limit");
            chunk.deliver(oldest.spot, oldest.delivery);
        }
    }

    fn answer(&mut self, id: Option<&str>, reply: AnswerLine, chunk: &mut ParsedChunk) {
        if id.is_none() && self.waiting() > 0 {
            self.unnamed.push(reply);
        } else if let Some(event) = id.and_then(|id| self.recent.iter_mut().rfind(|event| event.awaits(id))) {
            event.take(reply);
        } else {
            let mut event =
                ForwardedEvent { spot: reply.spot, delivery: forwarded(id, Forward::Extra), is_waiting: false };
            event.take(reply);
            self.push(event, chunk);
        }
        if self.unnamed.len() >= self.waiting() {
            self.place_answers(chunk);
        }
    }

    /// Gives the unnamed answers to the events that wait, if it does not matter which gets which.
    fn place_answers(&mut self, chunk: &mut ParsedChunk) {
        let replies = std::mem::take(&mut self.unnamed);
        let Some(first) = replies.first() else { return };
        let waiting = self.recent.iter_mut().filter(|event| event.is_waiting).collect_vec();
        if replies.len() >= waiting.len() && replies.iter().map(|reply| (reply.answer, &reply.url)).all_equal() {
            return waiting.into_iter().zip(replies).for_each(|(event, reply)| event.take(reply));
        }
        chunk.overlap(first.spot, replies.iter().map(|reply| reply.answer));
        waiting.into_iter().for_each(|event| event.is_waiting = false);
    }
}
