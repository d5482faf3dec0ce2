//! The document actor. It checks each update, passes it on at once, and acknowledges it when the
//! log has committed it (G1).

mod actor;
mod audience;
mod content;
mod journal;
mod log;
mod operations;
mod presence;

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

pub(crate) use actor::Document;
pub(crate) use log::Log;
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

use self::{actor::Mail, operations::Work};
use crate::{Runtime, ask};

/// The far end of a session. Neither method may block.
pub trait Peer: Send + Sync {
    /// Sends the messages together. After [`Outgoing::Denied`] the session is over.
    fn send(&self, messages: &[Outgoing<'_>]);
    /// The document has stopped serving this session, and the client should connect again.
    fn lose(&self);
}

/// Who is at the far end, as the server established it (G5).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub author: Arc<str>,
    pub kind: Kind,
    /// The name for their caret, where the server knows it.
    pub name: Option<Box<str>>,
    /// Whether they may send raw updates.
    pub writes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SessionId(u64);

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
    fn document(self: &Arc<Self>, key: &DocumentKey) -> Handle<Document> {
        self.documents.open(key, |residence| Document::new(self.clone(), residence))
    }

    /// If the document cannot be served, `peer` is told that it is lost.
    pub fn join_document(self: &Arc<Self>, key: &DocumentKey, identity: Identity, peer: Arc<dyn Peer>) -> Session {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let (id, document) = (SessionId(NEXT.fetch_add(1, Ordering::Relaxed)), self.document(key));
        let _ = document.nudge(Mail::Join(id, audience::Member::new(identity, peer)));
        Session { id, document }
    }

    pub async fn read_document(self: &Arc<Self>, key: &DocumentKey, query: Query) -> Result<Reading, Problem> {
        ask(self.document(key), 0, |reply| Mail::Operate(Work::Read(query, reply))).await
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
        let editor = operations::Editor { identity, run: by.run(), receipt };
        ask(self.document(key), edit.bytes(), |reply| Mail::Operate(Work::Edit(edit, Box::new(editor), reply))).await
    }
}
