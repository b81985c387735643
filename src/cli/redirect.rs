//! `-o FILE`, for every command that has a `--format`.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Once, OnceLock};

use anyhow::{Context, Result};
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command, ValueHint};

use super::usage;

const ID: &str = "redirect";

static FILE: OnceLock<File> = OnceLock::new();

/// `chosen` is the file that was named, if that is known: its extension is then the default format.
pub fn add_option(command: Command, chosen: Option<&Path>) -> Command {
    let command = command.mut_subcommands(|inner| add_option(inner, chosen));
    let find = |long| command.get_arguments().find(|argument| argument.get_long() == Some(long));
    let (Some(format), None) = (find("format"), find("output")) else { return command };
    let extension = chosen.and_then(Path::extension).unwrap_or_default().to_string_lossy();
    let implied = format.get_possible_values().into_iter().find(|value| value.matches(&extension, true));
    let (id, option) = (format.get_id().clone(), Arg::new(ID).long("output").short('o').value_name("FILE"));
    let option = option.value_parser(clap::value_parser!(PathBuf)).value_hint(ValueHint::FilePath).help_heading(None);
    let command = command.arg(option.help("Write to this file, in the format that its extension names"));
    match implied.and_then(|value| NAMES.iter().find(|name| **name == value.get_name())) {
        Some(name) => {
            command.mut_args(|argument| if *argument.get_id() == id { argument.default_value(name) } else { argument })
        }
        None => command,
    }
}

/// The formats that are also extensions, or have one as an alias.
const NAMES: [&str; 7] = ["json", "jsonl", "csv", "markdown", "html", "har", "http"];

fn innermost(matches: &ArgMatches) -> &ArgMatches {
    matches.subcommand().map_or(matches, |(_, inner)| innermost(inner))
}

pub fn chosen(matches: &ArgMatches) -> Option<PathBuf> {
    innermost(matches).try_get_one::<PathBuf>(ID).ok().flatten().filter(|path| *path != Path::new("-")).cloned()
}

/// Opens the file now, so that a replay finds out before it sends. What it holds stays until there is a result.
pub fn open(matches: &ArgMatches) -> Result<()> {
    let Some(path) = chosen(matches) else { return Ok(()) };
    let matches = innermost(matches);
    if let Ok(real) = path.canonicalize() {
        let given = matches
            .ids()
            .map(clap::Id::as_str)
            .filter(|id| *id != ID && matches.value_source(id) == Some(ValueSource::CommandLine));
        let mut values = given.filter_map(|id| matches.try_get_raw(id).ok().flatten()).flatten();
        let is_it = |value: &str| {
            Path::new(value.split_once("file:").map_or(value, |(_, path)| path))
                .canonicalize()
                .is_ok_and(|other| other == real)
        };
        if values.any(|value| is_it(&value.to_string_lossy())) || is_database(&real) {
            return Err(usage(format!(
                "-o would overwrite {}, which is an input or a ledger; choose another file",
                path.display()
            )));
        }
    }
    let file = File::options()
        .append(true)
        .create(true)
        .open(&path)
        .with_context(|| format!("cannot write {}", path.display()))?;
    FILE.get_or_init(|| file);
    Ok(())
}

fn is_database(path: &Path) -> bool {
    use std::io::Read;
    let mut start = [0; 15];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && &start == b"SQLite format 3"
}

/// Where results go, if not to stdout. It is emptied when it is first asked for.
pub fn file() -> Option<&'static File> {
    static EMPTIED: Once = Once::new();
    // A pipe or a device has no length to set.
    FILE.get().inspect(|file| EMPTIED.call_once(|| drop(file.set_len(0))))
}
