//! The real binary, in a home of its own.

pub mod deliveries;
pub mod postgres;
pub mod receiver;
pub mod wire;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

pub use deliveries::{Delivery, SECRET, github, order, stripe, woo};
pub use receiver::{Receiver, Reply};
pub use serde_json::{Value, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_hooksleuth");

pub struct Sandbox {
    home: tempfile::TempDir,
    pub variables: BTreeMap<String, String>,
    database: Option<postgres::Database>,
}

pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// Defines a test of the ledger twice: on SQLite, and on PostgreSQL.
#[macro_export]
macro_rules! on_both {
    ($(fn $name:ident($sandbox:ident) $body:block)*) => {$(
        mod $name {
            use super::*;

            fn test($sandbox: Sandbox) $body

            #[test]
            fn sqlite() {
                test(Sandbox::new());
            }

            #[test]
            #[ignore = "needs PostgreSQL; see .ci/with-postgres"]
            fn postgres() {
                test(Sandbox::on($crate::support::postgres::Database::create()));
            }
        }
    )*};
}

impl Sandbox {
    /// `env:SECRET` is the secret that the deliveries here are signed with.
    pub fn new() -> Sandbox {
        let home = tempfile::tempdir().unwrap();
        let path = |path: &Path| path.to_str().unwrap().to_owned();
        let variables = [
            ("HOME", path(home.path())),
            ("PATH", std::env::var("PATH").unwrap()),
            ("SECRET", SECRET.to_owned()),
            ("HOOKSLEUTH_LEDGER", path(&home.path().join("ledger.db"))),
        ];
        Sandbox { variables: variables.map(|(name, value)| (name.to_owned(), value)).into(), home, database: None }
    }

    pub fn on(database: postgres::Database) -> Sandbox {
        let mut sandbox = Sandbox::new().with("HOOKSLEUTH_LEDGER", &database.url);
        sandbox.database = Some(database);
        sandbox
    }

    pub fn with(mut self, name: &str, value: &str) -> Sandbox {
        self.variables.insert(name.to_owned(), value.to_owned());
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn capture<'a>(&self, name: &str, deliveries: impl IntoIterator<Item = &'a Delivery>) {
        self.write(name, deliveries.into_iter().map(|delivery| format!("{}\n", delivery.native())).collect::<String>());
    }

    /// A shell command line, in which `hooksleuth` is the binary under test.
    pub fn shell(&self, line: &str) -> Command {
        let mut command = Command::new("sh");
        let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), self.variables["PATH"]);
        command.arg("-c").arg(line).env_clear().envs(&self.variables).env("PATH", path).current_dir(self.home.path());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn spawn(&self, arguments: &str) -> Running {
        Running(Some(self.shell(&format!("exec hooksleuth {arguments}")).spawn().unwrap()))
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.spawn(arguments).wait()
    }

    #[track_caller]
    pub fn expect(&self, code: i32, arguments: &str) -> Ran {
        let ran = self.run(arguments);
        assert_eq!(ran.code, code, "hooksleuth {arguments}\n{}{}", ran.stdout, ran.stderr);
        ran
    }

    #[track_caller]
    pub fn json(&self, code: i32, arguments: &str) -> Value {
        serde_json::from_str(&self.expect(code, &format!("{arguments} --json")).stdout).unwrap()
    }

    #[track_caller]
    pub fn rows(&self, arguments: &str) -> Vec<Value> {
        self.expect(0, &format!("{arguments} --json")).rows()
    }

    /// The kinds of the findings, notes included.
    #[track_caller]
    pub fn findings(&self, arguments: &str) -> Vec<String> {
        column(self.json(0, &format!("explain {arguments}"))["findings"].as_array().unwrap(), "kind")
    }

    pub fn states(&self) -> Vec<String> {
        column(&self.rows("ledger list"), "state")
    }
}

/// A process that is killed if the test ends first.
pub struct Running(Option<Child>);

impl Running {
    pub fn child(&mut self) -> &mut Child {
        self.0.as_mut().unwrap()
    }

    pub fn signal(&mut self, signal: rustix::process::Signal) {
        rustix::process::kill_process(rustix::process::Pid::from_child(self.child()), signal).unwrap();
    }

    pub fn wait(mut self) -> Ran {
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Ran {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(!stderr.contains("panicked"), "{stderr}");
        Ran { code: output.status.code().unwrap_or(-1), stdout, stderr }
    }
}

impl Ran {
    pub fn rows(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Wherever the lines were wrapped.
    #[track_caller]
    pub fn says(&self, words: &str) -> &Ran {
        let all = format!("{} {}", self.stdout, self.stderr).replace("\\\n", " ");
        assert!(itertools::join(all.split_whitespace(), " ").contains(words), "expected {words:?} in:\n{all}");
        self
    }
}

/// One field of each row, as text.
pub fn column(rows: &[Value], field: &str) -> Vec<String> {
    rows.iter().map(|row| row[field].as_str().map_or_else(|| row[field].to_string(), str::to_owned)).collect()
}

pub fn fixture(name: &str) -> String {
    format!("'{}/fixtures/{name}'", env!("CARGO_MANIFEST_DIR"))
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(60), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A port that nothing listens on. It is below the range that the system hands out, so that it
/// stays free until the test uses it.
pub fn free_port() -> u16 {
    static NEXT: std::sync::atomic::AtomicU16 = std::sync::atomic::AtomicU16::new(0);
    let next =
        || 12_000 + (std::process::id() % 150) as u16 * 120 + NEXT.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
    std::iter::repeat_with(next).find(|port| std::net::TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap()
}
