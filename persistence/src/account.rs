//! Accounts, which sign in, and workspaces, which they are members of.

use plenum_protocol::{
    access::Role,
    ids::{AccountId, MemberId, Scoped, WorkspaceId},
    resources::session::{Session, Workspace},
};

use crate::{Connection, Result, database::first, member::read_member, record};

pub struct Account {
    pub id: AccountId,
    /// None until its owner has used a password link.
    pub password_hash: Option<String>,
}

impl Connection {
    pub async fn has_accounts(&mut self) -> Result<bool> {
        self.execute("select from accounts limit 1", &[]).await
    }

    pub async fn account(&mut self, email: &str) -> Result<Option<Account>> {
        let sql = "select id, password_hash from accounts where email = $1";
        self.optional(sql, &[&email], |row| Ok(record!(row, Account { id, password_hash }))).await
    }

    pub async fn create_account(&mut self, email: &str, password_hash: Option<&str>) -> Result<AccountId> {
        let sql = "insert into accounts (id, email, password_hash) values ($1, $2, $3) returning id";
        self.one(sql, &[&AccountId::generate(), &email, &password_hash], first).await
    }

    /// Sets the password of the member's account, and signs it out of every browser.
    pub async fn set_password(&mut self, member: MemberId, password_hash: &str) -> Result<()> {
        let sql = "with changed as (
                update accounts set password_hash = $2 where id = (select account from members where id = $1) returning id
            )
            delete from credentials
            where name is null and member in (select id from members where account = (select id from changed))";
        self.execute(sql, &[&member, &password_hash]).await.map(drop)
    }

    /// The account's membership of `workspace`, or else of the one that it joined last.
    pub async fn membership(
        &mut self,
        account: AccountId,
        workspace: Option<&WorkspaceId>,
    ) -> Result<Option<Scoped<MemberId>>> {
        let sql = "select workspace, id from members
            where account = $1 and not removed and ($2::text is null or workspace = $2) order by id desc limit 1";
        self.optional(sql, &[&account, &workspace], |row| Ok(record!(row, Scoped { workspace, id }))).await
    }

    /// Makes a workspace with its owner and #general. First-run links stop working.
    pub async fn create_workspace(
        &mut self,
        workspace: &Workspace,
        owner: AccountId,
        owner_name: &str,
    ) -> Result<Scoped<MemberId>> {
        self.execute("delete from links where purpose = 'setup'", &[]).await?;
        self.execute("insert into workspaces (id, name) values ($1, $2)", &[&workspace.id, &workspace.name]).await?;
        self.create_channel(&workspace.id, "general").await?;
        self.add_person(&workspace.id, owner, owner_name, Role::Owner).await
    }

    pub async fn session(&mut self, member: &Scoped<MemberId>) -> Result<Session> {
        let sql = "select m.*, a.email, w.name as workspace_name
            from members m join accounts a on a.id = m.account join workspaces w on w.id = m.workspace
            where m.workspace = $1 and m.id = $2";
        self.one(sql, &[&member.workspace, &member.id], |row| {
            let workspace = Workspace { id: row.try_get("workspace")?, name: row.try_get("workspace_name")? };
            Ok(record!(row, Session { workspace: workspace, member: read_member(row)?; email }))
        })
        .await
    }

    /// Counts one try of a password under each key, before it is checked, so that many at once gain
    /// nothing. If a key is over its limit for these ten minutes, returns the seconds to wait.
    pub async fn count_password_attempt(&mut self, keys: &[String], limits: &[i32]) -> Result<Option<i32>> {
        let sql = "with counted as (
                insert into password_attempts as old select key, 1, now() + interval '10 minutes' from unnest($1::text[]) key order by key
                on conflict (key) do update set
                    count = case when old.resets_at < now() then 1 else old.count + 1 end,
                    resets_at = case when old.resets_at < now() then excluded.resets_at else old.resets_at end
                returning *
            )
            select ceil(extract(epoch from max(resets_at) - now()))::integer
            from counted join unnest($1::text[], $2::integer[]) as allowed (key, most) using (key) where count > most";
        self.one(sql, &[&keys, &limits], first).await
    }

    /// Takes back the count of a try that was right.
    pub async fn forgive_password_attempt(&mut self, keys: &[String]) -> Result<()> {
        let sql = "update password_attempts set count = count - 1
            where key in (select key from password_attempts where key = any($1) order by key for update)";
        self.execute(sql, &[&keys]).await.map(drop)
    }
}
