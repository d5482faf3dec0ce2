//! Markdown to nodes that are valid under the editor's schema. What the schema has no node for
//! (HTML, footnotes, front matter) is kept as text.

use std::sync::Arc;

use plenum_protocol::{Code, Problem};
use pulldown_cmark::{Alignment, CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};

use super::{FRONT_MATTER, RAW_HTML};
use crate::document::node::{Child, Link, Marks, Node};

/// Blocks inside blocks. A list level counts twice: the list and its item.
const MOST_DEPTH: usize = 64;
/// Blocks and pieces of text in one import or operation, which bounds its memory.
const MOST_PARTS: usize = 1_000_000;

pub fn parse(markdown: &str) -> Result<Vec<Node>, Problem> {
    let markdown = markdown.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let mut builder = Builder::default();
    let mut body = markdown.as_str();
    if let Some((front, rest)) = front_matter(body) {
        let mut block = Node::new("codeBlock").with("language", FRONT_MATTER);
        block.push_text(front, &Marks::default());
        builder.blocks.push(block);
        body = rest;
    }
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS | Options::ENABLE_FOOTNOTES;
    let refuse = |why: String| Err(Code::TooLarge.because(why).in_field("markdown"));
    let mut parts = 0;
    for event in Parser::new_ext(body, options) {
        parts += usize::from(!matches!(event, Event::End(_) | Event::SoftBreak));
        builder.take(event);
        if builder.open.len() > MOST_DEPTH {
            return refuse(format!("`markdown` is nested more than {MOST_DEPTH} levels deep."));
        } else if parts > MOST_PARTS {
            return refuse(format!("`markdown` has more than {MOST_PARTS} blocks and pieces of text. Split it."));
        }
    }
    Ok(builder.blocks)
}

/// A file may also begin with a rule, so front matter must begin with a `key:`.
fn front_matter(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_prefix("---\n")?;
    let (front, rest) = inside.split_once("\n---\n").or_else(|| Some((inside.strip_suffix("\n---")?, "")))?;
    let (key, _) = front.lines().next()?.split_once(':')?;
    (!key.is_empty() && !key.contains(char::is_whitespace)).then_some((front, rest))
}

#[derive(Default)]
struct Builder {
    blocks: Vec<Node>,
    open: Vec<Node>,
    /// Whether the innermost open node is a paragraph that the Markdown only implies, as in a tight list.
    implied: bool,
    /// How many times over each of bold, italic and strike is open.
    emphasis: [u32; 3],
    /// The open link, and whether it has any text yet.
    link: Option<(Arc<Link>, bool)>,
    /// The open image, its description so far, and how many images are open within that.
    image: Option<(Node, String, usize)>,
    /// A footnote's label, to go before its first text.
    label: Option<String>,
    alignments: Vec<Alignment>,
    in_table_head: bool,
}

impl Builder {
    fn take(&mut self, event: Event<'_>) {
        if let Some((_, alt, inner)) = &mut self.image {
            match event {
                Event::Start(Tag::Image { .. }) => *inner += 1,
                Event::End(TagEnd::Image) if *inner > 0 => *inner -= 1,
                Event::End(TagEnd::Image) => {
                    let image = self.image.take().map(|(image, alt, _)| image.with("alt", alt).into());
                    self.inline().children.extend(image);
                }
                Event::Text(text) | Event::Code(text) | Event::InlineHtml(text) => alt.push_str(&text),
                Event::SoftBreak | Event::HardBreak => alt.push(' '),
                _ => {}
            }
            return;
        }
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            Event::Text(text) | Event::Html(text) | Event::InlineMath(text) | Event::DisplayMath(text) => {
                self.text(&text, false)
            }
            Event::Code(text) => self.text(&text, true),
            Event::InlineHtml(html) => self.html(&html),
            Event::FootnoteReference(label) => self.text(&format!("[^{label}]"), false),
            Event::SoftBreak if self.is_after_alert() => {
                self.close();
                self.open(Node::new("paragraph"));
            }
            Event::SoftBreak => self.text(" ", false),
            Event::HardBreak => self.inline().children.push(Node::new("hardBreak").into()),
            Event::Rule => {
                self.open(Node::new("horizontalRule"));
                self.close();
            }
            Event::TaskListMarker(checked) => self.task(checked),
        }
    }

    fn start(&mut self, tag: Tag<'_>) {
        let node = match tag {
            Tag::Paragraph => Node::new("paragraph"),
            Tag::Heading { level, .. } => Node::new("heading").with("level", level as i32),
            Tag::BlockQuote(_) => Node::new("blockquote"),
            Tag::CodeBlock(CodeBlockKind::Fenced(info)) => Node::new("codeBlock").with("language", info.trim()),
            Tag::CodeBlock(CodeBlockKind::Indented) => Node::new("codeBlock"),
            Tag::HtmlBlock => Node::new("codeBlock").with("language", RAW_HTML),
            Tag::List(Some(start)) => Node::new("orderedList").with("start", start as i32),
            Tag::List(None) => Node::new("bulletList"),
            Tag::Item => Node::new("listItem"),
            Tag::Table(alignments) => {
                self.alignments = alignments;
                Node::new("table")
            }
            Tag::TableHead | Tag::TableRow => {
                self.in_table_head = tag == Tag::TableHead;
                Node::new("tableRow")
            }
            Tag::TableCell => self.cell(),
            inline => return self.start_inline(inline),
        };
        self.open(node);
    }

    fn start_inline(&mut self, tag: Tag<'_>) {
        match tag {
            Tag::Strong => self.emphasis[0] += 1,
            Tag::Emphasis => self.emphasis[1] += 1,
            Tag::Strikethrough => self.emphasis[2] += 1,
            Tag::Link { link_type, dest_url, title, .. } => {
                let scheme = if link_type == LinkType::Email { "mailto:" } else { "" };
                self.link =
                    Some((Arc::new(Link { href: format!("{scheme}{dest_url}"), title: title.into_string() }), false));
            }
            Tag::Image { dest_url, title, .. } => {
                self.image =
                    Some((Node::new("image").with("src", &*dest_url).with("title", &*title), String::new(), 0));
            }
            Tag::FootnoteDefinition(label) => self.label = Some(format!("[^{label}]: ")),
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Strong => self.end_emphasis(0),
            TagEnd::Emphasis => self.end_emphasis(1),
            TagEnd::Strikethrough => self.end_emphasis(2),
            TagEnd::Link => {
                // Only text can carry a link, so one around nothing but an image is given its address as text.
                if let Some((link, false)) = self.link.clone() {
                    self.text(&link.href, false);
                }
                self.link = None;
            }
            TagEnd::FootnoteDefinition => self.label = None,
            _ => {
                self.close_implied();
                self.close();
            }
        }
    }

    fn end_emphasis(&mut self, which: usize) {
        self.emphasis[which] = self.emphasis[which].saturating_sub(1);
    }

    /// The few tags that say what the editor can show. Export falls back on them where `*` would not parse.
    fn html(&mut self, html: &str) {
        let name = html.trim_matches(['<', '>', '/', ' ']).to_ascii_lowercase();
        let which = match name.as_str() {
            "br" => return self.take(Event::HardBreak),
            "strong" | "b" => 0,
            "em" | "i" => 1,
            "del" | "s" => 2,
            _ => return self.text(html, false),
        };
        if html.starts_with("</") { self.end_emphasis(which) } else { self.emphasis[which] += 1 }
    }

    /// GitHub shows a quote that begins `[!NOTE]` as an alert only if that has a line to itself.
    fn is_after_alert(&self) -> bool {
        let [.., quote, paragraph] = &self.open[..] else { return false };
        let [Child::Text(spans)] = &paragraph.children[..] else { return false };
        let kind =
            spans.last().and_then(|span| span.text.strip_prefix("[!")?.strip_suffix(']')).filter(|_| spans.len() == 1);
        &*quote.tag == "blockquote" && kind.is_some_and(|kind| kind.bytes().all(|letter| letter.is_ascii_alphabetic()))
    }

    fn cell(&self) -> Node {
        let align = match self.open.last().and_then(|row| self.alignments.get(row.children.len())) {
            Some(Alignment::Left) => "left",
            Some(Alignment::Center) => "center",
            Some(Alignment::Right) => "right",
            _ => "",
        };
        let tag = if self.in_table_head { "tableHeader" } else { "tableCell" };
        Node::new(tag).with("colspan", 1).with("rowspan", 1).with("align", align)
    }

    fn task(&mut self, checked: bool) {
        match self.open.iter().rposition(|node| &*node.tag == "listItem") {
            Some(item @ 1..) if &*self.open[item - 1].tag == "bulletList" => {
                self.open[item] = Node::new("taskItem").with("checked", checked);
            }
            _ => self.text(if checked { "[x] " } else { "[ ] " }, false),
        }
    }

    /// The node that text goes into.
    fn inline(&mut self) -> &mut Node {
        if !self.open.last().is_some_and(|node| matches!(&*node.tag, "paragraph" | "heading" | "codeBlock")) {
            self.open.push(Node::new("paragraph"));
            self.implied = true;
        }
        let last = self.open.len() - 1;
        if let Some(label) = self.label.take() {
            self.open[last].push_text(&label, &Marks::default());
        }
        &mut self.open[last]
    }

    fn text(&mut self, text: &str, code: bool) {
        let [bold, italic, strike] = self.emphasis.map(|open| open > 0);
        let link = self.link.as_mut().map(|(link, has_text)| {
            *has_text = true;
            link.clone()
        });
        self.inline().push_text(text, &Marks { bold, italic, strike, code, link });
    }

    fn open(&mut self, node: Node) {
        self.close_implied();
        self.open.push(node);
    }

    fn close_implied(&mut self) {
        if std::mem::take(&mut self.implied) {
            self.close();
        }
    }

    fn close(&mut self) {
        let Some(mut node) = self.open.pop() else { return };
        self.emphasis = [0; 3];
        let opens_with_paragraph = node.nodes().next().is_some_and(|first| &*first.tag == "paragraph");
        match &*node.tag {
            "bulletList" => return split_tasks(node).into_iter().for_each(|list| self.attach(list)),
            "listItem" | "taskItem" | "tableCell" | "tableHeader" if !opens_with_paragraph => {
                node.children.insert(0, Node::new("paragraph").into());
            }
            "blockquote" if node.children.is_empty() => node.children.push(Node::new("paragraph").into()),
            "codeBlock" => {
                let mut code = String::new();
                node.write_text("", &mut code);
                node.children.clear();
                node.push_text(code.strip_suffix('\n').unwrap_or(&code), &Marks::default());
            }
            _ => {}
        }
        self.attach(node);
    }

    fn attach(&mut self, node: Node) {
        match self.open.last_mut() {
            Some(parent) => parent.children.push(node.into()),
            None => self.blocks.push(node),
        }
    }
}

/// The editor keeps tasks in lists of their own, where Markdown can mix them with plain items.
fn split_tasks(list: Node) -> Vec<Node> {
    let mut lists: Vec<Node> = Vec::new();
    for item in list.children {
        let is_task = matches!(&item, Child::Node(item) if &*item.tag == "taskItem");
        let tag = if is_task { "taskList" } else { "bulletList" };
        match lists.last_mut() {
            Some(last) if &*last.tag == tag => last.children.push(item),
            _ => lists.push(Node { children: vec![item], ..Node::new(tag) }),
        }
    }
    lists
}
