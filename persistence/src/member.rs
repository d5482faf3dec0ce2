//! The people and agents of a workspace.

use plenum_protocol::{
    access::Role,
    ids::{AccountId, MemberId, Scoped, WorkspaceId, slug},
    resources::{Limit, Page, agent::Agent, member::Member},
};
use tokio_postgres::Row;

use crate::{Connection, Result, database::first, page::Paging, record};

pub(crate) fn read_member(row: &Row) -> Result<Member> {
    Ok(record!(row, Member { id, kind, handle, name, role, removed }))
}

fn read_agent(row: &Row) -> Result<Agent> {
    Ok(record!(row, Agent { id, handle, name, instructions }))
}

impl Connection {
    /// Their handle is their first name, with a number after it if that is taken.
    pub async fn add_person(
        &mut self,
        workspace: &WorkspaceId,
        account: AccountId,
        name: &str,
        role: Role,
    ) -> Result<Scoped<MemberId>> {
        let wanted = name.split_whitespace().map(slug).find(|word| !word.is_empty()).unwrap_or("member".into());
        self.execute("select from workspaces where id = $1 for no key update", &[workspace]).await?;
        let sql = "select handle from members where workspace = $1 and not removed and starts_with(handle, $2)";
        let taken: Vec<String> = self.all(sql, &[workspace, &wanted], first).await?;
        let mut candidates = std::iter::once(wanted.clone()).chain((2..).map(|number| format!("{wanted}-{number}")));
        let handle = candidates.find(|handle| !taken.contains(handle));
        let sql = "insert into members (id, workspace, kind, account, handle, name, role) values ($1, $2, 'human', $3, $4, $5, $6)";
        let id = MemberId::generate();
        self.execute(sql, &[&id, workspace, &account, &handle, &name.trim(), &role]).await?;
        Ok(workspace.scope(id))
    }

    pub async fn member(&mut self, member: &Scoped<MemberId>) -> Result<Option<Member>> {
        self.optional(
            "select * from members where workspace = $1 and id = $2",
            &[&member.workspace, &member.id],
            read_member,
        )
        .await
    }

    pub async fn members(
        &mut self,
        workspace: &WorkspaceId,
        cursor: Option<MemberId>,
        limit: Option<Limit>,
    ) -> Result<Page<Member>> {
        let sql = "select * from members where workspace = $1 and ($2::uuid is null or id > $2) order by id limit $3";
        let paging = Paging::new(limit);
        Ok(paging.page(self.all(sql, &[workspace, &cursor, &paging.rows()], read_member).await?, |member| member.id))
    }

    /// The members whose handle follows an `@` somewhere in `text`.
    pub async fn members_named_in(&mut self, workspace: &WorkspaceId, text: &str) -> Result<Vec<Member>> {
        if !text.contains('@') {
            return Ok(Vec::new());
        }
        let sql = "select * from members where workspace = $1 and not removed and strpos($2, '@' || handle) > 0";
        self.all(sql, &[workspace, &text.to_lowercase()], read_member).await
    }

    /// Their credentials and links go with them.
    pub async fn remove_member(&mut self, member: &Scoped<MemberId>) -> Result<()> {
        let sql = "with signed_out as (delete from credentials where workspace = $1 and member = $2),
                withdrawn as (delete from links where workspace = $1 and member = $2)
            update members set removed = true where workspace = $1 and id = $2";
        self.execute(sql, &[&member.workspace, &member.id]).await.map(drop)
    }

    pub async fn create_agent(
        &mut self,
        workspace: &WorkspaceId,
        handle: &str,
        name: &str,
        instructions: &str,
    ) -> Result<Agent> {
        let sql = "insert into members (id, workspace, kind, handle, name, role, instructions)
            values ($1, $2, 'agent', $3, $4, 'member', $5) returning *";
        self.one(sql, &[&MemberId::generate(), workspace, &handle, &name, &instructions], read_agent).await
    }

    pub async fn agent(&mut self, agent: &Scoped<MemberId>) -> Result<Option<Agent>> {
        let sql = "select * from members where workspace = $1 and id = $2 and kind = 'agent' and not removed";
        self.optional(sql, &[&agent.workspace, &agent.id], read_agent).await
    }

    pub async fn agents(
        &mut self,
        workspace: &WorkspaceId,
        cursor: Option<MemberId>,
        limit: Option<Limit>,
    ) -> Result<Page<Agent>> {
        let sql = "select * from members
            where workspace = $1 and kind = 'agent' and not removed and ($2::uuid is null or id > $2) order by id limit $3";
        let paging = Paging::new(limit);
        Ok(paging.page(self.all(sql, &[workspace, &cursor, &paging.rows()], read_agent).await?, |agent| agent.id))
    }

    pub async fn update_agent(&mut self, agent: &Scoped<MemberId>, instructions: &str) -> Result<Option<Agent>> {
        let sql = "update members set instructions = $3
            where workspace = $1 and id = $2 and kind = 'agent' and not removed returning *";
        self.optional(sql, &[&agent.workspace, &agent.id, &instructions], read_agent).await
    }
}
