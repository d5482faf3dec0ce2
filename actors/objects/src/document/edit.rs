//! The edits that operations make. Each is checked in full before anything is changed, and touches
//! as little as it can, so that what people type at the same moment survives.

use std::collections::HashMap;

use plenum_protocol::{
    Code, Problem,
    resources::block::{BlockVersion, Edited},
};
use serde::{Deserialize, Serialize};
use yrs::{Out, ReadTxn, Transact, XmlElementRef, XmlFragment, XmlTextRef};

use super::{
    Change, Workbench, markdown,
    node::{Child, children_of, read_pieces},
    pen::{Pace, Pen},
    read::{Located, key_of, no_such_block},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Edit {
    Insert { after: Option<String>, markdown: String },
    Replace { block: BlockVersion, markdown: String },
    Delete { blocks: Vec<BlockVersion> },
    ReplaceText { find: String, replace: String, block: Option<String> },
}

impl Edit {
    /// What it counts for in a queue.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Insert { markdown, .. } | Self::Replace { markdown, .. } => markdown.len(),
            Self::Delete { blocks } => blocks.iter().map(|block| block.id.len() + block.version.len()).sum(),
            Self::ReplaceText { find, replace, .. } => find.len() + replace.len(),
        }
    }
}

impl Workbench {
    /// Works out an edit. A refused edit leaves the workbench as it was.
    pub fn edit(&mut self, edit: &Edit, pace: Pace) -> Result<Change, Problem> {
        let mut pen = Pen::new(&self.doc);
        let (first, count) = match edit {
            Edit::Insert { after, markdown } => {
                let (index, blocks) = (self.insertion_point(after.as_deref(), pen.txn())?, parse(markdown)?);
                pen.insert(&self.root, index, &blocks);
                (index, blocks.len())
            }
            Edit::Replace { block, markdown } => {
                let (old, blocks) = (self.locate(&block.id, pen.txn())?, parse(markdown)?);
                unchanged(&old, block, pen.txn())?;
                pen.rewrite(&self.root, old.index, &[Out::YXmlElement(old.element)], &blocks);
                (old.index, blocks.len())
            }
            Edit::Delete { blocks } => {
                let indexes = self.indexes_of(blocks, pen.txn())?;
                for range in indexes.chunk_by(|a, b| a + 1 == *b).rev() {
                    pen.remove(&self.root, range[0], range.len());
                }
                (0, 0)
            }
            Edit::ReplaceText { find, replace, block } => {
                let found = self.find_once(find, block.as_deref(), pen.txn())?;
                if replace.contains(['\n', '\r']) && !found.in_code {
                    let why = "`replace` has a line break. To write several paragraphs, replace the block.";
                    return Err(Code::Invalid.because(why).in_field("replace"));
                }
                pen.replace_text(&found.text, found.offset, find, replace);
                (found.index, 1)
            }
        };
        let frames = pen.finish(pace);
        let txn = self.doc.transact();
        let touched = self.blocks(&txn).skip_while(|block| block.index < first).take(count);
        Ok(Change {
            frames,
            edited: Edited { blocks: touched.map(|block| block.entry(&txn)).collect(), warning: None },
        })
    }

    fn insertion_point(&self, after: Option<&str>, txn: &impl ReadTxn) -> Result<u32, Problem> {
        let is_blank = |block: &Located| &**block.element.tag() == "paragraph" && block.block(txn).markdown.is_empty();
        Ok(match after {
            Some("start") => 0,
            // An empty last line is where someone is about to type, so it stays last.
            None | Some("end") => {
                self.blocks(txn).last().filter(is_blank).map_or(self.root.len(txn), |last| last.index)
            }
            Some(id) => self.locate(id, txn)?.index + 1,
        })
    }

    /// In order, and once each.
    fn indexes_of(&self, wanted: &[BlockVersion], txn: &impl ReadTxn) -> Result<Vec<u32>, Problem> {
        let mut wanted: HashMap<_, _> = wanted.iter().map(|block| (key_of(&block.id), block)).collect();
        let mut indexes = Vec::new();
        for block in self.blocks(txn) {
            if let Some(read) = wanted.remove(&block.key()) {
                unchanged(&block, read, txn)?;
                indexes.push(block.index);
            }
        }
        wanted.values().next().map_or(Ok(indexes), |missing| Err(no_such_block(&missing.id)))
    }

    fn find_once(&self, find: &str, within: Option<&str>, txn: &impl ReadTxn) -> Result<Found, Problem> {
        let mut found = Vec::new();
        match within {
            Some(id) => self.locate(id, txn).map(|block| search(&block.element, block.index, find, txn, &mut found))?,
            None => self.blocks(txn).for_each(|block| search(&block.element, block.index, find, txn, &mut found)),
        }
        let refuse = |code: Code, why: &str| Err(code.because(why).in_field("find"));
        match (found.pop(), found.is_empty()) {
            (Some(only), true) => Ok(only),
            (Some(_), false) => refuse(
                Code::Conflict,
                "`find` occurs more than once. Include more of the text around it, or name a `block`.",
            ),
            (None, _) => refuse(
                Code::NotFound,
                "`find` does not occur. It must be plain text, with no Markdown, from one paragraph as it reads now.",
            ),
        }
    }
}

fn parse(markdown: &str) -> Result<Vec<Child>, Problem> {
    let blocks: Vec<Child> = markdown::parse(markdown)?.into_iter().map(Into::into).collect();
    if blocks.is_empty() {
        return Err(Code::Invalid.because("`markdown` holds nothing that would show.").in_field("markdown"));
    }
    Ok(blocks)
}

fn unchanged(block: &Located, read: &BlockVersion, txn: &impl ReadTxn) -> Result<(), Problem> {
    let now = block.block(txn);
    if now.version == read.version {
        return Ok(());
    }
    let (id, version, markdown) = (now.id, now.version, now.markdown);
    let why =
        format!("Block {id} has changed since it was read. Its version is now {version}, and it reads:\n{markdown}");
    Err(Code::Conflict.because(why))
}

struct Found {
    /// Of the top-level block.
    index: u32,
    text: XmlTextRef,
    /// In UTF-16 units.
    offset: u32,
    in_code: bool,
}

/// Collects occurrences, overlapping ones too, until there are two.
fn search(element: &XmlElementRef, index: u32, find: &str, txn: &impl ReadTxn, found: &mut Vec<Found>) {
    for child in children_of(element, txn) {
        match child {
            _ if found.len() > 1 => return,
            Out::YXmlElement(inner) => search(&inner, index, find, txn, found),
            Out::YXmlText(text) => {
                let whole = read_pieces(&text, txn).fold(String::new(), |whole, (piece, _)| whole + &piece);
                let (first, last) = (whole.find(find), whole.rfind(find));
                for at in first.into_iter().chain(last.filter(|_| last != first)) {
                    let offset = whole[..at].encode_utf16().count() as u32;
                    found.push(Found { index, text: text.clone(), offset, in_code: &**element.tag() == "codeBlock" });
                }
            }
            _ => {}
        }
    }
}
