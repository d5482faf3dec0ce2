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
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};

use super::{Identity, SessionId};

/// Clients renew their state every 15 s, and drop one that is older than this.
const LIFETIME: Duration = Duration::from_secs(30);
/// How long an agent's caret stays after its last edit.
const AGENT_LIFETIME: Duration = Duration::from_secs(4);

struct Presence {
    clock: u64,
    /// `None` once the client has left. Its clock is kept a while, so that a late copy cannot bring it back.
    state: Option<String>,
    author: Arc<str>,
    /// `None` for an agent, which has no connection.
    session: Option<SessionId>,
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
        let mut reminders = Vec::new();
        for Entry { client, clock, state } in awareness::decode(update).ok()?.map_while(Result::ok) {
            let state = (state != GONE).then_some(state);
            let takes = match self.by_client.get(&client) {
                Some(known) if known.author != from.author => false,
                Some(known) if state.is_none() => {
                    known.session == Some(session) && known.state.is_some() && clock >= known.clock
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
            match state.filter(|_| takes).map(|state| signed(state, from)) {
                Some(None) => {}
                state if takes => self.set(client, clock, state.flatten(), from, Some(session), now),
                _ => {}
            }
        }
        (!reminders.is_empty()).then(|| awareness::encode(reminders.into_iter()).into())
    }

    fn count_of(&self, session: SessionId) -> usize {
        self.by_client.values().filter(|presence| presence.session == Some(session)).count()
    }

    /// Shows an agent's caret.
    pub fn point(&mut self, client: u64, agent: &Identity, caret: Value, now: Instant) {
        let clock = self.by_client.get(&client).map_or(1, |known| known.clock + 1);
        let state = json!({ "user": { "color": "#7c5cff" }, "cursor": { "anchor": caret, "head": caret } });
        self.set(client, clock, signed(&state.to_string(), agent), agent, None, now);
    }

    fn set(
        &mut self,
        client: u64,
        clock: u64,
        state: Option<String>,
        by: &Identity,
        session: Option<SessionId>,
        heard: Instant,
    ) {
        let presence = Presence { clock, state, author: by.author.clone(), session, heard, unsent: true };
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

    pub fn leave(&mut self, session: SessionId, now: Instant) {
        self.remove(now, |presence| presence.session == Some(session));
    }

    pub fn expire(&mut self, now: Instant) {
        self.by_client.retain(|_, it| it.state.is_some() || it.unsent || now - it.heard < LIFETIME);
        self.remove(now, |it| now - it.heard > if it.session.is_some() { LIFETIME } else { AGENT_LIFETIME });
    }

    pub fn has_unsent(&self) -> bool {
        !self.unsent.is_empty()
    }

    /// What has changed since the last call and, if it all came from one session, which.
    pub fn take_unsent(&mut self) -> Option<(Bytes, Option<SessionId>)> {
        let first = self.by_client.get(self.unsent.first()?)?.session;
        let changed = self.unsent.iter().filter_map(|client| self.by_client.get_key_value(client));
        let source = first.filter(|_| changed.clone().all(|(_, presence)| presence.session == first));
        let update = awareness::encode(changed.map(entry));
        for client in self.unsent.drain(..) {
            self.by_client.entry(client).and_modify(|presence| presence.unsent = false);
        }
        Some((update.into(), source))
    }

    pub fn everyone(&self) -> Option<Bytes> {
        let present = self.by_client.iter().filter(|(_, presence)| presence.state.is_some());
        present.clone().next().map(|_| awareness::encode(present.map(entry)).into())
    }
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
