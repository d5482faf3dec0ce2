//! What the cluster reports to Prometheus.

use prometheus::{IntCounter, IntCounterVec, IntGauge, IntGaugeVec};

/// Declares metrics, and `register`, which makes them show before they are first used.
#[macro_export]
macro_rules! metrics {
    ($($name:ident: $type:ty = $make:expr;)*) => {
        $(pub static $name: std::sync::LazyLock<$type> = std::sync::LazyLock::new(|| $make.expect("each metric is declared once"));)*

        pub fn register() {
            $(std::sync::LazyLock::force(&$name);)*
        }
    };
}

metrics! {
    ACTORS: IntGaugeVec = prometheus::register_int_gauge_vec!("plenum_actors", "Actors running on this node", &["kind"]);
    LETTERS: IntGaugeVec = prometheus::register_int_gauge_vec!("plenum_mailbox_depth", "Letters that actors have not finished with", &["kind"]);
    LETTER_BYTES: IntGaugeVec = prometheus::register_int_gauge_vec!("plenum_mailbox_bytes", "The size of those letters", &["kind"]);
    NODES: IntGauge = prometheus::register_int_gauge!("plenum_nodes", "Nodes in the cluster, as this one sees it");
    HELD: IntGauge = prometheus::register_int_gauge!("plenum_shards", "Shards that this node holds");
    MOVES: IntCounterVec = prometheus::register_int_counter_vec!("plenum_shard_moves_total", "Shards that this node has taken, released or lost", &["change"]);
    FENCED: IntCounter = prometheus::register_int_counter!("plenum_nodes_fenced_total", "Nodes that this one has fenced");
    REDIS: IntGauge = prometheus::register_int_gauge!("plenum_redis_connected", "Whether this node is connected to Redis");
    PUBLISHED: IntCounter = prometheus::register_int_counter!("plenum_redis_messages_total", "Messages that this node has published");
    RESENDS: IntCounter = prometheus::register_int_counter!("plenum_link_resends_total", "Times that a link went back to send again what Redis dropped");
}
