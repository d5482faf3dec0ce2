//! People typing together. Every key is timed to its acknowledgement, and to each other person's socket.

use std::{cell::RefCell, rc::Rc, time::Duration};

use futures_util::{StreamExt, TryStreamExt, stream};
use plenum_protocol::sync::{
    awareness::{self, Entry},
    frame::Outgoing,
};
use serde_json::{Value, json};
use tokio::{
    task::JoinSet,
    time::{Instant, sleep_until, timeout_at},
};

use crate::{
    Error,
    client::{Client, Heard, PATIENCE, Target, append, reached_in},
    spread,
};

const KEY: Duration = Duration::from_millis(125);
const OPENING_AT_ONCE: usize = 32;

/// When each of a document's typists sent each key. A typist's Yjs client id is its index.
type Sent = Rc<Vec<RefCell<Vec<Instant>>>>;

#[derive(Default)]
struct Times {
    to_screen: Vec<Duration>,
    to_acknowledgement: Vec<Duration>,
}

pub async fn run(
    target: &Target,
    documents: usize,
    people: usize,
    typists: usize,
    seconds: usize,
) -> Result<Value, Error> {
    let (typists, keys, began) = (typists.min(people), seconds * 8, Instant::now());
    let opening = stream::iter(0..documents * people).map(|index| target.open(index / people, index % people));
    let clients: Vec<_> = opening.buffered(OPENING_AT_ONCE).try_collect().await?;
    let (connecting, start) = (began.elapsed(), Instant::now() + KEY);

    let (mut tasks, mut sent) = (JoinSet::new(), Sent::default());
    for (index, (client, _)) in clients.into_iter().enumerate() {
        if index % people == 0 {
            sent = Rc::new(vec![RefCell::default(); typists]);
        }
        tasks.spawn_local(take_part(client, index % people, sent.clone(), start + KEY.mul_f64(fastrand::f64()), keys));
    }
    // Everyone stays until the last has finished, so that leaving is no part of the load.
    let (mut all, mut finished) = (Times::default(), Vec::new());
    let deadline = start + KEY * keys as u32 + PATIENCE;
    while let Some(joined) = timeout_at(deadline, tasks.join_next())
        .await
        .map_err(|_| Error("keys were still missing a minute after the last".into()))?
    {
        let (client, times) = joined.map_err(|error| Error(error.to_string()))??;
        all.to_screen.extend(times.to_screen);
        all.to_acknowledgement.extend(times.to_acknowledgement);
        finished.push(client);
    }
    let count = all.to_acknowledgement.len();
    Ok(json!({
        "connections": finished.len(),
        "connecting_ms": connecting.as_millis(),
        "keys": count,
        "keys_per_second": (count as f64 / start.elapsed().as_secs_f64()).round(),
        "deliveries": all.to_screen.len(),
        "key_to_screen_ms": spread(all.to_screen),
        "key_to_acknowledgement_ms": spread(all.to_acknowledgement),
    }))
}

/// Returns when this person has typed all their keys, had them acknowledged, and seen everyone else's.
async fn take_part(
    mut client: Client,
    person: usize,
    sent: Sent,
    start: Instant,
    keys: usize,
) -> Result<(Client, Times), Error> {
    let own_keys = if person < sent.len() { keys } else { 0 };
    let (mut typed, mut seen, mut times) = (0, vec![0; sent.len()], Times::default());
    while times.to_acknowledgement.len() < own_keys || times.to_screen.len() < sent.len() * keys - own_keys {
        // A key counts from when it was due, so that a generator that falls behind does not flatter the server.
        let due = start + KEY * typed as u32;
        tokio::select! {
            () = sleep_until(due), if typed < own_keys => {
                sent[person].borrow_mut().push(due);
                press(&mut client, person as u64, typed as u64).await?;
                typed += 1;
            }
            heard = client.hear() => match heard? {
                Heard::Acknowledged => {
                    let key = sent.get(person).and_then(|own| own.borrow().get(times.to_acknowledgement.len()).copied());
                    times.to_acknowledgement.extend(key.map(|at| at.elapsed()));
                }
                Heard::Update(update) => {
                    let reached = reached_in(&update).map_err(|why| Error(format!("an update is not one that was sent: {why}")))?;
                    for (typist, clock) in reached.into_iter().map(|it| (it.0 as usize, it.1 as usize)).filter(|it| it.0 != person && it.0 < sent.len()) {
                        let keys = sent[typist].borrow();
                        times.to_screen.extend(keys.get(seen[typist]..clock).unwrap_or_default().iter().map(Instant::elapsed));
                        seen[typist] = seen[typist].max(clock);
                    }
                }
                Heard::State(_) | Heard::Other => {}
            },
        }
    }
    Ok((client, times))
}

async fn press(client: &mut Client, id: u64, clock: u64) -> Result<(), Error> {
    let caret = format!(r#"{{"type":null,"tname":"text-{id}","item":{{"client":{id},"clock":{clock}}},"assoc":-1}}"#);
    let state = format!(
        r##"{{"user":{{"name":"Person {id}","color":"#30bced"}},"cursor":{{"anchor":{caret},"head":{caret}}}}}"##
    );
    let presence = awareness::encode(std::iter::once(Entry { client: id, clock: clock + 1, state: &state })).into();
    client
        .send(&[Outgoing::Update(&append(id, clock, &[fastrand::lowercase() as u8])), Outgoing::Awareness(&presence)])
        .await
}
