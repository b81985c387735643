//! Ctrl-C, and its like from a service manager.

/// SIGINT and SIGTERM. Create it inside a runtime; from then on they no longer end the process.
pub struct Signals(#[cfg(unix)] [tokio::signal::unix::Signal; 2]);

impl Signals {
    pub fn listen() -> std::io::Result<Signals> {
        #[cfg(unix)]
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Signals(
            #[cfg(unix)]
            [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?],
        ))
    }

    /// Calls `first` at the first signal, and ends the process at the second.
    pub async fn handle(mut self, first: impl FnOnce()) {
        self.next().await;
        first();
        self.next().await;
        std::process::exit(130);
    }

    pub async fn next(&mut self) {
        #[cfg(unix)]
        {
            let [interrupt, terminate] = &mut self.0;
            tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
        }
        #[cfg(not(unix))]
        let _ = tokio::signal::ctrl_c().await;
    }
}
