//! The workspace's people and agents.

use plenum_persistence::run::Transition;
use plenum_protocol::{
    Code, Problem,
    access::Role,
    resources::{Done, Page, member::*},
};

use super::{Api, Call, Result};

pub fn register(api: &mut Api) {
    api.on(list).on(remove);
}

async fn list(call: &Call, input: ListMembers) -> Result<Page<Member>> {
    Ok(call.connect().await?.members(call.workspace()?, input.cursor, input.limit).await?)
}

async fn remove(call: &Call, input: RemoveMember) -> Result<Done> {
    let member = call.scoped(input.member)?;
    call.write(async |transaction| match transaction.member(&member).await?.filter(|found| !found.removed) {
        None => Err(Problem::not_found("member")),
        Some(Member { role: Role::Owner, .. }) => {
            Err(Code::Forbidden.because("The workspace's owner cannot be removed."))
        }
        Some(_) => Ok(transaction.remove_member(&member).await.map(|()| Done {})?),
    })
    .await?;
    // Their runs can do nothing from here on. This only ends them promptly, and shows it.
    let runs = call.connect().await?.unfinished_runs_of(&member).await?;
    for run in runs {
        call.gateway.runtime.change_run(&call.scoped(run.channel)?, run.id, Transition::Stop, None).await?;
    }
    Ok(Done {})
}
