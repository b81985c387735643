//! The command that a summary suggests running again.

use crate::ledger::Location;
use crate::mask;
use crate::text::shell_word;
use itertools::Itertools;
use std::path::PathBuf;

/// This command, less its credentials and whatever should be decided afresh each time. One that
/// `resumes` does not read standard input.
pub fn command(resumes: bool) -> String {
    let mut words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let mut kept = vec!["hooksleuth".to_owned()];
    while let Some(mut word) = words.next() {
        if let Some(header) = word.strip_prefix("-yH") {
            kept.push("-y".to_owned());
            word = format!("-H{header}");
        }
        let (option, attached) = match word.split_once('=') {
            _ if word.starts_with("-H") && word.len() > 2 => ("-H", Some(&word[2..])),
            Some((option, value)) if word.starts_with("--") => (option, Some(value)),
            _ => (word.as_str(), None),
        };
        let mut value = || attached.map(str::to_owned).or_else(|| words.next()).unwrap_or_default();
        match option {
            "--dry-run" | "--json" | "--unpause" => {}
            "-" if resumes => {}
            "--to" => {
                // Without its password the request would be refused, and a masked one is asked for.
                let url = value();
                let user =
                    if mask::without_password(&url) == url { String::new() } else { format!("{}@", mask::HIDDEN) };
                kept.extend([option.to_owned(), mask::url(&url).replacen("://", &format!("://{user}"), 1)])
            }
            "--resend" | "--reason" | "--format" => drop(value()),
            "--same-as" | "--receiver" | "--target" => {
                kept.extend([option.to_owned(), mask::url(&value()).into_owned()])
            }
            "--ledger" => kept.extend([option.to_owned(), Location::from(PathBuf::from(value())).to_string()]),
            "-H" | "--header" => {
                let header = value();
                let hidden = header
                    .split_once(':')
                    .filter(|(_, value)| !value.trim().starts_with("env:"))
                    .map(|(name, _)| format!("{name}: {}", mask::HIDDEN));
                kept.extend([option.to_owned(), hidden.unwrap_or(header)]);
            }
            _ => kept.push(word.clone()),
        }
    }
    kept.iter().map(|word| shell_word(word)).join(" ")
}
