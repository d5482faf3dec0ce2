//! How much the gateway takes on at once (G9). Past that it refuses straight away, and says when to come back.

use std::{
    collections::HashMap,
    sync::atomic::{AtomicUsize, Ordering},
};

use parking_lot::Mutex;
use plenum_protocol::{Code, Problem, ids::WorkspaceId};

const OPERATIONS_PER_WORKSPACE: usize = 128;
/// Ordinary requests and keys get through however much else is arriving.
const FREE_BYTES: usize = 64 * 1024;

/// Operations in flight.
pub static OPERATIONS: Allowance = Allowance::new(512);
/// The bytes of request bodies and of large socket messages that are still arriving.
static INCOMING: Allowance = Allowance::new(512 << 20);
/// The bytes that wait behind slow readers, apart from those that they share.
pub static OUTGOING: Allowance = Allowance::new(512 << 20);

/// An amount that all of the process's connections draw on.
pub struct Allowance {
    most: usize,
    used: AtomicUsize,
}

/// A part of an [`Allowance`], which goes back when this is dropped.
pub struct Share {
    allowance: &'static Allowance,
    amount: usize,
}

impl Allowance {
    const fn new(most: usize) -> Self {
        Self { most, used: AtomicUsize::new(0) }
    }

    pub fn take(&'static self, amount: usize) -> Option<Share> {
        let before = self.used.fetch_add(amount, Ordering::Relaxed);
        Some(Share { allowance: self, amount }).filter(|_| before + amount <= self.most)
    }

    pub fn is_unused(&self) -> bool {
        self.used.load(Ordering::Relaxed) == 0
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.allowance.used.fetch_sub(self.amount, Ordering::Relaxed);
    }
}

/// Makes `room` cover `bytes` that have arrived. `None` if there is no room for them.
pub fn pay_for_incoming(room: &mut Option<Share>, bytes: usize) -> Option<()> {
    *room = None;
    if bytes > FREE_BYTES {
        *room = Some(INCOMING.take(bytes)?);
    }
    Some(())
}

pub fn overloaded() -> Problem {
    Problem::unavailable("This server has as much work as it can hold.")
}

/// The operations in flight for each workspace, so that a busy one leaves room for the others.
#[derive(Default)]
pub struct Workspaces(Mutex<HashMap<WorkspaceId, usize>>);

pub struct Turn<'a>(&'a Workspaces, WorkspaceId);

impl Workspaces {
    pub fn enter(&self, workspace: &WorkspaceId) -> Result<Turn<'_>, Problem> {
        let mut all = self.0.lock();
        let count = all.entry(workspace.clone()).or_default();
        if *count == OPERATIONS_PER_WORKSPACE {
            let why = format!(
                "This workspace has {OPERATIONS_PER_WORKSPACE} requests in flight here. Wait for some to finish."
            );
            return Err(Code::RateLimited.because(why).retry_after(1));
        }
        *count += 1;
        Ok(Turn(self, workspace.clone()))
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut all = self.0.0.lock();
        if let Some(count) = all.remove(&self.1).filter(|count| *count > 1) {
            all.insert(self.1.clone(), count - 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn g9_large_arrivals_share_one_bound_and_small_ones_always_pass() {
        let (mut first, mut second) = (None, None);
        assert!(pay_for_incoming(&mut first, 400 << 20).is_some());
        assert!(pay_for_incoming(&mut first, 512 << 20).is_some());
        assert!(pay_for_incoming(&mut second, FREE_BYTES + 1).is_none());
        assert!(pay_for_incoming(&mut second, FREE_BYTES).is_some());
        drop(first);
        assert!(pay_for_incoming(&mut second, 512 << 20).is_some());
    }
}
