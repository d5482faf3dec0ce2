//! An ordered stream of bytes to and from one other node, over pub/sub, which may drop any message.
//!
//! Each packet says where in the stream its bytes belong, and how much its sender has received. What
//! is not confirmed is sent again. The window keeps what Redis must buffer far below the limit at
//! which it cuts a subscriber off. This file does no I/O.

use std::time::{Duration, Instant};

use bytes::{Buf, BytesMut};
use plenum_protocol::{
    limits::UPDATE_BYTES,
    sync::lib0::{Malformed, Reader, Write},
};

const PACKET_BYTES: usize = 128 * 1024;
const WINDOW: u64 = 1 << 20;
/// Past this, the link starts afresh and its lines close (G9).
const QUEUE_BYTES: usize = 3 * UPDATE_BYTES;
/// A confirmation waits this long for a packet to ride on.
const CONFIRM_DELAY: Duration = Duration::from_millis(80);
const RESEND_AFTER: Duration = Duration::from_millis(130);

#[derive(Default)]
pub struct Link {
    /// Counts the fresh starts. Both ends go by the highest that they have seen.
    epoch: u64,
    /// The stream from offset `confirmed` on.
    outgoing: BytesMut,
    confirmed: u64,
    sent: u64,
    /// Until then, what is unsent may wait.
    send_at: Option<Instant>,
    resend_at: Option<Instant>,
    /// Since the last time-out nothing has been confirmed, so only one packet is risked at a time.
    pub is_probing: bool,
    /// Received in order, and not yet taken.
    pub incoming: BytesMut,
    received: u64,
    told: u64,
    tell_at: Option<Instant>,
    /// The offset at which a gap was last noticed, and whether the other end has yet to be told.
    gap: Option<(u64, bool)>,
    pub resends: u64,
}

/// The link has started afresh, and whatever was on its way is lost.
#[derive(Debug, PartialEq, Eq)]
pub struct Reset;

impl Link {
    /// What is written goes out by `due`, or with anything that goes sooner.
    pub fn write(&mut self, parts: &[&[u8]], due: Instant) -> Result<(), Reset> {
        self.send_at = Some(self.send_at.map_or(due, |at| at.min(due)));
        parts.iter().for_each(|part| self.outgoing.extend_from_slice(part));
        if self.outgoing.len() > QUEUE_BYTES { Err(self.reset(self.epoch + 1, due)) } else { Ok(()) }
    }

    fn reset(&mut self, epoch: u64, now: Instant) -> Reset {
        *self = Self { epoch, tell_at: Some(now), ..Self::default() };
        Reset
    }

    /// When [`Self::poll`] next has something to do, if nothing else happens.
    pub fn deadline(&self) -> Option<Instant> {
        self.resend_at.into_iter().chain(self.tell_at).chain(self.send_at).min()
    }

    fn sendable(&self) -> &[u8] {
        let window = if self.is_probing { PACKET_BYTES } else { WINDOW as usize };
        let from = (self.sent - self.confirmed) as usize;
        self.outgoing.get(from..self.outgoing.len().min(window).min(from + PACKET_BYTES)).unwrap_or_default()
    }

    pub fn has_packet(&self, now: Instant) -> bool {
        (self.send_at.is_none() && !self.sendable().is_empty())
            || self.deadline().is_some_and(|deadline| deadline <= now)
    }

    /// Appends the next packet to `out`, if one is due.
    pub fn poll(&mut self, now: Instant, out: &mut Vec<u8>) -> bool {
        if !self.has_packet(now) {
            return false;
        }
        if self.resend_at.take_if(|at| *at <= now).is_some() {
            (self.sent, self.is_probing, self.resends) = (self.confirmed, true, self.resends + 1);
        }
        let reports_gap = self.gap.as_mut().is_some_and(|(_, untold)| std::mem::take(untold));
        let data = self.sendable();
        out.number(self.epoch)
            .number(self.received)
            .number(reports_gap.into())
            .number(self.sent)
            .extend_from_slice(data);
        self.sent += data.len() as u64;
        if self.sent > self.confirmed {
            self.resend_at.get_or_insert(now + RESEND_AFTER);
        }
        (self.told, self.tell_at, self.send_at) = (self.received, None, None);
        true
    }

    /// Takes a packet in. Returns whether the other end had started afresh.
    pub fn receive(&mut self, packet: &[u8], now: Instant) -> Result<Option<Reset>, Malformed> {
        let mut reader = Reader(packet);
        let (epoch, confirmed, reports_gap, offset) =
            (reader.number()?, reader.number()?, reader.number()? == 1, reader.number()?);
        if epoch < self.epoch {
            self.tell_at = Some(now);
            return Ok(None);
        }
        let mut reset = (epoch > self.epoch).then(|| self.reset(epoch, now));
        // The other end remembers more than was ever sent, so this end has forgotten the link and made it again.
        if confirmed > self.confirmed + self.outgoing.len() as u64 {
            reset = Some(self.reset(epoch + 1, now));
            return Ok(reset);
        }

        if confirmed > self.confirmed {
            self.outgoing.advance((confirmed - self.confirmed) as usize);
            (self.confirmed, self.sent, self.is_probing) = (confirmed, self.sent.max(confirmed), false);
            self.resend_at = (self.sent > confirmed).then(|| now + RESEND_AFTER);
            if self.outgoing.is_empty() {
                self.outgoing = BytesMut::new();
            }
        }
        if reports_gap {
            (self.sent, self.resends) = (self.confirmed, self.resends + 1);
        }

        if offset > self.received {
            if self.gap.is_none_or(|(at, _)| at != self.received) {
                (self.gap, self.tell_at) = (Some((self.received, true)), Some(now));
            }
        } else if !reader.0.is_empty() {
            let fresh = reader.0.get((self.received - offset) as usize..).unwrap_or_default();
            self.incoming.extend_from_slice(fresh);
            self.received += fresh.len() as u64;
            let is_urgent = fresh.len() < reader.0.len() || self.received - self.told >= PACKET_BYTES as u64;
            self.tell_at = Some(if is_urgent { now } else { self.tell_at.unwrap_or(now + CONFIRM_DELAY) });
        }
        Ok(reset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lets `from` send all that it will, and delivers what `arrives` lets through.
    fn carry(from: &mut Link, to: &mut Link, now: Instant, mut arrives: impl FnMut() -> bool) -> Vec<Reset> {
        let (mut packet, mut resets) = (Vec::new(), Vec::new());
        while from.poll(now, &mut packet) {
            resets.extend(arrives().then(|| to.receive(&packet, now).unwrap()).flatten());
            packet.clear();
        }
        resets
    }

    #[test]
    fn g3_both_streams_arrive_whole_and_in_order_whatever_is_dropped() {
        for seed in 0..20 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (mut ends, mut written, mut now) =
                ([Link::default(), Link::default()], [Vec::new(), Vec::new()], Instant::now());
            for round in 0..600 {
                let end = rng.usize(..2);
                if round < 200 {
                    let most = if rng.u8(..40) == 0 { 2 << 20 } else { 100 };
                    let bytes = vec![rng.u8(..); rng.usize(..most)];
                    ends[end].write(&[&bytes], now).unwrap();
                    written[end].extend(bytes);
                }
                let [from, to] = ends.get_disjoint_mut([end, 1 - end]).unwrap();
                assert_eq!(carry(from, to, now, || round > 300 || rng.u8(..3) > 0), []);
                assert!(from.sent - from.confirmed <= WINDOW);
                now += Duration::from_millis(rng.u64(..60));
            }
            assert!(ends[0].incoming == written[1] && ends[1].incoming == written[0], "seed {seed}");
            assert!(
                ends.iter().all(|end| end.resends > 0 && end.deadline().is_none() && end.outgoing.is_empty()),
                "seed {seed}"
            );
        }
    }

    #[test]
    fn g9_a_link_that_cannot_deliver_starts_afresh_at_both_ends() {
        let (mut one, mut other, now) = (Link::default(), Link::default(), Instant::now());
        assert_eq!(one.write(&[&vec![0; QUEUE_BYTES + 1]], now), Err(Reset));
        one.write(&[b"after"], now).unwrap();
        assert_eq!(carry(&mut one, &mut other, now, || true), [Reset]);
        assert_eq!(other.incoming, &b"after"[..]);
    }
}
