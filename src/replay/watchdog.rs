//! Ends the commands that are running when this process ends, however it ends.
//!
//! Nothing can be done from inside a process that gets SIGKILL. So a small shell waits outside it, on a
//! pipe that the system closes when this process is gone.

use std::fs::File;
use std::io::{self, Write};
#[cfg(unix)]
use std::process::Stdio;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::process::{Child, Command};

/// Each line names the process groups that are running. Those of the last line are killed.
#[cfg(unix)]
const SCRIPT: &str = r#"trap '' HUP INT TERM
while read -r line; do running=$line; done
for group in $running; do kill -s KILL -- "-$group"; done"#;

struct Watchdog {
    shell: Option<std::process::Child>,
    groups: Vec<u32>,
}

fn watchdog() -> MutexGuard<'static, Watchdog> {
    static WATCHDOG: Mutex<Watchdog> = Mutex::new(Watchdog { shell: None, groups: Vec::new() });
    WATCHDOG.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Watchdog {
    fn start(&mut self) -> io::Result<()> {
        #[cfg(unix)]
        if !self.shell.as_mut().is_some_and(|shell| matches!(shell.try_wait(), Ok(None))) {
            let mut shell = std::process::Command::new("sh");
            shell.args(["-c", SCRIPT]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
            // What is sent to this process's whole group must not end the watchdog with it.
            std::os::unix::process::CommandExt::process_group(&mut shell, 0);
            self.shell = Some(shell.spawn()?);
        }
        Ok(())
    }

    fn tell(&mut self) {
        let line = itertools::join(&self.groups, " ") + "\n";
        if let Some(pipe) = self.shell.as_mut().and_then(|shell| shell.stdin.as_mut()) {
            // If someone killed the shell, the next command starts another.
            let _ = pipe.write_all(line.as_bytes());
        }
    }
}

/// A command's process group, which is watched for as long as this is kept.
pub struct Watched(Option<u32>);

impl Watched {
    /// The command must lead a group of its own. It, and all that it starts, inherit `lock`.
    pub fn spawn(command: &mut Command, lock: Option<File>) -> io::Result<(Child, Watched)> {
        // Commands start one at a time, so that none inherits another's lock.
        let mut watchdog = watchdog();
        watchdog.start()?;
        #[cfg(unix)]
        if let Some(lock) = &lock {
            rustix::io::fcntl_setfd(lock, rustix::io::FdFlags::empty())?;
        }
        let spawned = command.spawn();
        drop(lock);
        let child = spawned?;
        let watched = Watched(child.id());
        if let Some(group) = watched.0 {
            watchdog.groups.push(group);
        }
        watchdog.tell();
        Ok((child, watched))
    }

    pub fn kill(&self) {
        if let Some(group) = self.0 {
            kill_group(group);
        }
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        let mut watchdog = watchdog();
        watchdog.groups.retain(|group| Some(*group) != self.0);
        watchdog.tell();
    }
}

pub fn kill_group(_group: u32) {
    #[cfg(unix)]
    if let Some(group) = rustix::process::Pid::from_raw(_group as i32) {
        let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
    }
}
