//! First-run set-up, and signing in and out.

use plenum_persistence::Connection;
use plenum_protocol::{
    Code, Problem,
    ids::{MemberId, Scoped},
    resources::{Done, session::*},
};

use super::{Api, Call, CookieChange, Result};

pub fn register(api: &mut Api) {
    api.on(status).on(set_up).on(sign_in).on(set_password).on(get).on(sign_out);
}

pub fn used_link() -> Problem {
    Code::NotFound
        .because("This link has been used, has expired, or was not copied whole. Ask for a new one.")
        .in_field("token")
}

/// Refuses a link before any work is spent on its password.
pub async fn check_link(call: &Call, token: &str) -> Result<()> {
    if call.connect().await?.is_link(token).await? { Ok(()) } else { Err(used_link()) }
}

/// Finds or makes a member, and signs the browser in as them, in one transaction.
pub async fn begin_session(
    call: &Call,
    member: impl AsyncFnOnce(&mut Connection) -> Result<Scoped<MemberId>>,
) -> Result<Session> {
    let begin = async |transaction: &mut Connection| {
        let member = member(transaction).await?;
        Ok((transaction.create_session(&member).await?, transaction.session(&member).await?))
    };
    let (cookie, session) = call.write(begin).await?;
    call.cookie.set(Some(CookieChange::SignIn(cookie)));
    Ok(session)
}

async fn status(call: &Call, _: GetSetupStatus) -> Result<SetupStatus> {
    Ok(SetupStatus { needed: !call.connect().await?.has_accounts().await? })
}

async fn set_up(call: &Call, input: CompleteSetup) -> Result<Session> {
    check_link(call, &input.token).await?;
    let (email, workspace) = (email_address(&input.email)?, Workspace::named(&input.workspace)?);
    let hash = call.gateway.passwords.hash(input.password).await?;
    begin_session(call, async |transaction| {
        if !transaction.use_setup_link(&input.token).await? {
            return Err(used_link());
        }
        let account = transaction.create_account(&email, Some(&hash)).await?;
        Ok(transaction.create_workspace(&workspace, account, &input.name).await?)
    })
    .await
}

async fn sign_in(call: &Call, input: SignIn) -> Result<Session> {
    let (gateway, email) = (&call.gateway, input.email.trim().to_lowercase());
    let account = gateway.passwords.check(&gateway.database, &email, input.password, call.caller.address).await?;
    let account = account.ok_or_else(|| Code::Unauthenticated.because("The email or the password is wrong."))?;
    begin_session(call, async |transaction| {
        let member = transaction.membership(account, input.workspace.as_ref()).await?;
        member.ok_or_else(|| Code::Forbidden.because("You are not in this workspace. Ask an admin for an invitation."))
    })
    .await
}

async fn set_password(call: &Call, input: SetPassword) -> Result<Session> {
    check_link(call, &input.token).await?;
    let hash = call.gateway.passwords.hash(input.password).await?;
    begin_session(call, async |transaction| {
        let member = transaction.use_password_link(&input.token).await?.ok_or_else(used_link)?;
        transaction.set_password(member.id, &hash).await?;
        Ok(member)
    })
    .await
}

async fn get(call: &Call, _: GetSession) -> Result<Session> {
    Ok(call.connect().await?.session(&call.member()?).await?)
}

async fn sign_out(call: &Call, _: SignOut) -> Result<Done> {
    let credential = call.principal()?.credential().ok_or_else(Problem::internal)?;
    call.connect().await?.revoke(&call.member()?, credential).await?;
    call.cookie.set(Some(CookieChange::SignOut));
    Ok(Done {})
}
