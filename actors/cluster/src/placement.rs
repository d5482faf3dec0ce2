//! Which shard a key is in, which node should hold it, and which does.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use plenum_protocol::ids::Incarnation;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokio::{sync::watch, time::timeout};

use crate::Tenure;

/// As many as the `shards` table has rows.
pub const SHARDS: usize = 1024;
/// How long a caller that was turned away waits for news of a move, before it simply asks again.
const NEWS: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard(pub(crate) u16);

impl Shard {
    /// Every node, of every version, must hash a key alike.
    pub fn of(parts: &[&str]) -> Self {
        let digest =
            parts.iter().fold(Sha256::new(), |hash, part| hash.chain_update(part).chain_update([0])).finalize();
        Self(u16::from_be_bytes([digest[0], digest[1]]) % SHARDS as u16)
    }
}

/// Rendezvous hashing: each shard goes to the node that scores highest for it, so a node that joins
/// takes only its own share, and only the shards of one that leaves move.
pub fn rightful(shard: usize, hosts: &[Incarnation]) -> Option<Incarnation> {
    // The finaliser of SplitMix64, over the random half of the incarnation's id.
    let score = |node: &Incarnation| {
        let seed = (node.as_u128() as u64).wrapping_add((shard as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let mixed = (seed ^ (seed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    };
    hosts.iter().copied().max_by_key(score)
}

#[derive(Clone, Default)]
pub(crate) enum Seat {
    /// On its way from one node to another.
    #[default]
    Empty,
    Here(Weak<Tenure>),
    There(Incarnation),
}

impl PartialEq for Seat {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Here(one), Self::Here(other)) => one.ptr_eq(other),
            (Self::There(one), Self::There(other)) => one == other,
            _ => matches!((self, other), (Self::Empty, Self::Empty)),
        }
    }
}

/// What this node last learnt from Postgres.
#[derive(Default, PartialEq)]
pub(crate) struct Placement {
    pub seats: Vec<Seat>,
    pub is_member: bool,
    pub has_company: bool,
    /// The shards that this node holds, or has yet to release.
    pub holdings: usize,
}

pub enum Route {
    Here(Arc<Tenure>),
    There(Incarnation),
}

impl Placement {
    pub fn route(&self, shard: Shard) -> Option<Route> {
        match self.seats.get(usize::from(shard.0))? {
            Seat::Here(tenure) => tenure.upgrade().filter(|tenure| !tenure.is_ending()).map(Route::Here),
            Seat::There(node) => Some(Route::There(*node)),
            Seat::Empty => None,
        }
    }
}

/// Finds one shard, again and again as it moves.
pub struct Locator {
    placement: watch::Receiver<Placement>,
    shard: Shard,
    has_answered: bool,
}

impl Locator {
    pub(crate) fn new(placement: watch::Receiver<Placement>, shard: Shard) -> Self {
        Self { placement, shard, has_answered: false }
    }

    /// Waits until some node holds the shard. Asking again means that the last answer is no good any more.
    pub async fn next(&mut self) -> Route {
        if std::mem::replace(&mut self.has_answered, true) {
            let _ = timeout(NEWS, self.placement.changed()).await;
        }
        loop {
            if let Some(route) = self.placement.borrow_and_update().route(self.shard) {
                return route;
            }
            if self.placement.changed().await.is_err() {
                std::future::pending::<()>().await;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_joining_node_takes_its_share_and_nothing_else_moves() {
        let nodes = [
            "01a2d5a5-9c54-71f8-99cf-1a3e36e4786f",
            "01a2d5a5-9c56-7029-bce9-7cbb372ceea8",
            "01a2d5a5-a2e3-75b7-8e8a-580d9a7a9f31",
        ];
        let nodes = nodes.map(|id| id.parse().unwrap());
        let moved = (0..SHARDS).filter(|shard| rightful(*shard, &nodes[..2]) != rightful(*shard, &nodes));
        assert!(moved.clone().all(|shard| rightful(shard, &nodes) == Some(nodes[2])));
        assert!((290..400).contains(&moved.count()));
    }

    #[test]
    fn keys_hash_as_they_do_on_every_other_node() {
        assert_eq!(Shard::of(&["acme", "plan"]), Shard(617));
    }
}
