//! `hooksleuth completions` and `hooksleuth man`, both from the definitions behind `--help`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, Command};

use super::{Exit, output};

/// Print a shell's completion script
#[derive(Args)]
#[command(after_help = "\
Example:
  hooksleuth completions bash \\
    > ~/.local/share/bash-completion/completions/hooksleuth")]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self, mut command: Command) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "hooksleuth", &mut script);
        output::print(|out| out.write_all(&script)).map(|()| Exit::Done)
    }
}

/// Write a manual page for each command
#[derive(Args)]
#[command(after_help = "\
Example:
  hooksleuth man ~/.local/share/man/man1")]
pub struct Man {
    /// The folder to write them in
    folder: PathBuf,
}

impl Man {
    pub fn run(self, command: Command) -> Result<Exit> {
        let written = std::fs::create_dir_all(&self.folder)
            .and_then(|()| clap_mangen::generate_to(with_every_option(command), &self.folder));
        written.with_context(|| format!("cannot write in {}", self.folder.display())).map(|()| Exit::Done)
    }
}

/// clap_mangen gives no text to an option that `-h` leaves out.
fn with_every_option(command: Command) -> Command {
    command.mut_args(|argument| argument.hide_short_help(false)).mut_subcommands(with_every_option)
}
