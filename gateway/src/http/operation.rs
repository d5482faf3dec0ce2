//! From an HTTP request to a call of an operation, and back.

use std::{sync::Arc, time::Duration};

use actix_web::{
    HttpRequest, HttpResponse,
    cookie::{Cookie, SameSite, time},
    http::{Method, header},
    web::Payload,
};
use futures_util::StreamExt;
use percent_encoding::percent_decode_str;
use plenum_cluster::trace;
use plenum_persistence::credential::SESSION_DAYS;
use plenum_protocol::{
    Code, Problem,
    access::Need,
    catalogue::{Field, Spec},
    json::outside_strings,
    limits::{ANONYMOUS_REQUEST_BYTES, REQUEST_BYTES},
};
use serde_json::{Map, Value};
use tokio::time::{Instant, timeout_at};
use tracing::{Instrument, debug_span, field::Empty};

use super::refuse;
use crate::{
    Gateway,
    api::{Call, Caller, CookieChange},
    load::{self, Share},
    metrics,
};

const COOKIE: &str = "plenum_session";
const BODY_PATIENCE: Duration = Duration::from_secs(120);
/// Parsed JSON takes dozens of times the room of its punctuation, though no more than that of its text.
const STRUCTURE_BYTES: usize = 1 << 20;

pub async fn serve(gateway: Arc<Gateway>, spec: &'static Spec, request: &HttpRequest, body: Payload) -> HttpResponse {
    let parent = request.headers().get("traceparent").and_then(|value| value.to_str().ok());
    let span = debug_span!("operation", otel.name = spec.name, otel.kind = "server", http.response.status_code = Empty);
    let (span, _timer) =
        (trace::resume(span, parent), metrics::OPERATION_TIME.with_label_values(&[spec.name]).start_timer());
    let response =
        answer(gateway, spec, request, body).instrument(span.clone()).await.unwrap_or_else(|problem| refuse(&problem));
    span.record("http.response.status_code", response.status().as_u16());
    metrics::OPERATIONS.with_label_values(&[spec.name, response.status().as_str()]).inc();
    response
}

async fn answer(
    gateway: Arc<Gateway>,
    spec: &'static Spec,
    request: &HttpRequest,
    body: Payload,
) -> Result<HttpResponse, Problem> {
    let place = load::OPERATIONS.take(1).ok_or_else(load::overloaded)?;
    let caller = identify(&gateway, request, spec.need).await?;
    let _turn =
        caller.principal.as_ref().map(|principal| gateway.workspaces.enter(&principal.workspace)).transpose()?;
    let is_secure = caller.base_url.starts_with("https:");
    let mut call = Call::new(gateway.clone(), caller);
    let limit =
        if spec.need == Need::Anyone { ANONYMOUS_REQUEST_BYTES } else { call.principal().map(|_| REQUEST_BYTES)? };
    // A slow sender must not keep a place from everyone else.
    drop(place);
    let (mut input, _room) =
        if spec.method.has_body() { read_body(request, body, limit).await? } else { (Map::new(), None) };
    let _place = load::OPERATIONS.take(1).ok_or_else(load::overloaded)?;
    add_address(&mut input, request, gateway.api.fields(spec));

    let output = gateway.api.perform(&mut call, spec, input).await?;
    let mut response = HttpResponse::Ok();
    if let Some(change) = call.cookie.take() {
        let (value, days) =
            if let CookieChange::SignIn(value) = change { (value, SESSION_DAYS) } else { (String::new(), 0) };
        let cookie = Cookie::build(COOKIE, value).path("/").http_only(true).same_site(SameSite::Lax).secure(is_secure);
        response.cookie(cookie.max_age(time::Duration::days(days.into())).finish());
    }
    Ok(response.content_type("application/json").body(output))
}

pub async fn identify(gateway: &Gateway, request: &HttpRequest, need: Need) -> Result<Caller, Problem> {
    let headers = request.headers();
    let bearer = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let bearer =
        bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim().to_owned());
    let cookie = request.cookie(COOKIE).filter(|_| need != Need::Anyone).map(|cookie| cookie.value().to_owned());

    // A browser sends the cookie whichever page asks it to, and another site could also sign someone in as itself.
    let is_trusted = gateway.origins.is_own_page(headers).unwrap_or(cookie.is_none());
    if bearer.is_none() && request.method() != Method::GET && !is_trusted {
        let why = "This request did not come from Plenum's own pages. Use an API token or, behind a proxy, set PLENUM_PUBLIC_URL.";
        return Err(Code::Forbidden.because(why));
    }

    let principal = match bearer.or(cookie).filter(|_| need != Need::Anyone) {
        Some(token) => gateway.database.connect().await?.authenticate(&token).await?,
        None => None,
    };
    let key = headers.get("idempotency-key").map(|key| key.to_str().ok().filter(|key| (1..=255).contains(&key.len())));
    let key = key
        .map(|key| key.ok_or_else(|| Code::Invalid.because("Idempotency-Key must be 1 to 255 ASCII characters.")))
        .transpose()?;
    let address = request.peer_addr().map(|address| address.ip());
    Ok(Caller { principal, key: key.map(String::from), address, base_url: gateway.origins.base_url(headers) })
}

/// Also returns what pays for the memory that a large body takes.
async fn read_body(
    request: &HttpRequest,
    mut payload: Payload,
    limit: usize,
) -> Result<(Map<String, Value>, Option<Share>), Problem> {
    let too_large = || Code::TooLarge.because(format!("The request is over the limit of {} KiB.", limit >> 10));
    let declared =
        request.headers().get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<usize>().ok());
    if declared.is_some_and(|length| length > limit) {
        return Err(too_large());
    }
    let broken = || Code::Invalid.because("The request's body did not arrive whole.");
    let (mut body, mut room, deadline) = (Vec::new(), None, Instant::now() + BODY_PATIENCE);
    while let Some(chunk) = timeout_at(deadline, payload.next()).await.map_err(|_| broken())? {
        body.extend_from_slice(&chunk.map_err(|_| broken())?);
        if body.len() > limit {
            return Err(too_large());
        }
        load::pay_for_incoming(&mut room, body.len()).ok_or_else(load::overloaded)?;
    }
    if body.len() > STRUCTURE_BYTES && outside_strings(&body).nth(STRUCTURE_BYTES).is_some() {
        return Err(Code::TooLarge.because("The request has over 1 MiB of JSON apart from its text."));
    }
    let input = if body.is_empty() { Ok(Map::new()) } else { serde_json::from_slice(&body) };
    Ok((
        input.map_err(|error| Code::Invalid.because(format!("The request's body must be a JSON object: {error}.")))?,
        room,
    ))
}

/// The query comes second and the path last, so that what the address names is what is checked and used.
fn add_address(input: &mut Map<String, Value>, request: &HttpRequest, fields: &[Field]) {
    let path =
        request.match_info().iter().map(|(name, text)| (name.into(), percent_decode_str(text).decode_utf8_lossy()));
    for (name, text) in url::form_urlencoded::parse(request.query_string().as_bytes()).chain(path) {
        let value = match fields.iter().find(|field| field.name == name) {
            Some(field) => field.value_of(text.into()),
            None => text.into(),
        };
        input.insert(name.into(), value);
    }
}
