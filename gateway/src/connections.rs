//! The open sockets and streams, so that each can be ended when its credential is revoked (G4) or
//! the server stops.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use plenum_persistence::{Database, Error};
use plenum_protocol::ids::CredentialId;
use tokio::time::sleep;

/// Asking Postgres catches a revocation however and wherever it was made.
const CHECK_PERIOD: Duration = Duration::from_secs(1);
const ENDING_STEP: Duration = Duration::from_millis(10);
const ENDED_IN_A_STEP: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Revoked,
    Restarting,
}

pub trait Endable: Send + Sync {
    fn end(&self, why: Ending);
}

#[derive(Default)]
pub struct Connections(Mutex<State>);

#[derive(Default)]
struct State {
    next: u64,
    /// Under `None` are those that only a restart ends.
    open: HashMap<Option<CredentialId>, HashMap<u64, Arc<dyn Endable>>>,
    stopping: bool,
}

/// Keeps a connection on the list until it is dropped.
pub struct Registration {
    connections: Arc<Connections>,
    credential: Option<CredentialId>,
    number: u64,
}

impl Connections {
    pub fn watching(database: Database) -> Arc<Self> {
        let connections = Arc::new(Self::default());
        let watched = connections.clone();
        actix_web::rt::spawn(async move {
            loop {
                sleep(CHECK_PERIOD).await;
                // While Postgres is away nothing can be revoked, and nobody new is admitted.
                let _ = watched.end_revoked(&database).await;
            }
        });
        connections
    }

    pub fn register(self: &Arc<Self>, credential: Option<CredentialId>, connection: Arc<dyn Endable>) -> Registration {
        let mut state = self.0.lock();
        if state.stopping {
            connection.end(Ending::Restarting);
        }
        state.next += 1;
        let number = state.next;
        state.open.entry(credential).or_default().insert(number, connection);
        Registration { connections: self.clone(), credential, number }
    }

    async fn end_revoked(&self, database: &Database) -> Result<(), Error> {
        let in_use: Vec<CredentialId> = self.0.lock().open.keys().flatten().copied().collect();
        if in_use.is_empty() {
            return Ok(());
        }
        let live: HashSet<_> = database.connect().await?.live_credentials(&in_use).await?.into_iter().collect();
        let state = self.0.lock();
        let revoked = in_use.into_iter().filter(|credential| !live.contains(credential));
        revoked
            .filter_map(|it| state.open.get(&Some(it)))
            .flat_map(HashMap::values)
            .for_each(|it| it.end(Ending::Revoked));
        Ok(())
    }

    pub fn is_stopping(&self) -> bool {
        self.0.lock().stopping
    }

    pub fn refuse_new(&self) {
        self.0.lock().stopping = true;
    }

    /// Ends them a few at a time, so that they do not all reach the other nodes at once, but within
    /// `longest`. Resolves when all have ended.
    pub async fn end_all(&self, longest: Duration) {
        let all: Vec<_> = self.0.lock().open.values().flat_map(HashMap::values).cloned().collect();
        let steps = (longest.as_millis() / ENDING_STEP.as_millis()).max(1) as usize;
        for some in all.chunks(all.len().div_ceil(steps).max(ENDED_IN_A_STEP)) {
            some.iter().for_each(|connection| connection.end(Ending::Restarting));
            sleep(ENDING_STEP).await;
        }
        drop(all);
        while !self.0.lock().open.is_empty() {
            sleep(Duration::from_millis(2)).await;
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let open = &mut self.connections.0.lock().open;
        if let Some(same) = open.get_mut(&self.credential)
            && same.remove(&self.number).is_some()
            && same.is_empty()
        {
            open.remove(&self.credential);
        }
    }
}
