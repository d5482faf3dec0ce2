//! API tokens.

use plenum_protocol::{
    Problem,
    resources::{Done, Page, token::*},
};

use super::{Api, Call, Result};

pub fn register(api: &mut Api) {
    api.on(create).on(list).on(revoke);
}

async fn create(call: &Call, input: CreateToken) -> Result<NewApiToken> {
    call.write(async |transaction| Ok(transaction.create_token(&call.member()?, input.name.trim()).await?)).await
}

async fn list(call: &Call, input: ListTokens) -> Result<Page<ApiToken>> {
    Ok(call.connect().await?.tokens(&call.member()?, input.cursor, input.limit).await?)
}

async fn revoke(call: &Call, input: RevokeToken) -> Result<Done> {
    call.write(async |transaction| {
        transaction
            .revoke(&call.member()?, input.token)
            .await?
            .then_some(Done {})
            .ok_or_else(|| Problem::not_found("token"))
    })
    .await
}
