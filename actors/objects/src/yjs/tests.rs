//! Seeded property tests with yrs as the other side. The `checker` suite does the same with Yjs
//! itself, through a socket.

use bytes::Bytes;
use fastrand::Rng;
use plenum_protocol::limits::NESTING;
use yrs::{
    Any, Array, Doc, GetString, Map, MapPrelim, OffsetKind, Options, Out, Text, TextPrelim, Transact, Update,
    types::ToJson, updates::decoder::Decode,
};

use super::{Refusal, Replica};

fn document(client: u64) -> Doc {
    let options = Options::with_client_id(yrs::ClientID::new(client));
    Doc::with_options(Options { offset_kind: OffsetKind::Utf16, ..options })
}

fn receive(doc: &Doc, update: &[u8]) {
    doc.transact_mut().apply_update(Update::decode_v1(update).unwrap()).unwrap();
}

fn contents<U: AsRef<[u8]>>(updates: &[U]) -> (String, Any, Any) {
    let doc = document(999);
    let (text, list, map) = (doc.get_or_insert_text("t"), doc.get_or_insert_array("l"), doc.get_or_insert_map("m"));
    updates.iter().for_each(|update| receive(&doc, update.as_ref()));
    let txn = doc.transact();
    (text.get_string(&txn), list.to_json(&txn), map.to_json(&txn))
}

fn edit(doc: &Doc, rng: &mut Rng) -> Bytes {
    let (text, list, map) = (doc.get_or_insert_text("t"), doc.get_or_insert_array("l"), doc.get_or_insert_map("m"));
    let mut txn = doc.transact_mut();
    let (letters, items, key) = (text.len(&txn), list.len(&txn), ["a", "b", "c"][rng.usize(..3)]);
    match (rng.u8(..10), map.get(&txn, key)) {
        (0, _) if letters > 0 => text.remove_range(&mut txn, rng.u32(..letters), 1),
        (1, _) if items > 0 => list.remove(&mut txn, rng.u32(..items)),
        (2, _) => list.insert_range(&mut txn, rng.u32(..=items), [rng.i32(..9), rng.i32(..9), 3]),
        (3, _) => drop(map.insert(&mut txn, key, MapPrelim::default())),
        (4 | 5, Some(Out::YMap(inner))) => drop(inner.insert(&mut txn, key, TextPrelim::new("inner"))),
        (6, _) => text.insert(&mut txn, rng.u32(..=letters), "é世"),
        _ => text.push(&mut txn, "ab"),
    }
    txn.encode_update_v1().into()
}

/// Three people who edit, and hear from each other now and then. In causal order.
fn session(rng: &mut Rng) -> Vec<Bytes> {
    let mut people = [1, 2, 3].map(|client| (document(client), 0));
    let mut updates: Vec<Bytes> = Vec::new();
    for _ in 0..120 {
        let (doc, heard) = &mut people[rng.usize(..3)];
        if rng.u8(..4) == 0 {
            updates[*heard..].iter().for_each(|update| receive(doc, update));
            *heard = updates.len();
        }
        updates.push(edit(doc, rng));
    }
    updates
}

#[test]
fn any_order_with_repeats_compactions_and_reloads_gives_the_same_document() {
    let mut waited = 0;
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let mut updates = session(&mut rng);
        let expected = contents(&updates);
        updates.extend_from_within(..20);
        (0..seed % 3 * 30).for_each(|_| updates.swap(rng.usize(..140), rng.usize(..140)));

        let (mut replica, mut watched, mut halfway) = (Replica::default(), Vec::new(), None);
        for (index, update) in updates.iter().enumerate() {
            replica.apply(update).unwrap();
            watched.extend(replica.take_fresh());
            if index == 70 {
                halfway = Some((replica.whole(), replica.state_vector()));
            }
            if rng.u8(..25) == 0 {
                let mut stored = vec![replica.compact().unwrap()];
                stored.extend(replica.waiting_updates().map(Bytes::from));
                waited += stored.len() - 1;
                replica = Replica::default();
                stored.iter().for_each(|update| drop(replica.restore(update).unwrap()));
                replica.discard_fresh();
            }
        }
        let (half, known) = halfway.unwrap();
        assert_eq!(replica.waiting_updates().count(), 0, "seed {seed}");
        assert!(updates.iter().all(|update| replica.contains(update).unwrap()), "seed {seed}");
        assert_eq!(contents(&watched), expected, "a watcher, seed {seed}");
        assert_eq!(contents(&[replica.compact().unwrap()]), expected, "a newcomer, seed {seed}");
        assert_eq!(contents(&[half, replica.missing_from(&known).unwrap()]), expected, "a returner, seed {seed}");
    }
    assert!(waited > 100, "only {waited} edits ever waited");
}

#[test]
fn a_mutated_update_is_refused_whole_or_leaves_a_state_that_loads() {
    let (mut accepted, mut refused) = (0, 0);
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let mut replica = Replica::default();
        for update in session(&mut rng) {
            let mut mutated = update.to_vec();
            let at = rng.usize(..mutated.len());
            match rng.u8(..8) {
                0 => mutated.truncate(at),
                1 => mutated[at] ^= 1 << rng.u8(..8),
                2 => mutated.insert(at, rng.u8(..)),
                _ => {}
            }
            let before = (replica.whole(), replica.weight());
            if replica.apply(&mutated.clone().into()).is_err() {
                refused += 1;
                assert_eq!((replica.whole(), replica.weight()), before, "seed {seed}");
            } else if mutated != update {
                accepted += 1;
            }
            let _ = replica.apply(&update);
            replica.discard_fresh();
        }
        Replica::default().apply(&replica.whole().into()).unwrap();
        replica.compact().unwrap();
    }
    assert!(accepted > 100 && refused > 100, "{accepted} accepted, {refused} refused");
}

#[test]
fn nesting_is_bounded_across_updates() {
    let doc = document(1);
    let (mut map, mut replica) = (doc.get_or_insert_map("m"), Replica::default());
    for depth in 1..=NESTING + 1 {
        let mut txn = doc.transact_mut();
        map = map.insert(&mut txn, "in", MapPrelim::default());
        let outcome = replica.apply(&txn.encode_update_v1().into()).map(|_| ());
        assert_eq!(outcome, if depth <= NESTING { Ok(()) } else { Err(Refusal::TooDeep) });
    }
}

#[test]
fn compaction_joins_keys_drops_deleted_text_and_splits_a_pair_as_yjs_does() {
    let doc = document(1);
    let (text, mut replica) = (doc.get_or_insert_text("t"), Replica::default());
    for key in "secret a😀b".chars() {
        let mut txn = doc.transact_mut();
        text.push(&mut txn, &key.to_string());
        replica.apply(&txn.encode_update_v1().into()).unwrap();
    }
    // Deletes clocks 0 to 6, and clock 8: the first half of the emoji.
    replica.apply(&Bytes::from_static(&[0, 1, 1, 2, 0, 7, 8, 1])).unwrap();
    let state = replica.compact().unwrap();
    assert_eq!(contents(&[&state]).0, "a\u{fffd}b");
    assert!(!String::from_utf8_lossy(&state).contains('s') && state.len() < 40, "{state:?}");
}
