//! Lines: conversations between a caller on one node and an actor on another, many over each link.
//!
//! A line delivers in order and loses nothing until it closes. It closes when either end drops it,
//! when the other node is fenced, or when its link starts afresh. This is the one way that actors of
//! every kind are reached across nodes.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use bytes::{Buf, Bytes};
use parking_lot::Mutex;
use plenum_protocol::{
    ids::Incarnation,
    sync::lib0::{Malformed, Reader, Write},
};
use serde::{Serialize, de::DeserializeOwned};
use tokio::sync::Notify;

use crate::{Shard, link::Link, metrics};

const OPEN: u8 = 0;
const DATA: u8 = 1;
const CLOSE: u8 = 2;
const REFUSE: u8 = 3;

const UNHURRIED: Duration = Duration::from_millis(20);

/// One end's ear. It is called on the thread that reads from Redis, and must not block.
pub trait Listener: Send + Sync {
    fn receive(&self, message: Bytes);
    /// With `was_refused`, no actor ever saw the line's opening.
    fn closed(&self, was_refused: bool);
}

/// MessagePack with field names, so that a later version can add fields.
pub fn encode(message: &impl Serialize) -> Bytes {
    rmp_serde::to_vec_named(message).unwrap_or_default().into()
}

pub fn decode<T: DeserializeOwned>(message: &[u8]) -> Option<T> {
    rmp_serde::from_slice(message)
        .inspect_err(|error| tracing::error!("another node's message cannot be read: {error}"))
        .ok()
}

pub struct Line {
    switchboard: Arc<Switchboard>,
    node: Incarnation,
    id: u64,
}

impl Line {
    /// Does nothing if the line has closed.
    pub fn send(&self, message: &[u8]) {
        self.switchboard.write(self.node, self.id, DATA, &[message], Duration::ZERO);
    }

    /// As [`Self::send`], for a message that may wait a moment to share a packet with the next one.
    pub fn send_unhurried(&self, message: &[u8]) {
        self.switchboard.write(self.node, self.id, DATA, &[message], UNHURRIED);
    }

    pub(crate) fn refuse(self) {
        self.switchboard.write(self.node, self.id, REFUSE, &[], Duration::ZERO);
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        self.switchboard.write(self.node, self.id, CLOSE, &[], Duration::ZERO);
    }
}

pub struct Packet {
    /// `None` for every node.
    pub to: Option<Incarnation>,
    pub bytes: Vec<u8>,
    /// Whether that node has failed to confirm what it was sent before.
    pub is_overdue: bool,
}

/// A line that is still being accepted has no listener.
type Ear = Option<Arc<dyn Listener>>;

struct Peer {
    link: Link,
    since: Instant,
    lines: HashMap<u64, Ear>,
}

struct State {
    me: Incarnation,
    peers: HashMap<Incarnation, Peer>,
    lines_opened: u64,
    has_news: bool,
}

impl State {
    fn peer(&mut self, node: Incarnation) -> &mut Peer {
        self.peers.entry(node).or_insert_with(|| Peer {
            link: Link::default(),
            since: Instant::now(),
            lines: HashMap::new(),
        })
    }
}

/// Listeners are called and dropped only with the lock released, since they may own lines.
pub struct Switchboard {
    state: Mutex<State>,
    /// There may be something to publish.
    pub outgoing: Notify,
}

/// Takes a line's opening, and gives its listener.
pub type Accept<'a> = &'a dyn Fn(Shard, &[u8], Line) -> Option<Arc<dyn Listener>>;

fn close_all(lines: impl IntoIterator<Item = (u64, Ear)>) {
    lines.into_iter().filter_map(|(_, listener)| listener).for_each(|listener| listener.closed(false));
}

impl Switchboard {
    pub fn new(me: Incarnation) -> Arc<Self> {
        Arc::new(Self {
            state: Mutex::new(State { me, peers: HashMap::new(), lines_opened: 0, has_news: false }),
            outgoing: Notify::new(),
        })
    }

    pub fn me(&self) -> Incarnation {
        self.state.lock().me
    }

    pub fn become_another(&self, me: Incarnation) {
        let peers = {
            let mut state = self.state.lock();
            state.me = me;
            std::mem::take(&mut state.peers)
        };
        peers.into_values().for_each(|peer| close_all(peer.lines));
        self.outgoing.notify_one();
    }

    /// Forgets every node that is not among `members`, as Postgres gave them when it was `asked`.
    pub fn keep_only(&self, members: &[Incarnation], asked: Instant) {
        let gone: Vec<_> =
            self.state.lock().peers.extract_if(|node, peer| peer.since < asked && !members.contains(node)).collect();
        gone.into_iter().for_each(|(_, peer)| close_all(peer.lines));
    }

    /// Has every other node read Postgres now.
    pub fn announce_change(&self) {
        self.state.lock().has_news = true;
        self.outgoing.notify_one();
    }

    pub fn take_news(&self) -> bool {
        std::mem::take(&mut self.state.lock().has_news)
    }

    pub fn open(
        self: &Arc<Self>,
        node: Incarnation,
        shard: Shard,
        opening: &[u8],
        listener: Arc<dyn Listener>,
    ) -> Line {
        let id = {
            let mut state = self.state.lock();
            state.lines_opened += 1;
            // The last bit keeps the two ends' numbers apart.
            let id = state.lines_opened * 2 + u64::from(state.me < node);
            state.peer(node).lines.insert(id, Some(listener));
            id
        };
        self.write(node, id, OPEN, &[&shard.0.to_be_bytes(), opening], Duration::ZERO);
        Line { switchboard: self.clone(), node, id }
    }

    fn write(&self, node: Incarnation, id: u64, kind: u8, parts: &[&[u8]], slack: Duration) {
        let mut state = self.state.lock();
        let Some(peer) = state.peers.get_mut(&node).filter(|peer| peer.lines.contains_key(&id)) else { return };
        let _listener = matches!(kind, CLOSE | REFUSE).then(|| peer.lines.remove(&id));
        let mut head = vec![kind];
        head.number(id).number(parts.iter().map(|part| part.len() as u64).sum());
        let lost = peer
            .link
            .write(&[&[&head[..]], parts].concat(), Instant::now() + slack)
            .err()
            .map(|_| std::mem::take(&mut peer.lines));
        drop(state);
        self.outgoing.notify_one();
        close_all(lost.into_iter().flatten());
    }

    /// Adds to `packets` all that is due, each after `head`. Returns when more will be.
    pub fn poll(&self, head: &[u8], packets: &mut Vec<Packet>) -> Option<Instant> {
        let (mut state, now) = (self.state.lock(), Instant::now());
        for (node, peer) in &mut state.peers {
            while peer.link.has_packet(now) {
                let mut packet = head.to_vec();
                peer.link.poll(now, &mut packet);
                packets.push(Packet { to: Some(*node), bytes: packet, is_overdue: peer.link.is_probing });
            }
            metrics::RESENDS.inc_by(std::mem::take(&mut peer.link.resends));
        }
        state.peers.values().filter_map(|peer| peer.link.deadline()).min()
    }

    pub fn receive(self: &Arc<Self>, node: Incarnation, packet: &[u8], accept: Accept<'_>) -> Result<(), Malformed> {
        let (lost, needs_sender) = {
            let (mut state, now) = (self.state.lock(), Instant::now());
            let peer = state.peer(node);
            let deadline = peer.link.deadline();
            let lost = peer.link.receive(packet, now)?.map(|_| std::mem::take(&mut peer.lines));
            let is_sooner = peer.link.deadline().is_some_and(|new| deadline.is_none_or(|old| new < old));
            (lost, is_sooner || peer.link.has_packet(now))
        };
        if needs_sender {
            self.outgoing.notify_one();
        }
        close_all(lost.into_iter().flatten());
        while let Some((kind, id, body, listener)) = self.next_frame(node) {
            match (kind, listener) {
                (OPEN, _) => self.accept(node, id, body, accept),
                (DATA, Some(listener)) => listener.receive(body),
                (_, Some(listener)) => listener.closed(kind == REFUSE),
                (_, None) => {}
            }
        }
        Ok(())
    }

    fn next_frame(&self, node: Incarnation) -> Option<(u8, u64, Bytes, Ear)> {
        let mut state = self.state.lock();
        let Peer { link, lines, .. } = state.peers.get_mut(&node)?;
        let mut reader = Reader(&link.incoming);
        let (kind, id, length) = (reader.byte().ok()?, reader.number().ok()?, reader.count().ok()?);
        let head = link.incoming.len() - reader.0.len();
        link.incoming.advance(head);
        let body = link.incoming.split_to(length).freeze();
        if link.incoming.is_empty() {
            link.incoming = Default::default();
        }
        let listener = match kind {
            OPEN => lines.insert(id, None),
            DATA => lines.get(&id).cloned(),
            _ => lines.remove(&id),
        };
        Some((kind, id, body, listener.flatten()))
    }

    fn accept(self: &Arc<Self>, node: Incarnation, id: u64, mut body: Bytes, accept: Accept<'_>) {
        let line = Line { switchboard: self.clone(), node, id };
        let Ok(shard) = body.try_get_u16() else { return };
        let Some(listener) = accept(Shard(shard), &body, line) else { return };
        let mut state = self.state.lock();
        if let Some(ear) = state.peers.get_mut(&node).and_then(|peer| peer.lines.get_mut(&id)) {
            *ear = Some(listener);
        } else {
            drop(state);
            listener.closed(false);
        }
    }
}
