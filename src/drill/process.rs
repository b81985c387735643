//! Starts and kills the receiver under test.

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

impl Process {
    async fn is_listening(&self) -> bool {
        TcpStream::connect((self.address.0.as_str(), self.address.1)).await.is_ok()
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
            tokio::time::sleep(Duration::from_millis(20)).await;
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
