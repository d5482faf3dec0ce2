//! A mailbox with a budget of bytes (G9), which actix itself does not have.

use std::{hash::Hash, sync::Arc};

use actix::{Actor, Addr, Context, Handler, Message};
use prometheus::IntGauge;
use tokio::sync::Semaphore;

use crate::metrics;

/// A letter larger than this waits until it has the whole mailbox to itself.
const MAILBOX_BYTES: usize = 4 << 20;
/// For all the mailboxes of one kind on this node.
const KIND_BYTES: usize = 256 << 20;
/// What even an empty letter costs to hold.
const OVERHEAD: usize = 256;

/// An actor that a [`Directory`](crate::Directory) keeps, one for each key.
pub trait Resident: Actor<Context = Context<Self>> + Handler<Letter<Self>> {
    /// Its label in metrics.
    const KIND: &str;
    type Key: Clone + Eq + Hash + Send + Sync;
    type Mail: Send;
}

pub struct Letter<A: Resident> {
    pub mail: A::Mail,
    pub postage: Postage,
}

impl<A: Resident> Message for Letter<A> {
    type Result = ();
}

/// What the mailboxes of one kind of actor hold together.
pub struct Budget {
    bytes: Semaphore,
    letters: IntGauge,
    letter_bytes: IntGauge,
}

impl Budget {
    pub(crate) fn new(kind: &str) -> Arc<Self> {
        let [letters, letter_bytes] =
            [&metrics::LETTERS, &metrics::LETTER_BYTES].map(|metric| metric.with_label_values(&[kind]));
        Arc::new(Self { bytes: Semaphore::new(KIND_BYTES), letters, letter_bytes })
    }

    /// Whether every letter that was paid for has been dealt with.
    pub fn is_clear(&self) -> bool {
        self.bytes.available_permits() == KIND_BYTES
    }

    /// Whether senders are about to be held up.
    pub fn is_nearly_spent(&self) -> bool {
        self.bytes.available_permits() < KIND_BYTES / 8
    }
}

pub(crate) struct Mailbox {
    bytes: Semaphore,
    budget: Arc<Budget>,
}

/// A letter's share of the budgets. An actor keeps it for as long as the letter's work takes up
/// memory, and that is what slows a fast sender down.
pub struct Postage {
    bytes: usize,
    mailbox: Arc<Mailbox>,
}

impl Drop for Postage {
    fn drop(&mut self) {
        let Mailbox { bytes, budget } = &*self.mailbox;
        budget.letters.dec();
        if self.bytes > 0 {
            bytes.add_permits(self.bytes.min(MAILBOX_BYTES));
            budget.bytes.add_permits(self.bytes);
            budget.letter_bytes.sub(self.bytes as i64);
        }
    }
}

/// The actor has stopped. Ask the directory again.
#[derive(Debug, thiserror::Error)]
#[error("the actor has stopped")]
pub struct Gone;

/// While one exists, or a letter that was sent through one, its actor does not retire.
pub struct Handle<A: Resident> {
    address: Addr<A>,
    pub(crate) mailbox: Arc<Mailbox>,
}

impl<A: Resident> Clone for Handle<A> {
    fn clone(&self) -> Self {
        Self { address: self.address.clone(), mailbox: self.mailbox.clone() }
    }
}

impl<A: Resident> Handle<A> {
    pub(crate) fn new(address: Addr<A>, budget: Arc<Budget>) -> Self {
        Self { address, mailbox: Arc::new(Mailbox { bytes: Semaphore::new(MAILBOX_BYTES), budget }) }
    }

    /// For messages that are not letters, and that do not keep the actor from retiring.
    pub fn address(&self) -> &Addr<A> {
        &self.address
    }

    /// Waits until the mailbox has room for `bytes`.
    pub async fn send(&self, mail: A::Mail, bytes: usize) -> Result<(), Gone> {
        let (bytes, Mailbox { bytes: own, budget }) = ((bytes + OVERHEAD).min(KIND_BYTES), &*self.mailbox);
        let own = own.acquire_many(bytes.min(MAILBOX_BYTES) as u32).await.map_err(|_| Gone)?;
        budget.bytes.acquire_many(bytes as u32).await.map_err(|_| Gone)?.forget();
        own.forget();
        budget.letter_bytes.add(bytes as i64);
        self.deliver(mail, bytes)
    }

    /// Sends at once, outside the budget. Only for mail whose number is bounded by something else,
    /// such as one goodbye for each hello.
    pub fn nudge(&self, mail: A::Mail) -> Result<(), Gone> {
        self.deliver(mail, 0)
    }

    fn deliver(&self, mail: A::Mail, bytes: usize) -> Result<(), Gone> {
        self.mailbox.budget.letters.inc();
        let postage = Postage { bytes, mailbox: self.mailbox.clone() };
        self.address.connected().then(|| self.address.do_send(Letter { mail, postage })).ok_or(Gone)
    }
}
