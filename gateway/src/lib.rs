//! The gateway: it authenticates, holds connections, and forwards. It keeps nothing that a client
//! could not send again.

mod api;
mod connections;
mod document_token;
mod http;
mod load;
mod metrics;
mod origin;
mod password;
mod server;
mod sync;

use std::sync::Arc;

pub use http::assets::Asset;
pub use origin::Origins;
use plenum_cluster::Cluster;
use plenum_persistence::Database;
use plenum_runtime::Runtime;
pub use server::Server;

use self::{api::Api, connections::Connections, document_token::DocumentTokens, password::Passwords};

pub struct Gateway {
    database: Database,
    cluster: Arc<Cluster>,
    runtime: Arc<Runtime>,
    origins: Origins,
    assets: &'static [Asset],
    api: Api,
    tokens: DocumentTokens,
    passwords: Passwords,
    connections: Arc<Connections>,
    workspaces: load::Workspaces,
}

impl Gateway {
    pub fn new(
        database: Database,
        cluster: Arc<Cluster>,
        runtime: Arc<Runtime>,
        secret: &str,
        origins: Origins,
        assets: &'static [Asset],
    ) -> std::io::Result<Arc<Self>> {
        let tokens = DocumentTokens::new(secret).map_err(std::io::Error::other)?;
        metrics::register();
        let connections = Connections::watching(database.clone());
        Ok(Arc::new(Self {
            workspaces: Default::default(),
            cluster,
            database,
            runtime,
            origins,
            assets,
            api: Api::new(),
            tokens,
            passwords: Passwords::new(),
            connections,
        }))
    }
}
