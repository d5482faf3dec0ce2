//! Agents.

use plenum_protocol::{
    Problem,
    ids::required_slug,
    resources::{Page, agent::*},
};

use super::{Api, Call, Result};

pub fn register(api: &mut Api) {
    api.on(create).on(list).on(update);
}

async fn create(call: &Call, input: CreateAgent) -> Result<Agent> {
    let (handle, name) = (required_slug(&input.name, "name")?, input.name.trim().trim_start_matches('@'));
    let instructions = input.instructions.as_deref().unwrap_or_default();
    call.write(async |transaction| Ok(transaction.create_agent(call.workspace()?, &handle, name, instructions).await?))
        .await
}

async fn list(call: &Call, input: ListAgents) -> Result<Page<Agent>> {
    Ok(call.connect().await?.agents(call.workspace()?, input.cursor, input.limit).await?)
}

async fn update(call: &Call, input: UpdateAgent) -> Result<Agent> {
    call.write(async |transaction| {
        transaction
            .update_agent(&call.scoped(input.agent)?, &input.instructions)
            .await?
            .ok_or_else(|| Problem::not_found("agent"))
    })
    .await
}
