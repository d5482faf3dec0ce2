//! Who is in a document and where their carets are: Yjs awareness, with the server's word on whose each is.
//!
//! Clients pass on each other's states, so seeing an id on a connection says nothing of who owns
//! it. A state is taken only with a higher clock, and only from the person who announced it first.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use bytes::Bytes;
use plenum_protocol::{
    access::Kind,
    limits::{PRESENCE_BYTES, PRESENCES_PER_SESSION},
    sync::awareness::{self, Entry, GONE},
};
use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::{Map, Value, json};

use super::{Identity, SessionId};

/// Clients renew their state every 15 s, and drop one that is older than this.
const LIFETIME: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Session(SessionId),
    /// Another node.
    Line(SessionId),
    /// Another node, whose line has closed.
    Orphan,
    Agent,
}

impl Origin {
    fn lifetime(self) -> Duration {
        match self {
            Self::Session(_) | Self::Line(_) => LIFETIME,
            Self::Orphan => Duration::from_millis(700),
            Self::Agent => Duration::from_secs(4),
        }
    }
}

/// A state on its way between nodes.
#[derive(Serialize, Deserialize)]
pub struct Carried {
    client: u64,
    clock: u64,
    state: Option<String>,
    author: Arc<str>,
}

struct Presence {
    clock: u64,
    /// `None` once the client has left. Its clock is kept a while, so that a late copy cannot bring it back.
    state: Option<String>,
    author: Arc<str>,
    origin: Origin,
    heard: Instant,
    unsent: bool,
}

#[derive(Default)]
pub struct Presences {
    by_client: BTreeMap<u64, Presence>,
    unsent: Vec<u64>,
}

impl Presences {
    /// Takes a client's awareness update. Anything malformed or over a limit is dropped, since presence
    /// is sent again soon. Returns an update for that client alone, if it needs one.
    pub fn receive(&mut self, session: SessionId, from: &Identity, update: &[u8], now: Instant) -> Option<Bytes> {
        let (mut reminders, origin) = (Vec::new(), Origin::Session(session));
        for Entry { client, clock, state } in awareness::decode(update).ok()?.map_while(Result::ok) {
            let state = (state != GONE).then_some(state);
            let takes = match self.by_client.get(&client) {
                Some(known) if known.author != from.author => false,
                Some(known) if state.is_none() => {
                    known.origin == origin && known.state.is_some() && clock >= known.clock
                }
                Some(known) if clock > known.clock => true,
                // The others were told that it left, and ignore this clock. Told so itself, it announces a higher one.
                Some(Presence { state: None, clock, .. }) => {
                    reminders.push(Entry { client, clock: *clock, state: GONE });
                    false
                }
                Some(_) => false,
                None => state.is_some() && self.count_of(session) < PRESENCES_PER_SESSION,
            };
            if takes && let Some(state) = state.map_or(Some(None), |state| signed(state, from).map(Some)) {
                self.set(
                    client,
                    Presence { clock, state, author: from.author.clone(), origin, heard: now, unsent: true },
                );
            }
        }
        (!reminders.is_empty()).then(|| awareness::encode(reminders.into_iter()).into())
    }

    fn count_of(&self, session: SessionId) -> usize {
        self.by_client.values().filter(|presence| presence.origin == Origin::Session(session)).count()
    }

    /// Shows an agent's caret.
    pub fn point(&mut self, client: u64, agent: &Identity, caret: Value, now: Instant) {
        let clock = self.by_client.get(&client).map_or(1, |known| known.clock + 1);
        let state = json!({ "user": { "color": "#7c5cff" }, "cursor": { "anchor": caret, "head": caret } });
        let (state, author) = (signed(&state.to_string(), agent), agent.author.clone());
        self.set(client, Presence { clock, state, author, origin: Origin::Agent, heard: now, unsent: true });
    }

    fn set(&mut self, client: u64, presence: Presence) {
        if self.by_client.insert(client, presence).is_none_or(|old| !old.unsent) {
            self.unsent.push(client);
        }
    }

    fn remove(&mut self, now: Instant, leaves: impl Fn(&Presence) -> bool) {
        for (client, presence) in self.by_client.iter_mut().filter(|(_, it)| it.state.is_some() && leaves(it)) {
            (presence.state, presence.heard) = (None, now);
            if !std::mem::replace(&mut presence.unsent, true) {
                self.unsent.push(*client);
            }
        }
    }

    /// Whether a person's caret is in something that `client` wrote. Carets name it by its number.
    pub fn is_anyone_within(&self, client: u64) -> bool {
        let number = client.to_string();
        self.by_client
            .values()
            .any(|it| it.origin != Origin::Agent && it.state.as_ref().is_some_and(|state| state.contains(&number)))
    }

    pub fn leave(&mut self, session: SessionId, now: Instant) {
        self.remove(now, |presence| presence.origin == Origin::Session(session));
    }

    /// A line has closed. If its node is only changing holders, its people are announced again in a moment.
    pub fn orphan(&mut self, line: SessionId, now: Instant) {
        for presence in self.by_client.values_mut().filter(|presence| presence.origin == Origin::Line(line)) {
            (presence.origin, presence.heard) = (Origin::Orphan, now);
        }
    }

    /// Takes states from another node, which has checked them.
    pub fn merge(&mut self, line: SessionId, carried: Vec<Carried>, now: Instant) {
        for Carried { client, clock, state, author } in carried {
            let takes = match self.by_client.get_mut(&client) {
                Some(known) if clock == known.clock && known.state.is_some() && known.origin == Origin::Orphan => {
                    (known.origin, known.heard) = (Origin::Line(line), now);
                    state.is_none()
                }
                Some(known) if state.is_none() => {
                    known.origin == Origin::Line(line) && known.state.is_some() && clock >= known.clock
                }
                known => known.is_none_or(|known| clock > known.clock),
            };
            if takes {
                self.set(
                    client,
                    Presence { clock, state, author, origin: Origin::Line(line), heard: now, unsent: true },
                );
            }
        }
    }

    /// Returns whether any will expire within seconds.
    pub fn expire(&mut self, now: Instant) -> bool {
        self.by_client.retain(|_, it| it.state.is_some() || it.unsent || now - it.heard < LIFETIME);
        self.remove(now, |presence| now - presence.heard > presence.origin.lifetime());
        self.by_client.values().any(|presence| presence.state.is_some() && presence.origin.lifetime() < LIFETIME)
    }

    pub fn has_unsent(&self) -> bool {
        !self.unsent.is_empty()
    }

    fn changed(&self) -> impl Iterator<Item = (&u64, &Presence)> + Clone {
        self.unsent.iter().filter_map(|client| self.by_client.get_key_value(client))
    }

    fn present(&self) -> impl Iterator<Item = (&u64, &Presence)> + Clone {
        self.by_client.iter().filter(|(_, presence)| presence.state.is_some())
    }

    /// What has changed, for clients, and the session that it all came from, if there is one.
    pub fn changes(&self) -> Option<(Bytes, Option<SessionId>)> {
        let origin = self.changed().next()?.1.origin;
        let is_alone = self.changed().all(|(_, presence)| presence.origin == origin);
        let source = if let (Origin::Session(session), true) = (origin, is_alone) { Some(session) } else { None };
        Some((awareness::encode(self.changed().map(entry)).into(), source))
    }

    /// What has changed, for the node at the other end of `line`.
    pub fn changes_for(&self, line: SessionId) -> Vec<Carried> {
        carry(self.changed(), line)
    }

    pub fn mark_sent(&mut self) {
        for client in self.unsent.drain(..) {
            self.by_client.entry(client).and_modify(|presence| presence.unsent = false);
        }
    }

    pub fn everyone(&self) -> Option<Bytes> {
        self.present().next().map(|_| awareness::encode(self.present().map(entry)).into())
    }

    pub fn everyone_for(&self, line: SessionId) -> Vec<Carried> {
        carry(self.present(), line)
    }
}

/// Each node lets its own orphans expire, so those are not passed on.
fn carry<'a>(presences: impl Iterator<Item = (&'a u64, &'a Presence)>, line: SessionId) -> Vec<Carried> {
    let is_news = |(_, it): &(_, &Presence)| {
        it.origin != Origin::Line(line) && (it.origin != Origin::Orphan || it.state.is_none())
    };
    let carried = |(client, it): (&u64, &Presence)| Carried {
        client: *client,
        clock: it.clock,
        state: it.state.clone(),
        author: it.author.clone(),
    };
    presences.filter(is_news).map(carried).collect()
}

fn entry<'a>((client, presence): (&u64, &'a Presence)) -> Entry<'a> {
    Entry { client: *client, clock: presence.clock, state: presence.state.as_deref().unwrap_or(GONE) }
}

/// The state with the server's word on who it is from (G5). `None` if other clients could not read it.
fn signed(state: &str, from: &Identity) -> Option<String> {
    if state.len() > PRESENCE_BYTES {
        return None;
    }
    let Some(name) = &from.name else { return serde_json::from_str::<IgnoredAny>(state).ok().map(|_| state.into()) };
    let mut state: Map<String, Value> = serde_json::from_str(state).ok()?;
    let user = state.entry("user").or_insert(Value::Null);
    if !user.is_object() {
        *user = json!({});
    }
    (user["id"], user["name"], user["agent"]) = (json!(from.author), json!(name), json!(from.kind == Kind::Agent));
    serde_json::to_string(&state).ok()
}
