//! Drains a child's pipe on a thread of its own, in bounded memory.

use std::io::{self, Read};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

/// Which bytes to keep of a long stream.
#[derive(Clone, Copy)]
pub(super) enum Keep {
    Head(usize),
    Tail(usize),
}

#[derive(Default)]
struct State {
    bytes: Vec<u8>,
    overflowed: bool,
    closed: bool,
}

/// The thread is never joined, because a stray process may hold the pipe open for ever.
#[derive(Clone, Default)]
pub(super) struct Capture(Arc<(Mutex<State>, Condvar)>);

impl Capture {
    /// Also returns the end that the child writes to.
    pub(super) fn start(keep: Keep) -> io::Result<(Self, io::PipeWriter)> {
        let (pipe, writer) = io::pipe()?;
        let capture = Self::default();
        let reader = capture.clone();
        std::thread::Builder::new().spawn(move || reader.drain(pipe, keep))?;
        Ok((capture, writer))
    }

    fn drain(&self, mut pipe: io::PipeReader, keep: Keep) {
        let mut buffer = [0; 8192];
        loop {
            match pipe.read(&mut buffer) {
                Ok(size @ 1..) => self
                    .state()
                    .add(buffer.get(..size).unwrap_or_default(), keep),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Ok(0) | Err(_) => break,
            }
        }
        self.state().closed = true;
        self.0.1.notify_all();
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn overflowed(&self) -> bool {
        self.state().overflowed
    }

    pub(super) fn wait_for_close(&self, deadline: Instant) {
        let left = deadline.saturating_duration_since(Instant::now());
        drop((self.0.1).wait_timeout_while(self.state(), left, |state| !state.closed));
    }

    /// What has arrived so far.
    pub(super) fn text(self) -> String {
        let bytes = std::mem::take(&mut self.state().bytes);
        String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
    }
}

impl State {
    fn add(&mut self, chunk: &[u8], keep: Keep) {
        match keep {
            Keep::Head(limit) => {
                self.overflowed |= self.bytes.len() + chunk.len() > limit;
                if !self.overflowed {
                    self.bytes.extend_from_slice(chunk);
                }
            }
            Keep::Tail(limit) => {
                self.bytes.extend_from_slice(chunk);
                if self.bytes.len() > 2 * limit {
                    self.bytes.drain(..self.bytes.len() - limit);
                }
            }
        }
    }
}
