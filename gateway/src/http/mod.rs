//! The HTTP routes: one for each operation, the event stream, health, and the web app.

pub mod assets;
mod events;
mod health;
mod operation;

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock},
};

use actix_web::{
    HttpRequest, HttpResponse,
    http::{Method, StatusCode, header},
    middleware::DefaultHeaders,
    web::{self, Data, ServiceConfig},
};
use plenum_cluster::Role;
use plenum_protocol::{
    Code, Problem,
    catalogue::{self, Spec},
    resources::channel::EVENTS_PATH,
};

use crate::Gateway;

pub fn security_headers() -> DefaultHeaders {
    // The editor and the interface's primitives set styles inline. Nothing else is allowed from anywhere but here.
    let policy = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; object-src 'none'; \
        base-uri 'none'; form-action 'self'; frame-ancestors 'none'";
    DefaultHeaders::new()
        .add((header::CONTENT_SECURITY_POLICY, policy))
        .add((header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .add((header::REFERRER_POLICY, "same-origin"))
        .add((header::CACHE_CONTROL, "no-store"))
}

pub fn routes(config: &mut ServiceConfig, gateway: &Arc<Gateway>) {
    config.app_data(Data::from(gateway.clone())).configure(health::routes);
    if gateway.cluster.role() == Role::Actors {
        return;
    }
    let mut by_path: BTreeMap<&str, Vec<&'static Spec>> = BTreeMap::new();
    catalogue::all().for_each(|spec| by_path.entry(spec.path).or_default().push(spec));
    for (path, specs) in by_path {
        config.service(web::resource(path).to(
            move |gateway: Data<Gateway>, request: HttpRequest, body: web::Payload| {
                let spec = specs.iter().find(|spec| spec.method.as_str() == request.method().as_str());
                let spec = spec.copied().ok_or_else(|| wrong_method(&specs));
                async move {
                    match spec {
                        Ok(spec) => operation::serve(gateway.into_inner(), spec, &request, body).await,
                        Err(response) => response,
                    }
                }
            },
        ));
    }
    config
        .route(EVENTS_PATH, web::get().to(events::stream))
        .route("/openapi.json", web::get().to(openapi))
        .default_service(web::to(anything_else));
}

pub fn refuse(problem: &Problem) -> HttpResponse {
    let mut response =
        HttpResponse::build(StatusCode::from_u16(problem.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR));
    if let Some(seconds) = problem.retry_after {
        response.insert_header((header::RETRY_AFTER, seconds));
    }
    if problem.code == Code::Unauthenticated {
        response.insert_header((header::WWW_AUTHENTICATE, "Bearer"));
    }
    response.content_type("application/problem+json").json(problem)
}

fn wrong_method(specs: &[&Spec]) -> HttpResponse {
    let allowed = specs.iter().map(|spec| spec.method.as_str()).collect::<Vec<_>>().join(", ");
    let problem = Code::Invalid.because(format!("This address takes only {allowed}."));
    let mut response = refuse(&Problem { status: 405, title: "Method Not Allowed".into(), ..problem });
    if let Ok(allowed) = allowed.parse() {
        response.headers_mut().insert(header::ALLOW, allowed);
    }
    response
}

async fn openapi() -> HttpResponse {
    static DOCUMENT: LazyLock<String> = LazyLock::new(|| catalogue::openapi().to_string());
    HttpResponse::Ok().content_type("application/json").body(DOCUMENT.as_str())
}

async fn anything_else(gateway: Data<Gateway>, request: HttpRequest) -> HttpResponse {
    let is_page = matches!(*request.method(), Method::GET | Method::HEAD) && !request.path().starts_with("/v1/");
    let asset = is_page.then(|| assets::serve(gateway.assets, &request)).flatten();
    asset.unwrap_or_else(|| {
        refuse(&Code::NotFound.because("There is nothing at this address. /openapi.json lists the API."))
    })
}
