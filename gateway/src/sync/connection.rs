//! One socket and the documents that are open on it.
//!
//! After a denial a Hocuspocus provider does not sign in again by itself. So a denial is only for a
//! bad token or a refused update, and anything that may pass closes the whole socket instead.

use std::{
    cell::{Cell, RefCell},
    pin::pin,
    rc::Rc,
    sync::Arc,
    time::Duration,
};

use actix_http::ws::OpCode;
use bytes::Bytes;
use plenum_protocol::{
    Code,
    limits::{DOCUMENTS_PER_SOCKET, SOCKET_MESSAGE_BYTES},
    sync::{
        awareness,
        frame::{Dialect, Incoming, Outgoing, Request, decode_hocuspocus, decode_y_websocket, document_name},
    },
};
use plenum_runtime::document::{Peer, Session};
use tokio::time::{Instant, sleep_until, timeout};

use super::{
    admission::{Admitted, admit},
    documents::{EARLY_BYTES, Early, Link, Open},
    inbox::Inbox,
    outbox::{Close, Outbox, Phase},
};
use crate::{
    Gateway,
    metrics::{Counted, SOCKETS},
};

/// Clients give up after 30 s with no message, and a quiet socket gets one within two ticks.
const TICK: Duration = Duration::from_secs(10);
const TICKS_UNTIL_PING: u8 = 3;
const TICKS_UNTIL_CLOSE: u8 = 7;
const RENEWAL_LEAD: Duration = Duration::from_secs(30);
const CLOSE_PATIENCE: Duration = Duration::from_secs(2);

pub struct Connection {
    gateway: Arc<Gateway>,
    outbox: Arc<Outbox>,
    is_y_websocket: bool,
    open: RefCell<Vec<Open>>,
    early: RefCell<Early>,
    silent_ticks: Cell<u8>,
}

/// Requests that have been read for one session, and not yet passed on.
type Batch = Option<(Rc<Session>, Vec<Request>)>;

impl Connection {
    /// With a `document`, the socket speaks y-websocket and is for that one alone.
    pub fn new(gateway: Arc<Gateway>, outbox: Arc<Outbox>, document: Option<Admitted>) -> Self {
        let (open, early, silent_ticks) = Default::default();
        let connection = Self { gateway, outbox, is_y_websocket: document.is_some(), open, early, silent_ticks };
        if let Some(admitted) = document {
            connection.join(Dialect::YWebsocket, admitted, false);
        }
        connection
    }

    pub async fn serve(self, mut inbox: Inbox) {
        let registration = (self.gateway.connections.register(None, self.outbox.clone()), Counted::new(&SOCKETS));
        tokio::select! {
            biased;
            close = self.read(&mut inbox) => close.into_iter().for_each(|close| self.outbox.close(close)),
            () = self.keep() => {}
        }
        self.open.take();
        let outbox = &self.outbox;
        let farewell = async {
            while let (Phase::Closing, true) = outbox.flush() {
                outbox.writable().await;
            }
            drop(registration);
            if outbox.finish() {
                inbox.discard().await;
            }
        };
        let _ = Box::pin(timeout(CLOSE_PATIENCE, farewell)).await;
    }

    /// Returns why the socket should close, or `None` if the client has gone.
    async fn read(&self, inbox: &mut Inbox) -> Option<Close> {
        // An editor sends a key and then its caret. Taken together, they cost each reader one write, not two.
        let mut caret_follows = false;
        loop {
            let mut batch = None;
            let mut taken = self.take_messages(inbox, &mut batch).await;
            if caret_follows
                && taken.is_ok()
                && matches!(requests(&batch), [Request::Update(_)])
                && inbox.arrivals.allow_a_moment().await
            {
                caret_follows = inbox.fill_now();
                taken = self.take_messages(inbox, &mut batch).await;
            }
            // Not for someone who is opening a document, and waits for the answer.
            if matches!(requests(&batch), [.., Request::Update(_) | Request::Awareness(_)]) {
                inbox.arrivals.note();
                caret_follows |= matches!(requests(&batch), [Request::Awareness(_)]) && inbox.arrivals.came_close();
            }
            if let Err(close) = self.pass_on(&mut batch).await.and(taken) {
                return Some(close);
            }
            if !inbox.fill().await {
                return None;
            }
            self.silent_ticks.set(0);
        }
    }

    async fn take_messages(&self, inbox: &mut Inbox, batch: &mut Batch) -> Result<(), Close> {
        let limit = || if self.open.borrow().is_empty() { EARLY_BYTES } else { SOCKET_MESSAGE_BYTES };
        while let Some(message) = inbox.next(limit(), &self.outbox)? {
            let decoded = if self.is_y_websocket {
                decode_y_websocket(&message).map(|it| ("", it))
            } else {
                decode_hocuspocus(&message)
            };
            match decoded.map_err(|_| Close::UNREADABLE)? {
                (key, Incoming::Request(request)) => {
                    let Some(session) = self.session(key) else {
                        self.early.borrow_mut().hold(key, request)?;
                        continue;
                    };
                    if batch.as_ref().is_some_and(|(current, _)| !Rc::ptr_eq(current, &session)) {
                        self.pass_on(batch).await?;
                    }
                    batch.get_or_insert((session, Vec::new())).1.push(request);
                }
                (key, Incoming::Auth { token, renews }) => {
                    self.pass_on(batch).await?;
                    *batch = Box::pin(self.sign_in(key, token, renews)).await?;
                }
                (key, Incoming::Close) => {
                    self.pass_on(batch).await?;
                    self.open.borrow_mut().retain(|open| !open.is_for(key));
                    self.early.borrow_mut().take(key);
                }
                (_, Incoming::Ignored) => {}
            }
        }
        Ok(())
    }

    /// While the document is full this waits, the socket is not read, and TCP slows the client down.
    async fn pass_on(&self, batch: &mut Batch) -> Result<(), Close> {
        let Some((session, requests)) = batch.take() else { return Ok(()) };
        session.send(requests).await.map_err(|_| Close::TRY_AGAIN)
    }

    fn session(&self, key: &str) -> Option<Rc<Session>> {
        self.open.borrow().iter().find(|open| open.is_for(key) && !open.has_ended()).map(|open| open.session.clone())
    }

    /// A second token for an open document renews the first. Returns what was sent before the token.
    async fn sign_in(&self, key: &str, token: &str, renews: bool) -> Result<Batch, Close> {
        let admitted = admit(&self.gateway, token, |name| name == document_name(key)).await;
        let (dialect, early) = (Dialect::Hocuspocus { key: key.into() }, self.early.borrow_mut().take(key));
        let mut all = self.open.borrow_mut();
        all.retain(|open| !open.has_ended());
        let is_full = all.len() >= DOCUMENTS_PER_SOCKET;
        match (admitted, all.iter_mut().find(|open| open.is_for(key))) {
            (Err(problem), _) if problem.code == Code::Unavailable => Err(Close::TRY_AGAIN),
            (Err(problem), None) => {
                self.outbox.send(&dialect, &[Outgoing::Denied(&problem.detail)]);
                Ok(None)
            }
            (Ok(_), None) if is_full => Err(Close::OVER_LIMIT),
            (Ok(admitted), None) => {
                drop(all);
                self.outbox.send(&dialect, &[Outgoing::Authenticated { writes: admitted.identity.writes }]);
                Ok(Some((self.join(dialect, admitted, renews), early)).filter(|(_, early)| !early.is_empty()))
            }
            (Ok(new), Some(open)) if new.is_same_as(&open.admitted) => {
                // A client that gave the same token again has no other.
                open.renew_at =
                    renewal(new.expires, renews && new.expires > open.admitted.expires + Duration::from_millis(500));
                open.admitted = new;
                self.outbox.attention.notify_one();
                Ok(None)
            }
            (_, Some(_)) => Err(Close::ACCESS_ENDED),
        }
    }

    fn join(&self, dialect: Dialect, admitted: Admitted, renews: bool) -> Rc<Session> {
        let Gateway { runtime, connections, .. } = &*self.gateway;
        let link = Link::new(self.outbox.clone(), dialect);
        let session = Rc::new(runtime.join_document(&admitted.document, admitted.identity.clone(), link.clone()));
        let _registration =
            admitted.credential.map(|credential| connections.register(Some(credential), self.outbox.clone()));
        let renew_at = renewal(admitted.expires, renews);
        let mut all = self.open.borrow_mut();
        all.reserve_exact(1);
        all.push(Open { session: session.clone(), link, admitted, renew_at, _registration });
        self.outbox.attention.notify_one();
        session
    }

    /// Writes what is queued and keeps time, even while reading waits. Returns when the socket is closing.
    async fn keep(&self) {
        let (mut next_tick, mut empty_ticks) = (Instant::now() + TICK, 0);
        let mut alarm = pin!(sleep_until(next_tick));
        while let (Phase::Open, is_blocked) = self.outbox.flush() {
            let soonest = self
                .open
                .borrow()
                .iter()
                .map(|open| open.renew_at.unwrap_or(open.admitted.expires))
                .fold(next_tick, Instant::min);
            if alarm.deadline() != soonest {
                alarm.as_mut().reset(soonest);
            }
            tokio::select! {
                biased;
                () = self.outbox.attention.notified() => continue,
                () = &mut alarm => {}
                () = self.outbox.writable(), if is_blocked => continue,
            }
            let now = Instant::now();
            self.check_tokens(now);
            if now >= next_tick {
                next_tick = now + TICK;
                empty_ticks = if self.open.borrow().is_empty() { empty_ticks + 1 } else { 0 };
                self.tick(empty_ticks);
            }
        }
    }

    fn check_tokens(&self, now: Instant) {
        let mut all = self.open.borrow_mut();
        all.retain(|open| !open.has_ended());
        for open in all.iter_mut() {
            if open.admitted.expires <= now {
                self.outbox.close(Close::ACCESS_ENDED);
            } else if open.renew_at.take_if(|at| *at <= now).is_some() {
                open.link.send(&[Outgoing::RenewToken]);
            }
        }
    }

    fn tick(&self, empty_ticks: u8) {
        self.silent_ticks.set(self.silent_ticks.get() + 1);
        if self.silent_ticks.get().max(empty_ticks) >= TICKS_UNTIL_CLOSE {
            return self.outbox.close(Close::SILENT);
        } else if self.silent_ticks.get() >= TICKS_UNTIL_PING {
            self.outbox.control(OpCode::Ping, &[]);
        }
        if let (false, Some(open)) = (self.outbox.take_has_written(), self.open.borrow().first()) {
            open.link.send(&[Outgoing::Awareness(&Bytes::from_static(awareness::EMPTY))]);
        }
    }
}

fn requests(batch: &Batch) -> &[Request] {
    batch.as_ref().map_or(&[], |(_, requests)| requests)
}

fn renewal(expires: Instant, renews: bool) -> Option<Instant> {
    renews.then(|| expires - RENEWAL_LEAD.min(expires.saturating_duration_since(Instant::now()) / 2))
}
