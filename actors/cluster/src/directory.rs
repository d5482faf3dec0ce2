//! The actors of one kind on this node. One that panics takes only itself down, and the next caller gets a new one.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use actix::{Addr, ArbiterHandle, Context, dev::channel::channel};
use parking_lot::Mutex;
use prometheus::IntGauge;

use crate::{Budget, Handle, Resident, mailbox::Mailbox, metrics};

struct Entries<A: Resident> {
    by_key: Mutex<HashMap<A::Key, Handle<A>>>,
    running: IntGauge,
}

pub struct Directory<A: Resident> {
    entries: Arc<Entries<A>>,
    pub budget: Arc<Budget>,
}

impl<A: Resident> Default for Directory<A> {
    fn default() -> Self {
        let entries = Entries { by_key: Mutex::default(), running: metrics::ACTORS.with_label_values(&[A::KIND]) };
        Self { entries: Arc::new(entries), budget: Budget::new(A::KIND) }
    }
}

impl<A: Resident> Directory<A> {
    /// The actor for `key`. If there is none it is started on `thread`, or else on this one, so that
    /// whoever opened it reaches it with no thread to wake.
    pub fn open(
        &self,
        key: &A::Key,
        thread: Option<ArbiterHandle>,
        start: impl FnOnce(Residence<A>) -> A + Send + 'static,
    ) -> Handle<A> {
        let mut by_key = self.entries.by_key.lock();
        if let Some(handle) = by_key.get(key) {
            return handle.clone();
        }
        let (sender, receiver) = channel(0);
        let handle = Handle::new(Addr::new(sender), self.budget.clone());
        by_key.insert(key.clone(), handle.clone());
        drop(by_key);
        self.entries.running.inc();
        let residence =
            Residence { entries: self.entries.clone(), key: key.clone(), mailbox: Arc::downgrade(&handle.mailbox) };
        let run = move || drop(Context::with_receiver(receiver).run(start(residence)));
        match thread {
            Some(thread) => drop(thread.spawn_fn(run)),
            None => run(),
        }
        handle
    }

    /// The actor for `key`, if it is running.
    #[cfg(test)]
    fn find(&self, key: &A::Key) -> Option<Handle<A>> {
        self.entries.by_key.lock().get(key).cloned()
    }
}

/// An actor's place in its directory. No other actor is started for the key until this is dropped.
pub struct Residence<A: Resident> {
    entries: Arc<Entries<A>>,
    key: A::Key,
    mailbox: Weak<Mailbox>,
}

impl<A: Resident> Residence<A> {
    pub fn key(&self) -> &A::Key {
        &self.key
    }

    /// Leaves the directory if nobody holds a handle and no letter is outstanding. The actor must
    /// then stop: nothing more can reach it.
    pub fn retire(&self) -> bool {
        let mut by_key = self.entries.by_key.lock();
        self.mailbox.strong_count() == 1 && by_key.remove(&self.key).is_some()
    }
}

impl<A: Resident> Drop for Residence<A> {
    fn drop(&mut self) {
        self.entries.running.dec();
        let mut by_key = self.entries.by_key.lock();
        if by_key.get(&self.key).is_some_and(|handle| Arc::as_ptr(&handle.mailbox) == self.mailbox.as_ptr()) {
            by_key.remove(&self.key);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use actix::{Actor, ActorContext, Handler, System};
    use tokio::{sync::oneshot, task::yield_now, time::timeout};

    use super::*;
    use crate::{Letter, Postage};

    enum Mail {
        Hold,
        Release,
        Panic,
        Retire(oneshot::Sender<bool>),
    }

    struct Probe(Residence<Probe>, Vec<Postage>);

    impl Actor for Probe {
        type Context = Context<Self>;
    }

    impl Resident for Probe {
        const KIND: &str = "probe";
        type Key = u8;
        type Mail = Mail;
    }

    impl Handler<Letter<Self>> for Probe {
        type Result = ();

        fn handle(&mut self, Letter { mail, postage }: Letter<Self>, context: &mut Context<Self>) {
            match mail {
                Mail::Hold => self.1.push(postage),
                Mail::Release => self.1.clear(),
                Mail::Panic => panic!("as the test asked"),
                Mail::Retire(reply) => {
                    drop(postage);
                    let retired = self.0.retire();
                    reply.send(retired).unwrap();
                    if retired {
                        context.stop();
                    }
                }
            }
        }
    }

    fn open(directory: &Directory<Probe>, key: u8) -> Handle<Probe> {
        directory.open(&key, None, |residence| Probe(residence, Vec::new()))
    }

    #[test]
    fn g9_a_full_mailbox_holds_up_its_senders_and_no_other() {
        System::new().block_on(async {
            let directory = Directory::default();
            let full = open(&directory, 1);
            full.send(Mail::Hold, 8 << 20).await.unwrap();
            assert!(timeout(Duration::from_millis(20), full.send(Mail::Hold, 1)).await.is_err());
            open(&directory, 2).send(Mail::Hold, 1).await.unwrap();
            full.nudge(Mail::Release).unwrap();
            full.send(Mail::Hold, 1).await.unwrap();
        });
    }

    #[test]
    fn a_panic_costs_one_actor_and_the_next_caller_gets_a_new_one() {
        System::new().block_on(async {
            let directory = Directory::default();
            let (doomed, neighbour) = (open(&directory, 1), open(&directory, 2));
            doomed.nudge(Mail::Panic).unwrap();
            while directory.find(&1).is_some() {
                yield_now().await;
            }
            assert!(doomed.nudge(Mail::Release).is_err());
            assert!(neighbour.nudge(Mail::Release).is_ok() && open(&directory, 1).nudge(Mail::Release).is_ok());
        });
    }

    #[test]
    fn an_actor_retires_only_when_nobody_holds_it() {
        System::new().block_on(async {
            let directory = Directory::default();
            let retire = || {
                let (reply, retired) = oneshot::channel();
                open(&directory, 1).nudge(Mail::Retire(reply)).unwrap();
                retired
            };
            let held = open(&directory, 1);
            assert_eq!(retire().await, Ok(false));
            drop(held);
            assert_eq!(retire().await, Ok(true));
            assert!(directory.find(&1).is_none());
        });
    }
}
