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
use tokio::time::{sleep, timeout};

use crate::{Gateway, http, load, sync};

/// Longer than the 60 s that most load balancers keep an idle connection, so that they close first.
const KEEP_ALIVE: Duration = Duration::from_secs(75);
/// For each step of stopping. All together stay within Kubernetes' grace period of 30 s.
const PATIENCE: Duration = Duration::from_secs(5);
const LAST_PATIENCE: Duration = Duration::from_secs(1);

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
        // Accepted sockets inherit this.
        SockRef::from(&listener).set_tcp_nodelay(true)?;
        Ok(listener)
    }

    pub fn start(gateway: Arc<Gateway>, listener: TcpListener) -> io::Result<Self> {
        let shared = gateway.clone();
        let service = move || {
            shared.cluster.workers.enlist();
            let app = App::new().configure(|config| http::routes(config, &shared)).wrap(http::security_headers());
            let app = app.into_factory().map_err(|error| error.error_response());
            let gateway = shared.clone();
            let upgrade = fn_service(move |(request, framed)| {
                rt::spawn(sync::accept(gateway.clone(), request, framed));
                std::future::ready(Ok::<_, Infallible>(()))
            });
            let http = HttpService::build().keep_alive(KEEP_ALIVE).h1_allow_half_closed(false);
            // Lets a client finish sending a refused body, so that it can read why.
            let http = http.client_disconnect_timeout(Duration::from_secs(1));
            http.upgrade(upgrade).h1(map_config(app, |()| AppConfig::default())).tcp()
        };
        let server = actix_server::Server::build().disable_signals().listen("plenum", listener, service)?.run();
        let handle = server.handle();
        rt::spawn(server);
        Ok(Self { gateway, handle })
    }

    /// Turns unready, hands the shards over, and then sends clients elsewhere a few at a time. A node that
    /// is alone has nobody to hand over to, so it keeps its shards until its clients have gone.
    pub async fn stop(self) {
        let Gateway { cluster, connections, runtime, .. } = &*self.gateway;
        connections.refuse_new();
        let has_company = cluster.has_company();
        if has_company {
            cluster.drain(PATIENCE).await;
        }
        let _ = timeout(2 * PATIENCE, connections.end_all(if has_company { PATIENCE } else { Duration::ZERO })).await;
        let finishing = async {
            while !load::OPERATIONS.is_unused() {
                sleep(Duration::from_millis(2)).await;
            }
            runtime.flush().await;
        };
        if timeout(PATIENCE, finishing).await.is_err() {
            tracing::warn!("some work could not be committed. None of it was acknowledged");
        }
        cluster.drain(LAST_PATIENCE).await;
        cluster.leave(LAST_PATIENCE).await;
        // The actors live on these threads, so they stop last.
        self.handle.stop(false).await;
    }
}
