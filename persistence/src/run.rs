//! Runs and their steps. Each change names the states that it may start from, so one that comes
//! late or twice changes nothing.

use plenum_protocol::{
    access::{Grant, Principal, Via},
    ids::{ChannelId, DocumentId, MemberId, RunId, Scoped},
    resources::{
        Limit, Page,
        message::Message,
        run::{Run, RunState, Step},
    },
};
use serde::{Deserialize, Serialize};
use tokio_postgres::{Row, types::Json};

use crate::{Connection, Result, page::Paging, record};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Transition {
    Start,
    Progress { activity: String, document: Option<DocumentId> },
    Succeed,
    Fail(String),
    Interrupt,
    Stop,
    Retry,
}

fn read_run(row: &Row) -> Result<Run> {
    Ok(record!(
        row,
        Run {
            id,
            channel,
            agent,
            asked_by,
            message,
            state,
            activity,
            document,
            error,
            input_tokens,
            output_tokens,
            created_at,
            revision
        }
    ))
}

impl Connection {
    pub async fn queue_run(
        &mut self,
        agent: &Scoped<MemberId>,
        message: &Message,
        trace: Option<String>,
    ) -> Result<Run> {
        let sql = "insert into runs (id, workspace, channel, agent, asked_by, message, position, trace)
            values ($1, $2, $3, $4, $5, $6, $7, $8) returning *";
        let Message { id, channel, position, author, .. } = message;
        self.one(
            sql,
            &[&RunId::generate(), &agent.workspace, channel, &agent.id, &author.id, id, position, &trace],
            read_run,
        )
        .await
    }

    /// `None` if the run is not in a state that the transition starts from.
    pub async fn change_run(&mut self, run: &Scoped<RunId>, transition: &Transition) -> Result<Option<Run>> {
        use RunState::{Failed, Interrupted, Queued, Running, Stopped, Succeeded};
        let (mut activity, mut document, mut error) = (None, None, None);
        let (from, to): (&[RunState], RunState) = match transition {
            // Also from running, so that a start whose outcome is unknown can be tried again.
            Transition::Start => {
                activity = Some("Thinking");
                (&[Queued, Running], Running)
            }
            Transition::Progress { activity: doing, document: on } => {
                (activity, document) = (Some(doing.as_str()), *on);
                (&[Running], Running)
            }
            Transition::Succeed => (&[Running], Succeeded),
            Transition::Fail(why) => {
                error = Some(why.as_str());
                (&[Running], Failed)
            }
            Transition::Interrupt => {
                error = Some("The server stopped in the middle of this run. Retry to go on from where it was.");
                (&[Running], Interrupted)
            }
            Transition::Stop => (&[Queued, Running], Stopped),
            Transition::Retry => (&[Failed, Stopped, Interrupted], Queued),
        };
        let sql = "update runs set state = $4, activity = $5, document = coalesce($6, document), error = $7, revision = revision + 1
            where workspace = $1 and id = $2 and state = any($3) returning *";
        self.optional(sql, &[&run.workspace, &run.id, &from, &to, &activity, &document, &error], read_run).await
    }

    /// Puts a run back in its queue unannounced, for the agent's next node to go on with.
    pub async fn hand_over_run(&mut self, run: &Scoped<RunId>) -> Result<()> {
        let sql = "update runs set state = 'queued' where workspace = $1 and id = $2 and state = 'running'";
        self.execute(sql, &[&run.workspace, &run.id]).await.map(drop)
    }

    pub async fn run(&mut self, run: &Scoped<RunId>) -> Result<Option<Run>> {
        self.optional("select * from runs where workspace = $1 and id = $2", &[&run.workspace, &run.id], read_run).await
    }

    pub async fn runs(
        &mut self,
        channel: &Scoped<ChannelId>,
        cursor: Option<RunId>,
        limit: Option<Limit>,
    ) -> Result<Page<Run>> {
        let sql = "select * from runs where workspace = $1 and channel = $2 and ($3::uuid is null or id < $3) order by id desc limit $4";
        let paging = Paging::new(limit);
        Ok(paging
            .page(self.all(sql, &[&channel.workspace, &channel.id, &cursor, &paging.rows()], read_run).await?, |run| {
                run.id
            }))
    }

    /// The agent's unfinished run in this channel that comes first. One that was left running comes before any other.
    /// With it, the trace that it belongs to.
    pub async fn next_run(
        &mut self,
        agent: &Scoped<MemberId>,
        channel: ChannelId,
    ) -> Result<Option<(Run, Option<String>)>> {
        let sql =
            "select * from runs where workspace = $1 and agent = $2 and channel = $3 and state in ('queued', 'running')
            order by state desc, position limit 1";
        self.optional(sql, &[&agent.workspace, &agent.id, &channel], |row| Ok((read_run(row)?, row.try_get("trace")?)))
            .await
    }

    /// Each agent and channel that has an unfinished run, in every workspace.
    pub async fn waiting_contexts(&mut self) -> Result<Vec<(Scoped<MemberId>, ChannelId)>> {
        let sql = "select distinct workspace, agent as id, channel from runs where state in ('queued', 'running')";
        self.all(sql, &[], |row| Ok((record!(row, Scoped { workspace, id }), row.try_get("channel")?))).await
    }

    /// The unfinished runs that a member asked for or is to do.
    pub async fn unfinished_runs_of(&mut self, member: &Scoped<MemberId>) -> Result<Vec<Run>> {
        let sql =
            "select * from runs where workspace = $1 and $2 in (agent, asked_by) and state in ('queued', 'running')";
        self.all(sql, &[&member.workspace, &member.id], read_run).await
    }

    /// Who a run acts as. `None` unless it is running, and its agent and the person who asked are still members.
    pub async fn authenticate_run(&mut self, run: &Scoped<RunId>) -> Result<Option<Principal>> {
        let sql = "select r.id, r.workspace, r.channel, r.agent as member, agent.name
            from runs r join members agent on agent.id = r.agent join members asker on asker.id = r.asked_by
            where r.workspace = $1 and r.id = $2 and r.state = 'running' and not agent.removed and not asker.removed";
        self.optional(sql, &[&run.workspace, &run.id], |row| {
            let (grant, via) = (Grant::run(row.try_get("channel")?), Via::Run(row.try_get("id")?));
            Ok(record!(row, Principal { grant: grant, via: via; workspace, member, name }))
        })
        .await
    }

    pub async fn steps(&mut self, run: &Scoped<RunId>) -> Result<Vec<Step>> {
        let sql = "select step from run_steps where workspace = $1 and run = $2 order by index";
        self.all(sql, &[&run.workspace, &run.id], |row| Ok(row.try_get::<_, Json<Step>>(0)?.0)).await
    }

    /// Records a step and the tokens that it took, once however often it is tried. Returns whether the run is still running.
    pub async fn record_step(
        &mut self,
        run: &Scoped<RunId>,
        index: i32,
        step: &Step,
        tokens: (i64, i64),
    ) -> Result<bool> {
        let sql = "with running as (select from runs where workspace = $1 and id = $2 and state = 'running'),
            recorded as (insert into run_steps select $1, $2, $3, $4 from running on conflict do nothing returning run),
            counted as (
                update runs set input_tokens = input_tokens + $5, output_tokens = output_tokens + $6 where id in (table recorded)
            )
            select from running";
        self.execute(sql, &[&run.workspace, &run.id, &index, &Json(step), &tokens.0, &tokens.1]).await
    }
}
