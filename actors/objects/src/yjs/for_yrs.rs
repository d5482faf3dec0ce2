//! Rewriting an update so that yrs reads it as Yjs does.
//!
//! yrs 0.28 does not read an XML hook's name, and would take those bytes, which nothing has checked
//! as blocks, for the next block. It also refuses JSON that JavaScript writes, such as half a
//! surrogate pair. Operations never write either back, so a stand-in of the same length will do.

use bytes::Bytes;
use plenum_protocol::sync::lib0::{Reader, Write};

use super::{
    Refusal,
    block::{Block, Kind},
    update::{Update, blocks, write_deletions, write_run_head},
};

const XML_HOOK: u8 = 5;
/// What a hook is in Yjs.
const MAP: u8 = 1;

pub fn for_yrs(update: &Bytes) -> Result<Vec<u8>, Refusal> {
    let Update { runs, deletions } = Update::check(update)?;
    let mut out = Vec::with_capacity(update.len());
    out.number(runs.len() as u64);
    for run in &runs {
        write_run_head(&mut out, run.start, run.blocks);
        blocks(run.start, &run.encoded).try_for_each(|(block, _)| write(&block, &mut out))?;
    }
    let by_client = deletions.chunk_by(|a, b| a.0 == b.0);
    out.number(by_client.clone().count() as u64);
    by_client.for_each(|ranges| write_deletions(&mut out, ranges[0].0, ranges.iter().map(|(_, range)| range.clone())));
    Ok(out)
}

fn write(block: &Block<'_>, out: &mut Vec<u8>) -> Result<(), Refusal> {
    let mut json = Reader(block.content);
    match block.kind {
        Kind::Type if block.content.first() == Some(&XML_HOOK) => block.write_with(&[&[MAP]], out),
        Kind::Embed | Kind::Format => {
            if block.kind == Kind::Format {
                json.bytes()?;
            }
            let name = json.since(Reader(block.content));
            match yrs::Any::from_json(json.text()?) {
                Ok(_) => block.write(out),
                Err(_) => block.write_with(&[name, Vec::new().bytes(b"{}")], out),
            }
        }
        _ => block.write(out),
    }
    Ok(())
}
