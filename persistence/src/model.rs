//! The model that a workspace's agents use. Its key is sealed.

use plenum_protocol::{
    ids::WorkspaceId,
    resources::model::{Model, Provider},
};

use crate::{Connection, Result, record};

pub struct StoredModel {
    pub provider: Provider,
    pub model: String,
    pub base_url: Option<String>,
    pub key: Key,
    /// On a personal install, the owner may name an address on loopback.
    pub set_by_owner: bool,
}

#[derive(PartialEq, Eq)]
pub enum Key {
    None,
    Known(String),
    /// Sealed under a secret that the server no longer has.
    Unreadable,
}

impl StoredModel {
    pub fn public(&self) -> Model {
        let has_key = matches!(self.key, Key::Known(_));
        Model { provider: self.provider, model: self.model.clone(), base_url: self.base_url.clone(), has_key }
    }
}

fn context(workspace: &WorkspaceId) -> String {
    format!("model key {workspace}")
}

impl Connection {
    pub async fn model(&mut self, workspace: &WorkspaceId) -> Result<Option<StoredModel>> {
        let rows = self.rows("select * from models where workspace = $1", &[workspace]).await?;
        let Some(row) = rows.first() else { return Ok(None) };
        let open = |sealed| String::from_utf8(self.vault.open(&context(workspace), sealed)?).ok();
        let key = row
            .try_get::<_, Option<&[u8]>>("sealed_key")?
            .map_or(Key::None, |it| open(it).map_or(Key::Unreadable, Key::Known));
        Ok(Some(record!(row, StoredModel { key: key; provider, model, base_url, set_by_owner })))
    }

    pub async fn set_model(&mut self, workspace: &WorkspaceId, model: &StoredModel) -> Result<()> {
        let StoredModel { provider, model, base_url, key, set_by_owner } = model;
        let sealed =
            if let Key::Known(key) = key { Some(self.vault.seal(&context(workspace), key.as_bytes())?) } else { None };
        let sql = "insert into models values ($1, $2, $3, $4, $5, $6) on conflict (workspace)
            do update set provider = $2, model = $3, base_url = $4, sealed_key = $5, set_by_owner = $6";
        self.execute(sql, &[workspace, provider, model, base_url, &sealed, set_by_owner]).await.map(drop)
    }

    pub async fn remove_model(&mut self, workspace: &WorkspaceId) -> Result<()> {
        self.execute("delete from models where workspace = $1", &[workspace]).await.map(drop)
    }
}
