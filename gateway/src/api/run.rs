//! Runs.

use plenum_persistence::run::Transition;
use plenum_protocol::{
    Code, Problem,
    ids::RunId,
    resources::{Page, run::*},
};

use super::{Api, Call, Result};

pub fn register(api: &mut Api) {
    api.on(list).on(get).on(stop).on(retry);
}

async fn list(call: &Call, input: ListRuns) -> Result<Page<Run>> {
    Ok(call.connect().await?.runs(call.channel()?, input.cursor, input.limit).await?)
}

async fn get(call: &Call, input: GetRun) -> Result<RunDetail> {
    let (id, mut database) = (call.scoped(input.run)?, call.connect().await?);
    Ok(RunDetail {
        run: database.run(&id).await?.ok_or_else(|| Problem::not_found("run"))?,
        steps: database.steps(&id).await?,
    })
}

async fn change(call: &Call, run: RunId, transition: Transition, otherwise: &str) -> Result<Run> {
    let changed = call.gateway.runtime.change_run(call.channel()?, run, transition, call.receipt.clone()).await?;
    changed.ok_or_else(|| Code::Conflict.because(otherwise))
}

async fn stop(call: &Call, input: StopRun) -> Result<Run> {
    change(call, input.run, Transition::Stop, "This run has ended already.").await
}

async fn retry(call: &Call, input: RetryRun) -> Result<Run> {
    change(call, input.run, Transition::Retry, "Only a run that failed, was stopped or was interrupted can be retried.")
        .await
}
