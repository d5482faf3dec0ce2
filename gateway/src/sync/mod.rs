//! The sync sockets: `/v1/sync` speaks the Hocuspocus protocol, and `/v1/yjs/<doc>` y-websocket's.

mod admission;
mod connection;
mod documents;
mod inbox;
mod outbox;

use std::{io, sync::Arc};

use actix_codec::{Framed, FramedParts};
use actix_http::{Request, RequestHead, h1, header, ws};
use percent_encoding::percent_decode_str;
use plenum_cluster::Role;
use plenum_protocol::{Code, Problem};
use tokio::{io::AsyncWriteExt, net::TcpStream};

use self::{admission::Admitted, connection::Connection, inbox::Inbox, outbox::Outbox};
use crate::{Gateway, load};

/// Answers a request to upgrade, and hands the socket to a live thread.
pub async fn accept(gateway: Arc<Gateway>, request: Request, framed: Framed<TcpStream, h1::Codec>) -> io::Result<()> {
    let FramedParts { io: mut stream, read_buf: already_read, write_buf: unwritten, .. } = framed.into_parts();
    let admitted = admit(&gateway, request.head()).await;
    let answer = admitted.as_ref().map_or_else(refusal, |_| acceptance(request.head()));
    stream.write_all(&[&unwritten, answer.as_bytes()].concat()).await?;
    let (Ok(document), stream) = (admitted, stream.into_std()?) else { return Ok(()) };
    gateway.cluster.live.next().spawn_fn(move || {
        if let Ok((reader, writer)) = TcpStream::from_std(stream).map(TcpStream::into_split) {
            let connection = Connection::new(gateway, Outbox::new(writer), document);
            actix_web::rt::spawn(connection.serve(Inbox::new(reader, &already_read)));
        }
    });
    Ok(())
}

/// For y-websocket, whose token is in the address, also the one document that the socket is for.
async fn admit(gateway: &Gateway, head: &RequestHead) -> Result<Option<Admitted>, Problem> {
    ws::verify_handshake(head)
        .map_err(|error| Code::Invalid.because(format!("This is not a WebSocket handshake: {error}.")))?;
    if gateway.cluster.role() == Role::Actors {
        return Err(Code::NotFound.because("This node runs only actors. Connect to a gateway."));
    } else if gateway.connections.is_stopping() || !gateway.cluster.is_ready() {
        return Err(Problem::unavailable("This server is stopping, or is not in the cluster just now."));
    } else if gateway.runtime.is_overloaded() {
        return Err(load::overloaded());
    } else if !gateway.origins.may_open_socket(&head.headers) {
        return Err(Code::Forbidden
            .because("This page's origin may not open a socket. The operator can add it to PLENUM_ALLOW_ORIGINS."));
    } else if head.uri.path().trim_end_matches('/') == "/v1/sync" {
        return Ok(None);
    }
    let room = head.uri.path().strip_prefix("/v1/yjs/").ok_or_else(|| Problem::not_found("socket"))?;
    let mut query = url::form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes());
    let token = query.find(|(name, _)| name == "token").unwrap_or_default().1;
    // y-websocket does not escape the name, and a browser escapes only some characters.
    let is_named = |name: &str| name == room || name == percent_decode_str(room).decode_utf8_lossy();
    admission::admit(gateway, &token, is_named).await.map(Some)
}

fn acceptance(head: &RequestHead) -> String {
    let key = head.headers.get(header::SEC_WEBSOCKET_KEY).map_or(&[][..], |key| key.as_bytes());
    let accept = String::from_utf8_lossy(&ws::hash_key(key)).into_owned();
    // A browser that offered subprotocols fails unless one is chosen.
    let offered = head.headers.get(header::SEC_WEBSOCKET_PROTOCOL).and_then(|all| all.to_str().ok()?.split(',').next());
    let chosen = offered.map(|protocol| format!("sec-websocket-protocol: {protocol}\r\n")).unwrap_or_default();
    format!(
        "HTTP/1.1 101 Switching Protocols\r\nupgrade: websocket\r\nconnection: upgrade\r\nsec-websocket-accept: {accept}\r\n{chosen}\r\n"
    )
}

fn refusal(problem: &Problem) -> String {
    let (Problem { status, title, .. }, body) = (problem, serde_json::to_string(problem).unwrap_or_default());
    let retry = problem.retry_after.map(|seconds| format!("retry-after: {seconds}\r\n")).unwrap_or_default();
    let length = body.len();
    format!(
        "HTTP/1.1 {status} {title}\r\ncontent-type: application/problem+json\r\ncontent-length: {length}\r\nconnection: close\r\n{retry}\r\n{body}"
    )
}
