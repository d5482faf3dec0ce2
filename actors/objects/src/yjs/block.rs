//! One block (Yjs calls it a struct) in the v1 encoding: read with every check, split, and written.

use plenum_protocol::sync::lib0::{Malformed, Reader, Write};

use super::{
    Refusal,
    value::{OBJECT, skip_any, skip_json},
};

const HAS_ORIGIN: u8 = 0x80;
const HAS_RIGHT: u8 = 0x40;
const HAS_KEY: u8 = 0x20;
const REPLACEMENT: &[u8] = "\u{fffd}".as_bytes();

/// yrs counts clocks in 32 bits, and signs some of them.
const MAX_CLOCK: u64 = i32::MAX as u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id {
    pub client: u64,
    pub clock: u32,
}

impl Id {
    #[inline]
    pub fn read(reader: &mut Reader<'_>) -> Result<Self, Malformed> {
        Ok(Self { client: reader.number()?, clock: clock(reader.number()?)? })
    }

    #[inline]
    fn write(self, out: &mut Vec<u8>) {
        out.number(self.client).number(self.clock.into());
    }
}

#[inline]
pub fn clock(number: u64) -> Result<u32, Malformed> {
    if number <= MAX_CLOCK { Ok(number as u32) } else { Err(Malformed("a clock is out of range")) }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Was inside a type that is gone, and has no position any more.
    Collected = 0,
    /// Deleted, but still holds its position.
    Deleted = 1,
    Binary = 3,
    Text = 4,
    Embed = 5,
    Format = 6,
    Type = 7,
    Values = 8,
    Subdocument = 9,
    /// A gap in an update.
    Skip = 10,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parent<'a> {
    /// The same as its origin's or its right neighbour's.
    Inherited,
    Root(&'a str),
    Type(Id),
}

#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    pub id: Id,
    pub length: u32,
    pub kind: Kind,
    pub origin: Option<Id>,
    pub right: Option<Id>,
    pub parent: Parent<'a>,
    /// The map key, which is written only beside an explicit parent.
    pub key: Option<&'a str>,
    /// Text and values without their length. Anything else as it was encoded.
    pub content: &'a [u8],
    /// Whether half of a split surrogate pair stands before and after the text. As in Yjs, each half becomes U+FFFD.
    halves: (bool, bool),
}

impl<'a> Block<'a> {
    pub fn collected(id: Id, length: u32) -> Self {
        let (kind, parent) = (Kind::Collected, Parent::Inherited);
        Self { id, length, kind, origin: None, right: None, parent, key: None, content: &[], halves: (false, false) }
    }

    pub fn into_deleted(self) -> Self {
        Self { kind: Kind::Deleted, content: &[], halves: (false, false), ..self }
    }

    pub fn end(&self) -> u32 {
        self.id.clock + self.length
    }

    pub fn read(reader: &mut Reader<'a>, id: Id) -> Result<Self, Refusal> {
        let info = reader.byte()?;
        let mut block = Self::collected(id, 1);
        block.kind = match info & 0x1f {
            0 => Kind::Collected,
            1 => Kind::Deleted,
            3 => Kind::Binary,
            4 => Kind::Text,
            5 => Kind::Embed,
            6 => Kind::Format,
            7 => Kind::Type,
            8 => Kind::Values,
            9 => Kind::Subdocument,
            10 => Kind::Skip,
            _ => return Err(Malformed("a block has content that Yjs 13 does not write").into()),
        };
        if !matches!(block.kind, Kind::Collected | Kind::Skip) {
            block.read_position(reader, info)?;
        }
        let length = block.read_content(reader)?;
        if length == 0 {
            return Err(Malformed("a block is empty").into());
        }
        block.length = clock(u64::from(id.clock) + length)? - id.clock;
        if block.needs().any(|needed| needed.client == id.client && needed.clock >= id.clock) {
            return Err(Malformed("a block depends on one that its client wrote later").into());
        }
        Ok(block)
    }

    fn read_position(&mut self, reader: &mut Reader<'a>, info: u8) -> Result<(), Malformed> {
        if info & HAS_ORIGIN != 0 {
            self.origin = Some(Id::read(reader)?);
        }
        if info & HAS_RIGHT != 0 {
            self.right = Some(Id::read(reader)?);
        }
        if info & (HAS_ORIGIN | HAS_RIGHT) == 0 {
            self.parent = match reader.number()? {
                1 => Parent::Root(reader.text()?),
                _ => Parent::Type(Id::read(reader)?),
            };
            if info & HAS_KEY != 0 {
                self.key = Some(reader.text()?);
            }
        }
        Ok(())
    }

    /// Returns how many clocks the content takes.
    fn read_content(&mut self, reader: &mut Reader<'a>) -> Result<u64, Refusal> {
        let start = *reader;
        match self.kind {
            Kind::Collected | Kind::Deleted | Kind::Skip => return Ok(reader.number()?),
            Kind::Text => {
                self.content = reader.text()?.as_bytes();
                // UTF-16 has one unit for each first byte of UTF-8, and a second where four bytes follow.
                let units = |byte: &u8| u64::from(byte & 0xc0 != 0x80) + u64::from(*byte >= 0xf0);
                return Ok(self.content.iter().map(units).sum());
            }
            Kind::Values => {
                let count = reader.count()?;
                let values = *reader;
                (0..count).try_for_each(|_| skip_any(reader))?;
                self.content = reader.since(values);
                return Ok(count as u64);
            }
            Kind::Binary => drop(reader.bytes()?),
            Kind::Embed => skip_json(reader)?,
            Kind::Format => reader.text().map_err(Refusal::from).and_then(|_| skip_json(reader))?,
            Kind::Type => match reader.byte()? {
                // An XML element and an XML hook have a name.
                3 | 5 => drop(reader.text()?),
                0..=6 => {}
                _ => return Err(Malformed("a shared type is unknown").into()),
            },
            Kind::Subdocument => {
                reader.text()?;
                if reader.0.first() != Some(&OBJECT) {
                    return Err(Malformed("a subdocument has no options").into());
                }
                skip_any(reader)?;
            }
        }
        self.content = reader.since(start);
        Ok(1)
    }

    /// The blocks that must be there before this one can be placed.
    #[inline]
    pub fn needs(&self) -> impl Iterator<Item = Id> + use<> {
        let parent = if let Parent::Type(id) = self.parent { Some(id) } else { None };
        [self.origin, self.right, parent].into_iter().flatten()
    }

    /// Cuts the block at `clock`, which lies strictly inside it.
    pub fn split(self, clock: u32) -> (Self, Self) {
        let offset = clock - self.id.clock;
        let mut left = Self { length: offset, halves: (self.halves.0, false), ..self };
        let mut right = Self {
            id: Id { clock, ..self.id },
            length: self.length - offset,
            origin: (self.kind != Kind::Collected).then_some(Id { clock: clock - 1, ..self.id }),
            parent: Parent::Inherited,
            key: None,
            halves: (false, self.halves.1),
            ..self
        };
        let mut rest = Reader(self.content);
        let mut straddling = 0;
        if self.kind == Kind::Values {
            // These bytes were checked when the block was read.
            let _ = (0..offset).try_for_each(|_| skip_any(&mut rest));
        } else if self.kind == Kind::Text {
            let mut units = offset - u32::from(self.halves.0);
            while let (1.., Some(first)) = (units, rest.0.first()) {
                let width = first.leading_ones().max(1) as usize;
                if width == 4 && units == 1 {
                    (straddling, left.halves.1, right.halves.0) = (4, true, true);
                }
                units = units.saturating_sub(if width == 4 { 2 } else { 1 });
                rest.0 = &rest.0[width..];
            }
        }
        left.content = &self.content[..self.content.len() - rest.0.len() - straddling];
        right.content = rest.0;
        (left, right)
    }

    /// The part from `clock` on.
    pub fn from(self, clock: u32) -> Self {
        if clock > self.id.clock { self.split(clock).1 } else { self }
    }

    pub fn content_parts(&self) -> [&'a [u8]; 3] {
        let half = |present: bool| if present { REPLACEMENT } else { &[] };
        [half(self.halves.0), self.content, half(self.halves.1)]
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        self.write_with(&self.content_parts(), out);
    }

    /// Writes the block with `parts` in place of its own content.
    pub fn write_with(&self, parts: &[&[u8]], out: &mut Vec<u8>) {
        let flag = |set: bool, bit: u8| if set { bit } else { 0 };
        let flags = flag(self.origin.is_some(), HAS_ORIGIN) | flag(self.right.is_some(), HAS_RIGHT);
        out.push(self.kind as u8 | flags | flag(self.key.is_some(), HAS_KEY));
        self.origin.into_iter().chain(self.right).for_each(|id| id.write(out));
        match self.parent {
            Parent::Inherited => {}
            Parent::Root(name) => drop(out.number(1).bytes(name.as_bytes())),
            Parent::Type(id) => id.write(out.number(0)),
        }
        if let Some(key) = self.key {
            out.bytes(key.as_bytes());
        }
        match self.kind {
            Kind::Collected | Kind::Deleted | Kind::Skip | Kind::Values => drop(out.number(self.length.into())),
            Kind::Text => drop(out.number(parts.iter().map(|part| part.len() as u64).sum())),
            _ => {}
        }
        parts.iter().for_each(|part| out.extend_from_slice(part));
    }
}
