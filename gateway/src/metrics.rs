//! What the gateway reports to Prometheus.

use prometheus::{HistogramVec, IntCounter, IntCounterVec, IntGauge};

plenum_cluster::metrics! {
    SOCKETS: IntGauge = prometheus::register_int_gauge!("plenum_sockets", "Open sync sockets");
    STREAMS: IntGauge = prometheus::register_int_gauge!("plenum_streams", "Open event streams");
    SLOW_READERS: IntCounter = prometheus::register_int_counter!("plenum_slow_readers_total", "Sockets that were cut for reading too slowly");
    OPERATIONS: IntCounterVec =
        prometheus::register_int_counter_vec!("plenum_operations_total", "Operations, by HTTP status", &["operation", "outcome"]);
    OPERATION_TIME: HistogramVec =
        prometheus::register_histogram_vec!("plenum_operation_seconds", "The time that operations took", &["operation"]);
}

/// Counts one in a gauge for as long as it lives.
pub struct Counted(&'static IntGauge);

impl Counted {
    pub fn new(gauge: &'static IntGauge) -> Self {
        gauge.inc();
        Self(gauge)
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.dec();
    }
}
