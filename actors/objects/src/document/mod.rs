//! Rich-text documents: reading and editing them by block, on yrs.
//!
//! A document is the XML fragment `default`, in the shape that y-prosemirror gives the editor's
//! schema. A block's id is the Yjs id of its element, so it needs no help from the editor, and
//! nothing can copy or forge it.

mod edit;
mod markdown;
mod node;
mod pen;
mod read;
#[cfg(test)]
mod tests;

use bytes::Bytes;
pub use edit::Edit;
pub use pen::{Caret, Frame, Pace};
use plenum_protocol::{Code, Problem, resources::block::Edited};
pub use read::{Query, Reading};
use yrs::{Doc, OffsetKind, Options, Transact, Update, XmlFragmentRef, updates::decoder::Decode};

use self::{node::Node, pen::Pen};
use crate::yjs::for_yrs;

/// A document held in yrs, where one author's operations are worked out under a client id of its own.
pub struct Workbench {
    doc: Doc,
    root: XmlFragmentRef,
}

/// An edit that has been worked out, and is not yet stored.
#[derive(Debug)]
pub struct Change {
    pub frames: Vec<Frame>,
    pub edited: Edited,
}

/// The first state of a new document.
pub struct Import {
    pub update: Vec<u8>,
    /// Its opening heading.
    pub heading: Option<String>,
}

impl Default for Workbench {
    fn default() -> Self {
        // With `cleanup_formatting`, yrs would delete things on receiving an update that no one else had deleted.
        let options = Options { offset_kind: OffsetKind::Utf16, cleanup_formatting: false, ..Options::default() };
        let doc = Doc::with_options(options);
        Self { root: doc.get_or_insert_xml_fragment("default"), doc }
    }
}

impl Workbench {
    /// Takes in an update that a [`Replica`](crate::yjs::Replica) has checked.
    pub fn catch_up(&mut self, update: &Bytes) -> Result<(), Problem> {
        let unreadable = |why: &dyn std::fmt::Display| {
            Code::Conflict.because(format!("This document holds content that only its own editor can read: {why}."))
        };
        let update = for_yrs(update).map_err(|error| unreadable(&error))?;
        let update = Update::decode_v1(&update).map_err(|error| unreadable(&error))?;
        self.doc.transact_mut().apply_update(update).map_err(|error| unreadable(&error))
    }

    pub fn client(&self) -> u64 {
        self.doc.client_id().get()
    }
}

pub fn import(markdown: &str) -> Result<Import, Problem> {
    let mut blocks = markdown::parse(markdown)?;
    let opening = blocks.iter().find(|block| !markdown::is_front_matter(block));
    let heading = opening.filter(|block| block.heading_level().is_some()).map(|block| block.preview(200));
    if blocks.is_empty() {
        blocks.push(Node::new("paragraph"));
    }
    let bench = Workbench::default();
    let mut pen = Pen::new(&bench.doc);
    pen.insert(&bench.root, 0, &blocks.into_iter().map(Into::into).collect::<Vec<_>>());
    let update = pen.finish(Pace::AtOnce).pop().map(|frame| frame.update).unwrap_or_default();
    Ok(Import { update, heading: heading.filter(|heading| !heading.is_empty()) })
}
