//! Channels. Every member of a workspace is in all of its channels.

use super::{Limit, MEMBER, Page, records};
use crate::{
    catalogue::operations,
    ids::{ChannelId, Timestamp},
};

/// Where a channel's [`Event`](crate::event::Event)s are streamed.
pub const EVENTS_PATH: &str = "/v1/channels/{channel}/events";

records! {
    Channel { id: ChannelId, name: String, created_at: Timestamp }
}

operations! {
    {
        /// Make a channel
        "channel.create", Post "/v1/channels", MEMBER, arguments: &["name"];
        CreateChannel {
            /// Stored in lowercase, with hyphens between the words.
            #[schemars(length(min = 1, max = 64))]
            name: String,
        } -> Channel
    }
    {
        /// List the workspace's channels
        "channel.list", Get "/v1/channels", MEMBER;
        ListChannels {
            /// The `next_cursor` of the page before.
            cursor: Option<ChannelId>,
            limit: Option<Limit>,
        } -> Page<Channel>
    }
}
