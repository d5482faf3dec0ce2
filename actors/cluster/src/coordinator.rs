//! This node's part in placing the shards. It reads the truth from Postgres, does what follows from
//! it, and reads again: each second, and at once when another node says that something has changed.
//!
//! No node leads. Each fences whom it finds gone, takes the free shards that are rightfully its own,
//! and gives up those that are not: it stops their actors, waits for their commits, and releases them.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use plenum_persistence::{
    Connection, Error,
    node::{Holding, Node},
};
use plenum_protocol::ids::Incarnation;
use tokio::time::{sleep, timeout};

use crate::{
    Cluster, Role, Tenure, metrics,
    placement::{Placement, SHARDS, Seat, rightful},
};

const PERIOD: Duration = Duration::from_secs(1);
const RETRY: Duration = Duration::from_millis(100);
/// A link to Postgres that has gone silent is given up this soon.
const PATIENCE: Duration = Duration::from_secs(2);

pub struct Coordinator {
    cluster: Arc<Cluster>,
    /// Its own, so that a busy API cannot make this node look cut off.
    connection: Option<Connection>,
    has_joined: bool,
    held: HashMap<i16, Arc<Tenure>>,
    releasing: Vec<(Holding, Weak<Tenure>)>,
    nodes: Vec<Node>,
}

enum Step {
    /// Something was changed, so it is time to read again.
    Acted,
    Settled,
    Ended,
}

impl Coordinator {
    pub async fn start(cluster: Arc<Cluster>) -> Result<(), Error> {
        let (held, releasing, nodes) = Default::default();
        let mut coordinator = Self { cluster, connection: None, has_joined: false, held, releasing, nodes };
        // Nodes that start together may get in each other's way.
        let deadline = Instant::now() + 5 * PATIENCE;
        while let Err(error) = coordinator.settle().await {
            if Instant::now() > deadline {
                return Err(error);
            }
            sleep(RETRY).await;
        }
        actix::spawn(coordinator.run());
        Ok(())
    }

    async fn run(mut self) {
        loop {
            let pause = match self.settle().await {
                Ok(Step::Ended) => break,
                Ok(_) => PERIOD,
                Err(error) => {
                    tracing::debug!("cannot review the shards: {error}");
                    RETRY
                }
            };
            let _ = timeout(pause, self.cluster.review.notified()).await;
        }
        self.lose_everything();
        self.cluster.ended.cancel();
    }

    async fn settle(&mut self) -> Result<Step, Error> {
        let mut database = match self.connection.take() {
            Some(connection) => connection,
            None => timeout(PATIENCE, self.cluster.database.connect())
                .await
                .map_err(|_| Error::Unavailable("it did not answer".into()))??,
        };
        database.patience = PATIENCE;
        loop {
            let step = self.step(&mut database).await;
            self.publish();
            match step? {
                Step::Acted => self.cluster.switchboard.announce_change(),
                Step::Ended => return Ok(Step::Ended),
                Step::Settled => break,
            }
        }
        self.connection = Some(database);
        Ok(Step::Settled)
    }

    async fn step(&mut self, database: &mut Connection) -> Result<Step, Error> {
        let (cluster, me, asked) = (self.cluster.clone(), self.cluster.switchboard.me(), Instant::now());
        if cluster.leaving.is_cancelled() {
            database.leave(me).await?;
            cluster.switchboard.announce_change();
            // Long enough for that to be published.
            sleep(Duration::from_millis(5)).await;
            return Ok(Step::Ended);
        }
        self.nodes = database.nodes().await?;
        let others: Vec<Incarnation> =
            self.nodes.iter().map(|node| node.incarnation).filter(|node| *node != me).collect();
        cluster.switchboard.keep_only(&others, asked);
        let (suspects, is_connected) = {
            let mut liveness = cluster.liveness.lock();
            liveness.postgres_answered = Some(Instant::now());
            liveness.watch(&others);
            (
                if cluster.bus.is_some() { liveness.suspects() } else { others },
                cluster.bus.is_none() || liveness.connected_as == Some(me),
            )
        };

        let Some(own) = self.nodes.iter().find(|node| node.incarnation == me) else {
            return self.join(database, is_connected).await;
        };
        self.has_joined = true;
        if cluster.draining.is_cancelled() && !own.draining {
            return database.begin_draining(me).await.map(|()| Step::Acted);
        }
        if let Some(suspect) = suspects.first() {
            if database.fence(*suspect, me).await? && cluster.bus.is_some() {
                tracing::warn!(node = %suspect, "fenced a node that has gone silent");
                metrics::FENCED.inc();
            }
            return Ok(Step::Acted);
        }
        self.move_shards(database, me, is_connected).await
    }

    /// This node has no row: it has not joined yet, or it has been fenced.
    async fn join(&mut self, database: &mut Connection, is_connected: bool) -> Result<Step, Error> {
        let cluster = self.cluster.clone();
        if std::mem::take(&mut self.has_joined) {
            self.lose_everything();
            if cluster.bus.is_none() {
                return Ok(Step::Ended);
            }
            tracing::warn!("this node was fenced, and will join again");
            cluster.switchboard.become_another(Incarnation::generate());
        } else if is_connected {
            // Set first, since an incarnation that may have had a row must never get a second.
            self.has_joined = cluster.bus.is_some();
            database.join(cluster.switchboard.me(), &cluster.address, cluster.role.as_str()).await?;
            return Ok(Step::Acted);
        }
        Ok(Step::Settled)
    }

    async fn move_shards(
        &mut self,
        database: &mut Connection,
        me: Incarnation,
        is_connected: bool,
    ) -> Result<Step, Error> {
        let is_host = |node: &&Node| node.role != Role::Gateway.as_str() && !node.draining;
        let hosts: Vec<Incarnation> = self.nodes.iter().filter(is_host).map(|node| node.incarnation).collect();
        let rightful = |shard: i16| rightful(shard as usize, &hosts);

        let given_up = {
            let liveness = self.cluster.liveness.lock();
            let goes = |shard: &i16| {
                !hosts.contains(&me) || rightful(*shard).is_some_and(|heir| heir != me && liveness.is_lively(heir))
            };
            self.held.extract_if(|shard, _| goes(shard)).collect::<Vec<_>>()
        };
        self.releasing.extend(given_up.into_iter().map(|(_, tenure)| tenure.end()));
        let is_quiet = |(_, tenure): &&(Holding, Weak<Tenure>)| tenure.strong_count() == 0;
        let quiet: Vec<Holding> = self.releasing.iter().filter(is_quiet).map(|(holding, _)| *holding).collect();
        if !quiet.is_empty() {
            database.release_shards(me, &quiet).await?;
            self.releasing.retain(|(holding, _)| !quiet.contains(holding));
            metrics::MOVES.with_label_values(&["released"]).inc_by(quiet.len() as u64);
            return Ok(Step::Acted);
        }

        // Postgres may also have a shard down as this node's from a statement whose answer was lost.
        let mut holders = [None; SHARDS];
        self.nodes.iter().for_each(|node| {
            node.shards.iter().for_each(|shard| holders[*shard as usize % SHARDS] = Some(node.incarnation))
        });
        let is_known =
            |shard: &i16| self.held.contains_key(shard) || self.releasing.iter().any(|((known, _), _)| known == shard);
        let is_ours =
            |shard: &i16| holders[*shard as usize].or_else(|| rightful(*shard).filter(|_| is_connected)) == Some(me);
        let wanted: Vec<i16> = (0..SHARDS as i16).filter(|shard| is_ours(shard) && !is_known(shard)).collect();
        if wanted.is_empty() {
            return Ok(Step::Settled);
        }
        let taken = database.take_shards(me, &wanted).await?;
        metrics::MOVES.with_label_values(&["taken"]).inc_by(taken.len() as u64);
        self.held
            .extend(taken.iter().map(|holding| (holding.0, Tenure::new(me, *holding, self.cluster.review.clone()))));
        if taken.is_empty() {
            sleep(RETRY / 10).await;
        }
        Ok(Step::Acted)
    }

    fn lose_everything(&mut self) {
        metrics::MOVES.with_label_values(&["lost"]).inc_by(self.held.len() as u64);
        self.held.drain().for_each(|(_, tenure)| drop(tenure.end()));
        self.releasing.clear();
        self.nodes.clear();
        self.publish();
    }

    fn publish(&self) {
        let me = self.cluster.switchboard.me();
        let is_member = self.nodes.iter().any(|node| node.incarnation == me);
        let others = self.nodes.iter().filter(|node| is_member && node.incarnation != me);
        let mut seats = vec![Seat::Empty; SHARDS];
        for node in others.clone() {
            node.shards.iter().for_each(|shard| seats[*shard as usize % SHARDS] = Seat::There(node.incarnation));
        }
        self.held
            .iter()
            .for_each(|(shard, tenure)| seats[*shard as usize % SHARDS] = Seat::Here(Arc::downgrade(tenure)));
        metrics::NODES.set(self.nodes.len() as i64);
        metrics::HELD.set(self.held.len() as i64);

        let has_company = others.clone().any(|node| !node.draining);
        let placement = Placement { seats, is_member, has_company, holdings: self.held.len() + self.releasing.len() };
        self.cluster.placement.send_if_modified(|known| {
            *known != placement && {
                *known = placement;
                true
            }
        });
    }
}
