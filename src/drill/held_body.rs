//! A request body whose last byte waits for a signal.
//!
//! Copies that are merely sent together reach a handler one after another, as their connections are accepted and
//! read. Copies that each lack one byte are all let go at once, so that even a short race is lost.

use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use hyper::body::{Body, Frame, SizeHint};
use tokio::sync::oneshot;

pub struct HeldBody {
    unsent: Bytes,
    /// Dropped once only the last byte is left.
    writing: Option<oneshot::Sender<()>>,
    release: oneshot::Receiver<()>,
}

impl HeldBody {
    /// The last byte goes out when the sender of `release` is dropped.
    pub fn new(body: Bytes, writing: oneshot::Sender<()>, release: oneshot::Receiver<()>) -> HeldBody {
        HeldBody { unsent: body, writing: Some(writing), release }
    }
}

impl Body for HeldBody {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        let length = match self.unsent.len() {
            0 => return Poll::Ready(None),
            1 => {
                self.writing = None;
                let _ = ready!(Pin::new(&mut self.release).poll(context));
                1
            }
            length => length - 1,
        };
        Poll::Ready(Some(Ok(Frame::data(self.unsent.split_to(length)))))
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.unsent.len() as u64)
    }
}
