//! `hooksleuth replay`

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};

use super::effects::AsOf;
use super::evidence::{EvidenceOptions, read_ledger};
use super::output::{self, OutputFormat, say};
use super::rules::Remembered;
use super::session::Session;
use super::target::TargetOptions;
use super::words::{resend_words, words};
use super::{Exit, audience, usage};
use crate::capture::Registration;
use crate::decision::{Reason, State};
use crate::identity::Filter;
use crate::intake::Keep;
use crate::ledger::{LOCAL, Ledger, LedgerLocation, TransactionMode};
use crate::replay::{Delay, Notice};
use crate::report::replay::ReplayReport;
use crate::report::{Terminal, plan};
use crate::spool::RequestSpool;
use crate::text::count;
use crate::time;
use crate::workspace::evidence::Wanted;
use crate::workspace::replay::{Audience, Replay, Resend, Selection, Summary};

/// Apply each operation once: to the ledger alone, to a URL, or to a command
///
/// With no path, it resumes what was planned for the target. Beyond loopback, and for a command,
/// it shows the plan and asks first.
#[derive(Args)]
#[command(mut_arg("paths", |paths| paths.help("Files, folders, or - for standard input")))]
#[command(after_help = "\
Examples:
  hooksleuth replay wc-logs/ --secret env:WC_SECRET \\
    --to https://erp.example.com/hooks --dry-run
  hooksleuth replay capture.jsonl --config rules.toml \\
    --target warehouse --exec ./ship.sh")]
pub struct Arguments {
    /// Show the plan, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask before sending
    #[arg(long, short)]
    yes: bool,
    /// Replay the evidence that the ledger holds
    #[arg(long, conflicts_with_all = ["paths", "fresh"])]
    from_ledger: bool,
    /// For CI: use a throwaway ledger, ignore the answers in the evidence, and take bare payloads as fixtures
    #[arg(long, requires = "paths")]
    fresh: bool,
    /// Release operations in these states, for one attempt each
    #[arg(long, value_name = "STATE,…", value_delimiter = ',', value_parser = resend_words())]
    resend: Vec<Resend>,
    /// Release only those that are in their state for this reason
    #[arg(
        long = "reason",
        value_name = "REASON,…",
        value_delimiter = ',',
        requires = "resend",
        value_parser = words::<Reason>(),
        hide_possible_values = true
    )]
    reasons: Vec<Reason>,
    /// Another spelling of the target in the evidence, such as its address behind a proxy
    #[arg(long, value_name = "URL")]
    same_as: Vec<String>,
    /// A table of what was really done. Operations found in it are not sent
    #[arg(long, value_name = "FILE")]
    effects: Option<PathBuf>,
    #[command(flatten)]
    effects_as_of: AsOf,
    /// How often one operation is tried in this run
    #[arg(long, value_name = "N", default_value = "3", value_parser = clap::value_parser!(u32).range(1..))]
    max_attempts: u32,
    /// The longest Retry-After to sit out; after a longer one the run stops
    #[arg(long, value_name = "DURATION", default_value = "60s", value_parser = time::duration)]
    max_wait: Duration,
    /// Try at once, although the target told an earlier run to wait
    #[arg(long)]
    unpause: bool,
    #[arg(long, default_value = "table", value_parser = output::formats(&["table", "json", "markdown", "csv"]))]
    format: OutputFormat,
    #[command(flatten)]
    input: EvidenceOptions,
    #[command(flatten)]
    remembered: Remembered,
    #[command(flatten)]
    sending: TargetOptions,
}

impl Arguments {
    pub fn run(mut self, mut session: Session) -> Result<Exit> {
        session.use_key(self.input.key.as_ref());
        if self.fresh {
            self.input.take_fixtures(&session, &[], self.sending.sign_with.as_deref())?;
            self.sending.trust_unverified |= self.input.holds_own_fixtures(&session, self.sending.to.as_deref());
        }
        let effects = self.effects_as_of.read(self.effects.as_deref(), &self.input.reading)?;
        self.effects_as_of.pin(effects.as_ref(), &mut session);
        let (resolved, mut filter) = (self.sending.resolve(&self.same_as)?, self.input.filter(&session)?);
        // A ledger is created only once something is really to be done.
        let mut ledger = if self.fresh {
            None
        } else if self.input.paths.is_empty() {
            Some(session.required_ledger()?)
        } else {
            session.existing_ledger()?
        };
        if let Some(ledger) = &mut ledger
            && !self.resend.is_empty()
            && resolved.target.name == LOCAL
        {
            super::ledger::refuse_resend_to_nowhere(ledger, &self.resend, session.invocation())?;
        }
        let gives_rules = self.remembered.resolve(&mut session, &resolved.target, ledger.as_mut())?;
        let (session, format) = (&session, self.format.or_json(&session));
        super::secrets::check_signing(session, &filter.providers)?;
        let mut policy = self.sending.policy(&resolved, session);
        (policy.limits.max_attempts, policy.limits.max_wait) = (self.max_attempts, self.max_wait);
        policy.applies_captured_answers = !self.fresh;
        policy.hold_expired = !(self.resend.contains(&Resend::Held)
            && (self.reasons.is_empty() || self.reasons.contains(&Reason::CannotSign)));
        self.check_usage(session, &filter)?;
        let (target, rules) = (policy.target, &session.rules);

        let Selected { selection, spool, listed } = self.select(session, &filter, ledger.as_mut())?;
        let audience_in =
            |ledger: Option<&mut Ledger>| Audience::of(target, &filter, selection.deliveries(), listed, ledger);
        let audience = match &mut ledger {
            Some(ledger) => ledger.transaction(TransactionMode::Read, |ledger| audience_in(Some(ledger)))?,
            None => audience_in(None)?,
        };
        if !audience.rivals.is_empty() {
            audience::offer_each_receiver(&audience, &target.name, session.invocation());
            return Ok(Exit::Usage);
        }
        audience::say_left_out(&audience, &target.name);
        filter.takes = audience.takes;
        if ledger.is_none() && !self.fresh {
            session.announce_new_ledger()?;
        }
        let replay = Replay {
            policy,
            rules,
            gives_rules,
            filter: &filter,
            effects: effects.as_ref(),
            resend: &self.resend,
            reasons: &self.reasons,
            unpause: self.unpause,
            explain_delay,
            sender: super::sender::of(session, false),
        };

        let printer = Printer { format, target: &target.name, is_fresh: self.fresh, session };
        // The process is about to end, and freeing a large plan or summary piece by piece takes a while.
        let summary = if self.dry_run {
            let mut ledger = ledger.map_or_else(throwaway, Ok)?;
            ledger.borrow_spool(spool);
            &Box::leak(Box::new(replay.rehearse(&mut ledger, selection, printer.rows_listed())?)).summary
        } else {
            &*Box::leak(Box::new(self.send(&replay, ledger, selection, spool, &printer)?))
        };
        printer.print(summary, self.dry_run)?;
        Ok(exit(summary, audience.is_unsure))
    }

    fn check_usage(&self, session: &Session, filter: &Filter) -> Result<()> {
        if self.sending.exec.is_some() && session.keys.secrets.is_empty() && !self.sending.trust_unverified {
            return Err(usage(
                "a command checks no signature, so without a secret it would run for anyone's request; pass --secret, or --trust-unverified if that is what you want",
            ));
        }
        if self.sending.exec.is_some() && !self.sending.trust_unverified {
            super::secrets::require_providers(session, &filter.providers)?;
        }
        if self.effects.is_some() && self.input.paths.is_empty() && !self.from_ledger {
            return Err(usage(
                "--effects needs evidence to join to; name files, add --from-ledger, or use `ledger reconcile --effects`",
            ));
        }
        Ok(())
    }

    /// Reads what the run is about: the ledger's deliveries, files, or with neither, what was planned before.
    fn select(&self, session: &Session, filter: &Filter, ledger: Option<&mut Ledger>) -> Result<Selected> {
        let without_files = |selection| Selected { selection, spool: Arc::default(), listed: Vec::new() };
        match ledger {
            Some(ledger) if self.from_ledger => {
                // Keys that span resources, and the check that a table of effects joins, need every resource.
                let needs_all = session.rules.spans_resources() || self.effects.is_some();
                let wanted = if needs_all { Wanted::All } else { Wanted::About(&filter.resources) };
                let mut deliveries = read_ledger(ledger, wanted, filter, session, &session.fingerprinter())?;
                deliveries.iter_mut().for_each(|d| d.given = Some(d.signature.verdict));
                Ok(without_files(Selection::Stored(deliveries)))
            }
            _ if self.input.paths.is_empty() => Ok(without_files(Selection::Resume)),
            ledger => self.read_files(session, ledger),
        }
    }

    fn read_files(&self, session: &Session, ledger: Option<&mut Ledger>) -> Result<Selected> {
        let everything = Filter::default();
        let (mut intake, exit) =
            self.input.read(session, session.fingerprinter(), Keep::ForLedger(&session.tokens, &everything))?;
        if exit != Exit::Done {
            bail!("nothing was sent, since a change or an answer may be in what could not be read");
        }
        if let Some(ledger) = ledger {
            let (providers, keys) = (&session.providers, &session.keys);
            ledger.transaction(TransactionMode::Read, |ledger| intake.name_with(ledger, providers, keys))?;
        }
        if let Some(notice) = intake.unused_queue() {
            say("note", &notice);
        }
        let selection = Selection::Captures(intake.captures);
        Ok(Selected { selection, spool: intake.spool.into(), listed: intake.registrations })
    }

    /// Beyond loopback, it shows the plan and asks first.
    fn send(
        &self,
        replay: &Replay,
        mut ledger: Option<Ledger>,
        selection: Selection,
        spool: Arc<RequestSpool>,
        printer: &Printer,
    ) -> Result<Summary> {
        let mut rehearsed = None;
        if replay.policy.target.is_beyond_loopback() {
            let mut empty = None;
            let ledger = match &mut ledger {
                Some(ledger) => ledger,
                None => empty.insert(throwaway()?),
            };
            ledger.borrow_spool(Arc::clone(&spool));
            let summary = &rehearsed.insert(replay.rehearse(ledger, selection.clone(), plan::SCREENFUL)?).summary;
            if summary.may_send() {
                printer.show_plan(summary)?;
                if !self.yes {
                    output::confirm(&format!(
                        "Send {} to {}?",
                        count(summary.sent.len(), "operation"),
                        printer.target
                    ))?;
                }
                eprintln!();
            }
        }
        let mut ledger = match ledger {
            Some(ledger) => ledger,
            None if self.fresh => throwaway()?,
            None => Ledger::open(&printer.session.ledger_location()?, printer.session.lock_timeout())?,
        };
        ledger.borrow_spool(spool);
        let mut bar = None;
        let summary = replay.run(&mut ledger, selection, rehearsed, &mut |queued, notices| {
            advance(bar.get_or_insert_with(|| progress_bar(queued)), notices)
        });
        bar.iter().for_each(ProgressBar::finish_and_clear);
        let summary = summary?;
        if summary.resumed && summary.operations.is_empty() {
            say(
                "note",
                "nothing is planned for this target; name files of evidence, or add --from-ledger for imported ones",
            );
        }
        Ok(summary)
    }
}

struct Selected {
    selection: Selection,
    /// Holds the requests that were read from files.
    spool: Arc<RequestSpool>,
    /// The webhooks that those files list.
    listed: Vec<Registration>,
}

struct Printer<'a> {
    format: OutputFormat,
    target: &'a str,
    is_fresh: bool,
    session: &'a Session,
}

impl Printer<'_> {
    fn rows_listed(&self) -> usize {
        if self.format == OutputFormat::Table { plan::SCREENFUL } else { usize::MAX }
    }

    fn report<'r>(&'r self, summary: &'r Summary, is_plan: bool) -> ReplayReport<'r> {
        let Printer { target, is_fresh, session, .. } = *self;
        ReplayReport { summary, target, is_plan, is_fresh, invocation: session.invocation() }
    }

    /// On standard error, since standard output is for the result.
    fn show_plan(&self, summary: &Summary) -> io::Result<()> {
        self.report(summary, true).page(plan::SCREENFUL).write_text(&mut io::stderr(), Terminal::of(&io::stderr()))
    }

    fn print(&self, summary: &Summary, is_plan: bool) -> Result<()> {
        let report = self.report(summary, is_plan);
        match self.format {
            OutputFormat::Json => output::print_json(&report.json()),
            OutputFormat::Csv => output::print(|out| plan::write_csv(out, &plan::rows(summary, is_plan))),
            format => output::print_page(format, &report.page(self.rows_listed())),
        }
    }
}

fn throwaway() -> Result<Ledger> {
    Ledger::open(&LedgerLocation::Throwaway, Duration::ZERO)
}

fn explain_delay(delay: Delay) {
    match delay {
        Delay::Interrupted { in_flight: 0 } => {}
        Delay::Interrupted { in_flight } => {
            let attempts = count(in_flight, "attempt");
            say("note", &format!("waiting for {attempts} in flight; a second Ctrl-C leaves the result uncertain"));
        }
        Delay::OtherRun => {
            say("note", "waiting for another run that is sending for the same resources; Ctrl-C leaves the rest queued")
        }
    }
}

/// It draws only on a terminal.
fn progress_bar(queued: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len}  {eta} left  {wide_msg}").expect("a valid template");
    ProgressBar::new(queued as u64).with_style(style)
}

fn advance(bar: &ProgressBar, notices: &[Notice]) {
    bar.inc(
        notices.iter().filter(|notice| notice.attempt.is_some() && !notice.operation.standing.queued).count() as u64
    );
    if let Some(attempt) =
        notices.iter().filter(|notice| !notice.operation.state().is_done()).find_map(|notice| notice.attempt.as_ref())
    {
        bar.set_message(format!("last failure: {}", attempt.detail));
    }
}

/// `is_unsure`: what was left out may have been meant for the target.
fn exit(summary: &Summary, is_unsure: bool) -> Exit {
    if summary.count(State::needs_a_person) > 0 {
        Exit::NeedsPerson
    } else if summary.is_unfinished() || summary.has_refused_a_change() || summary.found_nothing() || is_unsure {
        Exit::Unfinished
    } else {
        Exit::Done
    }
}
