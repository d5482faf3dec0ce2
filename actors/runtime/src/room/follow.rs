//! Following a channel with no gap and no repeat. The room's notices are only a short cut: whenever
//! one is not the very next event, the follower reads on from Postgres.

use std::{collections::VecDeque, sync::Arc};

use plenum_persistence::channel::StoredEvent;
use plenum_protocol::{
    Code, Problem,
    event::Event,
    ids::{ChannelId, Scoped},
};
use tokio::sync::broadcast::{Receiver, error::RecvError};

use super::feed::{Feed, Notice};
use crate::{Runtime, persistently};

pub struct Follower {
    runtime: Arc<Runtime>,
    channel: Scoped<ChannelId>,
    _feed: Arc<Feed>,
    notices: Receiver<Arc<Notice>>,
    /// The last event given out.
    position: i64,
    backlog: VecDeque<StoredEvent>,
    is_behind: bool,
    said_ready: bool,
}

impl Runtime {
    /// Follows from just after event `after`, or else from now.
    pub async fn follow(
        self: &Arc<Self>,
        channel: &Scoped<ChannelId>,
        after: Option<i64>,
    ) -> Result<Follower, Problem> {
        let feed = self.feed(channel);
        let notices = feed.notices.subscribe();
        let latest = self.database.connect().await?.last_position(channel).await?;
        let position = after.unwrap_or(latest);
        if !(0..=latest).contains(&position) {
            let why = format!("This channel has no event {position}. Its latest is {latest}.");
            return Err(Code::Invalid.because(why).in_field("after"));
        }
        let (runtime, channel, backlog) = (self.clone(), channel.clone(), VecDeque::new());
        Ok(Follower {
            runtime,
            channel,
            _feed: feed,
            notices,
            position,
            backlog,
            is_behind: position < latest,
            said_ready: false,
        })
    }
}

impl Follower {
    /// The next event as JSON, with its id if it has one. `None` when the client should connect again.
    /// Nothing is lost if this is cancelled.
    pub async fn next(&mut self) -> Option<(Option<i64>, String)> {
        loop {
            if let Some(StoredEvent { position, event }) = self.backlog.pop_front() {
                self.position = position;
                return Some((Some(position), event));
            } else if self.is_behind {
                let database = &self.runtime.database;
                let read =
                    persistently(async |_| database.connect().await?.events_after(&self.channel, self.position).await);
                self.backlog = read.await.ok()?.into();
                self.is_behind = !self.backlog.is_empty();
                continue;
            } else if !std::mem::replace(&mut self.said_ready, true) {
                return Some((Some(self.position), serde_json::to_string(&Event::Ready).ok()?));
            }
            match self.notices.recv().await.as_deref() {
                Ok(Notice::Passing(event)) => return Some((None, event.clone())),
                Ok(Notice::Stored(event)) if event.position <= self.position => {}
                Ok(Notice::Stored(event)) if event.position == self.position + 1 => {
                    self.backlog.push_back(event.clone())
                }
                Ok(Notice::Stored(_) | Notice::Uncertain) | Err(RecvError::Lagged(_)) => self.is_behind = true,
                Err(RecvError::Closed) => return None,
            }
        }
    }
}
