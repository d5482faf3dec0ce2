//! A mailbox with a budget of bytes.

use std::{hash::Hash, sync::Arc};

use actix::{Actor, Addr, Context, Handler, Message};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// A letter larger than this waits until it has the whole mailbox to itself.
const BUDGET: usize = 4 << 20;
/// What even an empty letter costs to hold.
const OVERHEAD: usize = 256;

/// An actor that a [`Directory`](crate::Directory) keeps, one for each key.
pub trait Resident: Actor<Context = Context<Self>> + Handler<Letter<Self>> {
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

/// A letter's share of the budget. An actor keeps it for as long as the letter's work takes up
/// memory, and that is what slows a fast sender down.
pub struct Postage {
    _bytes: Option<OwnedSemaphorePermit>,
    _mailbox: Arc<Semaphore>,
}

/// The actor has stopped. Ask the directory again.
#[derive(Debug, thiserror::Error)]
#[error("the actor has stopped")]
pub struct Gone;

/// While one exists, or a letter that was sent through one, its actor does not retire.
pub struct Handle<A: Resident> {
    address: Addr<A>,
    budget: Arc<Semaphore>,
}

impl<A: Resident> Clone for Handle<A> {
    fn clone(&self) -> Self {
        Self { address: self.address.clone(), budget: self.budget.clone() }
    }
}

impl<A: Resident> Handle<A> {
    pub(crate) fn new(address: Addr<A>) -> Self {
        Self { address, budget: Arc::new(Semaphore::new(BUDGET)) }
    }

    pub(crate) fn budget(&self) -> &Arc<Semaphore> {
        &self.budget
    }

    /// Waits until the mailbox has room for `bytes`.
    pub async fn send(&self, mail: A::Mail, bytes: usize) -> Result<(), Gone> {
        let bytes = (bytes + OVERHEAD).min(BUDGET) as u32;
        let permit = self.budget.clone().acquire_many_owned(bytes).await.map_err(|_| Gone)?;
        self.deliver(mail, Some(permit))
    }

    /// Sends at once, outside the budget. Only for mail whose number is bounded by something else,
    /// such as one goodbye for each hello.
    pub fn nudge(&self, mail: A::Mail) -> Result<(), Gone> {
        self.deliver(mail, None)
    }

    fn deliver(&self, mail: A::Mail, bytes: Option<OwnedSemaphorePermit>) -> Result<(), Gone> {
        if !self.address.connected() {
            return Err(Gone);
        }
        self.address.do_send(Letter { mail, postage: Postage { _bytes: bytes, _mailbox: self.budget.clone() } });
        Ok(())
    }
}
