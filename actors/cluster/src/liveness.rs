//! Deciding that another node is gone.
//!
//! Silence is counted in this node's own heartbeats that have come back to it through Redis, not in
//! time. So a node that was frozen, or cut off from Redis, blames nobody for what it did not hear, and
//! after Redis comes back nobody is suspected for a whole lease. A node that cannot reach Postgres
//! counts as silent, and suspects nobody.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use plenum_protocol::ids::Incarnation;

pub const BEAT: Duration = Duration::from_millis(500);
/// The lease, in heartbeats.
const LEASE: u32 = 4;
/// The coordinator asks Postgres each second.
const LOST_POSTGRES: Duration = Duration::from_millis(2500);

#[derive(Default)]
pub struct Liveness {
    peers: HashMap<Incarnation, Peer>,
    /// The incarnation that this node is subscribed as, while it is connected to Redis.
    pub connected_as: Option<Incarnation>,
    pub postgres_answered: Option<Instant>,
}

#[derive(Default)]
struct Peer {
    silence: u32,
    /// Whether it has been heard on this node's present connection to Redis.
    was_heard: bool,
}

impl Liveness {
    pub fn is_healthy(&self) -> bool {
        self.postgres_answered.is_some_and(|at| at.elapsed() < LOST_POSTGRES)
    }

    /// Sets who there is, by Postgres.
    pub fn watch(&mut self, members: &[Incarnation]) {
        self.peers.retain(|node, _| members.contains(node));
        members.iter().for_each(|node| _ = self.peers.entry(*node).or_default());
    }

    pub fn connected(&mut self, node: Option<Incarnation>) {
        self.connected_as = node;
        self.peers.values_mut().for_each(|peer| *peer = Peer::default());
    }

    /// Returns whether that is news.
    pub fn heard(&mut self, node: Incarnation) -> bool {
        self.peers
            .insert(node, Peer { silence: 0, was_heard: true })
            .is_none_or(|old| !old.was_heard || old.silence > 1)
    }

    pub fn heard_self(&mut self) {
        let is_healthy = self.is_healthy();
        self.peers.values_mut().for_each(|peer| peer.silence = if is_healthy { peer.silence + 1 } else { 0 });
    }

    /// Redis had no subscriber for a node. One that has not been heard may only be slower to connect again.
    pub fn unreachable(&mut self, node: Incarnation) {
        self.peers.get_mut(&node).into_iter().filter(|peer| peer.was_heard).for_each(|peer| peer.silence = LEASE + 1);
    }

    /// Whether shards may be handed to it.
    pub fn is_lively(&self, node: Incarnation) -> bool {
        self.peers.get(&node).is_some_and(|peer| peer.was_heard && peer.silence <= 1)
    }

    pub fn suspects(&self) -> Vec<Incarnation> {
        self.peers.iter().filter(|(_, peer)| peer.silence > LEASE).map(|(node, _)| *node).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn watching() -> (Liveness, Incarnation) {
        let (mut liveness, peer) =
            (Liveness { postgres_answered: Some(Instant::now()), ..Liveness::default() }, Incarnation::generate());
        liveness.watch(&[peer]);
        (liveness, peer)
    }

    #[test]
    fn a_silent_node_is_suspected_after_a_lease_that_starts_again_with_redis() {
        let (mut liveness, peer) = watching();
        (0..LEASE).for_each(|_| liveness.heard_self());
        liveness.connected(None);
        (0..LEASE).for_each(|_| liveness.heard_self());
        assert_eq!(liveness.suspects(), []);
        liveness.heard_self();
        assert_eq!(liveness.suspects(), [peer]);
    }

    #[test]
    fn a_missing_subscriber_counts_only_for_a_node_that_was_heard() {
        let (mut liveness, peer) = watching();
        liveness.unreachable(peer);
        assert_eq!(liveness.suspects(), []);
        liveness.heard(peer);
        liveness.unreachable(peer);
        assert_eq!(liveness.suspects(), [peer]);
    }

    #[test]
    fn a_node_without_postgres_suspects_nobody() {
        let (mut liveness, _) = watching();
        liveness.postgres_answered = None;
        (0..3 * LEASE).for_each(|_| liveness.heard_self());
        assert_eq!(liveness.suspects(), []);
    }
}
