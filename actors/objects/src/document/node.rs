//! A document's content as plain data, between Markdown on one side and yrs on the other.

use std::{collections::HashMap, sync::Arc};

use yrs::{
    Any, Array, ArrayRef, Out, ReadTxn, Text, Xml, XmlElementRef, XmlFragment, XmlTextRef,
    branch::BranchPtr,
    types::{Attrs, array::ArrayIter, text::YChange},
};

/// Stands for something other than text inside a text, which takes one position.
const EMBED: &str = "\u{fffc}";

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// The name of the node in the editor's schema.
    pub tag: Arc<str>,
    /// Null attributes are left out, as y-prosemirror leaves them out.
    pub attributes: Vec<(Arc<str>, Any)>,
    pub children: Vec<Child>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Child {
    Node(Node),
    Text(Vec<Span>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    pub text: String,
    pub marks: Marks,
}

/// The marks that Markdown can say.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marks {
    pub bold: bool,
    pub italic: bool,
    pub strike: bool,
    pub code: bool,
    pub link: Option<Arc<Link>>,
}

#[derive(Debug, PartialEq)]
pub struct Link {
    pub href: String,
    pub title: String,
}

impl From<Node> for Child {
    fn from(node: Node) -> Self {
        Self::Node(node)
    }
}

impl Node {
    pub fn new(tag: &str) -> Self {
        Self { tag: tag.into(), attributes: Vec::new(), children: Vec::new() }
    }

    /// Sets an attribute, unless its value is null or empty.
    pub fn with(mut self, name: &str, value: impl Into<Any>) -> Self {
        match value.into() {
            Any::Null => {}
            Any::String(text) if text.is_empty() => {}
            value => self.attributes.push((name.into(), value)),
        }
        self
    }

    pub fn attribute(&self, name: &str) -> Option<&Any> {
        self.attributes.iter().find(|(key, _)| &**key == name).map(|(_, value)| value)
    }

    pub fn text_attribute(&self, name: &str) -> &str {
        if let Some(Any::String(text)) = self.attribute(name) { text } else { "" }
    }

    pub fn number(&self, name: &str) -> Option<i64> {
        if let Some(Any::Number(number)) = self.attribute(name) { number.as_i64() } else { None }
    }

    pub fn heading_level(&self) -> Option<u8> {
        (&*self.tag == "heading").then(|| self.number("level").unwrap_or(1).clamp(1, 6) as u8)
    }

    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.children.iter().filter_map(|child| if let Child::Node(node) = child { Some(node) } else { None })
    }

    /// Appends text, which joins the last span if it has the same marks.
    pub fn push_text(&mut self, text: &str, marks: &Marks) {
        let span = || Span { text: text.into(), marks: marks.clone() };
        match self.children.last_mut() {
            _ if text.is_empty() => {}
            Some(Child::Text(spans)) => match spans.last_mut() {
                Some(last) if last.marks == *marks => last.text.push_str(text),
                _ => spans.push(span()),
            },
            _ => self.children.push(Child::Text(vec![span()])),
        }
    }

    /// All its text, with `gap` after each node inside it.
    pub fn write_text(&self, gap: &str, out: &mut String) {
        for child in &self.children {
            match child {
                Child::Text(spans) => out.extend(spans.iter().map(|span| span.text.as_str())),
                Child::Node(node) => {
                    node.write_text(gap, out);
                    out.push_str(gap);
                }
            }
        }
    }

    /// The start of its text, on one line.
    pub fn preview(&self, characters: usize) -> String {
        let mut text = String::new();
        self.write_text(" ", &mut text);
        let spaced = text.split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars()));
        spaced.skip(1).take(characters).collect()
    }

    /// Recurses no deeper than a replica lets types nest.
    pub fn read(element: &XmlElementRef, txn: &impl ReadTxn) -> Self {
        let plain =
            |(name, value): (&str, Out)| if let Out::Any(value) = value { Some((name.into(), value)) } else { None };
        let child = |child| match child {
            Out::YXmlElement(element) => Some(Child::Node(Self::read(&element, txn))),
            Out::YXmlText(text) => Some(Child::Text(read_spans(&text, txn))),
            _ => None,
        };
        Self {
            tag: element.tag().clone(),
            attributes: element.attributes(txn).filter_map(plain).collect(),
            children: children_of(element, txn).filter_map(child).collect(),
        }
    }
}

/// Every child, whatever it is. yrs's own list of XML children ends at the first that is not XML.
pub fn children_of<'a, T: ReadTxn>(parent: &impl XmlFragment, txn: &'a T) -> ArrayIter<&'a T, T> {
    ArrayRef::from(BranchPtr::from(parent.as_ref())).iter(txn)
}

/// A text's pieces, each with all its formatting.
pub fn read_pieces(text: &XmlTextRef, txn: &impl ReadTxn) -> impl Iterator<Item = (Arc<str>, Attrs)> {
    text.diff(txn, YChange::identity).into_iter().map(|piece| {
        let text = if let Out::Any(Any::String(text)) = piece.insert { text } else { EMBED.into() };
        (text, piece.attributes.map(|attributes| *attributes).unwrap_or_default())
    })
}

pub fn read_spans(text: &XmlTextRef, txn: &impl ReadTxn) -> Vec<Span> {
    let span = |(text, format): (Arc<str>, Attrs)| Span { text: text.to_string(), marks: Marks::read(&format) };
    read_pieces(text, txn).map(span).collect()
}

impl Marks {
    fn read(format: &Attrs) -> Self {
        let has = |name: &str| format.get(name).is_some_and(|value| *value != Any::Null);
        let link = if let Some(Any::Map(link)) = format.get("link") { Some(link) } else { None };
        let link = link.map(|link| {
            let field =
                |name| if let Some(Any::String(text)) = link.get(name) { text.to_string() } else { String::new() };
            Arc::new(Link { href: field("href"), title: field("title") })
        });
        Self { bold: has("bold"), italic: has("italic"), strike: has("strike"), code: has("code"), link }
    }

    /// As y-prosemirror writes them: each mark's name, with all its attributes.
    pub fn format(&self) -> Attrs {
        let plain = [("bold", self.bold), ("italic", self.italic), ("strike", self.strike), ("code", self.code)];
        let plain = plain.into_iter().filter(|(_, on)| *on).map(|(name, _)| (name.into(), Any::Map(Arc::default())));
        let link = self.link.iter().map(|link| {
            let title = Any::from(Some(link.title.as_str()).filter(|title| !title.is_empty()));
            ("link".into(), HashMap::from([("href".into(), link.href.as_str().into()), ("title".into(), title)]).into())
        });
        plain.chain(link).collect()
    }
}
