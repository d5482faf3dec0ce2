//! The document, room and agent actors. The gateway reaches them only through [`Runtime`] and the
//! handles that it gives out, which do not say where an actor lives.

pub mod agent;
mod call;
pub mod document;
mod metrics;
pub mod room;

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use actix::{ActorContext, ActorFutureExt, AsyncContext, Context, WrapFuture};
use plenum_cluster::{Cluster, Directory, Residence, Resident, Tenure};
use plenum_persistence::{Database, Error};
use plenum_providers::model::Models;
use tokio::time::{sleep, timeout};

use self::{
    agent::{Agent, Toolbox},
    document::{Document, Log},
    room::{Feeds, Room},
};

/// How often an actor with nothing to do looks whether it can stop.
const IDLE: Duration = Duration::from_secs(15);
/// How often this node looks for runs that nothing has woken.
const SWEEP: Duration = Duration::from_secs(3);

pub struct Runtime {
    database: Database,
    cluster: Arc<Cluster>,
    models: Models,
    /// Whether this is one person's own machine, where the owner may use a model on loopback.
    personal: bool,
    toolbox: OnceLock<Arc<dyn Toolbox>>,
    log: Arc<Log>,
    feeds: Feeds,
    documents: Directory<Document>,
    rooms: Directory<Room>,
    agents: Directory<Agent>,
}

impl Runtime {
    pub fn new(database: Database, cluster: Arc<Cluster>, models: Models, personal: bool) -> Arc<Self> {
        metrics::register();
        let log = Log::start(database.clone());
        let (toolbox, feeds, documents, rooms, agents) = Default::default();
        Arc::new(Self { database, cluster, models, personal, toolbox, log, feeds, documents, rooms, agents })
    }

    /// Begins the work that goes on with nobody connected. A shard's new holder picks that up as it takes the shard.
    pub fn start(self: &Arc<Self>, toolbox: Arc<dyn Toolbox>) {
        self.toolbox.get_or_init(|| toolbox);
        let (runtime, mut moves) = (self.clone(), self.cluster.moves());
        actix::spawn(async move {
            loop {
                let _ = runtime.wake_waiting_contexts().await;
                let _ = timeout(SWEEP, moves()).await;
            }
        });
    }

    /// Whether edits are coming in faster than they can be committed.
    pub fn is_overloaded(&self) -> bool {
        self.documents.budget.is_nearly_spent()
    }

    /// Resolves once every edit that this node has taken from a client is committed.
    pub async fn flush(&self) {
        while !self.documents.budget.is_clear() {
            sleep(Duration::from_millis(2)).await;
        }
    }
}

/// Tries until Postgres gives an answer. `attempt` must be safe to repeat, and is told when it is being repeated.
async fn persistently<T>(mut attempt: impl AsyncFnMut(bool) -> Result<T, Error>) -> Result<T, Error> {
    let (mut pause, mut again) = (Duration::from_millis(10), false);
    loop {
        match attempt(again).await {
            Err(Error::Unavailable(_)) => sleep(pause).await,
            outcome => return outcome,
        }
        (pause, again) = ((pause * 2).min(Duration::from_millis(250)), true);
    }
}

/// Stops an actor when its shard moves, or once nobody holds a handle to it.
fn live_under<A: Resident>(tenure: &Tenure, actor: &A, context: &mut Context<A>, residence: fn(&A) -> &Residence<A>) {
    context.spawn(tenure.ending().into_actor(actor).map(|(), _, context| context.terminate()));
    context.run_interval(IDLE, move |actor, context| {
        if residence(actor).retire() {
            context.terminate();
        }
    });
}
