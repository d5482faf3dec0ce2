//! The documents on one socket: those that are open, and what was sent for the others.

use std::{
    rc::Rc,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use plenum_protocol::{
    limits::DOCUMENTS_PER_SOCKET,
    sync::frame::{Dialect, Outgoing, Request},
};
use plenum_runtime::document::{Peer, Session};
use tokio::time::Instant;

use super::{
    admission::Admitted,
    outbox::{Close, Outbox},
};
use crate::connections::Registration;

/// What a client may send for documents that it has not signed in to.
pub const EARLY_BYTES: usize = 8 << 20;

/// One document's way to the socket.
pub struct Link {
    outbox: Arc<Outbox>,
    dialect: Dialect,
    ended: AtomicBool,
}

impl Link {
    pub fn new(outbox: Arc<Outbox>, dialect: Dialect) -> Arc<Self> {
        Arc::new(Self { outbox, dialect, ended: AtomicBool::new(false) })
    }
}

impl Peer for Link {
    fn send(&self, messages: &[Outgoing<'_>]) {
        if self.ended.load(Ordering::Relaxed) {
            return;
        }
        let denies = matches!(messages.last(), Some(Outgoing::Denied(_)));
        self.ended.fetch_or(denies, Ordering::Relaxed);
        self.outbox.send(&self.dialect, messages);
        if denies && matches!(self.dialect, Dialect::YWebsocket) {
            self.outbox.close(Close::REFUSED);
        }
    }

    fn lose(&self) {
        if !self.ended.load(Ordering::Relaxed) {
            self.outbox.close(Close::TRY_AGAIN);
        }
    }
}

pub struct Open {
    pub session: Rc<Session>,
    pub link: Arc<Link>,
    pub admitted: Admitted,
    /// When to ask for a new token.
    pub renew_at: Option<Instant>,
    pub _registration: Option<Registration>,
}

impl Open {
    pub fn is_for(&self, wanted: &str) -> bool {
        !matches!(&self.link.dialect, Dialect::Hocuspocus { key } if **key != *wanted)
    }

    pub fn has_ended(&self) -> bool {
        self.link.ended.load(Ordering::Relaxed)
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        self.link.ended.store(true, Ordering::Relaxed);
    }
}

/// Requests that came before their document's token. A provider whose token comes from a function sends them.
#[derive(Default)]
pub struct Early {
    requests: Vec<(Box<str>, Request)>,
    bytes: usize,
}

impl Early {
    pub fn hold(&mut self, key: &str, request: Request) -> Result<(), Close> {
        self.bytes += key.len() + request.weight();
        self.requests.push((key.into(), request.detached()));
        let fits = self.bytes <= EARLY_BYTES && self.requests.len() <= 10 * DOCUMENTS_PER_SOCKET;
        if fits { Ok(()) } else { Err(Close::OVER_LIMIT) }
    }

    pub fn take(&mut self, key: &str) -> Vec<Request> {
        let taken: Vec<Request> = self.requests.extract_if(.., |(held, _)| **held == *key).map(|it| it.1).collect();
        self.bytes -= taken.iter().map(|request| key.len() + request.weight()).sum::<usize>();
        self.requests.shrink_to_fit();
        taken
    }
}
