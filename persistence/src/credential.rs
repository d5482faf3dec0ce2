//! Browser sessions and API tokens. Only their hashes are stored.

use plenum_protocol::{
    access::{Grant, Principal, Via},
    ids::{CredentialId, MemberId, Scoped},
    resources::{
        Limit, Page,
        token::{ApiToken, NewApiToken},
    },
};

use crate::{Connection, Result, database::first, page::Paging, record, secret};

pub const SESSION_DAYS: i32 = 30;

impl Connection {
    /// Returns the value for the session cookie.
    pub async fn create_session(&mut self, member: &Scoped<MemberId>) -> Result<String> {
        let token = secret::generate();
        let sql = "insert into credentials (id, workspace, member, hash, expires_at)
            values ($1, $2, $3, $4, now() + make_interval(days => $5))";
        self.execute(
            sql,
            &[&CredentialId::generate(), &member.workspace, &member.id, &secret::hash(&token), &SESSION_DAYS],
        )
        .await?;
        Ok(token)
    }

    pub async fn create_token(&mut self, member: &Scoped<MemberId>, name: &str) -> Result<NewApiToken> {
        // The prefix lets secret scanners recognise one.
        let (id, token) = (CredentialId::generate(), format!("plenum_{}", secret::generate()));
        let sql = "insert into credentials (id, workspace, member, hash, name) values ($1, $2, $3, $4, $5)";
        self.execute(sql, &[&id, &member.workspace, &member.id, &secret::hash(&token), &name]).await?;
        Ok(NewApiToken { id, token })
    }

    /// Whose token this is, if it still holds.
    pub async fn authenticate(&mut self, token: &str) -> Result<Option<Principal>> {
        let sql =
            "select c.id, c.workspace, c.member, m.name, m.role from credentials c join members m on m.id = c.member
            where c.hash = $1 and not m.removed and (c.expires_at is null or c.expires_at > now())";
        self.optional(sql, &[&secret::hash(token)], |row| {
            let (grant, via) = (Grant::person(row.try_get("role")?), Via::Credential(row.try_get("id")?));
            Ok(record!(row, Principal { grant: grant, via: via; workspace, member, name }))
        })
        .await
    }

    /// Those of `credentials` that still hold.
    pub async fn live_credentials(&mut self, credentials: &[CredentialId]) -> Result<Vec<CredentialId>> {
        let sql = "select c.id from credentials c join members m on m.id = c.member
            where c.id = any($1) and not m.removed and (c.expires_at is null or c.expires_at > now())";
        self.all(sql, &[&credentials], first).await
    }

    pub async fn tokens(
        &mut self,
        member: &Scoped<MemberId>,
        cursor: Option<CredentialId>,
        limit: Option<Limit>,
    ) -> Result<Page<ApiToken>> {
        let sql = "select id, name, created_at from credentials
            where workspace = $1 and member = $2 and name is not null and ($3::uuid is null or id > $3) order by id limit $4";
        let paging = Paging::new(limit);
        let read = |row: &tokio_postgres::Row| Ok(record!(row, ApiToken { id, name, created_at }));
        Ok(paging
            .page(self.all(sql, &[&member.workspace, &member.id, &cursor, &paging.rows()], read).await?, |token| {
                token.id
            }))
    }

    /// Returns false if the member has no such credential.
    pub async fn revoke(&mut self, member: &Scoped<MemberId>, credential: CredentialId) -> Result<bool> {
        let sql = "delete from credentials where workspace = $1 and member = $2 and id = $3";
        self.execute(sql, &[&member.workspace, &member.id, &credential]).await
    }
}
