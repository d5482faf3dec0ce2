//! The writing half of a socket. A document writes to it from its own thread, straight to the kernel.
//! Only what the kernel will not take yet is queued, up to a bound (G9).
//!
//! A frame is never dropped for a slow reader, since every later update would wait for it for ever.
//! The socket is cut instead, and the client catches up when it connects again.

use std::{cell::RefCell, collections::VecDeque, io::ErrorKind, net::Shutdown, sync::Arc};

use actix_http::ws::OpCode;
use bytes::{Buf, Bytes};
use parking_lot::Mutex;
use plenum_protocol::{
    limits::{DOCUMENT_BYTES, OUTBOX_BYTES},
    sync::frame::{Dialect, Outgoing},
};
use socket2::SockRef;
use tokio::{
    net::{TcpStream, tcp::OwnedWriteHalf},
    sync::Notify,
};

use crate::{
    connections::{Endable, Ending},
    load::{OUTGOING, Share},
    metrics::SLOW_READERS,
};

/// A larger body is queued as it is, shared among all its readers.
const COPIED_BYTES: usize = 16 * 1024;

thread_local! {
    /// A message's head, and the frames of one write.
    static SCRATCH: RefCell<(Vec<u8>, Vec<u8>)> = RefCell::default();
}

/// Clients of both protocols connect again after any of these but the last, which y-websocket 3.1
/// takes as final. (Hocuspocus 2 also gives up after 1009.)
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Close(u16, &'static str);

impl Close {
    pub const NORMAL: Self = Self(1000, "");
    pub const UNREADABLE: Self = Self(1002, "The message could not be read.");
    pub const ACCESS_ENDED: Self = Self(1008, "The token has expired, changed or been revoked.");
    pub const SILENT: Self = Self(1008, "The client was silent for too long, or opened no document.");
    pub const OVER_LIMIT: Self = Self(1008, "Too many documents, or too much sent before signing in.");
    pub const TOO_LARGE: Self = Self(1009, "The message is too large.");
    pub const RESTARTING: Self = Self(1012, "The server is restarting.");
    pub const TRY_AGAIN: Self = Self(1013, "The document cannot be served just now.");
    pub const REFUSED: Self = Self(4400, "An update was refused.");
}

pub struct Outbox {
    writer: OwnedWriteHalf,
    state: Mutex<State>,
    /// Tells the socket's own task that it has something to do.
    pub attention: Notify,
}

#[derive(Default)]
struct State {
    /// Each piece with what pays for it. A large body is shared among its readers, and is not paid for.
    queue: VecDeque<(Bytes, Share)>,
    queued: usize,
    /// Room beyond the bound, until the queue is next empty: for the documents that the client asked
    /// for, and for the largest update.
    asked: usize,
    largest: usize,
    phase: Phase,
    has_written: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    #[default]
    Open,
    /// The close frame is written or queued.
    Closing,
    /// Nothing more can be written.
    Cut,
}

fn frame_head(out: &mut Vec<u8>, code: OpCode, length: usize) {
    out.push(0x80 | u8::from(code));
    match u16::try_from(length) {
        Ok(short @ ..126) => out.push(short as u8),
        Ok(medium) => out.extend([126].into_iter().chain(medium.to_be_bytes())),
        Err(_) => out.extend([127].into_iter().chain((length as u64).to_be_bytes())),
    }
}

impl Outbox {
    pub fn new(writer: OwnedWriteHalf) -> Arc<Self> {
        Arc::new(Self { writer, state: Mutex::default(), attention: Notify::new() })
    }

    pub fn send(&self, dialect: &Dialect, messages: &[Outgoing<'_>]) {
        let state = &mut self.state.lock();
        SCRATCH.with_borrow_mut(|(head, frames)| {
            frames.clear();
            for message in messages {
                head.clear();
                let Some(body) = dialect.encode(*message, head) else { continue };
                frame_head(frames, OpCode::Binary, head.len() + body.len());
                frames.extend_from_slice(head);
                match message {
                    Outgoing::Step2(_) => state.asked = (state.asked + body.len()).min(4 * DOCUMENT_BYTES),
                    _ => state.largest = state.largest.max(body.len()),
                }
                if body.len() <= COPIED_BYTES {
                    frames.extend_from_slice(body);
                } else {
                    self.put(state, frames, None);
                    self.put(state, body, Some(body));
                    frames.clear();
                }
            }
            self.put(state, frames, None);
        });
        if state.queue.is_empty() {
            (state.asked, state.largest) = (0, 0);
        }
    }

    pub fn control(&self, code: OpCode, payload: &[u8]) {
        self.put_control(&mut self.state.lock(), code, payload);
    }

    fn put_control(&self, state: &mut State, code: OpCode, payload: &[u8]) {
        let mut frame = Vec::new();
        frame_head(&mut frame, code, payload.len());
        frame.extend_from_slice(payload);
        // The Hocuspocus provider cannot see these, so they are no sign of life to it.
        let has_written = state.has_written;
        self.put(state, &frame, None);
        state.has_written = has_written;
    }

    pub fn close(&self, Close(code, reason): Close) {
        let state = &mut self.state.lock();
        self.put_control(state, OpCode::Close, &[&code.to_be_bytes(), reason.as_bytes()].concat());
        if state.phase == Phase::Open {
            state.phase = Phase::Closing;
            self.attention.notify_one();
        }
    }

    /// Writes what it can of `bytes`, and queues the rest. That is copied, unless it is part of `shared`.
    fn put(&self, state: &mut State, bytes: &[u8], shared: Option<&Bytes>) {
        if state.phase != Phase::Open || bytes.is_empty() {
            return;
        }
        state.has_written = true;
        let was_empty = state.queue.is_empty();
        let rest = &bytes[if was_empty { self.write(state, bytes) } else { 0 }..];
        if rest.is_empty() || state.phase == Phase::Cut {
            return;
        }
        state.queued += rest.len() + size_of::<Bytes>();
        let is_within_bound = state.queued <= OUTBOX_BYTES + state.asked + state.largest;
        let Some(share) = OUTGOING.take(if shared.is_some() { 0 } else { rest.len() }).filter(|_| is_within_bound)
        else {
            SLOW_READERS.inc();
            return self.cut(state);
        };
        state
            .queue
            .push_back((shared.map_or_else(|| Bytes::copy_from_slice(rest), |shared| shared.slice_ref(rest)), share));
        if was_empty {
            self.attention.notify_one();
        }
    }

    fn write(&self, state: &mut State, bytes: &[u8]) -> usize {
        self.writer.try_write(bytes).unwrap_or_else(|error| {
            if error.kind() != ErrorKind::WouldBlock {
                self.cut(state);
            }
            0
        })
    }

    fn cut(&self, state: &mut State) {
        *state = State { phase: Phase::Cut, ..State::default() };
        self.attention.notify_one();
    }

    /// Writes what it can of the queue. Returns the phase, and whether anything is left.
    pub fn flush(&self) -> (Phase, bool) {
        let state = &mut self.state.lock();
        while let Some((mut piece, share)) = state.queue.pop_front() {
            let written = self.write(state, &piece);
            if state.phase == Phase::Cut {
                break;
            }
            piece.advance(written);
            state.queued -= written;
            if !piece.is_empty() {
                state.queue.push_front((piece, share));
                return (state.phase, true);
            }
            state.queued -= size_of::<Bytes>();
        }
        (state.queue, state.asked, state.largest) = Default::default();
        (state.phase, false)
    }

    /// Ends the stream after a close frame. Returns whether there was one for the client to read.
    pub fn finish(&self) -> bool {
        let stream: &TcpStream = self.writer.as_ref();
        self.state.lock().phase == Phase::Closing && SockRef::from(stream).shutdown(Shutdown::Write).is_ok()
    }

    pub async fn writable(&self) {
        let _ = self.writer.writable().await;
    }

    /// Whether any message has been sent since the last call.
    pub fn take_has_written(&self) -> bool {
        std::mem::take(&mut self.state.lock().has_written)
    }
}

impl Endable for Outbox {
    fn end(&self, why: Ending) {
        self.close(if why == Ending::Revoked { Close::ACCESS_ENDED } else { Close::RESTARTING });
    }
}
