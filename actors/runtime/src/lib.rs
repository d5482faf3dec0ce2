//! The document, room and agent actors. The gateway reaches them only through [`Runtime`] and the
//! handles that it gives out, which do not say where an actor lives.

pub mod agent;
pub mod document;
pub mod room;

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use actix::{Actor, ActorContext, AsyncContext, Context};
use plenum_cluster::{Directory, Handle, Residence, Resident};
use plenum_persistence::{Database, Error};
use plenum_protocol::{Problem, ids::Incarnation};
use plenum_providers::model::Models;
use tokio::{
    sync::{Notify, oneshot},
    time::{sleep, timeout},
};

use self::{
    agent::{Agent, Toolbox},
    document::{Document, Log},
    room::Room,
};

/// How long a caller waits for an actor. The work may still happen, which is what receipts are for.
const PATIENCE: Duration = Duration::from_secs(30);
/// How often an actor with nothing to do looks whether it can stop.
const IDLE: Duration = Duration::from_secs(15);
/// How often this node looks for runs that nothing has woken, and whether it has been replaced.
const SWEEP: Duration = Duration::from_secs(3);

pub struct Runtime {
    database: Database,
    node: Incarnation,
    models: Models,
    /// Whether this is one person's own machine, where the owner may use a model on loopback.
    personal: bool,
    toolbox: OnceLock<Arc<dyn Toolbox>>,
    log: Arc<Log>,
    documents: Directory<Document>,
    rooms: Directory<Room>,
    agents: Directory<Agent>,
    replaced: Notify,
}

impl Runtime {
    /// Takes over from whichever node had the database before.
    pub async fn new(database: Database, models: Models, personal: bool) -> Result<Arc<Self>, Error> {
        let node = Incarnation::generate();
        database.take_over(node).await?;
        let log = Log::start(database.clone(), node);
        let (toolbox, documents, rooms, agents, replaced) = Default::default();
        Ok(Arc::new(Self { database, node, models, personal, toolbox, log, documents, rooms, agents, replaced }))
    }

    /// Begins the work that goes on with nobody connected.
    pub fn start(self: &Arc<Self>, toolbox: Arc<dyn Toolbox>) {
        self.toolbox.get_or_init(|| toolbox);
        let runtime = self.clone();
        actix::spawn(async move {
            while runtime.database.is_current(runtime.node).await.unwrap_or(true) {
                let _ = runtime.wake_waiting_contexts().await;
                sleep(SWEEP).await;
            }
            runtime.replaced.notify_one();
        });
    }

    /// Resolves once another node has taken this one's place. From then on nothing here can commit (G2).
    pub async fn replaced(&self) {
        self.replaced.notified().await;
    }

    /// Resolves once every edit that has been taken in is committed.
    pub async fn flush(&self) {
        self.log.flush().await;
    }
}

type Reply<T> = oneshot::Sender<Result<T, Problem>>;

/// Sends an actor mail that carries a [`Reply`], and waits for that.
async fn ask<A: Resident, T>(
    actor: Handle<A>,
    bytes: usize,
    mail: impl FnOnce(Reply<T>) -> A::Mail,
) -> Result<T, Problem> {
    let (reply, answer) = oneshot::channel();
    let asked = async {
        actor.send(mail(reply), bytes).await.ok()?;
        answer.await.ok()
    };
    timeout(PATIENCE, asked)
        .await
        .ok()
        .flatten()
        .unwrap_or_else(|| Err(Problem::unavailable("Plenum could not finish this in time.")))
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

/// Stops an actor once nobody holds a handle to it.
fn retire_when_idle<A: Resident + Actor<Context = Context<A>>>(
    context: &mut Context<A>,
    residence: fn(&A) -> &Residence<A>,
) {
    context.run_interval(IDLE, move |actor, context| {
        if residence(actor).retire() {
            context.stop();
        }
    });
}
