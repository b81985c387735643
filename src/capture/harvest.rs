//! What a reader hands back.

use std::fmt;
use std::sync::Arc;

use super::{Effect, Options, Registration, body};
use crate::delivery::{Delivery, Place, Spot};

/// Input that could not be read.
#[derive(Clone, Debug)]
pub struct Problem {
    pub place: Place,
    /// What is wrong, and then what to do.
    pub cause: String,
    /// Nothing says that this was ever meant as evidence.
    pub(super) stray: bool,
}

impl Problem {
    pub(super) fn with(mut self, remedy: &str) -> Problem {
        self.cause = format!("{}; {remedy}", self.cause);
        self
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.cause)
    }
}

/// The results of one batch.
pub struct Harvest<'o> {
    pub options: &'o Options,
    file: Arc<str>,
    pub deliveries: Vec<Delivery>,
    pub registrations: Vec<Registration>,
    pub effects: Vec<Effect>,
    pub problems: Vec<Problem>,
    pub notices: Vec<String>,
}

impl<'o> Harvest<'o> {
    /// Each batch has its own copy of the file's name, so that threads share no reference count.
    pub fn new(options: &'o Options, file: &str) -> Harvest<'o> {
        let file = file.into();
        let (deliveries, registrations, effects, problems, notices) = Default::default();
        Harvest { options, file, deliveries, registrations, effects, problems, notices }
    }

    pub fn place(&self, spot: Spot) -> Place {
        Place { file: self.file.clone(), spot }
    }

    pub fn deliver(&mut self, spot: Spot, mut delivery: Delivery) {
        match body::settle(&mut delivery.request) {
            Ok(()) => self.deliveries.push(Delivery { place: self.place(spot), ..delivery }),
            Err(cause) => self.problem(spot, cause),
        }
    }

    pub fn problem(&mut self, spot: Spot, cause: impl ToString) {
        self.problems.push(Problem { place: self.place(spot), cause: cause.to_string(), stray: false });
    }

    /// An error in a file of evidence; in any other file, a sign that it is none.
    pub fn stray(&mut self, spot: Spot, cause: impl ToString) {
        self.problems.push(Problem { place: self.place(spot), cause: cause.to_string(), stray: true });
    }

    pub fn notice(&mut self, text: &str) {
        self.notices.push(format!("{}: {text}", self.file));
    }

    /// How many records were recognised, sound or not.
    pub fn recognised(&self) -> usize {
        let damaged = self.problems.iter().filter(|problem| !problem.stray).count();
        self.deliveries.len() + self.registrations.len() + self.effects.len() + damaged
    }
}

pub type Job = Box<dyn FnOnce(&mut Harvest) + Send>;

/// Takes a file's batches, which may be parsed on any thread.
pub struct Sink<'s> {
    pub options: &'s Options,
    pub emit: &'s mut dyn FnMut(Job),
}

impl Sink<'_> {
    pub fn batch(&mut self, job: impl FnOnce(&mut Harvest) + Send + 'static) {
        (self.emit)(Box::new(job));
    }

    pub fn problem(&mut self, spot: Spot, cause: impl ToString) {
        let cause = cause.to_string();
        self.batch(move |harvest| harvest.problem(spot, cause));
    }
}
