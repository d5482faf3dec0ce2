//! What a document's holder and its followers say to each other.

use std::sync::Arc;

use actix::{Addr, Message};
use bytes::Bytes;
use plenum_cluster::{Handle, Line, Listener};
use serde::{Deserialize, Serialize};

use super::{Document, Mail, SessionId, presence::Carried};

#[derive(Serialize, Deserialize)]
pub enum Wire {
    /// The holder's first word. `missing` is framed as in the log, and includes the edits that wait.
    Welcome {
        state_vector: Bytes,
        missing: Bytes,
    },
    /// Updates come only from the holder, and presence from either end.
    Changes {
        updates: Vec<Bytes>,
        presences: Vec<Carried>,
    },
    Submit(Submission),
    /// Every submission up to the one with this ticket is committed.
    Committed(u64),
    /// A submission cannot be placed, so the follower's copy is wrong.
    Refused,
}

/// Updates for the log.
#[derive(Serialize, Deserialize)]
pub struct Submission {
    /// `None` if no answer is wanted.
    pub ticket: Option<u64>,
    /// `None` for edits that a node had been shown by a holder that died before it stored them.
    pub author: Option<Arc<str>>,
    /// Framed as in the log. If there are none, the ticket only waits for what came before it.
    pub updates: Bytes,
}

/// A message on a line, or `None` when it closes. These need no postage: a follower keeps that of its
/// own clients until their edits commit.
pub struct FromLine(pub SessionId, pub Option<Bytes>);

impl Message for FromLine {
    type Result = ();
}

pub struct Ear(pub SessionId, pub Addr<Document>);

impl Listener for Ear {
    fn receive(&self, message: Bytes) {
        self.1.do_send(FromLine(self.0, Some(message)));
    }

    fn closed(&self, _: bool) {
        self.1.do_send(FromLine(self.0, None));
    }
}

pub fn accept_follower(document: Handle<Document>, known: Bytes, line: Line) -> Arc<dyn Listener> {
    let id = SessionId::next();
    let _ = document.nudge(Mail::Follow(id, known, line));
    Arc::new(Ear(id, document.address().clone()))
}
