//! Starts and kills the receiver under test, and runs the commands that look into it.

use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use tokio::net::TcpStream;
use tokio::process::Child;

use crate::replay::Shell;

const STARTUP: Duration = Duration::from_secs(30);

pub struct Process {
    pub shell: Shell,
    /// Its host and port.
    pub address: (String, u16),
    pub child: Option<Child>,
}

/// All that a command prints, if it exits with one of `codes`. One that fails is run again for a while, since a
/// database may be locked, or recovering from a kill.
pub async fn output(shell: &Shell, resource: Option<&str>, codes: &[i32]) -> Result<String> {
    const PATIENCE: Duration = Duration::from_secs(3);
    let started = Instant::now();
    loop {
        let mut command = shell.prepare();
        command.envs(resource.map(|id| ("HOOKSLEUTH_RESOURCE", id))).stdin(Stdio::null()).kill_on_drop(true);
        let output = tokio::time::timeout(shell.timeout, command.output()).await;
        let output = output.context("it did not end within --timeout")??;
        let complaint = String::from_utf8_lossy(&output.stderr);
        let is_out_of_patience = started.elapsed() > PATIENCE;
        // A script that crashes exits with 1 too, and so does a query that finds its database locked.
        let is_crash = !output.status.success() && !complaint.is_empty() && !complaint.contains("No such file");
        if output.status.code().is_some_and(|code| codes.contains(&code)) && (!is_crash || is_out_of_patience) {
            return Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned());
        }
        if is_out_of_patience {
            bail!(
                "{}",
                [&output.status.to_string(), complaint.trim().lines().last().unwrap_or("no message")].join(", ")
            );
        }
        tokio::time::sleep(started.elapsed().clamp(Duration::from_millis(10), Duration::from_millis(250))).await;
    }
}

pub async fn is_listening((host, port): &(String, u16)) -> bool {
    TcpStream::connect((host.as_str(), *port)).await.is_ok()
}

impl Process {
    async fn is_listening(&self) -> bool {
        is_listening(&self.address).await
    }

    pub async fn start(&mut self) -> Result<()> {
        let place = format!("{}:{}", self.address.0, self.address.1);
        if self.is_listening().await {
            bail!(
                "something already listens at {place}, so the drill would not be testing what --start starts; stop it, and keep the receiver in the foreground"
            );
        }
        // Standard output is the report's.
        self.child = Some(
            self.shell
                .prepare()
                .stdin(Stdio::null())
                .stdout(std::io::stderr())
                .spawn()
                .context("cannot run --start")?,
        );
        let started = Instant::now();
        while !self.is_listening().await {
            if let Some(exit) = self.child.as_mut().and_then(|child| child.try_wait().ok()?) {
                bail!(
                    "the --start command ended ({exit}) before anything listened at {place}; it must stay in the foreground"
                );
            }
            if started.elapsed() > STARTUP {
                bail!("nothing listens at {place} {} s after --start", STARTUP.as_secs());
            }
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        Ok(())
    }

    pub async fn kill(&mut self) {
        let Some(mut child) = self.child.take() else { return };
        Shell::kill(&mut child).await;
        // The shell is gone a moment before its children are.
        let killed = Instant::now();
        while self.is_listening().await && killed.elapsed() < Duration::from_secs(2) {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }
}
