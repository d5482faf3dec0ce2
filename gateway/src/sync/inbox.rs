//! The reading half of a socket: from bytes to whole messages. An idle socket holds no buffer.

use std::{
    cell::RefCell,
    future::poll_fn,
    pin::Pin,
    task::{Context, Poll, Waker, ready},
};

use actix_http::ws::{OpCode, Parser, ProtocolError};
use bytes::{Bytes, BytesMut};
use plenum_cluster::Arrivals;
use tokio::{
    io::{AsyncRead, ReadBuf},
    net::tcp::OwnedReadHalf,
};

use super::outbox::{Close, Outbox};
use crate::load::{Share, pay_for_incoming};

const READ_BYTES: usize = 64 * 1024;

thread_local! {
    static SCRATCH: RefCell<Vec<u8>> = RefCell::new(vec![0; READ_BYTES]);
}

pub struct Inbox {
    reader: OwnedReadHalf,
    unread: BytesMut,
    /// The fragments so far of a message that comes in several.
    fragments: Option<BytesMut>,
    /// Pays for a large message while it arrives.
    room: Option<Share>,
    pub arrivals: Arrivals,
}

impl Inbox {
    pub fn new(reader: OwnedReadHalf, already_read: &[u8]) -> Self {
        Self { reader, unread: already_read.into(), fragments: None, room: None, arrivals: Arrivals::default() }
    }

    /// Waits for more bytes. Returns false when the client has gone.
    pub async fn fill(&mut self) -> bool {
        let bytes = poll_fn(|context| self.poll_read(context)).await;
        if bytes == READ_BYTES {
            // There is probably more, and the thread's other sockets come first (G9).
            tokio::task::yield_now().await;
        }
        bytes > 0
    }

    /// Takes the bytes that have arrived, if any have.
    pub fn fill_now(&mut self) -> bool {
        matches!(self.poll_read(&mut Context::from_waker(Waker::noop())), Poll::Ready(1..))
    }

    fn poll_read(&mut self, context: &mut Context<'_>) -> Poll<usize> {
        if self.unread.is_empty() {
            self.unread = BytesMut::new();
        }
        SCRATCH.with_borrow_mut(|scratch| {
            let mut buffer = ReadBuf::new(scratch);
            let outcome = ready!(Pin::new(&mut self.reader).poll_read(context, &mut buffer));
            self.unread.extend_from_slice(buffer.filled());
            Poll::Ready(outcome.map_or(0, |()| buffer.filled().len()))
        })
    }

    /// The next whole message of at most `limit` bytes among those that have arrived. Answers pings on the way.
    pub fn next(&mut self, limit: usize, outbox: &Outbox) -> Result<Option<Bytes>, Close> {
        loop {
            let room = limit.saturating_sub(self.fragments.as_ref().map_or(0, BytesMut::len));
            let (is_last, code, payload) = match Parser::parse(&mut self.unread, true, room) {
                Ok(Some((is_last, code, payload))) => (is_last, code, payload.unwrap_or_default()),
                Ok(None) => return self.pay().map(|()| None),
                Err(ProtocolError::Overflow) => return Err(Close::TOO_LARGE),
                Err(_) => return Err(Close::UNREADABLE),
            };
            match (code, &mut self.fragments) {
                (OpCode::Binary, None) if is_last => return Ok(Some(payload.freeze())),
                (OpCode::Binary, None) => self.fragments = Some(payload),
                (OpCode::Continue, Some(fragments)) => {
                    fragments.extend_from_slice(&payload);
                    if is_last {
                        return Ok(self.fragments.take().map(BytesMut::freeze));
                    }
                }
                (OpCode::Ping, _) => outbox.control(OpCode::Pong, &payload),
                (OpCode::Pong, _) => {}
                (OpCode::Close, _) => return Err(Close::NORMAL),
                _ => return Err(Close::UNREADABLE),
            }
        }
    }

    fn pay(&mut self) -> Result<(), Close> {
        let held = self.unread.len() + self.fragments.as_ref().map_or(0, BytesMut::len);
        pay_for_incoming(&mut self.room, held).ok_or(Close::TRY_AGAIN)
    }

    /// Reads until the client closes. Closing with bytes unread resets the connection, and the client
    /// might never learn why.
    pub async fn discard(&mut self) {
        self.fragments = None;
        loop {
            self.unread.clear();
            if !self.fill().await {
                return;
            }
        }
    }
}
