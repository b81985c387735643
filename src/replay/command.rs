//! Runs the user's command through the shell. Payload text goes in only by stdin and variables.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Write};
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, Command};

use super::outcome::{self, AttemptResult};
use super::watchdog::{Watched, kill_group};
use super::words;
use crate::decision::{Operation, Outcome};
use crate::delivery::Text;
use crate::identity::Fingerprint;
use crate::ledger::CommandLock;
use crate::time;

/// Ctrl-C can reach a new shell in the moment before it has a process group of its own. The shell prints an empty line
/// before the command, so one that a signal ends with no output has surely done nothing.
const SAY_BEGUN: &str = if cfg!(unix) { "echo; " } else { "" };
const BEGUN: &[u8] = if cfg!(unix) { b"\n" } else { b"" };

pub type Variables = Vec<(&'static str, String)>;

#[derive(Clone)]
pub struct Shell {
    pub command: Arc<str>,
    pub timeout: Duration,
    /// Where it runs, if not in the working directory.
    pub folder: Option<Arc<Path>>,
}

pub enum Ended {
    NotStarted(io::Error),
    TimedOut,
    /// The code is `None` after a signal.
    Exited {
        code: Option<i32>,
        output: String,
    },
}

/// For a batch, they are those of its first operation.
pub fn variables(operations: &[Operation], d: &Fingerprint) -> Variables {
    let operation = &operations[0];
    let text = |text: Option<&str>| text.unwrap_or_default().to_owned();
    vec![
        ("HOOKSLEUTH_KEY", operation.key.text.to_string()),
        ("HOOKSLEUTH_IDEMPOTENCY_KEY", super::outgoing::idempotency_key(operations)),
        ("HOOKSLEUTH_ATTEMPT", operation.standing.attempts.to_string()),
        ("HOOKSLEUTH_PROVIDER", d.provider.name.to_string()),
        ("HOOKSLEUTH_SOURCE", text(d.source.as_deref())),
        ("HOOKSLEUTH_MODE", if d.test { "test" } else { "live" }.to_owned()),
        ("HOOKSLEUTH_REGISTRATION", text(d.registration.as_deref())),
        ("HOOKSLEUTH_DELIVERY", text(d.delivery.as_deref())),
        ("HOOKSLEUTH_EVENT", text(d.event.as_deref())),
        ("HOOKSLEUTH_TOPIC", text(d.topic.as_deref())),
        ("HOOKSLEUTH_RESOURCE", text(d.resource.as_deref())),
        ("HOOKSLEUTH_RECEIVED_AT", d.at().map(|at| at.to_string()).unwrap_or_default()),
        ("HOOKSLEUTH_BODY_SHA256", d.body_sha256().map(hex::encode).unwrap_or_default()),
        ("HOOKSLEUTH_SIGNATURE", d.signature.verdict.to_string()),
    ]
}

/// A command's input. As much of it as the pipe holds is there before the command starts, since one that outlived this
/// process would take an empty pipe for an empty body.
fn filled_pipe(mut input: Bytes) -> io::Result<PipeReader> {
    let (reader, mut writer) = io::pipe()?;
    let rest = input.split_off(input.len().min(make_room(&writer, input.len())));
    writer.write_all(&input)?;
    if !rest.is_empty() {
        // A command need not read its input.
        std::thread::Builder::new().spawn(move || writer.write_all(&rest))?;
    }
    Ok(reader)
}

/// How many bytes the pipe takes without a reader.
fn make_room(_pipe: &PipeWriter, _wanted: usize) -> usize {
    const IN_ANY_PIPE: usize = 4096;
    #[cfg(target_os = "linux")]
    if _wanted > IN_ANY_PIPE {
        return rustix::pipe::fcntl_setpipe_size(_pipe, _wanted.min(1 << 20)).unwrap_or(IN_ANY_PIPE);
    }
    IN_ANY_PIPE
}

fn first_line(output: &str) -> &str {
    output.lines().next().unwrap_or_default().trim()
}

/// A command may echo the order, which must not be stored as its id.
fn could_be_id(line: &str) -> bool {
    (1..=200).contains(&line.len()) && !line.contains(['{', '<', '"', '@', '&'])
}

impl Shell {
    /// In a process group of its own: Ctrl-C lets it finish, and [`Shell::kill`] gets its children.
    pub fn prepare(&self) -> Command {
        self.running(&self.command)
    }

    fn running(&self, script: &str) -> Command {
        let mut command = Command::new(if cfg!(windows) { "cmd" } else { "sh" });
        #[cfg(unix)]
        command.arg("-c").arg(script).process_group(0);
        // cmd does not undo the quoting that other programs expect. With /S it drops the outer quotes only.
        #[cfg(windows)]
        command.raw_arg(format!("/S /C \"{script}\""));
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        command
    }

    pub async fn kill(child: &mut Child) {
        if let Some(group) = child.id() {
            kill_group(group);
        }
        let _ = child.kill().await;
    }

    async fn run(&self, variables: &Variables, input: Bytes, lock: Option<File>) -> Ended {
        let spawn = |input: PipeReader| {
            let mut command = self.running(&format!("{SAY_BEGUN}{}", self.command));
            command.envs(variables.iter().map(|(name, value)| (name, value))).stdin(input).stdout(Stdio::piped());
            Watched::spawn(&mut command, lock)
        };
        let (mut child, group) = match filled_pipe(input).and_then(spawn) {
            Ok(spawned) => spawned,
            Err(error) => return Ended::NotStarted(error),
        };
        let mut stdout = child.stdout.take().expect("it is piped");
        let mut is_read_to_its_end = false;
        let mut output = Vec::new();
        let exit = {
            let mut reading = std::pin::pin!(async {
                is_read_to_its_end = (&mut stdout).take(4096).read_to_end(&mut output).await.is_ok();
                let _ = tokio::io::copy(&mut stdout, &mut tokio::io::sink()).await;
            });
            let finished = async {
                tokio::select! {
                    () = &mut reading => child.wait().await,
                    exit = child.wait() => {
                        // Something that it left running may keep the pipe open.
                        let _ = tokio::time::timeout(Duration::from_millis(200), reading).await;
                        exit
                    }
                }
            };
            tokio::time::timeout(self.timeout, finished).await
        };
        let Ok(exit) = exit else {
            Shell::kill(&mut child).await;
            return Ended::TimedOut;
        };
        let code = exit.ok().and_then(|exit| exit.code());
        if code != Some(0) {
            // What it left running could still do the work, after the attempt was recorded as failed.
            group.kill();
        }
        if code.is_none() && output.is_empty() && is_read_to_its_end {
            return Ended::NotStarted(io::Error::other("a signal ended it first"));
        }
        let own_output = output.strip_prefix(BEGUN).unwrap_or(&output);
        Ended::Exited { code, output: String::from_utf8_lossy(own_output).into_owned() }
    }

    /// The first line of its output, if it succeeds.
    pub async fn ask(&self, variables: &Variables, input: Bytes) -> Result<String, String> {
        match self.run(variables, input, None).await {
            Ended::Exited { code: Some(0), output } => Ok(first_line(&output).to_owned()),
            other => Err(self.describe(&other)),
        }
    }

    pub async fn apply(&self, variables: &Variables, body: Bytes, lock: &CommandLock) -> AttemptResult {
        let ended = match lock.take() {
            Ok(file) => self.run(variables, body.clone(), Some(file)).await,
            Err(error) => Ended::NotStarted(error),
        };
        lock.remove_if_free();
        let detail = self.describe(&ended);
        match ended {
            Ended::NotStarted(_) => AttemptResult::new(Outcome::Retryable, detail),
            Ended::TimedOut => AttemptResult::new(Outcome::Uncertain, detail),
            Ended::Exited { code: Some(0), output } => AttemptResult {
                external_id: Some(first_line(&output)).filter(|line| could_be_id(line)).map(Text::from),
                ..AttemptResult::new(Outcome::Succeeded, detail)
            },
            Ended::Exited { code, output } => {
                AttemptResult::new(outcome::of_exit(code), detail).saying(words::of(&output, &body, &[]))
            }
        }
    }

    fn describe(&self, ended: &Ended) -> String {
        match ended {
            Ended::NotStarted(error) => format!("the shell did not start: {error}"),
            Ended::TimedOut => {
                format!("the command was killed after {}", time::spoken(self.timeout))
            }
            Ended::Exited { code: Some(code), .. } => format!("exit {code}"),
            Ended::Exited { code: None, .. } => "a signal ended the command".to_owned(),
        }
    }
}
