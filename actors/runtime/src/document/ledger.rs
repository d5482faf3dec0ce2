//! What this node's clients have sent and are still owed an answer for.
//!
//! Each edit stays here until it is committed. Whenever the document gets another holder, all of them
//! are submitted again, so none depends on a node or a line surviving.

use std::{collections::VecDeque, iter::repeat_n, sync::Arc};

use bytes::Bytes;
use plenum_cluster::Postage;
use plenum_objects::yjs::Refusal;
use plenum_protocol::sync::frame::Outgoing;

use super::{SessionId, audience::Audience, content::framed, wire::Submission};

pub struct Entry {
    pub session: SessionId,
    pub author: Arc<str>,
    pub updates: Bytes,
    pub accepted: usize,
    pub declined: usize,
    pub refusal: Option<Refusal>,
    pub _postage: Postage,
}

#[derive(Default)]
pub struct Ledger {
    entries: VecDeque<Entry>,
    /// The last ticket given out, which is the last entry's.
    ticket: u64,
}

impl Ledger {
    /// Returns the entry's ticket.
    pub fn push(&mut self, entry: Entry) -> u64 {
        self.entries.push_back(entry);
        self.ticket += 1;
        self.ticket
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Everything for a new holder: each author's edits, and then whatever else it `lacks`. Only the
    /// last has a ticket, since an entry with nothing new of its own may rest on any of them.
    pub fn resubmit(&self, lacks: Bytes) -> Vec<Submission> {
        let own = self.entries.iter().filter(|entry| !entry.updates.is_empty());
        let own = own.map(|entry| Submission {
            ticket: None,
            author: Some(entry.author.clone()),
            updates: entry.updates.clone(),
        });
        own.chain([Submission { ticket: Some(self.ticket), author: None, updates: framed([lacks]) }]).collect()
    }

    /// Answers every entry up to `ticket`, with one write for each run of one session's.
    pub fn confirm(&mut self, ticket: u64, audience: &mut Audience) {
        let count = self.entries.len().saturating_sub(self.ticket.saturating_sub(ticket) as usize);
        let (mut confirmed, mut messages) = (self.entries.drain(..count).peekable(), Vec::new());
        while let Some(Entry { session, accepted, declined, refusal, .. }) = confirmed.next() {
            messages.extend(repeat_n(Outgoing::Acknowledge(true), accepted));
            messages.extend(repeat_n(Outgoing::Acknowledge(false), declined + usize::from(refusal.is_some())));
            if confirmed.peek().is_some_and(|next| next.session == session) {
                continue;
            }
            if let Some(member) = audience.member(session) {
                member.send(&messages);
                if let Some(refusal) = refusal {
                    member.send(&[Outgoing::Denied(&refusal.to_string())]);
                    audience.leave(session);
                }
            }
            messages.clear();
        }
    }
}
