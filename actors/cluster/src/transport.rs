//! The connection to Redis. Each incarnation has one channel of its own, for its links' packets, and
//! all share one more for heartbeats. A message is a version, a kind, its sender, and then its body.

use std::{
    cell::Cell,
    collections::HashMap,
    convert::Infallible,
    pin::pin,
    sync::Arc,
    time::{Duration, Instant},
};

use plenum_persistence::bus::{Bus, BusError, Publisher, Subscription};
use plenum_protocol::ids::Incarnation;
use tokio::time::{sleep, sleep_until};

use crate::{Cluster, Line, Listener, Shard, liveness::BEAT, metrics, switchboard::Packet};

/// Nodes ignore each other's messages unless this is the same.
const VERSION: u8 = 1;
const EVERYONE: &str = "plenum:nodes";

const PACKET: u8 = 0;
const HEARTBEAT: u8 = 1;
/// A heartbeat from a node that cannot reach Postgres.
const AILING: u8 = 2;
/// The sender has changed something in Postgres.
const NEWS: u8 = 3;

const RECONNECT: Duration = Duration::from_millis(100);
const START_PATIENCE: Duration = Duration::from_secs(3);
/// A connection on which this many of the node's own heartbeats have not come back is dead.
const LOST_BEATS: u32 = 4;

fn channel(node: Incarnation) -> String {
    format!("plenum:node:{node}")
}

struct Connected {
    me: Incarnation,
    publisher: Publisher,
    subscription: Subscription,
}

async fn connect(cluster: &Cluster, bus: &Bus) -> Result<Connected, BusError> {
    let me = cluster.switchboard.me();
    let (publisher, subscription) = bus.connect(&[EVERYONE, &channel(me)]).await?;
    note_connection(cluster, Some(me));
    Ok(Connected { me, publisher, subscription })
}

fn note_connection(cluster: &Cluster, me: Option<Incarnation>) {
    cluster.liveness.lock().connected(me);
    metrics::REDIS.set(me.is_some().into());
    cluster.review.notify_one();
}

/// Returns once it has connected. From then on it connects again whenever it must.
pub async fn start(cluster: Arc<Cluster>, bus: Bus) -> Result<(), BusError> {
    let deadline = Instant::now() + START_PATIENCE;
    let mut connected = loop {
        match connect(&cluster, &bus).await {
            Err(_) if Instant::now() < deadline => sleep(RECONNECT).await,
            outcome => break outcome?,
        }
    };
    actix::spawn(async move {
        loop {
            let trouble = serve(&cluster, connected).await;
            note_connection(&cluster, None);
            trouble.iter().for_each(|why| tracing::warn!("lost Redis: {why}"));
            connected = loop {
                match connect(&cluster, &bus).await {
                    Ok(connected) => break connected,
                    Err(_) => sleep(RECONNECT).await,
                }
            };
            trouble.iter().for_each(|_| tracing::info!("connected to Redis again"));
        }
    });
    Ok(())
}

/// Returns what went wrong, or `None` if this node has become another incarnation.
async fn serve(cluster: &Cluster, Connected { me, mut publisher, mut subscription }: Connected) -> Option<String> {
    let unanswered_beats = Cell::new(0);
    let receiving = async {
        while let Some(message) = subscription.next().await.filter(|_| cluster.switchboard.me() == me) {
            if receive(cluster, me, message.bytes()) == Some(true) {
                unanswered_beats.set(0);
            }
        }
        "it closed the connection".to_owned()
    };
    let trouble = tokio::select! {
        biased;
        trouble = receiving => trouble,
        Err(trouble) = send(cluster, me, &mut publisher, &unanswered_beats) => trouble,
    };
    (cluster.switchboard.me() == me).then_some(trouble)
}

/// Returns whether it was this node's own heartbeat.
fn receive(cluster: &Cluster, me: Incarnation, message: &[u8]) -> Option<bool> {
    let ([VERSION, kind], rest) = message.split_first_chunk()? else { return None };
    let (from, body) = rest.split_first_chunk()?;
    let from = Incarnation::from_u128(u128::from_be_bytes(*from));
    if *kind == PACKET {
        return cluster
            .switchboard
            .receive(from, body, &|shard, opening, line| accept(cluster, shard, opening, line))
            .ok()
            .map(|()| false);
    }
    let mut liveness = cluster.liveness.lock();
    let needs_review = match (*kind, from == me) {
        (HEARTBEAT | AILING, true) => {
            liveness.heard_self();
            !liveness.suspects().is_empty()
        }
        (HEARTBEAT | NEWS, false) => liveness.heard(from) || *kind == NEWS,
        _ => false,
    };
    if needs_review {
        cluster.review.notify_one();
    }
    Some(from == me)
}

fn accept(cluster: &Cluster, shard: Shard, opening: &[u8], line: Line) -> Option<Arc<dyn Listener>> {
    match cluster.host.get().filter(|_| cluster.tenure(shard).is_some()) {
        Some(host) => host.clone().accept(opening, line),
        None => {
            line.refuse();
            None
        }
    }
}

async fn send(
    cluster: &Cluster,
    me: Incarnation,
    publisher: &mut Publisher,
    unanswered_beats: &Cell<u32>,
) -> Result<Infallible, String> {
    let head = |kind: u8| [&[VERSION, kind][..], &me.as_u128().to_be_bytes()].concat();
    let to_everyone = |kind| Packet { to: None, bytes: head(kind), is_overdue: false };
    let (packet_head, switchboard) = (head(PACKET), &cluster.switchboard);
    let (mut next_beat, mut channels) = (Instant::now(), HashMap::new());
    let mut alarm = pin!(sleep_until(next_beat.into()));
    while switchboard.me() == me {
        let (now, mut packets) = (Instant::now(), Vec::new());
        if now >= next_beat {
            if unanswered_beats.replace(unanswered_beats.get() + 1) >= LOST_BEATS {
                return Err("it has stopped delivering".into());
            }
            next_beat = now + BEAT;
            packets.push(to_everyone(if cluster.liveness.lock().is_healthy() { HEARTBEAT } else { AILING }));
            channels.clear();
        }
        packets.extend(switchboard.take_news().then(|| to_everyone(NEWS)));
        let deadline = switchboard.poll(&packet_head, &mut packets).map_or(next_beat, |due| due.min(next_beat));
        if packets.is_empty() {
            if alarm.deadline() != deadline.into() {
                alarm.as_mut().reset(deadline.into());
            }
            tokio::select! {
                biased;
                () = switchboard.outgoing.notified() => {}
                () = &mut alarm => alarm.as_mut().reset(next_beat.into()),
            }
            continue;
        }

        for Packet { to, bytes, is_overdue } in packets {
            let channel = channels.entry(to).or_insert_with(|| to.map_or(EVERYONE.into(), channel));
            publisher.publish(channel, &bytes).await.map_err(|error| error.to_string())?;
            metrics::PUBLISHED.inc();
            // Redis drops a killed node's subscription at once, long before its lease would end.
            if let (Some(node), true) = (to, is_overdue)
                && !publisher.is_heard(channel).await.map_err(|error| error.to_string())?
            {
                cluster.liveness.lock().unreachable(node);
                cluster.review.notify_one();
            }
        }
    }
    Err("this node has become another".into())
}
