//! Where actors live, and how they are reached. It knows nothing of the product.
//!
//! An actor's key hashes to a [`Shard`], and Postgres says which node holds each shard. On that node
//! the actor works under a [`Tenure`]. From any other it is reached by a [`Line`] through Redis.
//! Within a node, a [`Directory`] starts an actor when it is first wanted, and a [`Handle`] bounds
//! its mailbox.

mod coordinator;
mod directory;
mod link;
mod liveness;
mod mailbox;
mod metrics;
mod placement;
mod switchboard;
mod tenure;
mod threads;
pub mod trace;
mod transport;

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use bytes::Bytes;
pub use directory::{Directory, Residence};
pub use mailbox::{Budget, Gone, Handle, Letter, Postage, Resident};
use parking_lot::Mutex;
pub use placement::{Locator, Route, SHARDS, Shard};
use plenum_persistence::{
    Database, Error,
    bus::{Bus, BusError},
};
use plenum_protocol::ids::Incarnation;
pub use switchboard::{Line, Listener, decode, encode};
pub use tenure::Tenure;
pub use threads::{Arrivals, Threads, live_runtime};
use tokio::{
    sync::{Notify, watch},
    time::timeout,
};
use tokio_util::sync::CancellationToken;

use self::{coordinator::Coordinator, liveness::Liveness, placement::Placement, switchboard::Switchboard};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    All,
    /// Holds no shard.
    Gateway,
    /// Serves no client.
    Actors,
}

impl Role {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::All => "all",
            Self::Gateway => "gateway",
            Self::Actors => "actors",
        }
    }
}

/// What runs the actors on this node.
pub trait Host: Send + Sync {
    /// Another node has opened a line to a shard that this one holds. Dropping `line` closes it.
    fn accept(self: Arc<Self>, opening: &[u8], line: Line) -> Option<Arc<dyn Listener>>;
}

#[derive(Debug, thiserror::Error)]
pub enum JoinError {
    #[error("cannot use the Redis in REDIS_URL: {0}")]
    Redis(#[from] BusError),
    #[error(transparent)]
    Database(#[from] Error),
}

pub struct Cluster {
    database: Database,
    bus: Option<Bus>,
    role: Role,
    address: String,
    placement: watch::Sender<Placement>,
    switchboard: Arc<Switchboard>,
    liveness: Mutex<Liveness>,
    host: OnceLock<Arc<dyn Host>>,
    /// Has the coordinator look again now.
    review: Arc<Notify>,
    draining: CancellationToken,
    leaving: CancellationToken,
    /// The coordinator has stopped: this node has left, or was replaced and cannot come back.
    ended: CancellationToken,
    /// For sync sockets and documents.
    pub live: Threads,
    /// For HTTP, and for all else that may keep a thread busy for a while.
    pub workers: Threads,
}

impl Cluster {
    /// With no `bus` this is the only node, and it takes over from any other.
    pub fn new(database: Database, bus: Option<Bus>, role: Role, address: String) -> Arc<Self> {
        metrics::register();
        let (placement, liveness, host, review, draining, leaving, ended) = Default::default();
        let switchboard = Switchboard::new(Incarnation::generate());
        Arc::new(Self {
            database,
            bus,
            role,
            address,
            placement,
            switchboard,
            liveness,
            host,
            review,
            draining,
            leaving,
            ended,
            live: Threads::live(),
            workers: Threads::default(),
        })
    }

    /// Returns once this node is a member. Its shards may come a moment later.
    pub async fn join(self: &Arc<Self>, host: Arc<dyn Host>) -> Result<(), JoinError> {
        self.host.get_or_init(|| host);
        if let Some(bus) = &self.bus {
            transport::start(self.clone(), bus.clone()).await?;
        }
        Ok(Coordinator::start(self.clone()).await?)
    }

    pub fn role(&self) -> Role {
        self.role
    }

    /// Whether this node can reach every actor, as far as it knows, and is not about to stop.
    pub fn is_ready(&self) -> bool {
        self.placement.borrow().is_member && !self.draining.is_cancelled()
    }

    /// Asks on a connection from the pool, unless those are all busy and Postgres has answered lately.
    pub async fn reaches_postgres(&self) -> bool {
        let asked = timeout(Duration::from_millis(250), self.database.is_reachable()).await;
        asked.unwrap_or_else(|_| self.liveness.lock().is_healthy())
    }

    /// Whether another node could take over this one's shards and clients.
    pub fn has_company(&self) -> bool {
        self.placement.borrow().has_company
    }

    pub fn locate(&self, shard: Shard) -> Locator {
        Locator::new(self.placement.subscribe(), shard)
    }

    /// This node's tenure of `shard`, if it holds that now.
    pub fn tenure(&self, shard: Shard) -> Option<Arc<Tenure>> {
        if let Some(Route::Here(tenure)) = self.placement.borrow().route(shard) { Some(tenure) } else { None }
    }

    /// Resolves each time that any shard has moved.
    pub fn moves(&self) -> impl AsyncFnMut() + use<> {
        let mut placement = self.placement.subscribe();
        async move || drop(placement.changed().await)
    }

    /// Opens a line to `shard` on `node`. If that node does not hold it, the listener is told that the line closed unopened.
    pub fn open(&self, node: Incarnation, shard: Shard, opening: &Bytes, listener: Arc<dyn Listener>) -> Line {
        self.switchboard.open(node, shard, opening, listener)
    }

    /// Turns unready and hands over every shard, waiting at most `patience` for their actors to commit.
    pub async fn drain(&self, patience: Duration) {
        self.draining.cancel();
        self.review.notify_one();
        let _ = timeout(patience, self.placement.subscribe().wait_for(|placement| placement.holdings == 0)).await;
    }

    /// Fences this node, so that nobody waits for it.
    pub async fn leave(&self, patience: Duration) {
        self.leaving.cancel();
        self.review.notify_one();
        let _ = timeout(patience, self.ended.cancelled()).await;
    }

    /// Resolves if this node has no Redis and another has taken its place. One with Redis joins again instead.
    pub async fn replaced(&self) {
        self.ended.cancelled().await;
    }
}
