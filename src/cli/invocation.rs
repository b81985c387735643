//! Turns what clap parsed into an [`Invocation`].

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command, ValueHint};

use crate::invocation::{Grammar, Invocation, OptionValue, Parameter};
use crate::ledger::LedgerLocation;
use crate::mask::HIDDEN;

/// Options whose meaning depends on the command: `replay --exec` ships an order, and `ledger reconcile --exec` asks
/// whether it was shipped. Two commands share one of these only if its help is the same.
const HOMONYMS: [&str; 5] = ["--exec", "--external-id", "--state", "--timeout", "--to"];

pub fn parsed(mut root: Command, matches: &ArgMatches) -> Invocation {
    // This gives each subcommand the global options too.
    root.build();
    let mut grammar = Grammar::default();
    describe(&root, &[], &mut grammar);
    let mut command = &root;
    let mut matches = matches;
    let mut path = Vec::new();
    while let Some((name, inner)) = matches.subcommand() {
        command = command.find_subcommand(name).expect("clap matched it");
        matches = inner;
        path.push(name);
    }
    let mut given: Vec<_> = command
        .get_arguments()
        .filter(|argument| matches.value_source(argument.get_id().as_str()) == Some(ValueSource::CommandLine))
        .collect();
    given.sort_by_key(|argument| matches.index_of(argument.get_id().as_str()));

    let mut invocation = Invocation::new(Arc::new(grammar), &path.join(" "));
    for argument in given {
        invocation = if argument.get_action().takes_values() {
            let texts = matches.get_raw(argument.get_id().as_str()).into_iter().flatten();
            invocation.with_each(&name(argument), texts.map(|text| value(argument, text)))
        } else {
            invocation.with_flag(&name(argument))
        };
    }
    invocation
}

/// Adds the ledger and the configuration that environment variables chose. They may be set for this run alone, and a
/// printed command that lacked them would send everything again.
pub fn with_environment(mut invocation: Invocation) -> Invocation {
    for (option, variable) in [("--config", "HOOKSLEUTH_CONFIG"), ("--ledger", "HOOKSLEUTH_LEDGER")] {
        let Some(path) = super::session::from_environment(variable) else { continue };
        let value = file(path);
        // A password stays in the variable, which is there to keep it off command lines.
        if !invocation.has(option) && value.hint().is_none() {
            invocation = invocation.with(option, value);
        }
    }
    invocation
}

fn describe(command: &Command, path: &[&str], grammar: &mut Grammar) {
    let parameter = |argument: &Arg| {
        let name = name(argument);
        let sense = if HOMONYMS.contains(&name.as_str()) { argument.get_help().map(ToString::to_string) } else { None };
        Parameter { name, sense }
    };
    grammar.0.insert(path.join(" "), command.get_arguments().map(parameter).collect());
    for inner in command.get_subcommands().filter(|inner| inner.get_name() != "help") {
        describe(inner, &[path, &[inner.get_name()]].concat(), grammar);
    }
}

fn name(argument: &Arg) -> String {
    match (argument.get_long(), argument.get_short()) {
        (Some(long), _) => format!("--{long}"),
        (None, Some(short)) => format!("-{short}"),
        (None, None) => argument.get_id().to_string(),
    }
}

fn value(argument: &Arg, text: &OsStr) -> OptionValue {
    if argument.get_value_hint() == ValueHint::AnyPath { file(text.into()) } else { text.into() }
}

/// A path, which may be a pipe or a ledger's URL.
fn file(path: PathBuf) -> OptionValue {
    if path == Path::new("-") || ["/dev/stdin", "/dev/fd", "/proc/self/fd"].iter().any(|pipe| path.starts_with(pipe)) {
        return OptionValue::incomplete("FILE", "In the command, FILE stands for a saved copy of what was piped in.");
    }
    let location = LedgerLocation::from(path.clone());
    match location {
        // The URL is printed without its password. A placeholder such as `URL` would be taken for a file, and begin an
        // empty ledger.
        LedgerLocation::Postgres(ref url) if *url != location.to_string() => OptionValue::incomplete(
            location.to_string(),
            "The command leaves out the ledger's password; put it back, or set PGPASSWORD.",
        ),
        LedgerLocation::Unsupported => OptionValue::incomplete(
            format!("{HIDDEN}://"),
            "In the command, name the ledger as a file or a postgres:// URL.",
        ),
        _ => path.into(),
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::Cli;

    fn run(line: &str) -> Invocation {
        let words = ["hooksleuth"].into_iter().chain(line.split(' '));
        parsed(Cli::command(), &Cli::command().try_get_matches_from(words).unwrap())
    }

    #[test]
    fn every_spelling_of_an_option_is_understood() {
        let spelled = run("--ledger=l.db replay -yHAuthorization:hunter2 a --webhook 7 --tz -05:00 b --dry-run --json");
        assert_eq!(
            spelled.again().to_string(),
            "hooksleuth replay a b --yes --ledger l.db --header 'Authorization: ***' --registration 7 --tz=-05:00"
        );
    }

    #[test]
    fn options_are_added_before_the_double_dash() {
        let compare = run("explain --topic x -- -a.log --json").for_command("compare").with("b", "2").with("a", "1");
        assert_eq!(compare.to_string(), "hooksleuth compare --topic x -- 1 2 -a.log --json");
    }

    #[test]
    fn a_name_with_another_meaning_is_not_shared() {
        let replay = run("replay a --exec ./ship --target wms --effects e.csv --timeout 1s --key {resource}");
        assert_eq!(
            replay.for_command("ledger reconcile").to_string(),
            "hooksleuth ledger reconcile --target wms --effects e.csv"
        );
        let listen = run("listen --bind 127.0.0.1:1 --to http://erp/in/ --external-id data.id");
        assert_eq!(
            listen.for_command("replay").to_string(),
            "hooksleuth replay --to http://erp/in/ --external-id data.id"
        );
        assert_eq!(listen.for_command("ledger copy").to_string(), "hooksleuth ledger copy");
    }

    #[test]
    fn no_credential_is_kept() {
        for argument in [
            "--to=https://ann:hunter2@erp.example/in",
            "--to=https://erp.example/in?token=hunter2",
            "--same-as=erp.example/in?token=hunter2",
            "--receiver=https://ann:hunter2@erp.example/in",
            "--target=https://erp.example/in?token=hunter2",
            "--header=X-Door:hunter2",
            "--header=hunter2",
            "--secret=hunter2",
            "--secret=stripe=hunter2",
            "--ledger=postgres://ann:hunter2@db/hooks",
            "--ledger=postgres://db/hooks?password=hunter2",
            "--ledger=mysql://ann:hunter2@db/hooks",
        ] {
            let invocation = run(&format!("replay a {argument}"));
            let shown = format!("{invocation} {:?}", invocation.hints().collect::<Vec<_>>());
            assert!(!shown.contains("hunter2"), "{shown}");
        }
    }
}
