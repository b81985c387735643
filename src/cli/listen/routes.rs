//! Turns the options, or the configuration's routes, into a listener's settings.
//!
//! Requests and attempts that are under way keep using the settings that they began with, so none are ever
//! freed. A reload costs a few kilobytes for each route.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use itertools::Itertools;

use super::options::{self, RouteOptions, TypedOption};
use crate::cli::route_table::{PlacedRoute, RouteTable};
use crate::cli::session::{self, Session};
use crate::cli::target::Resolved;
use crate::cli::{secrets, sender, usage};
use crate::identity::Rules;
use crate::invocation::Invocation;
use crate::ledger::{Ledger, is_same_target};
use crate::listen::{ForwardTarget, HEALTH_PATH, METRICS_PATH, Route, is_same_path};
use crate::mask;
use crate::provider::{Keys, Provider, Tokens};
use crate::replay::Shell;
use crate::secret::{self, Secret};

/// A route that has been checked, and has not met the ledger yet.
pub struct CheckedRoute {
    path: Option<String>,
    /// That of the configuration that it is written in.
    folder: Option<Arc<Path>>,
    pub senders: Vec<&'static Provider>,
    secrets: Vec<Secret>,
    rules: Rules,
    pub options: RouteOptions,
    /// Those of its options that are about its target.
    target_words: Vec<TypedOption>,
    pub resolved: &'static Resolved,
    verify_token: Option<Secret>,
    /// A replay that sends as this route does.
    pub replay: Invocation,
}

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

/// `only` is what `--provider` names.
pub fn drafts(session: &mut Session, options: &RouteOptions, only: &[String]) -> Result<Vec<CheckedRoute>> {
    let tables = std::mem::take(&mut session.routes);
    if tables.is_empty() {
        return Ok(vec![CheckedRoute::of_options(session, options.clone(), only)?]);
    }
    let mut names = RouteOptions::names().into_iter().chain(["--provider".to_owned()]);
    if let Some(name) = names.find(|name| session.invocation().has(name)) {
        return Err(usage(format!("the configuration has routes, so {name} belongs in each of them")));
    }
    let has_one_provider = tables.iter().map(|route| route.table.provider.to_lowercase()).all_equal();
    let mut drafts = Vec::new();
    for PlacedRoute { table, file, line } in tables {
        let draft = CheckedRoute::of_table(session, table, file.parent().unwrap_or(&file), has_one_provider);
        let draft = draft.and_then(|draft| draft.check_beside(&drafts).map(|()| draft));
        drafts.push(draft.with_context(|| format!("{}, the route at line {line}", file.display()))?);
    }
    Ok(drafts)
}

impl CheckedRoute {
    fn new(session: &Session, options: RouteOptions, secrets: Vec<Secret>, mut rules: Rules) -> Result<CheckedRoute> {
        if options.forwards() && secrets.is_empty() && !options.sending.trust_unverified {
            return Err(usage(
                "without a secret, anyone's request would be forwarded; pass --secret, or --trust-unverified if that is what you want",
            ));
        }
        if options.reconcile.as_ref().is_some_and(|command| command.trim().is_empty() || !options.forwards()) {
            return Err(usage("--reconcile needs a command, and a target to ask about"));
        }
        if let Some(key) = &options.key {
            rules.operations = vec![key.clone().into()];
        }
        rules.key_locations().for_each(session::expect_phones_at);
        Ok(CheckedRoute {
            path: None,
            folder: None,
            senders: session.providers.names().unique().filter_map(|name| session.providers.find(name)).collect(),
            secrets,
            rules,
            target_words: Vec::new(),
            resolved: leak(options.sending.resolve(&[])?),
            verify_token: options.verify_token.as_deref().map(session::secret).transpose()?,
            replay: session.invocation().for_command("replay"),
            options,
        })
    }

    fn of_options(session: &Session, options: RouteOptions, only: &[String]) -> Result<CheckedRoute> {
        let mut draft = CheckedRoute::new(session, options, session.keys.secrets.clone(), session.rules.clone())?;
        if !only.is_empty() {
            draft.senders = only.iter().map(|name| session.provider(name)).try_collect()?;
        }
        secrets::check_signing(session, only)?;
        secrets::require_providers(session, only)?;
        Ok(draft)
    }

    fn of_table(session: &Session, table: RouteTable, folder: &Path, has_one_provider: bool) -> Result<CheckedRoute> {
        let (path, provider) = (table.path, session.provider(&table.provider)?);
        if !path.starts_with('/') || !path.bytes().all(|b| b.is_ascii_graphic() && !b"?#*".contains(&b)) {
            bail!("write its path as it is in a URL, like /stripe, with no query and no *");
        }
        if let Some(own) = [HEALTH_PATH, METRICS_PATH].into_iter().find(|own| is_same_path(own, &path)) {
            bail!("{own} is listen's own path; choose another");
        }
        let mut words = options::words(&table.options, folder)?;
        let has = |words: &[TypedOption], name: &str| words.iter().any(|(given, _)| given == name);
        if has(&words, "--exec") && !has(&words, "--target") {
            words.push(("--target".to_owned(), Some(format!("route{}", label(&path).replace(['/', '.', ':'], "-")))));
        }
        // A service manager starts `listen` in `/`, so a route's commands run where its files are.
        let home: Arc<Path> = std::path::absolute(folder.join("."))?.components().as_path().into();
        if has(&words, "--exec") && !has(&words, "--exec-dir") {
            words.push(("--exec-dir".to_owned(), Some(home.display().to_string())));
        }
        let (own, options) = (own_secrets(&table.secrets, provider, folder)?, RouteOptions::parse(&words)?);
        // A secret that names no provider would let its holder forge the events of every route.
        let is_lent =
            |secret: &&Secret| secret.serves(&provider.name) && (has_one_provider || secret.provider.is_some());
        let lent = session.keys.secrets.iter().filter(is_lent).cloned();
        let mut secrets = if own.is_empty() { lent.collect() } else { own.clone() };
        secrets.iter_mut().for_each(|secret| secret.provider = Some(provider.name.clone()));
        if secrets.is_empty() && options.forwards() && !options.sending.trust_unverified {
            bail!("without a secret, anyone's request would be forwarded; give it secrets = [\"env:NAME\"]");
        }

        let has_rules = !table.operations.is_empty() || table.lifecycle.is_some() || has(&words, "--no-rules");
        let mut rules = Rules { operations: table.operations, lifecycle: table.lifecycle };
        if let Some(lifecycle) = &mut rules.lifecycle {
            lifecycle.folder = Some(Arc::clone(&home));
        }
        let mut draft =
            CheckedRoute::new(session, options, secrets, if has_rules { rules } else { session.rules.clone() })?;
        // A replay with --config would take the file's general rules for this route's own. Without it, the target's
        // remembered rules apply.
        if has_rules && !session.rules.is_empty() {
            draft.replay = draft.replay.without("--config");
        }
        for secret in own {
            draft.replay = draft.replay.adding("--secret", format!("{}={}", provider.name, secret.name));
        }
        words.retain(|(name, _)| name != "--verify-token");
        for (name, value) in words.iter().filter(|(name, _)| name != "--at-most-once" && name != "--reconcile") {
            draft.replay = match value {
                Some(value) => draft.replay.adding(name, value),
                None => draft.replay.with_flag(name),
            };
        }
        Ok(CheckedRoute { path: Some(path), folder: Some(home), senders: vec![provider], target_words: words, ..draft })
    }

    fn check_beside(&self, earlier: &[CheckedRoute]) -> Result<()> {
        for other in earlier {
            if self.shares_path(other) {
                bail!("an earlier route has the same path");
            }
            let is_alike = self.target_words == other.target_words && self.rules.digest() == other.rules.digest();
            if self.shares_target(other) && !is_alike {
                bail!(
                    "the route {} has the same target, but other options or rules; make them the same, or give \
                     each route a name for its target, as in target = \"billing\"",
                    other.label()
                );
            }
        }
        Ok(())
    }

    /// A route that lost its target by a slip would go on acknowledging events that nothing ever sends.
    pub fn check_after(&self, running: &[CheckedRoute]) -> Result<()> {
        if !self.options.forwards() && running.iter().any(|old| old.options.forwards() && self.shares_path(old)) {
            bail!("the route {} has lost its `to` or `exec`; only a restart makes it capture only", self.label());
        }
        Ok(())
    }

    fn shares_path(&self, other: &CheckedRoute) -> bool {
        self.path.as_ref().zip(other.path.as_ref()).is_some_and(|(own, other)| is_same_path(own, other))
    }

    fn shares_target(&self, other: &CheckedRoute) -> bool {
        let both_forward = self.options.forwards() && other.options.forwards();
        both_forward && is_same_target(&self.resolved.target.name, &other.resolved.target.name)
    }

    pub fn has_path(&self) -> bool {
        self.path.is_some()
    }

    fn label(&self) -> String {
        label(self.path.as_deref().unwrap_or("/"))
    }

    /// Such as `/stripe: forwarding to app.example.com/hooks`.
    pub fn job(&self) -> String {
        let job = if self.options.forwards() {
            format!("forwarding to {}", self.resolved.target.name)
        } else {
            "capturing only".to_owned()
        };
        if self.path.is_some() { format!("{}: {job}", self.label()) } else { job }
    }
}

fn label(path: &str) -> String {
    const ORIGIN: &str = "http://host";
    mask::url(&format!("{ORIGIN}{path}")).trim_start_matches(ORIGIN).to_owned()
}

fn own_secrets(references: &[String], provider: &Provider, folder: &Path) -> Result<Vec<Secret>> {
    let load = |reference: &String| {
        if secret::split(reference).0.is_some_and(|named| !named.eq_ignore_ascii_case(&provider.name)) {
            bail!("one of its secrets is for another provider than {}", provider.name);
        }
        let secret = Secret::load(reference, folder)?;
        Ok(Secret::new(options::source_from(folder, reference), secret.expose()))
    };
    references.iter().map(load).collect()
}

/// Builds the listener's routes and targets. `tokens` must outlive a reload, since the ledger holds only their masks.
pub fn resolve(
    drafts: &[CheckedRoute],
    mut session: Session,
    tokens: &'static Tokens,
    ledger: &mut Ledger,
) -> Result<(&'static Session, Vec<Route>, Vec<ForwardTarget>)> {
    let mut rules = Vec::new();
    for draft in drafts {
        session.rules = draft.rules.clone();
        let ledger = if draft.options.forwards() { Some(&mut *ledger) } else { None };
        let gives_rules = draft.options.remembered.resolve(&mut session, &draft.resolved.target, ledger)?;
        rules.push((leak(std::mem::take(&mut session.rules)), gives_rules));
    }
    let session = leak(session);
    let keys = |secrets| leak(Keys { secrets, params: session.keys.params.clone() });
    let (mut routes, mut forwards) = (Vec::<Route>::new(), Vec::new());
    for (draft, (rules, gives_rules)) in drafts.iter().zip(rules) {
        let options = &draft.options;
        let mut policy = options.sending.policy(draft.resolved, session);
        policy.limits.persistent = true;
        policy.lifecycle = rules.lifecycle.as_ref();
        policy.trust.tokens = tokens;
        let mut trust = policy.trust;
        trust.keys = keys(draft.secrets.clone());

        let shared = drafts.iter().zip(&routes).find(|(other, _)| draft.shares_target(other));
        let mut forward = shared.and_then(|(_, route)| route.forward);
        if options.forwards() && forward.is_none() {
            let sharers = || drafts.iter().filter(|other| draft.shares_target(other));
            policy.trust.keys = keys(sharers().flat_map(|sharer| sharer.secrets.clone()).collect());
            let shell = |command: &str| Shell {
                command: command.into(),
                timeout: policy.timeout,
                folder: draft.folder.clone(),
            };
            // A route's replay command has only that route's secrets, so it cannot send a queue that several routes
            // share.
            let sender = if draft.has_path() && sharers().count() == 1 {
                sender::running(draft.replay.clone(), session, true)
            } else {
                sender::of(session, true)
            };
            forward = Some(forwards.len());
            forwards.push(ForwardTarget {
                label: sharers().map(CheckedRoute::label).join(","),
                policy,
                sender,
                rules: if gives_rules { Some(rules) } else { None },
                promises_retries: !options.at_most_once && policy.can_retry(),
                reconcile: options.reconcile.as_deref().map(shell),
            });
        }
        let (path, senders, verify_token) = (draft.path.clone(), draft.senders.clone(), draft.verify_token.clone());
        routes.push(Route { path, label: draft.label(), senders, trust, rules, verify_token, forward });
    }
    Ok((session, routes, forwards))
}
