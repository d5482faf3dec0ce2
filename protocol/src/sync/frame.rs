//! The messages of the Hocuspocus and y-websocket protocols.
//!
//! They share their sync and awareness bodies. Hocuspocus puts a key before each message, so that
//! one socket can carry many documents, and adds sign-in and acknowledgements.

use bytes::Bytes;

use super::lib0::{Malformed, Reader, Write};

const SYNC: u8 = 0;
const AWARENESS: u8 = 1;
const AUTH: u8 = 2;
const QUERY_AWARENESS: u8 = 3;
const SYNC_REPLY: u8 = 4;
const CLOSE: u8 = 7;
const SYNC_STATUS: u8 = 8;

const STEP_1: u8 = 0;
const STEP_2: u8 = 1;
const UPDATE: u8 = 2;

/// What a client asks of a document.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    /// The client's state vector: it wants what it lacks.
    Step1(Bytes),
    /// What the client holds and the server may lack.
    Step2(Bytes),
    Update(Bytes),
    Awareness(Bytes),
    QueryAwareness,
}

impl Request {
    /// A copy that does not keep the rest of its read buffer alive.
    pub fn detached(mut self) -> Self {
        if let Self::Step1(body) | Self::Step2(body) | Self::Update(body) | Self::Awareness(body) = &mut self {
            *body = Bytes::copy_from_slice(body);
        }
        self
    }

    /// What it counts for in a queue.
    pub fn weight(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Step1(body) | Self::Step2(body) | Self::Update(body) | Self::Awareness(body) => body.len(),
                Self::QueryAwareness => 0,
            }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Incoming<'a> {
    Request(Request),
    /// Only providers from v4 on say their version, and only they are known to renew a token when asked.
    Auth {
        token: &'a str,
        renews: bool,
    },
    Close,
    /// A pong, a stateless message or a type from a later version.
    Ignored,
}

/// Reads a Hocuspocus message, and the key that it is for.
pub fn decode_hocuspocus(message: &Bytes) -> Result<(&str, Incoming<'_>), Malformed> {
    if message.len() == 1 {
        return Ok(("", Incoming::Ignored));
    }
    let mut reader = Reader(message);
    let key = reader.text()?;
    let incoming = match reader.byte()? {
        AUTH => {
            reader.number()?;
            Incoming::Auth { token: reader.text()?, renews: !reader.0.is_empty() }
        }
        CLOSE => Incoming::Close,
        SYNC_REPLY => decode_body(SYNC, reader, message)?,
        kind => decode_body(kind, reader, message)?,
    };
    Ok((key, incoming))
}

pub fn decode_y_websocket(message: &Bytes) -> Result<Incoming<'_>, Malformed> {
    let mut reader = Reader(message);
    decode_body(reader.byte()?, reader, message)
}

fn decode_body(kind: u8, mut reader: Reader<'_>, message: &Bytes) -> Result<Incoming<'static>, Malformed> {
    Ok(Incoming::Request(match kind {
        SYNC => match (reader.byte()?, message.slice_ref(reader.bytes()?)) {
            (STEP_1, body) => Request::Step1(body),
            (STEP_2, body) => Request::Step2(body),
            (UPDATE, body) => Request::Update(body),
            _ => return Err(Malformed("its sync step is unknown")),
        },
        AWARENESS => Request::Awareness(message.slice_ref(reader.bytes()?)),
        QUERY_AWARENESS => Request::QueryAwareness,
        _ => return Ok(Incoming::Ignored),
    }))
}

/// A Hocuspocus client's first message for a document.
pub fn encode_sign_in(key: &str, token: &str) -> Vec<u8> {
    let mut message = Vec::new();
    message.bytes(key.as_bytes()).extend([AUTH, 0]);
    message.bytes(token.as_bytes());
    message
}

/// What a Hocuspocus server says of a client's token or update.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict<'a> {
    Acknowledged,
    Denied(&'a str),
}

pub fn decode_verdict(message: &[u8]) -> Option<Verdict<'_>> {
    let mut reader = Reader(message);
    match reader.bytes().and_then(|_| reader.take(2)).ok()? {
        [SYNC_STATUS, 1] => Some(Verdict::Acknowledged),
        [AUTH, 1] => reader.text().ok().map(Verdict::Denied),
        _ => None,
    }
}

/// The document that a Hocuspocus key names. A session id may follow a NUL.
pub fn document_name(key: &str) -> &str {
    key.split_once('\0').map_or(key, |(name, _)| name)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outgoing<'a> {
    Step1(&'a Bytes),
    Step2(&'a Bytes),
    Update(&'a Bytes),
    Awareness(&'a Bytes),
    /// The answer to one `Update` or `Step2`: committed, or refused.
    Acknowledge(bool),
    Authenticated {
        writes: bool,
    },
    Denied(&'a str),
    RenewToken,
}

/// How one session's messages are framed.
#[derive(Clone, Debug)]
pub enum Dialect {
    /// The key is echoed byte for byte, session id included.
    Hocuspocus {
        key: Box<str>,
    },
    YWebsocket,
}

impl Dialect {
    /// Appends the start of `message` to `head`, and returns the body that follows it. A body may be
    /// large and go to many readers, so it is not copied. `None` if this protocol has no such message.
    pub fn encode<'a>(&self, message: Outgoing<'a>, head: &mut Vec<u8>) -> Option<&'a Bytes> {
        static NO_BODY: Bytes = Bytes::new();
        let (kind, text, body): (&[u8], Option<&str>, Option<&Bytes>) = match (message, self) {
            (Outgoing::Step1(body), _) => (&[SYNC, STEP_1], None, Some(body)),
            (Outgoing::Step2(body), _) => (&[SYNC, STEP_2], None, Some(body)),
            (Outgoing::Update(body), _) => (&[SYNC, UPDATE], None, Some(body)),
            (Outgoing::Awareness(body), _) => (&[AWARENESS], None, Some(body)),
            (Outgoing::Denied(reason), Self::YWebsocket) => (&[AUTH, 0], Some(reason), None),
            (_, Self::YWebsocket) => return None,
            (Outgoing::Denied(reason), _) => (&[AUTH, 1], Some(reason), None),
            (Outgoing::Acknowledge(true), _) => (&[SYNC_STATUS, 1], None, None),
            (Outgoing::Acknowledge(false), _) => (&[SYNC_STATUS, 0], None, None),
            (Outgoing::Authenticated { writes: true }, _) => (&[AUTH, 2], Some("read-write"), None),
            (Outgoing::Authenticated { writes: false }, _) => (&[AUTH, 2], Some("readonly"), None),
            (Outgoing::RenewToken, _) => (&[AUTH, 0], None, None),
        };
        if let Self::Hocuspocus { key } = self {
            head.bytes(key.as_bytes());
        }
        head.extend_from_slice(kind);
        if let Some(text) = text {
            head.bytes(text.as_bytes());
        }
        Some(body.inspect(|body| _ = head.number(body.len() as u64)).unwrap_or(&NO_BODY))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_handshake_with_and_without_a_version() {
        let v4 = Bytes::from_static(b"\x01d\x02\x00\x01t\x054.8.0");
        assert_eq!(decode_hocuspocus(&v4), Ok(("d", Incoming::Auth { token: "t", renews: true })));
        assert_eq!(decode_hocuspocus(&v4.slice(..6)), Ok(("d", Incoming::Auth { token: "t", renews: false })));
        assert_eq!(decode_hocuspocus(&Bytes::from_static(&[10])), Ok(("", Incoming::Ignored)));
    }

    #[test]
    fn a_denial_has_a_different_number_in_each_protocol() {
        let encode = |dialect: Dialect, message| {
            let mut out = Vec::new();
            dialect.encode(message, &mut out).map(|body| [&out, &body[..]].concat()).unwrap_or_default()
        };
        assert_eq!(
            encode(Dialect::Hocuspocus { key: "d\0s".into() }, Outgoing::Denied("no")),
            b"\x03d\0s\x02\x01\x02no"
        );
        assert_eq!(encode(Dialect::YWebsocket, Outgoing::Denied("no")), b"\x02\x00\x02no");
        assert_eq!(encode(Dialect::YWebsocket, Outgoing::Acknowledge(true)), b"");
    }
}
