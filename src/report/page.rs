//! A report for people, as text for a terminal or as Markdown for a ticket.

use std::io::{self, IsTerminal, Write};

use itertools::Itertools;

use super::{Table, escape};

pub enum Block {
    Heading(String),
    Text(String),
    Table(Table),
    Item(Item),
}

/// A finding, or a group of operations: a label, what it is about, and what to do.
#[derive(Default)]
pub struct Item {
    pub label: String,
    pub title: String,
    pub alarming: bool,
    pub lines: Vec<String>,
    pub next: Option<String>,
    pub commands: Vec<String>,
}

#[derive(Default)]
pub struct Page(pub Vec<Block>);

#[derive(Clone, Copy)]
pub struct Terminal {
    pub width: usize,
    pub colour: bool,
}

impl Terminal {
    /// Output that goes to a file or a pipe is 80 columns wide, unless COLUMNS says otherwise.
    pub fn of(stream: &impl IsTerminal) -> Terminal {
        let given = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
        let measured = || stream.is_terminal().then(|| comfy_table::Table::new().width().map(usize::from)).flatten();
        let plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        Terminal {
            width: given.or_else(measured).filter(|width| *width >= 40).unwrap_or(80),
            colour: stream.is_terminal() && !plain,
        }
    }

    pub fn paragraph(self, out: &mut dyn Write, first: &str, rest: &str, text: &str) -> io::Result<()> {
        // Long lines are hard to read, and a URL or key must not be broken.
        let options = textwrap::Options::new(self.width.min(100))
            .initial_indent(first)
            .subsequent_indent(rest)
            .break_words(false);
        let options = options
            .word_separator(textwrap::WordSeparator::AsciiSpace)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        writeln!(
            out,
            "{}",
            textwrap::fill(&escape::terminal(text), options.wrap_algorithm(textwrap::WrapAlgorithm::FirstFit))
        )
    }

    /// Continued with backslashes, so that it can still be pasted.
    fn command(self, out: &mut dyn Write, command: &str) -> io::Result<()> {
        let command = escape::terminal(command);
        let mut quoted = false;
        let words = command.split(|c| {
            quoted ^= c == '\'' && !command.contains("\\'");
            c == ' ' && !quoted && !command.contains("\\'")
        });
        // An option stays on the line of its value.
        let phrases = words.map(str::to_owned).coalesce(|a, b| {
            match a.starts_with('-') && !a.contains([' ', '=']) && !b.starts_with('-') {
                true => Ok(format!("{a} {b}")),
                false => Err((a, b)),
            }
        });
        let mut line = String::from("   ");
        for phrase in phrases {
            if line.len() + phrase.len() + 3 > self.width && !line.trim().is_empty() {
                writeln!(out, "{} \\", std::mem::replace(&mut line, "     ".into()))?;
            }
            line.extend([" ", &phrase]);
        }
        writeln!(out, "{line}")
    }
}

impl Page {
    pub fn heading(&mut self, text: impl Into<String>) {
        self.0.push(Block::Heading(text.into()));
    }

    pub fn text(&mut self, text: impl Into<String>) {
        self.0.push(Block::Text(text.into()));
    }

    pub fn table(&mut self, table: Table) {
        self.0.extend((!table.rows.is_empty()).then_some(Block::Table(table)));
    }

    pub fn item(&mut self, item: Item) {
        self.0.push(Block::Item(item));
    }

    pub fn write_text(&self, out: &mut dyn Write, terminal: Terminal) -> io::Result<()> {
        let paint = |code: &str, text: &str| match terminal.colour {
            true => format!("\x1b[{code}m{}\x1b[0m", escape::terminal(text)),
            false => escape::terminal(text).into_owned(),
        };
        for (at, block) in self.0.iter().enumerate() {
            if at > 0 && !matches!(self.0[at - 1], Block::Heading(_)) {
                writeln!(out)?;
            }
            match block {
                Block::Heading(text) => writeln!(out, "{}", paint("1", text))?,
                Block::Text(text) => terminal.paragraph(out, "", "", text)?,
                Block::Table(table) => table.write_text(out, terminal.width)?,
                Block::Item(item) => {
                    writeln!(
                        out,
                        "{}  {}",
                        paint(if item.alarming { "1;31" } else { "1" }, &item.label),
                        paint("1", &item.title)
                    )?;
                    item.lines.iter().try_for_each(|line| terminal.paragraph(out, "  ", "  ", line))?;
                    item.next.iter().try_for_each(|next| terminal.paragraph(out, "  Next: ", "  ", next))?;
                    item.commands.iter().try_for_each(|command| terminal.command(out, command))?;
                }
            }
        }
        Ok(())
    }

    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        for (at, block) in self.0.iter().enumerate() {
            if at > 0 {
                writeln!(out)?;
            }
            match block {
                Block::Heading(text) => writeln!(out, "## {}", escape::markdown(text))?,
                Block::Text(text) => writeln!(out, "{}", escape::markdown(text))?,
                Block::Table(table) => table.write_markdown(out)?,
                Block::Item(item) => {
                    writeln!(out, "### {}: {}\n", escape::markdown(&item.label), escape::markdown(&item.title))?;
                    item.lines.iter().try_for_each(|line| writeln!(out, "- {}", escape::markdown(line)))?;
                    item.next.iter().try_for_each(|next| writeln!(out, "\n**Next:** {}", escape::markdown(next)))?;
                    // An indented block has no fence that its content could close.
                    item.commands
                        .iter()
                        .try_for_each(|command| writeln!(out, "\n    {}", escape::terminal(command)))?;
                }
            }
        }
        Ok(())
    }
}
