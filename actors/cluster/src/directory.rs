//! The actors of one kind on this node.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use actix::{AsyncContext, Context};
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use crate::{Handle, Resident};

type Entries<A> = Mutex<HashMap<<A as Resident>::Key, Handle<A>>>;

pub struct Directory<A: Resident>(Arc<Entries<A>>);

impl<A: Resident> Default for Directory<A> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<A: Resident> Directory<A> {
    /// The actor for `key`. If there is none it is started on this thread, so that whoever opened
    /// it reaches it with no thread to wake.
    pub fn open(&self, key: &A::Key, start: impl FnOnce(Residence<A>) -> A) -> Handle<A> {
        let mut entries = self.0.lock();
        if let Some(handle) = entries.get(key) {
            return handle.clone();
        }
        let context = Context::new();
        let handle = Handle::new(context.address());
        entries.insert(key.clone(), handle.clone());
        drop(entries);
        let budget = Arc::downgrade(handle.budget());
        context.run(start(Residence { entries: self.0.clone(), key: key.clone(), budget }));
        handle
    }

    /// The actor for `key`, if it is running.
    pub fn find(&self, key: &A::Key) -> Option<Handle<A>> {
        self.0.lock().get(key).cloned()
    }
}

/// An actor's place in its directory. No other actor is started for the key until this is dropped.
pub struct Residence<A: Resident> {
    entries: Arc<Entries<A>>,
    key: A::Key,
    budget: Weak<Semaphore>,
}

impl<A: Resident> Residence<A> {
    pub fn key(&self) -> &A::Key {
        &self.key
    }

    /// Leaves the directory if nobody holds a handle and no letter is outstanding. The actor must
    /// then stop: nothing more can reach it.
    pub fn retire(&self) -> bool {
        let mut entries = self.entries.lock();
        self.budget.strong_count() == 1 && entries.remove(&self.key).is_some()
    }
}

impl<A: Resident> Drop for Residence<A> {
    fn drop(&mut self) {
        let mut entries = self.entries.lock();
        if entries.get(&self.key).is_some_and(|handle| Arc::as_ptr(handle.budget()) == self.budget.as_ptr()) {
            entries.remove(&self.key);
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
        directory.open(&key, |residence| Probe(residence, Vec::new()))
    }

    #[test]
    fn g9_a_full_mailbox_holds_up_its_senders_and_no_other() {
        System::new().block_on(async {
            let directory = Directory::default();
            let full = open(&directory, 1);
            full.send(Mail::Hold, usize::MAX / 2).await.unwrap();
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
