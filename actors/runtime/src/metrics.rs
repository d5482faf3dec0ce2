//! What the actors report to Prometheus.

use prometheus::{Histogram, IntCounter, exponential_buckets};

plenum_cluster::metrics! {
    COMMIT_TIME: Histogram = exponential_buckets(0.000_25, 2.0, 16).and_then(|buckets| {
        prometheus::register_histogram!("plenum_commit_seconds", "The time that one group commit of edits took", buckets)
    });
    ROWS: IntCounter = prometheus::register_int_counter!("plenum_log_rows_total", "Rows of edits that this node has committed");
    REFUSED: IntCounter = prometheus::register_int_counter!("plenum_updates_refused_total", "Updates that were malformed or past a limit");
}
