//! Sending one operation to the server that `PLENUM_URL` names.

use std::{env, error::Error, time::Duration};

use plenum_protocol::{
    Code, DEFAULT_ADDRESS, Problem,
    access::Need,
    catalogue::{Method, Spec},
};
use reqwest::Client;
use serde_json::{Map, Value};
use url::Url;

fn setting(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub async fn send(spec: &Spec, mut input: Map<String, Value>, operation_id: Option<&String>) -> Result<Value, Problem> {
    let server = setting("PLENUM_URL").unwrap_or_else(|| format!("http://{DEFAULT_ADDRESS}"));
    let url = address(&server, spec, &mut input)
        .ok_or_else(|| Code::Invalid.because("PLENUM_URL must be like https://plenum.example.com."))?;
    let mut client = Client::builder().connect_timeout(Duration::from_secs(10)).read_timeout(Duration::from_secs(150));
    if url.scheme() == "http" {
        // Reading the system's certificates takes longer than all the rest of a command.
        client = client.tls_certs_only([]);
    }
    let client = client
        .redirect(reqwest::redirect::Policy::none())
        .build()
        .map_err(|error| Code::Internal.because(cause(&error)))?;
    let mut request = client.request(spec.method.as_str().parse().map_err(|_| Problem::internal())?, url);
    if spec.method.has_body() {
        request = request.json(&input);
    }
    match setting("PLENUM_TOKEN") {
        Some(token) => request = request.bearer_auth(token),
        None if spec.need == Need::Anyone => {}
        None => {
            return Err(Code::Unauthenticated
                .because("Set PLENUM_TOKEN to an API token. You can make one in Settings → API tokens."));
        }
    }
    let key =
        (spec.method != Method::Get).then(|| operation_id.cloned().unwrap_or_else(|| uuid::Uuid::now_v7().to_string()));
    let retry = key
        .as_ref()
        .map(|key| format!(" It may have taken effect. To retry safely, add --operation-id {key}"))
        .unwrap_or_default();
    request = key.iter().fold(request, |request, key| request.header("idempotency-key", key));

    let lost = |error: reqwest::Error| match cause(&error) {
        why if error.is_builder() => {
            Code::Invalid.because(format!("PLENUM_TOKEN or the operation id cannot be sent: {why}."))
        }
        why if error.is_connect() => {
            Code::Unavailable.because(format!("Cannot reach Plenum at {server} ({why}). Check PLENUM_URL."))
        }
        why => Code::Unavailable.because(format!("The connection to {server} broke ({why}).{retry}")),
    };
    let response = request.send().await.map_err(lost)?;
    let (status, body) = (response.status(), response.bytes().await.map_err(lost)?);
    let foreign = |_| {
        Code::Unavailable
            .because(format!("{server} answered {status}, and not as Plenum does. Check PLENUM_URL.{retry}"))
    };
    if status.is_success() {
        return serde_json::from_slice(&body).map_err(foreign);
    }
    let mut problem: Problem = serde_json::from_slice(&body).map_err(foreign)?;
    if problem.code == Code::Unavailable {
        problem.detail.push_str(&retry);
    }
    Err(problem)
}

/// Moves the fields that belong in the address out of `input`.
fn address(server: &str, spec: &Spec, input: &mut Map<String, Value>) -> Option<Url> {
    let mut url = Url::parse(server).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let text = |value: Value| if let Value::String(text) = value { text } else { value.to_string() };
    let mut segment = |part: &str| input.remove(part.trim_matches(['{', '}'])).map(text);
    let segments = spec
        .path
        .split('/')
        .skip(1)
        .map(|part| if part.starts_with('{') { segment(part).unwrap_or_default() } else { part.into() });
    url.path_segments_mut().ok()?.pop_if_empty().extend(segments);
    if !spec.method.has_body() && !input.is_empty() {
        url.query_pairs_mut().extend_pairs(std::mem::take(input).into_iter().map(|(name, value)| (name, text(value))));
    }
    Some(url)
}

fn cause(error: &reqwest::Error) -> String {
    std::iter::successors(Some(error as &dyn Error), |cause| (*cause).source())
        .last()
        .map(ToString::to_string)
        .unwrap_or_default()
}
