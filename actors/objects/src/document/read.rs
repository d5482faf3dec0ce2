//! Reading a document: its outline, its blocks, or all of it as Markdown.

use plenum_protocol::{
    Code, Problem,
    resources::block::{Block, Blocks, Outline, OutlineEntry},
};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use yrs::{BranchID, Out, ReadTxn, Transact, XmlElementRef, branch::Branch};

use super::{
    Workbench, markdown,
    node::{Node, children_of},
};

/// A read stops after the block that takes it past this, so that it fits a model's context.
const READ_BYTES: usize = 60_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Query {
    Outline,
    Blocks { from: Option<String>, limit: Option<u32> },
    Markdown,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reading {
    Outline(Outline),
    Blocks(Blocks),
    Markdown(String),
}

/// A top-level block.
#[derive(Clone)]
pub struct Located {
    pub index: u32,
    pub element: XmlElementRef,
}

impl Located {
    /// Its element's client and clock.
    pub fn key(&self) -> Option<(u64, u32)> {
        let branch: &Branch = self.element.as_ref();
        if let BranchID::Nested(id) = branch.id() { Some((id.client.get(), id.clock)) } else { None }
    }

    fn id(&self) -> String {
        self.key().map(|(client, clock)| format!("{client:x}-{clock:x}")).unwrap_or_default()
    }

    pub fn block(&self, txn: &impl ReadTxn) -> Block {
        let markdown = markdown::write_block(&Node::read(&self.element, txn));
        Block { id: self.id(), version: version(&markdown), markdown }
    }

    pub fn entry(&self, txn: &impl ReadTxn) -> OutlineEntry {
        let node = Node::read(&self.element, txn);
        let version = version(&markdown::write_block(&node));
        OutlineEntry {
            id: self.id(),
            version,
            kind: node.tag.to_string(),
            level: node.heading_level(),
            preview: node.preview(80),
        }
    }
}

pub fn key_of(id: &str) -> Option<(u64, u32)> {
    let (client, clock) = id.split_once('-')?;
    Some((u64::from_str_radix(client, 16).ok()?, u32::from_str_radix(clock, 16).ok()?))
}

pub fn no_such_block(id: &str) -> Problem {
    let id: String = id.chars().take(40).collect();
    Code::NotFound.because(format!("There is no block `{id}`. It may have been deleted: read the document again."))
}

fn version(markdown: &str) -> String {
    hex::encode(&Sha256::digest(markdown)[..4])
}

impl Workbench {
    pub(super) fn blocks<'a>(&self, txn: &'a impl ReadTxn) -> impl Iterator<Item = Located> + 'a {
        children_of(&self.root, txn).zip(0..).filter_map(|(child, index)| match child {
            Out::YXmlElement(element) => Some(Located { index, element }),
            _ => None,
        })
    }

    pub(super) fn locate(&self, id: &str, txn: &impl ReadTxn) -> Result<Located, Problem> {
        let key = key_of(id);
        self.blocks(txn).find(|block| block.key() == key).ok_or_else(|| no_such_block(id))
    }

    pub fn read(&self, query: &Query) -> Result<Reading, Problem> {
        let txn = self.doc.transact();
        Ok(match query {
            Query::Outline => {
                Reading::Outline(Outline { blocks: self.blocks(&txn).map(|it| it.entry(&txn)).collect() })
            }
            Query::Markdown => {
                Reading::Markdown(markdown::write(self.blocks(&txn).map(|block| Node::read(&block.element, &txn))))
            }
            Query::Blocks { from, limit } => {
                let first = from.as_ref().map(|id| self.locate(id, &txn)).transpose()?.map_or(0, |block| block.index);
                let mut rest = self.blocks(&txn).skip_while(|block| block.index < first);
                let (mut blocks, mut bytes) = (Vec::new(), 0);
                while bytes < READ_BYTES
                    && limit.is_none_or(|limit| blocks.len() < limit as usize)
                    && let Some(block) = rest.next().map(|block| block.block(&txn))
                {
                    bytes += block.id.len() + block.version.len() + block.markdown.len();
                    blocks.push(block);
                }
                Reading::Blocks(Blocks { blocks, next: rest.next().map(|block| block.id()) })
            }
        })
    }
}
