//! The one port. HTTP goes to actix-web, and a WebSocket is handed its TCP stream whole, so that
//! documents can write to it with no task or channel in between.

use std::{
    convert::Infallible,
    io,
    net::{SocketAddr, TcpListener},
    sync::Arc,
    time::Duration,
};

use actix_http::HttpService;
use actix_server::ServerHandle;
use actix_service::{IntoServiceFactory, ServiceFactoryExt, fn_service, map_config};
use actix_web::{App, dev::AppConfig, rt};
use socket2::SockRef;
use tokio::time::timeout;

use crate::{Gateway, http, sync};

/// Longer than the 60 s that most load balancers keep an idle connection, so that they close first.
const KEEP_ALIVE: Duration = Duration::from_secs(75);
const FLUSH_PATIENCE: Duration = Duration::from_secs(5);

pub struct Server {
    gateway: Arc<Gateway>,
    handle: ServerHandle,
}

impl Server {
    /// Listens at the first of `addresses` that it can.
    pub fn bind(addresses: &[SocketAddr]) -> io::Result<TcpListener> {
        let listener = TcpListener::bind(addresses)?;
        // The standard library's queue of 128 overflows when everyone connects again after a restart.
        SockRef::from(&listener).listen(4096)?;
        Ok(listener)
    }

    pub fn start(gateway: Arc<Gateway>, listener: TcpListener) -> io::Result<Self> {
        let shared = gateway.clone();
        let service = move || {
            let app = App::new().configure(|config| http::routes(config, &shared)).wrap(http::security_headers());
            let app = app.into_factory().map_err(|error| error.error_response());
            let gateway = shared.clone();
            let upgrade = fn_service(move |(request, framed)| {
                rt::spawn(sync::accept(gateway.clone(), request, framed));
                std::future::ready(Ok::<_, Infallible>(()))
            });
            let http = HttpService::build().keep_alive(KEEP_ALIVE).tcp_nodelay(true).h1_allow_half_closed(false);
            // Lets a client finish sending a refused body, so that it can read why.
            let http = http.client_disconnect_timeout(Duration::from_secs(1));
            http.upgrade(upgrade).h1(map_config(app, |()| AppConfig::default())).tcp()
        };
        let server = actix_server::Server::build().disable_signals().listen("plenum", listener, service)?.run();
        let handle = server.handle();
        rt::spawn(server);
        Ok(Self { gateway, handle })
    }

    /// Asks clients to connect again, and commits what has been taken in. The actors live on the
    /// server's threads, so those stop last.
    pub async fn stop(self) {
        self.handle.pause().await;
        let _ = timeout(Duration::from_secs(1), self.gateway.connections.end_all()).await;
        if timeout(FLUSH_PATIENCE, self.gateway.runtime.flush()).await.is_err() {
            tracing::warn!("some edits could not be committed. None of them was acknowledged");
        }
        self.handle.stop(false).await;
    }
}
