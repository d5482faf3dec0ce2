//! Channels and their messages.

use plenum_protocol::{
    Code, Problem,
    ids::{ChannelId, required_slug},
    resources::{Page, channel::*, message::*},
};
use plenum_runtime::room::Post;

use super::{Api, Call, Result};

pub fn register(api: &mut Api) {
    api.on(create).on(list).on(post).on(messages);
}

async fn create(call: &Call, input: CreateChannel) -> Result<Channel> {
    let name = required_slug(&input.name, "name")?;
    if name.parse::<ChannelId>().is_ok() {
        return Err(Code::Invalid
            .because("`name` would be taken for a channel's id. Choose another.")
            .in_field("name"));
    }
    call.write(async |transaction| Ok(transaction.create_channel(call.workspace()?, &name).await?)).await
}

async fn list(call: &Call, input: ListChannels) -> Result<Page<Channel>> {
    Ok(call.connect().await?.channels(call.workspace()?, input.cursor, input.limit).await?)
}

async fn post(call: &Call, PostMessage { text, document, .. }: PostMessage) -> Result<Message> {
    let channel = call.channel()?;
    if let Some(document) = document {
        let found = call.connect().await?.document(&call.scoped(document)?).await?;
        found
            .filter(|found| found.channel == channel.id)
            .ok_or_else(|| Problem::not_found("document in this channel").in_field("document"))?;
    }
    call.gateway
        .runtime
        .post(channel, Post { author: call.principal()?.member, text, document }, call.receipt.clone())
        .await
}

async fn messages(call: &Call, input: ListMessages) -> Result<Page<Message>> {
    let before = input.cursor.map(|cursor| cursor.parse()).transpose();
    let before =
        before.map_err(|_| Code::Invalid.because("`cursor` is not the `next_cursor` of a page.").in_field("cursor"))?;
    Ok(call.connect().await?.messages(call.channel()?, before, input.limit).await?)
}
