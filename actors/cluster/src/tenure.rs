//! This node's right to write for one shard.

use std::sync::{Arc, Weak};

use plenum_persistence::node::Holding;
use plenum_protocol::ids::Incarnation;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

/// Whatever may still write for a shard keeps its tenure: an actor, and each uncommitted row. In a
/// planned move the shard is released only when the last has let go, so its next holder loads
/// everything. Otherwise the fence stops those writes.
pub struct Tenure {
    /// Who to write as. A node that has been fenced and has joined again is another.
    pub node: Incarnation,
    pub(crate) holding: Holding,
    ending: CancellationToken,
    review: Arc<Notify>,
}

impl Tenure {
    pub(crate) fn new(node: Incarnation, holding: Holding, review: Arc<Notify>) -> Arc<Self> {
        Arc::new(Self { node, holding, ending: CancellationToken::new(), review })
    }

    /// Asks everything that keeps it to let go. The result tells when they have.
    pub(crate) fn end(self: Arc<Self>) -> (Holding, Weak<Self>) {
        self.ending.cancel();
        (self.holding, Arc::downgrade(&self))
    }

    /// Once this is true, begin nothing new under it.
    pub fn is_ending(&self) -> bool {
        self.ending.is_cancelled()
    }

    /// Waiting for this does not keep the tenure.
    pub fn ending(&self) -> impl Future<Output = ()> + use<> {
        self.ending.clone().cancelled_owned()
    }
}

impl Drop for Tenure {
    fn drop(&mut self) {
        self.review.notify_one();
    }
}
