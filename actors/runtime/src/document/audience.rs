//! Everyone who has a document open on this node, the lines to other nodes, and passing changes on to them.
//!
//! Socket writes are nearly all of the cost of a key. So whatever has gathered goes to each reader
//! in one write, and the more readers there are, the longer it may gather.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use bytes::Bytes;
use plenum_cluster::{Line, encode};
use plenum_protocol::sync::frame::Outgoing;

use super::{Identity, Peer, SessionId, presence::Presences, wire::Wire};

/// Below this many readers, a change goes out at once.
const CROWD: usize = 16;
/// In a crowd, the time between broadcasts for each reader, and at most.
const PAUSE_PER_READER: Duration = Duration::from_micros(75);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

/// Tells its peer when it is dropped, so a client hears of it however the actor ends, a panic included.
pub struct Member {
    pub identity: Identity,
    peer: Option<Arc<dyn Peer>>,
    /// One of its updates was refused, and it is about to be told.
    pub refused: bool,
}

impl Member {
    pub fn new(identity: Identity, peer: Arc<dyn Peer>) -> Self {
        Self { identity, peer: Some(peer), refused: false }
    }

    pub fn send(&self, messages: &[Outgoing<'_>]) {
        self.peer.iter().for_each(|peer| peer.send(messages));
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        self.peer.iter().for_each(|peer| peer.lose());
    }
}

/// Where the changes that are still to be passed on came from.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Source {
    #[default]
    Nowhere,
    /// It has them already.
    Only(SessionId),
    Several,
}

#[derive(Default)]
pub struct Audience {
    /// In the order of their ids.
    members: Vec<(SessionId, Member)>,
    /// A holder's lines to its followers, or a follower's one line to its holder.
    lines: Vec<(SessionId, Line)>,
    pub presences: Presences,
    source: Source,
    last_broadcast: Option<Instant>,
}

impl Audience {
    fn position(&self, session: SessionId) -> Result<usize, usize> {
        self.members.binary_search_by_key(&session, |(id, _)| *id)
    }

    pub fn join(&mut self, session: SessionId, member: Member) {
        if let Some(everyone) = self.presences.everyone() {
            member.send(&[Outgoing::Awareness(&everyone)]);
        }
        self.members.insert(self.position(session).unwrap_or_else(|at| at), (session, member));
    }

    pub fn leave(&mut self, session: SessionId) {
        if let Ok(at) = self.position(session) {
            self.members.remove(at).1.peer = None;
            self.presences.leave(session, Instant::now());
        }
    }

    pub fn member(&mut self, session: SessionId) -> Option<&mut Member> {
        self.position(session).ok().map(|at| &mut self.members[at].1)
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty() && self.lines.is_empty()
    }

    pub fn connect(&mut self, id: SessionId, line: Line) {
        self.lines.push((id, line));
    }

    pub fn is_connected(&self, id: SessionId) -> bool {
        self.lines.iter().any(|(known, _)| *known == id)
    }

    pub fn tell(&self, id: SessionId, message: &Wire) {
        self.lines.iter().filter(|(known, _)| *known == id).for_each(|(_, line)| match message {
            Wire::Committed(_) => line.send_unhurried(&encode(message)),
            _ => line.send(&encode(message)),
        });
    }

    /// Tells the node at the other end of a new line who is here.
    pub fn introduce_everyone(&self, id: SessionId) {
        self.tell(id, &Wire::Changes { updates: Vec::new(), presences: self.presences.everyone_for(id) });
    }

    /// Closes one line, or all.
    pub fn disconnect(&mut self, only: Option<SessionId>) {
        for (id, _) in self.lines.extract_if(.., |(id, _)| only.is_none_or(|only| only == *id)) {
            self.presences.orphan(id, Instant::now());
        }
    }

    /// Notes a change, and the one session that has all of it already, if there is one.
    pub fn changed(&mut self, by: Option<SessionId>) {
        let source = by.map_or(Source::Several, Source::Only);
        self.source = if self.source == Source::Nowhere || self.source == source { source } else { Source::Several };
    }

    /// How long until the next broadcast, if there is anything to send.
    pub fn due_in(&self) -> Option<Duration> {
        let pause = (PAUSE_PER_READER * self.members.len() as u32).min(LONGEST_PAUSE);
        let last = self.last_broadcast.filter(|_| self.members.len() >= CROWD);
        let is_due = self.source != Source::Nowhere || self.presences.has_unsent();
        is_due.then(|| last.map_or(Duration::ZERO, |last| pause.saturating_sub(last.elapsed())))
    }

    /// A follower's updates do not go up its line here, but with their authors, as they are taken in.
    pub fn broadcast(&mut self, updates: &[Bytes], is_holder: bool) {
        let source = std::mem::take(&mut self.source);
        for (id, line) in &self.lines {
            let updates = if is_holder && source != Source::Only(*id) { updates.to_vec() } else { Vec::new() };
            let presences = self.presences.changes_for(*id);
            match (updates.is_empty(), presences.is_empty()) {
                (true, true) => {}
                (true, false) => line.send_unhurried(&encode(&Wire::Changes { updates, presences })),
                (false, _) => line.send(&encode(&Wire::Changes { updates, presences })),
            }
        }
        let presence = self.presences.changes();
        self.presences.mark_sent();
        let mut messages: Vec<Outgoing<'_>> = updates.iter().map(Outgoing::Update).collect();
        messages.extend(presence.iter().map(|(update, _)| Outgoing::Awareness(update)));
        for (session, member) in &self.members {
            let first = if source == Source::Only(*session) { updates.len() } else { 0 };
            let own_presence = presence.as_ref().is_some_and(|(_, source)| *source == Some(*session));
            let theirs = &messages[first..messages.len() - usize::from(own_presence)];
            if !theirs.is_empty() {
                member.send(theirs);
            }
        }
        self.last_broadcast = Some(Instant::now());
    }
}
