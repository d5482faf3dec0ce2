//! A channel's events as server-sent events, which resume from `Last-Event-ID`.

use std::{convert::Infallible, sync::Arc, time::Duration};

use actix_web::{
    HttpRequest, HttpResponse,
    web::{Data, Path},
};
use bytes::Bytes;
use futures_util::stream::{self, StreamExt};
use plenum_protocol::{
    Code, Problem,
    access::{Level, Need},
};
use plenum_runtime::room::Follower;
use tokio::{sync::Notify, time::sleep};

use super::{operation::identify, refuse};
use crate::{
    Gateway,
    api::Call,
    connections::{Endable, Ending},
    metrics::{Counted, STREAMS},
};

/// Proxies close a stream that stays silent.
const HEARTBEAT: Duration = Duration::from_secs(15);

impl Endable for Notify {
    fn end(&self, _: Ending) {
        self.notify_one();
    }
}

pub async fn stream(gateway: Data<Gateway>, request: HttpRequest, channel: Path<String>) -> HttpResponse {
    open(gateway.into_inner(), &request, channel.into_inner()).await.unwrap_or_else(|problem| refuse(&problem))
}

async fn open(gateway: Arc<Gateway>, request: &HttpRequest, channel: String) -> Result<HttpResponse, Problem> {
    let need = Need::Level(Level::Read);
    let mut call = Call::new(gateway.clone(), identify(&gateway, request, need).await?);
    call.authorise(need, Some(("channel", channel.replace('\0', " ")))).await?;
    let follower = gateway.runtime.follow(call.channel()?, resumes_after(request)?).await?;

    let ended = Arc::new(Notify::new());
    let registration =
        (gateway.connections.register(call.principal()?.credential(), ended.clone()), Counted::new(&STREAMS));
    let events = stream::unfold((follower, ended, registration), async |(mut follower, ended, registration)| {
        Some((next(&mut follower, &ended).await?, (follower, ended, registration)))
    });
    let body = stream::iter([Bytes::from_static(b"retry: 500\n\n")]).chain(events).map(Ok::<_, Infallible>);
    // nginx would otherwise hold events back until its buffer fills.
    Ok(HttpResponse::Ok().content_type("text/event-stream").insert_header(("x-accel-buffering", "no")).streaming(body))
}

fn resumes_after(request: &HttpRequest) -> Result<Option<i64>, Problem> {
    let header = request.headers().get("last-event-id").map(|id| String::from_utf8_lossy(id.as_bytes()));
    let query = || {
        url::form_urlencoded::parse(request.query_string().as_bytes()).find(|(name, _)| name == "after").map(|it| it.1)
    };
    let after = header.or_else(query).map(|id| id.parse()).transpose();
    after.map_err(|_| Code::Invalid.because("`after` and Last-Event-ID must be the id of an event.").in_field("after"))
}

async fn next(follower: &mut Follower, ended: &Notify) -> Option<Bytes> {
    tokio::select! {
        biased;
        () = ended.notified() => None,
        event = follower.next() => Some(match event? {
            (Some(id), json) => format!("id: {id}\ndata: {json}\n\n").into(),
            (None, json) => format!("data: {json}\n\n").into(),
        }),
        () = sleep(HEARTBEAT) => Some(Bytes::from_static(b":\n\n")),
    }
}
