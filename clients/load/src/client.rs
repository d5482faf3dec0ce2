//! One person's socket: it speaks the Hocuspocus protocol, and keeps no document.

use std::time::{Duration, SystemTime};

use bytes::Bytes;
use futures_util::{SinkExt, StreamExt};
use jsonwebtoken::{EncodingKey, Header};
use plenum_protocol::{
    access::{DocumentClaims, Kind, Level},
    ids::WorkspaceId,
    limits::SOCKET_MESSAGE_BYTES,
    sync::{
        frame::{Dialect, Incoming, Outgoing, Request, Verdict, decode_hocuspocus, decode_verdict, encode_sign_in},
        lib0::{Malformed, Reader, Write},
    },
};
use tokio::{net::TcpStream, time::timeout};
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream, connect_async_with_config,
    tungstenite::{Message, protocol::WebSocketConfig},
};

use crate::Error;

pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Target {
    urls: Vec<String>,
    key: EncodingKey,
    /// Begins the name of each of this run's documents.
    run: u32,
}

pub enum Heard {
    /// The whole document.
    State(Bytes),
    Update(Bytes),
    Acknowledged,
    Other,
}

pub struct Client {
    socket: WebSocketStream<MaybeTlsStream<TcpStream>>,
    dialect: Dialect,
}

fn failed(doing: &str) -> impl Fn(tokio_tungstenite::tungstenite::Error) -> Error {
    move |error| Error(format!("cannot {doing}: {error}"))
}

impl Target {
    pub fn new<'a>(urls: impl Iterator<Item = &'a String>, secret: &str) -> Result<Self, Error> {
        let urls: Vec<String> =
            urls.map(|url| format!("{}/v1/sync", url.trim_end_matches('/').replacen("http", "ws", 1))).collect();
        if urls.is_empty() {
            return Err(Error("give --url, or set PLENUM_URL".into()));
        }
        let key = EncodingKey::from_secret(secret.as_bytes())
            .map_err(|error| Error(format!("PLENUM_SECRET is not valid: {error}")))?;
        Ok(Self { urls, key, run: fastrand::u32(..) })
    }

    /// Returns the socket once it has the whole document, and that.
    pub async fn open(&self, document: usize, person: usize) -> Result<(Client, Bytes), Error> {
        let (url, name) = (&self.urls[(document + person) % self.urls.len()], format!("{:08x}-{document}", self.run));
        let claims = DocumentClaims {
            sub: format!("person-{person}"),
            kind: Kind::Human,
            workspace: WorkspaceId("plenum load".into()),
            doc: name.clone(),
            access: Level::Write,
            exp: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64() + 86_400.0,
            name: None,
            plenum_credential: None,
        };
        let token =
            jsonwebtoken::encode(&Header::default(), &claims, &self.key).map_err(|error| Error(error.to_string()))?;
        let opening = async {
            let config = WebSocketConfig::default().read_buffer_size(4096).max_frame_size(Some(SOCKET_MESSAGE_BYTES));
            let (mut socket, _) = connect_async_with_config(url, Some(config), true)
                .await
                .map_err(failed(&format!("connect to {url}")))?;
            socket.feed(Message::binary(encode_sign_in(&name, &token))).await.map_err(failed("sign in"))?;
            let mut client = Client { socket, dialect: Dialect::Hocuspocus { key: name.into() } };
            client.send(&[Outgoing::Step1(&Bytes::from_static(&[0]))]).await?;
            loop {
                if let Heard::State(state) = client.hear().await? {
                    return Ok((client, state));
                }
            }
        };
        timeout(PATIENCE, opening).await.map_err(|_| Error(format!("{url} did not open a document within a minute")))?
    }
}

impl Client {
    /// Each goes in a write of its own, as from a browser.
    pub async fn send(&mut self, messages: &[Outgoing<'_>]) -> Result<(), Error> {
        for message in messages {
            let mut frame = Vec::new();
            if let Some(body) = self.dialect.encode(*message, &mut frame) {
                frame.extend_from_slice(body);
                self.socket.send(Message::binary(frame)).await.map_err(failed("send"))?;
            }
        }
        Ok(())
    }

    pub async fn hear(&mut self) -> Result<Heard, Error> {
        let message = match self.socket.next().await.transpose().map_err(failed("read"))? {
            Some(Message::Binary(message)) => message,
            Some(Message::Close(why)) => {
                return Err(Error(format!(
                    "the server closed a socket: {}",
                    why.map(|it| it.to_string()).unwrap_or_default()
                )));
            }
            None => return Err(Error("the server closed a socket".into())),
            Some(_) => return Ok(Heard::Other),
        };
        Ok(match (decode_verdict(&message), decode_hocuspocus(&message)) {
            (Some(Verdict::Acknowledged), _) => Heard::Acknowledged,
            (Some(Verdict::Denied(why)), _) => return Err(Error(format!("the server refused: {why}"))),
            (_, Ok((_, Incoming::Request(Request::Step2(state))))) => Heard::State(state),
            (_, Ok((_, Incoming::Request(Request::Update(update))))) => Heard::Update(update),
            _ => Heard::Other,
        })
    }
}

/// The Yjs update in which `client`, having written `clock` letters to a text of its own, adds `letters`.
pub fn append(client: u64, clock: u64, letters: &[u8]) -> Bytes {
    const TEXT: u8 = 4;
    const HAS_ORIGIN: u8 = 0x80;
    let mut update = Vec::new();
    update.number(1).number(1).number(client).number(clock).push(if clock == 0 { TEXT } else { TEXT | HAS_ORIGIN });
    match clock.checked_sub(1) {
        Some(last) => update.number(client).number(last),
        None => update.number(1).bytes(format!("text-{client}").as_bytes()),
    };
    update.bytes(letters).number(0);
    update.into()
}

/// The clients in an update that holds only text from [`append`], each with the clock that it reaches.
pub fn reached_in(update: &[u8]) -> Result<Vec<(u64, u64)>, Malformed> {
    let mut reader = Reader(update);
    let clients = reader.count()?;
    let read_client = |_| {
        let (blocks, client, mut clock) = (reader.count()?, reader.number()?, reader.number()?);
        for _ in 0..blocks {
            reader.byte()?;
            reader.number()?;
            if clock == 0 { reader.bytes().map(drop) } else { reader.number().map(drop) }?;
            clock += reader.bytes()?.len() as u64;
        }
        Ok((client, clock))
    };
    (0..clients).map(read_client).collect()
}
