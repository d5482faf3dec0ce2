//! The live threads, which serve sync sockets and documents, and how often they wake.
//!
//! Waking a thread, with its caches cold, costs more than the key that it wakes for. So a live thread
//! that is busy lingers for a moment before it waits again, and then finds several things to do at
//! once. One that is not busy never does. The process's main thread is the first of them, so on a
//! small machine sockets, documents, the log writer and Redis need no other thread woken.

use std::{
    cell::Cell,
    sync::atomic::{AtomicUsize, Ordering},
    time::{Duration, Instant},
};

use actix::{Arbiter, ArbiterHandle};
use parking_lot::RwLock;

/// A source that sends again this soon is in the middle of a burst, and the rest is waited for.
const BURST: Duration = Duration::from_micros(250);
/// A source that was quiet this long is not waiting for an answer to go on, so lingering does not slow it.
const QUIET: Duration = Duration::from_millis(20);
const MOMENT: Duration = Duration::from_micros(40);
const WINDOW: Duration = Duration::from_millis(100);
/// The time between wake-ups for each such arrival in a window, and at most.
const PERIOD_PER_ARRIVAL: Duration = Duration::from_micros(20);
const LONGEST_PERIOD: Duration = Duration::from_millis(3);
/// With a shorter period, lingering would gather nothing.
const SHORTEST_PERIOD: Duration = Duration::from_micros(600);

#[derive(Clone, Copy)]
struct Pace {
    window_began: Instant,
    arrivals: u32,
    period: Duration,
    linger_until: Option<Instant>,
}

thread_local! {
    static PACE: Cell<Pace> = Cell::new(Pace { window_began: Instant::now(), arrivals: 0, period: Duration::ZERO, linger_until: None });
}

/// One source of work on a live thread, such as a socket.
pub struct Arrivals {
    last: Instant,
    /// Whether its last message came right after the one before.
    came_close: bool,
}

impl Default for Arrivals {
    fn default() -> Self {
        Self { last: Instant::now(), came_close: false }
    }
}

impl Arrivals {
    /// Call this each time that the source has sent something.
    pub fn note(&mut self) {
        let (now, mut pace) = (Instant::now(), PACE.get());
        let gap = now - std::mem::replace(&mut self.last, now);
        self.came_close = gap < 2 * BURST;
        pace.arrivals += u32::from(gap > QUIET);
        if now - pace.window_began > WINDOW {
            let period = (PERIOD_PER_ARRIVAL * pace.arrivals).mul_f32(WINDOW.div_duration_f32(now - pace.window_began));
            pace = Pace { window_began: now, arrivals: 0, period: period.min(LONGEST_PERIOD), ..pace };
        }
        if pace.period >= SHORTEST_PERIOD {
            pace.linger_until.get_or_insert(now + pace.period);
        } else if self.came_close {
            pace.linger_until.get_or_insert(now + BURST);
        }
        PACE.set(pace);
    }

    pub fn came_close(&self) -> bool {
        self.came_close
    }

    /// Gives a source that has just broken a silence a moment to send its next message, unless the thread
    /// is too busy to stand still. A timer cannot wait so briefly. Returns whether it did.
    pub async fn allow_a_moment(&self) -> bool {
        let can_wait = self.last.elapsed() > QUIET && PACE.get().period < SHORTEST_PERIOD;
        if can_wait {
            std::thread::sleep(MOMENT);
            // The runtime looks for ready sockets before it comes back.
            tokio::task::yield_now().await;
        }
        can_wait
    }
}

fn linger() {
    let pace = PACE.replace(Pace { linger_until: None, ..PACE.get() });
    if let Some(rest) = pace.linger_until.and_then(|until| until.checked_duration_since(Instant::now())) {
        std::thread::sleep(rest);
    }
}

/// The runtime of a live thread.
pub fn live_runtime() -> tokio::runtime::Runtime {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().on_thread_park(linger).build();
    runtime.expect("the system gives a thread its timers and its event queue")
}

/// Threads that take turns.
#[derive(Default)]
pub struct Threads {
    all: RwLock<Vec<ArbiterHandle>>,
    turn: AtomicUsize,
}

impl Threads {
    /// The calling thread and as many more as leave one core for everything else.
    pub(crate) fn live() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let more = (2..cores).map(|_| Arbiter::with_tokio_rt(live_runtime).handle());
        Self { all: RwLock::new(more.chain([Arbiter::current()]).collect()), turn: AtomicUsize::new(0) }
    }

    /// Adds the calling thread.
    pub fn enlist(&self) {
        self.all.write().extend(Arbiter::try_current());
    }

    pub fn next(&self) -> ArbiterHandle {
        let (all, turn) = (self.all.read(), self.turn.fetch_add(1, Ordering::Relaxed));
        all.get(turn % all.len().max(1)).cloned().unwrap_or_else(Arbiter::current)
    }
}
