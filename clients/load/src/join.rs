//! A crowd opening one large document at the same moment.

use futures_util::future::try_join_all;
use plenum_protocol::sync::frame::Outgoing;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};

use crate::{
    Error,
    client::{Heard, PATIENCE, Target, append, reached_in},
    spread,
};

/// Each megabyte is written by this many people, a hundred letters at a time.
const WRITERS_PER_MEGABYTE: u64 = 10;
const PIECE: u64 = 100;
const PIECES: u64 = 1_000_000 / WRITERS_PER_MEGABYTE / PIECE;

pub async fn run(target: &Target, people: usize, megabytes: usize) -> Result<Value, Error> {
    let (mut author, _) = target.open(0, 0).await?;
    for writer in 0..megabytes as u64 * WRITERS_PER_MEGABYTE {
        let letters =
            || std::iter::repeat_with(|| fastrand::lowercase() as u8).take(PIECE as usize).collect::<Vec<_>>();
        let updates: Vec<_> = (0..PIECES).map(|piece| append(writer, piece * PIECE, &letters())).collect();
        author.send(&updates.iter().map(Outgoing::Update).collect::<Vec<_>>()).await?;
        let mut acknowledged = 0;
        while acknowledged < PIECES {
            let heard = timeout(PATIENCE, author.hear())
                .await
                .map_err(|_| Error("the document was not stored within a minute".into()))?;
            acknowledged += u64::from(matches!(heard?, Heard::Acknowledged));
        }
    }

    let start = Instant::now();
    let join = async |person| {
        let (client, state) = target.open(0, person).await?;
        let time = start.elapsed();
        match reached_in(&state).map(|reached| reached.iter().map(|(_, clock)| clock).sum::<u64>()) {
            Ok(letters) if letters == megabytes as u64 * 1_000_000 => Ok((client, time, state.len())),
            _ => Err(Error("someone was not sent the whole document".into())),
        }
    };
    let joined = try_join_all((1..=people).map(join)).await?;
    let bytes = joined.first().map(|(_, _, bytes)| *bytes);
    Ok(
        json!({ "people": joined.len(), "document_bytes": bytes, "open_ms": spread(joined.iter().map(|(_, time, _)| *time).collect()) }),
    )
}
