//! A channel's notices, for everyone on this node who follows it. If its room is on another node,
//! they cross on one line, however many followers there are.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use bytes::Bytes;
use parking_lot::Mutex;
use plenum_cluster::{Line, Listener, Route, decode, encode};
use plenum_persistence::channel::StoredEvent;
use plenum_protocol::{
    event::Event,
    ids::{ChannelId, Scoped},
};
use serde::{Deserialize, Serialize};
use tokio::{
    sync::{Notify, broadcast},
    task::AbortHandle,
};

use crate::{
    Runtime,
    call::{Opening, shard_of},
};

/// A follower that falls further behind than this reads from Postgres instead (G9).
const RECENT_NOTICES: usize = 64;

#[derive(Debug, Serialize, Deserialize)]
pub enum Notice {
    Stored(StoredEvent),
    /// An event that is not stored, as JSON.
    Passing(String),
    /// Notices may have been missed, so only Postgres can say what is new.
    Uncertain,
}

type Notices = broadcast::Sender<Arc<Notice>>;

#[derive(Default)]
pub struct Feeds(Mutex<HashMap<Scoped<ChannelId>, Weak<Feed>>>);

pub struct Feed {
    pub notices: Notices,
    runtime: Arc<Runtime>,
    channel: Scoped<ChannelId>,
    tracking: AbortHandle,
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.tracking.abort();
        let mut feeds = self.runtime.feeds.0.lock();
        if feeds.get(&self.channel).is_some_and(|feed| feed.strong_count() == 0) {
            feeds.remove(&self.channel);
        }
    }
}

impl Feeds {
    pub fn announce(&self, channel: &Scoped<ChannelId>, notice: Notice) {
        let feed = self.0.lock().get(channel).and_then(Weak::upgrade);
        let _ = feed.map(|feed| feed.notices.send(Arc::new(notice)));
    }

    /// Announces an event that is not stored.
    pub fn pass_on(&self, channel: &Scoped<ChannelId>, event: &Event) {
        let _ = serde_json::to_string(event).map(|event| self.announce(channel, Notice::Passing(event)));
    }
}

struct Ear {
    notices: Notices,
    closed: Notify,
}

impl Listener for Ear {
    fn receive(&self, message: Bytes) {
        let _ = self.notices.send(Arc::new(decode(&message).unwrap_or(Notice::Uncertain)));
    }

    fn closed(&self, _: bool) {
        self.closed.notify_one();
    }
}

impl Runtime {
    pub(super) fn feed(self: &Arc<Self>, channel: &Scoped<ChannelId>) -> Arc<Feed> {
        let mut feeds = self.feeds.0.lock();
        feeds.get(channel).and_then(Weak::upgrade).unwrap_or_else(|| {
            let notices = Notices::new(RECENT_NOTICES);
            let tracking = actix::spawn(self.clone().track_room(channel.clone(), notices.clone())).abort_handle();
            let feed = Arc::new(Feed { notices, runtime: self.clone(), channel: channel.clone(), tracking });
            feeds.insert(channel.clone(), Arc::downgrade(&feed));
            feed
        })
    }

    /// Keeps the feed joined to the room wherever that moves. Each new start is marked as uncertain.
    async fn track_room(self: Arc<Self>, channel: Scoped<ChannelId>, notices: Notices) {
        let shard = shard_of(&channel);
        let mut locator = self.cluster.locate(shard);
        loop {
            match locator.next().await {
                Route::Here(tenure) => {
                    let _ = notices.send(Arc::new(Notice::Uncertain));
                    let ending = tenure.ending();
                    drop(tenure);
                    ending.await;
                }
                Route::There(node) => {
                    let ear = Arc::new(Ear { notices: notices.clone(), closed: Notify::new() });
                    let _line =
                        self.cluster.open(node, shard, &encode(&Opening::FollowRoom(channel.clone())), ear.clone());
                    ear.closed.notified().await;
                }
            }
        }
    }

    /// Returns when the room moves away.
    pub(crate) async fn feed_another_node(self: &Arc<Self>, channel: &Scoped<ChannelId>, line: Line) {
        let Some(ending) = self.cluster.tenure(shard_of(channel)).map(|tenure| tenure.ending()) else { return };
        let feed = self.feed(channel);
        let mut notices = feed.notices.subscribe();
        line.send(&encode(&Notice::Uncertain));
        let feeding = async {
            loop {
                line.send(&encode(&notices.recv().await.unwrap_or_else(|_| Arc::new(Notice::Uncertain))));
            }
        };
        tokio::select! {
            () = ending => {}
            () = feeding => {}
        }
    }
}
