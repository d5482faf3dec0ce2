//! Checks of the two ways that Yjs writes a value: lib0's `any`, and JSON text.

use plenum_protocol::{
    json::outside_strings,
    limits::NESTING,
    sync::lib0::{Malformed, Reader},
};
use serde::de::IgnoredAny;

use super::Refusal;

pub const OBJECT: u8 = 118;
const ARRAY: u8 = 117;

/// Reads past one `any`.
pub fn skip_any(reader: &mut Reader<'_>) -> Result<(), Refusal> {
    // For each open list or object: whether it has keys, and how many values are still to come.
    let mut open: Vec<(bool, usize)> = Vec::new();
    loop {
        match reader.byte()? {
            127 | 126 | 121 | 120 => {}
            125 => drop(reader.number()?),
            124 => drop(reader.take(4)?),
            123 | 122 => drop(reader.take(8)?),
            119 => drop(reader.text()?),
            116 => drop(reader.bytes()?),
            OBJECT | ARRAY if open.len() == NESTING => return Err(Refusal::TooDeep),
            tag @ (OBJECT | ARRAY) => open.push((tag == OBJECT, reader.count()?)),
            _ => return Err(Malformed("a value has an unknown type").into()),
        }
        while open.pop_if(|(_, left)| *left == 0).is_some() {}
        let Some((keyed, left)) = open.last_mut() else { return Ok(()) };
        *left -= 1;
        if *keyed {
            reader.text()?;
        }
    }
}

/// Reads past one string that holds JSON.
pub fn skip_json(reader: &mut Reader<'_>) -> Result<(), Refusal> {
    let json = reader.text()?;
    let mut depth = 0_usize;
    for byte in outside_strings(json.as_bytes()) {
        match byte {
            b'[' | b'{' if depth == NESTING => return Err(Refusal::TooDeep),
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    serde_json::from_str::<IgnoredAny>(json).map_err(|_| Malformed("a value is not JSON"))?;
    Ok(())
}
