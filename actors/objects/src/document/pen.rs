//! Writing into a yrs document, in frames.
//!
//! The first frame makes every change of structure and every deletion, so the document is valid
//! under the editor's schema after each frame. New text is then filled in, a little in each frame.

use serde::Serialize;
use yrs::{
    Any, Assoc, Doc, IndexScope, IndexedSequence, Out, Text, TextRef, Transact, TransactionMut, Xml, XmlElementPrelim,
    XmlElementRef, XmlFragment, XmlTextPrelim, XmlTextRef,
    branch::BranchPtr,
    types::{Attrs, Delta, xml::XmlIn},
};

use super::node::{Child, Marks, Node, Span, children_of, read_pieces, read_spans};

const MOST_FRAMES: usize = 40;
const LEAST_BYTES_IN_A_FRAME: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    AtOnce,
    /// So that people can watch it being written.
    Streamed,
}

#[derive(Clone, Debug)]
pub struct Frame {
    pub update: Vec<u8>,
    /// Where the writing has got to.
    pub caret: Option<Caret>,
}

/// A Yjs relative position, in the JSON that editors put in awareness.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Caret {
    #[serde(rename = "type")]
    within: Option<ItemId>,
    item: Option<ItemId>,
    assoc: i8,
}

#[derive(Clone, Copy, Debug, Serialize)]
struct ItemId {
    client: u64,
    clock: u32,
}

/// Text that is still to be written.
struct Fill {
    text: XmlTextRef,
    offset: u32,
    pieces: Vec<(String, Attrs)>,
}

pub struct Pen<'doc> {
    doc: &'doc Doc,
    txn: TransactionMut<'doc>,
    fills: Vec<Fill>,
}

impl<'doc> Pen<'doc> {
    pub fn new(doc: &'doc Doc) -> Self {
        Self { doc, txn: doc.transact_mut(), fills: Vec::new() }
    }

    pub fn txn(&self) -> &TransactionMut<'doc> {
        &self.txn
    }

    pub fn insert(&mut self, parent: &impl XmlFragment, index: u32, children: &[Child]) {
        if children.is_empty() {
            return;
        }
        // `XmlFragment::insert` walks from the start for each child. A delta makes the same blocks in one walk.
        let empty = |child: &Child| match child {
            Child::Node(node) => Delta::Inserted(XmlIn::from(XmlElementPrelim::empty(node.tag.clone())), None),
            Child::Text(_) => Delta::Inserted(XmlIn::from(XmlTextPrelim::default()), None),
        };
        let delta = std::iter::once(Delta::Retain(index, None)).chain(children.iter().map(empty));
        TextRef::from(BranchPtr::from(parent.as_ref())).apply_delta(&mut self.txn, delta);

        let made: Vec<Out> = children_of(parent, &self.txn).skip(index as usize).take(children.len()).collect();
        for pair in made.into_iter().zip(children) {
            match pair {
                (Out::YXmlElement(element), Child::Node(node)) => {
                    self.set_attributes(&element, node);
                    self.insert(&element, 0, &node.children);
                }
                (Out::YXmlText(text), Child::Text(spans)) => {
                    let pieces = spans.iter().map(|span| (span.text.clone(), span.marks.format())).collect();
                    self.fills.push(Fill { text, offset: 0, pieces });
                }
                _ => {}
            }
        }
    }

    pub fn remove(&mut self, parent: &impl XmlFragment, index: u32, count: usize) {
        if count > 0 {
            parent.remove_range(&mut self.txn, index, count as u32);
        }
    }

    /// Turns the children `old`, which begin at `index`, into `new`. What is the same at either
    /// end is left alone, and between them elements of the same kind are changed in place.
    pub fn rewrite(&mut self, parent: &impl XmlFragment, index: u32, old: &[Out], new: &[Child]) {
        let same = |(old, new): &(&Out, &Child)| match (old, new) {
            (Out::YXmlElement(old), Child::Node(new)) => is_same(&Node::read(old, &self.txn), new),
            (Out::YXmlText(old), Child::Text(new)) => read_spans(old, &self.txn) == *new,
            _ => false,
        };
        let head = old.iter().zip(new).take_while(same).count();
        let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(same).count();
        let (old, new) = (&old[head..old.len() - tail], &new[head..new.len() - tail]);

        let mut kept = 0;
        for pair in old.iter().zip(new) {
            match pair {
                (Out::YXmlElement(element), Child::Node(node)) if *element.tag() == node.tag => {
                    self.set_attributes(element, node);
                    let children: Vec<Out> = children_of(element, &self.txn).collect();
                    self.rewrite(element, 0, &children, &node.children);
                }
                (Out::YXmlText(text), Child::Text(spans)) => self.rewrite_text(text, spans),
                _ => break,
            }
            kept += 1;
        }
        let index = index + (head + kept) as u32;
        self.remove(parent, index, old.len() - kept);
        self.insert(parent, index, &new[kept..]);
    }

    fn set_attributes(&mut self, element: &XmlElementRef, node: &Node) {
        for name in SAID_BY_MARKDOWN.into_iter().filter(|name| node.attribute(name).is_none()) {
            element.remove_attribute(&mut self.txn, &name);
        }
        for (name, value) in &node.attributes {
            let differs = |old| SAID_BY_MARKDOWN.contains(&&**name) && old != value.clone().into();
            if element.get_attribute(&self.txn, name).is_none_or(differs) {
                element.insert_attribute(&mut self.txn, name.clone(), value.clone());
            }
        }
    }

    fn rewrite_text(&mut self, text: &XmlTextRef, new: &[Span]) {
        let old = read_spans(text, &self.txn);
        let [old, new] = [&old[..], new].map(|spans| {
            spans.iter().flat_map(|span| span.text.chars().map(|letter| (letter, &span.marks))).collect::<Vec<_>>()
        });
        let (head, old_middle, new_middle) = difference(&old, &new);
        let units = |letters: &[(char, _)]| letters.iter().map(|(letter, _)| letter.len_utf16() as u32).sum();
        let piece = |letters: &[(char, &Marks)]| (letters.iter().map(|it| it.0).collect(), letters[0].1.format());
        let pieces = new_middle.chunk_by(|a, b| a.1 == b.1).map(piece).collect();
        self.splice(text, units(head), units(old_middle), pieces);
    }

    /// Replaces `old`, which begins at `offset`. New text takes the formatting of what it replaces.
    pub fn replace_text(&mut self, text: &XmlTextRef, offset: u32, old: &str, new: &str) {
        let [old, new] = [old, new].map(|text| text.chars().collect::<Vec<_>>());
        let (head, old_middle, new_middle) = difference(&old, &new);
        let units = |letters: &[char]| letters.iter().map(|letter| letter.len_utf16() as u32).sum::<u32>();
        let (offset, removed) = (offset + units(head), units(old_middle));
        // Where nothing is removed, the new text continues what is before it.
        let (model, mut end) = (offset - u32::from(removed == 0 && !head.is_empty()), 0);
        let format = read_pieces(text, &self.txn).find(|(piece, _)| {
            end += piece.encode_utf16().count() as u32;
            end > model
        });
        self.splice(text, offset, removed, vec![(new_middle.iter().collect(), format.unwrap_or_default().1)]);
    }

    fn splice(&mut self, text: &XmlTextRef, offset: u32, removed: u32, pieces: Vec<(String, Attrs)>) {
        if removed > 0 {
            text.remove_range(&mut self.txn, offset, removed);
        }
        self.fills.push(Fill { text: text.clone(), offset, pieces });
    }

    pub fn finish(self, pace: Pace) -> Vec<Frame> {
        let Self { doc, mut txn, fills } = self;
        let bytes: usize = fills.iter().flat_map(|fill| &fill.pieces).map(|(text, _)| text.len()).sum();
        let per_frame = match pace {
            Pace::AtOnce => usize::MAX,
            Pace::Streamed => bytes.div_ceil(MOST_FRAMES).max(LEAST_BYTES_IN_A_FRAME),
        };
        let (mut frames, mut room, mut reached) = (Vec::new(), per_frame, None);
        for Fill { text, mut offset, pieces } in fills {
            let mut delta = vec![Delta::Retain(offset, None)];
            for (piece, format) in &pieces {
                let mut rest = piece.as_str();
                while !rest.is_empty() {
                    if room == 0 {
                        text.apply_delta(&mut txn, std::mem::replace(&mut delta, vec![Delta::Retain(offset, None)]));
                        frames.push(frame(txn, reached.as_ref()));
                        (txn, room) = (doc.transact_mut(), per_frame);
                    }
                    let (now, later) = rest.split_at(rest.ceil_char_boundary(room));
                    delta.push(Delta::Inserted(Any::from(now), Some(Box::new(format.clone()))));
                    offset += now.encode_utf16().count() as u32;
                    (rest, room, reached) = (later, room.saturating_sub(now.len()), Some((text.clone(), offset)));
                }
            }
            text.apply_delta(&mut txn, delta);
            reached = Some((text, offset));
        }
        frames.push(frame(txn, reached.as_ref()));
        frames
    }
}

/// The attributes that Markdown sets or clears. Any other, such as a column's width, is a person's to keep.
const SAID_BY_MARKDOWN: [&str; 8] = ["level", "start", "checked", "language", "align", "src", "alt", "title"];

fn is_same(old: &Node, new: &Node) -> bool {
    let same_child = |pair: (&Child, &Child)| match pair {
        (Child::Node(old), Child::Node(new)) => is_same(old, new),
        (old, new) => old == new,
    };
    old.tag == new.tag
        && SAID_BY_MARKDOWN.iter().all(|name| old.attribute(name) == new.attribute(name))
        && old.children.len() == new.children.len()
        && old.children.iter().zip(&new.children).all(same_child)
}

/// What `old` and `new` begin with, and what is left of each without that and their common end.
fn difference<'a, T: PartialEq>(old: &'a [T], new: &'a [T]) -> (&'a [T], &'a [T], &'a [T]) {
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    (&old[..head], &old[head..old.len() - tail], &new[head..new.len() - tail])
}

fn frame(txn: TransactionMut<'_>, reached: Option<&(XmlTextRef, u32)>) -> Frame {
    let position = reached.and_then(|(text, offset)| text.sticky_index(&txn, *offset, Assoc::Before));
    let item = |id: &yrs::ID| Some(ItemId { client: id.client.get(), clock: id.clock });
    let caret = position.and_then(|position| match position.scope() {
        IndexScope::Relative(id) => Some(Caret { within: None, item: item(id), assoc: -1 }),
        IndexScope::Nested(id) => Some(Caret { within: item(id), item: None, assoc: -1 }),
        IndexScope::Root(_) => None,
    });
    Frame { update: txn.encode_update_v1(), caret }
}
