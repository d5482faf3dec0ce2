//! The document actor. It checks each update, passes it on at once, and acknowledges it when the
//! log has committed it (G1).
//!
//! It runs on every node where someone has the document open. On the node that holds the shard it is
//! the *holder*, which alone writes to the log. Elsewhere it is a *follower*: it serves its own
//! clients from a copy, and sends their edits up one line. When the shard moves the actors only
//! change parts, so no client is disconnected.

mod actor;
mod audience;
mod backing;
mod content;
mod holder;
mod journal;
mod ledger;
mod log;
mod operations;
mod presence;
mod wire;

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use actix::ArbiterHandle;
pub(crate) use actor::{Document, Mail};
pub(crate) use content::framed;
pub(crate) use log::Log;
pub(crate) use operations::Work;
use plenum_cluster::{Gone, Handle};
pub use plenum_objects::document::{Edit, Query, Reading};
use plenum_persistence::receipt::Receipt;
use plenum_protocol::{
    Problem,
    access::{Kind, Principal},
    ids::DocumentKey,
    resources::block::Edited,
    sync::frame::{Outgoing, Request},
};
use serde::{Deserialize, Serialize};
pub(crate) use wire::accept_follower;

use crate::{
    Runtime,
    call::{Answer, Call},
};

/// The far end of a session. Neither method may block.
pub trait Peer: Send + Sync {
    /// Sends the messages together. After [`Outgoing::Denied`] the session is over.
    fn send(&self, messages: &[Outgoing<'_>]);
    /// The document has stopped serving this session, and the client should connect again.
    fn lose(&self);
}

/// Who is at the far end, as the server established it (G5).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub author: Arc<str>,
    pub kind: Kind,
    /// The name for their caret, where the server knows it.
    pub name: Option<Arc<str>>,
    /// Whether they may send raw updates.
    pub writes: bool,
}

/// Names a client's session, or a line to another node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SessionId(u64);

impl SessionId {
    fn next() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// One client's time in one document, which ends when this is dropped.
pub struct Session {
    id: SessionId,
    document: Handle<Document>,
}

impl Session {
    /// Waits while the document has as much uncommitted work as it will hold (G9).
    pub async fn send(&self, requests: Vec<Request>) -> Result<(), Gone> {
        let bytes = requests.iter().map(Request::weight).sum();
        self.document.send(Mail::Requests(self.id, requests), bytes).await
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.document.nudge(Mail::Leave(self.id));
    }
}

impl Runtime {
    pub(crate) fn document(self: &Arc<Self>, key: &DocumentKey, thread: Option<ArbiterHandle>) -> Handle<Document> {
        let runtime = self.clone();
        self.documents.open(key, thread, |residence| Document::new(runtime, residence))
    }

    /// If the document cannot be served, `peer` is told that it is lost.
    pub fn join_document(self: &Arc<Self>, key: &DocumentKey, identity: Identity, peer: Arc<dyn Peer>) -> Session {
        let (id, document) = (SessionId::next(), self.document(key, None));
        let _ = document.nudge(Mail::Join(id, audience::Member::new(identity, peer)));
        Session { id, document }
    }

    pub async fn read_document(self: &Arc<Self>, key: &DocumentKey, query: Query) -> Result<Reading, Problem> {
        match self.call(Call::Operate(key.clone(), Work::Read(query))).await? {
            Answer::Reading(reading) => Ok(reading),
            _ => Err(Problem::internal()),
        }
    }

    /// Returns once the edit is committed, and has been shown in full to everyone in the document.
    pub async fn edit_document(
        self: &Arc<Self>,
        key: &DocumentKey,
        by: &Principal,
        edit: Edit,
        receipt: Option<Receipt>,
    ) -> Result<Edited, Problem> {
        let identity = Identity {
            author: by.member.to_string().into(),
            kind: by.grant.kind,
            name: Some(by.name.as_str().into()),
            writes: false,
        };
        let editor = Box::new(operations::Editor { identity, run: by.run(), receipt });
        match self.call(Call::Operate(key.clone(), Work::Edit(edit, editor))).await? {
            Answer::Edited(edited) => Ok(edited),
            _ => Err(Problem::internal()),
        }
    }
}
