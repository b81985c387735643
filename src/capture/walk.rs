//! Turns paths into files in reading order, and says which files form one capture.

use std::cmp::{Ordering, Reverse};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use walkdir::WalkDir;

use super::chunk::Problem;
use crate::delivery::{Place, Spot};

pub struct EvidenceFile {
    /// `None` for standard input.
    pub path: Option<PathBuf>,
    pub size: u64,
    pub input: Input,
}

/// A file, or one entry of a zip.
#[derive(Clone)]
pub struct Input {
    pub name: Arc<str>,
    /// The canonical path, which is the same however the user spelled it.
    pub real: PathBuf,
    /// The user named the file itself, so it is an error if it holds no evidence.
    pub named: bool,
}

impl Input {
    /// Equal for the files of one capture: a rotated log, or a folder of single requests.
    pub fn capture(&self, single_request: bool) -> PathBuf {
        const MANY: [&str; 6] = [".jsonl", ".ndjson", ".log", ".csv", ".tsv", ".har"];
        let name = file_name(&self.real);
        match Rotated::parse(&name) {
            Some(rotated) => self.real.with_file_name(rotated.log),
            None if single_request && !MANY.iter().any(|end| name.contains(end)) => self.real.with_file_name(""),
            None => self.real.clone(),
        }
    }
}

fn file_name(path: &Path) -> std::borrow::Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

/// WordPress's own code and media: thousands of files, and among them plugins' test payloads, which are no evidence.
fn is_wordpress(entry: &walkdir::DirEntry) -> bool {
    let name = file_name(entry.path());
    if !entry.file_type().is_dir() {
        return name.ends_with(".php");
    }
    let parent = entry.path().parent().and_then(|parent| parent.canonicalize().ok()).unwrap_or_default();
    match &*name {
        "wp-admin" | "wp-includes" => true,
        "plugins" | "mu-plugins" | "themes" | "languages" | "cache" | "upgrade" => parent.ends_with("wp-content"),
        year => year.len() == 4 && year.parse::<u16>().is_ok() && parent.ends_with("wp-content/uploads"),
    }
}

/// One file of a rotated log. Sorts oldest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rotated<'a> {
    log: &'a str,
    date: &'a str,
    age: Reverse<Option<u32>>,
}

impl Rotated<'_> {
    /// `webhooks-delivery.1-2027-01-02-HASH.log` or `access.log.2.gz`.
    fn parse(name: &str) -> Option<Rotated<'_>> {
        const WOOCOMMERCE: &str = "webhooks-delivery";
        let (stem, after) = name.split_at(name.rfind(".log")? + 4);
        let age = after.strip_prefix('.').and_then(|age| age.parse().ok());
        if let Some((age, rest)) = stem.strip_prefix(WOOCOMMERCE).and_then(|rest| rest.split_once('-')) {
            let (date, hash) = rest.strip_suffix(".log")?.split_at_checked(10)?;
            let age = Reverse(age.trim_start_matches('.').parse().ok());
            let original = after.is_empty() && hash.bytes().skip(1).all(|b| b.is_ascii_hexdigit());
            return if original { Some(Rotated { log: WOOCOMMERCE, date, age }) } else { None };
        }
        let aged = || after.strip_prefix('.')?.split_once('.')?.0.parse().ok();
        let age = age.or_else(aged);
        if after.is_empty() || age.is_some() { Some(Rotated { log: stem, date: "", age: Reverse(age) }) } else { None }
    }
}

/// Natural order, so that `9.http` comes before `10.http`; the files of one log go oldest first.
pub fn reading_order(a: &str, b: &str) -> Ordering {
    let (first, second) = (Rotated::parse(a), Rotated::parse(b));
    let (a_log, b_log) = (first.as_ref().map_or(a, |r| r.log), second.as_ref().map_or(b, |r| r.log));
    natord::compare(a_log, b_log).then(first.cmp(&second)).then(a.cmp(b))
}

pub fn files(paths: &[PathBuf], problems: &mut Vec<Problem>) -> Vec<EvidenceFile> {
    let mut files = Vec::new();
    for path in paths {
        if path.as_os_str() == "-" {
            let input = Input { name: "standard input".into(), real: "-.log".into(), named: true };
            files.push(EvidenceFile { path: None, size: u64::MAX, input });
            continue;
        }
        let walk = WalkDir::new(path)
            .follow_links(true)
            .sort_by(|a, b| reading_order(&a.file_name().to_string_lossy(), &b.file_name().to_string_lossy()));
        let visible = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !(file_name(entry.path()).starts_with('.') || is_wordpress(entry))
        };
        for entry in walk.into_iter().filter_entry(visible) {
            match entry {
                // A pipe is read only where it is named, since it may never end.
                Ok(entry) if entry.file_type().is_dir() || (entry.depth() > 0 && !entry.file_type().is_file()) => {}
                Ok(entry) => {
                    let (path, named) = (entry.path(), entry.depth() == 0);
                    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
                    let size = entry.metadata().ok().filter(|m| m.is_file()).map_or(u64::MAX, |m| m.len());
                    let input = Input { name: path.to_string_lossy().into(), real, named };
                    files.push(EvidenceFile { path: Some(path.to_owned()), size, input });
                }
                Err(error) => problems.push(Problem {
                    place: Place { file: error.path().unwrap_or(path).to_string_lossy().into(), spot: Spot::Whole },
                    cause: match error.io_error() {
                        Some(error) => format!("cannot open it: {error}; check the path"),
                        None => "its links form a loop; name the files instead".to_owned(),
                    },
                    stray: false,
                    request: None,
                }),
            }
        }
    }
    let mut files = files.into_iter().unique_by(|file| file.input.real.clone()).collect_vec();
    // A shell's `*` lists a rotated log newest first, and 10.http before 9.http.
    for run in
        files.chunk_by_mut(|a, b| a.input.named && b.input.named && a.input.capture(true) == b.input.capture(true))
    {
        if run.is_sorted_by_key(|file| &file.input.real) || Rotated::parse(&file_name(&run[0].input.real)).is_some() {
            run.sort_by(|a, b| reading_order(&file_name(&a.input.real), &file_name(&b.input.real)));
        }
    }
    files
}
