//! One-time links: first-run set-up, invitations, and choosing a password. Each lasts seven days,
//! and using one deletes it.

use plenum_protocol::{
    access::Role,
    ids::{LinkId, MemberId, Scoped, WorkspaceId},
    resources::{
        Limit, Page,
        invitation::{Invitation, InvitationPreview},
    },
};
use tokio_postgres::Row;

use crate::{Connection, Result, database::first, page::Paging, record, secret};

fn read_invitation(row: &Row) -> Result<Invitation> {
    Ok(record!(row, Invitation { created_by: row.try_get("member")?; id, role, created_at, expires_at }))
}

impl Connection {
    async fn create_link<T>(
        &mut self,
        purpose: &str,
        member: Option<&Scoped<MemberId>>,
        role: Option<Role>,
        read: fn(&Row) -> Result<T>,
    ) -> Result<(T, String)> {
        let sql = "insert into links (id, purpose, hash, workspace, member, role, expires_at)
            values ($1, $2, $3, $4, $5, $6, now() + interval '7 days') returning *";
        let (token, workspace, member) = (secret::generate(), member.map(|it| &it.workspace), member.map(|it| it.id));
        let link = self
            .one(sql, &[&LinkId::generate(), &purpose, &secret::hash(&token), &workspace, &member, &role], read)
            .await?;
        Ok((link, token))
    }

    /// Returns the link's token.
    pub async fn create_setup_link(&mut self) -> Result<String> {
        Ok(self.create_link("setup", None, None, |_| Ok(())).await?.1)
    }

    /// Returns the link's token.
    pub async fn create_password_link(&mut self, member: &Scoped<MemberId>) -> Result<String> {
        Ok(self.create_link("password", Some(member), None, |_| Ok(())).await?.1)
    }

    /// Returns the invitation and its token.
    pub async fn create_invitation(&mut self, by: &Scoped<MemberId>, role: Role) -> Result<(Invitation, String)> {
        self.create_link("invitation", Some(by), Some(role), read_invitation).await
    }

    /// Whether this is a link that can still be used, of any purpose.
    pub async fn is_link(&mut self, token: &str) -> Result<bool> {
        self.execute("select from links where hash = $1 and expires_at > now()", &[&secret::hash(token)]).await
    }

    /// Uses up every set-up link, so that only one of them can ever make an account.
    pub async fn use_setup_link(&mut self, token: &str) -> Result<bool> {
        let sql = "delete from links where purpose = 'setup' returning hash = $1 and expires_at > now()";
        Ok(self.all(sql, &[&secret::hash(token)], first).await?.contains(&true) && !self.has_accounts().await?)
    }

    pub async fn use_password_link(&mut self, token: &str) -> Result<Option<Scoped<MemberId>>> {
        let sql = "delete from links where purpose = 'password' and hash = $1 and expires_at > now() returning workspace, member as id";
        self.optional(sql, &[&secret::hash(token)], |row| Ok(record!(row, Scoped { workspace, id }))).await
    }

    pub async fn use_invitation(&mut self, token: &str) -> Result<Option<(WorkspaceId, Role)>> {
        let sql = "delete from links where purpose = 'invitation' and hash = $1 and expires_at > now() returning workspace, role";
        self.optional(sql, &[&secret::hash(token)], |row| Ok((row.try_get(0)?, row.try_get(1)?))).await
    }

    pub async fn preview_invitation(&mut self, token: &str) -> Result<Option<InvitationPreview>> {
        let sql = "select w.name as workspace, m.name as invited_by
            from links l join workspaces w on w.id = l.workspace join members m on m.id = l.member
            where l.purpose = 'invitation' and l.hash = $1 and l.expires_at > now()";
        self.optional(sql, &[&secret::hash(token)], |row| Ok(record!(row, InvitationPreview { workspace, invited_by })))
            .await
    }

    pub async fn invitations(
        &mut self,
        workspace: &WorkspaceId,
        cursor: Option<LinkId>,
        limit: Option<Limit>,
    ) -> Result<Page<Invitation>> {
        let sql = "select * from links
            where purpose = 'invitation' and workspace = $1 and expires_at > now() and ($2::uuid is null or id > $2)
            order by id limit $3";
        let paging = Paging::new(limit);
        Ok(paging.page(self.all(sql, &[workspace, &cursor, &paging.rows()], read_invitation).await?, |it| it.id))
    }

    pub async fn revoke_invitation(&mut self, link: &Scoped<LinkId>) -> Result<bool> {
        let sql = "delete from links where purpose = 'invitation' and workspace = $1 and id = $2";
        self.execute(sql, &[&link.workspace, &link.id]).await
    }
}
