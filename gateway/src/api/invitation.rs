//! Invitation links.

use plenum_protocol::{
    Code, Problem,
    access::Role,
    resources::{
        Done, Page,
        invitation::*,
        session::{Session, email_address},
    },
};

use super::{
    Api, Call, Result,
    session::{begin_session, check_link, used_link},
};

pub fn register(api: &mut Api) {
    api.on(create).on(list).on(revoke).on(preview).on(accept);
}

async fn create(call: &Call, input: CreateInvitation) -> Result<NewInvitation> {
    let role = input.role.unwrap_or(Role::Member);
    if role == Role::Owner {
        return Err(Code::Invalid
            .because("`role` must be `member` or `admin`. A workspace has one owner.")
            .in_field("role"));
    }
    call.write(async |transaction| {
        let (invitation, token) = transaction.create_invitation(&call.member()?, role).await?;
        // After `#`, the token reaches no proxy's log and no `Referer`.
        Ok(NewInvitation { invitation, url: format!("{}/join#{token}", call.caller.base_url) })
    })
    .await
}

async fn list(call: &Call, input: ListInvitations) -> Result<Page<Invitation>> {
    Ok(call.connect().await?.invitations(call.workspace()?, input.cursor, input.limit).await?)
}

async fn revoke(call: &Call, input: RevokeInvitation) -> Result<Done> {
    call.write(async |transaction| {
        let revoked = transaction.revoke_invitation(&call.scoped(input.invitation)?).await?;
        revoked.then_some(Done {}).ok_or_else(|| Problem::not_found("invitation"))
    })
    .await
}

async fn preview(call: &Call, input: PreviewInvitation) -> Result<InvitationPreview> {
    call.connect().await?.preview_invitation(&input.token).await?.ok_or_else(used_link)
}

async fn accept(call: &Call, input: AcceptInvitation) -> Result<Session> {
    check_link(call, &input.token).await?;
    let (gateway, email) = (&call.gateway, email_address(&input.email)?);
    let is_known = call.connect().await?.account(&email).await?.is_some();
    let (existing, hash) = if is_known {
        let account = gateway.passwords.check(&gateway.database, &email, input.password, call.caller.address).await?;
        let why = "This email has an account here already. Enter that account's password.";
        (Some(account.ok_or_else(|| Code::Unauthenticated.because(why).in_field("password"))?), None)
    } else {
        (None, Some(gateway.passwords.hash(input.password).await?))
    };
    begin_session(call, async |transaction| {
        let (workspace, role) = transaction.use_invitation(&input.token).await?.ok_or_else(used_link)?;
        let account = match existing {
            Some(account) => account,
            None => transaction.create_account(&email, hash.as_deref()).await?,
        };
        Ok(transaction.add_person(&workspace, account, &input.name, role).await?)
    })
    .await
}
