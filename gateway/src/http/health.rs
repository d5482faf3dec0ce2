//! What an operator's tools ask for: liveness, readiness and metrics.

use actix_web::{
    HttpResponse,
    web::{self, Data, ServiceConfig},
};
use plenum_protocol::Problem;

use super::refuse;
use crate::Gateway;

pub fn routes(config: &mut ServiceConfig) {
    config
        .route("/healthz", web::get().to(async || "ok\n"))
        .route("/readyz", web::get().to(ready))
        .route("/metrics", web::get().to(metrics));
}

async fn ready(gateway: Data<Gateway>) -> HttpResponse {
    if gateway.connections.is_stopping() || !gateway.cluster.is_ready() {
        refuse(&Problem::unavailable("This node is stopping, or is not in the cluster just now."))
    } else if gateway.cluster.reaches_postgres().await {
        HttpResponse::Ok().body("ok\n")
    } else {
        refuse(&Problem::unavailable("Plenum cannot reach its database."))
    }
}

async fn metrics() -> HttpResponse {
    match prometheus::TextEncoder::new().encode_to_string(&prometheus::gather()) {
        Ok(text) => HttpResponse::Ok().content_type(prometheus::TEXT_FORMAT).body(text),
        Err(_) => refuse(&Problem::internal()),
    }
}
