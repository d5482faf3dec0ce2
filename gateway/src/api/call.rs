//! One call of an operation: who makes it, and what it is about.

use std::{cell::Cell, net::IpAddr, sync::Arc};

use plenum_persistence::{Connection, receipt::Receipt};
use plenum_protocol::{
    Code, Problem,
    access::{Need, Principal, allows},
    ids::{ChannelId, MemberId, Scoped, WorkspaceId},
};
use serde::Serialize;

use super::Result;
use crate::Gateway;

#[derive(Default)]
pub struct Caller {
    pub principal: Option<Principal>,
    /// The `Idempotency-Key`.
    pub key: Option<String>,
    pub address: Option<IpAddr>,
    /// What links for this caller begin with.
    pub base_url: String,
}

pub enum CookieChange {
    SignIn(String),
    SignOut,
}

pub struct Call {
    pub(super) gateway: Arc<Gateway>,
    pub(super) caller: Caller,
    pub(super) receipt: Option<Receipt>,
    /// The channel that the path names, or that holds what it names.
    channel: Option<Scoped<ChannelId>>,
    pub cookie: Cell<Option<CookieChange>>,
}

impl Call {
    pub fn new(gateway: Arc<Gateway>, caller: Caller) -> Self {
        Self { gateway, caller, receipt: None, channel: None, cookie: Cell::new(None) }
    }

    /// `subject` is the first field of the path, with its value.
    pub async fn authorise(&mut self, need: Need, subject: Option<(&str, String)>) -> Result<()> {
        if need == Need::Anyone {
            return Ok(());
        }
        if let (Need::Level(_), Some((kind, reference))) = (need, subject) {
            let channel = self.channel_of(kind, &reference).await?.ok_or_else(|| Problem::not_found(kind))?;
            self.channel = Some(self.workspace()?.scope(channel));
        }
        allows(&self.principal()?.grant, need, self.channel.as_ref().map(|channel| channel.id))
    }

    async fn channel_of(&self, kind: &str, reference: &str) -> Result<Option<ChannelId>> {
        let (workspace, mut database) = (self.workspace()?, self.connect().await?);
        Ok(match (kind, reference.parse(), reference.parse()) {
            ("channel", ..) => database.channel(workspace, reference).await?.map(|channel| channel.id),
            ("document", Ok(id), _) => database.document(&workspace.scope(id)).await?.map(|document| document.channel),
            ("run", _, Ok(id)) => database.run(&workspace.scope(id)).await?.map(|run| run.channel),
            _ => None,
        })
    }

    pub fn principal(&self) -> Result<&Principal> {
        let why = "Sign in, or send a valid API token as `Authorization: Bearer …`.";
        self.caller.principal.as_ref().ok_or_else(|| Code::Unauthenticated.because(why))
    }

    pub(super) fn workspace(&self) -> Result<&WorkspaceId> {
        Ok(&self.principal()?.workspace)
    }

    /// Something in the caller's workspace.
    pub(super) fn scoped<Id>(&self, id: Id) -> Result<Scoped<Id>> {
        Ok(self.workspace()?.scope(id))
    }

    pub(super) fn member(&self) -> Result<Scoped<MemberId>> {
        self.scoped(self.principal()?.member)
    }

    pub fn channel(&self) -> Result<&Scoped<ChannelId>> {
        self.channel.as_ref().ok_or_else(Problem::internal)
    }

    pub(super) async fn connect(&self) -> Result<Connection> {
        Ok(self.gateway.database.connect().await?)
    }

    /// Does `change` in one transaction with this call's receipt.
    pub(super) async fn write<T: Serialize>(
        &self,
        change: impl AsyncFnOnce(&mut Connection) -> Result<T>,
    ) -> Result<T> {
        let mut transaction = self.gateway.database.begin().await?;
        let output = change(&mut transaction).await?;
        Ok(transaction.commit_with(self.receipt.as_ref(), output).await?)
    }
}
