//! The text of one paragraph, heading or cell as Markdown.
//!
//! Whether a `*` is emphasis or a `[` a link depends on what is around it. So the plainest spelling
//! is tried first, and kept if the parser reads it back as the same text with the same marks.

use std::sync::Arc;

use super::parse;
use crate::document::node::{Child, Link, Marks, Node, Span};

#[derive(Clone, Copy, PartialEq)]
enum Spelling {
    Plain,
    Escaped,
    /// HTML tags for emphasis, which work between any two characters.
    Tagged,
}

#[derive(Clone, PartialEq)]
enum Wrapper {
    Link(Arc<Link>),
    Bold,
    Italic,
    Strike,
}

/// With `one_line`, a break is written `<br>`.
pub fn write(node: &Node, one_line: bool) -> String {
    let content = tidy(node);
    let is_prose =
        |span: &Span| span.marks == Marks::default() && !span.text.contains(['\\', '*', '_', '`', '[', '~', '&', '|']);
    let is_safe = matches!(&content.children[..], [] | [Child::Text(_)] if spans(&content).all(is_prose));
    let reads_back = |text: &String| is_safe || parse(text).is_ok_and(|read| read.len() == 1 && read[0] == content);
    let mut attempts =
        [Spelling::Plain, Spelling::Escaped].into_iter().map(|spelling| spell(&content, spelling, one_line));
    attempts.find(reads_back).unwrap_or_else(|| spell(&content, Spelling::Tagged, one_line))
}

fn spans(node: &Node) -> impl Iterator<Item = &Span> {
    node.children.iter().filter_map(|child| if let Child::Text(spans) = child { Some(spans) } else { None }).flatten()
}

/// The node as a paragraph, less what Markdown cannot say: space at the ends of a line, breaks at
/// the ends of the paragraph, and emphasis that begins or ends on a space.
fn tidy(node: &Node) -> Node {
    let mut lines: Vec<Vec<Child>> = vec![Vec::new()];
    for child in &node.children {
        let last = lines.len() - 1;
        match child {
            Child::Node(inner) if &*inner.tag == "hardBreak" => lines.push(Vec::new()),
            Child::Node(inner) if &*inner.tag == "image" => {
                let attribute = |name| inner.text_attribute(name).replace(['\n', '\r'], " ");
                let image = Node::new("image").with("src", attribute("src")).with("title", attribute("title"));
                lines[last].push(image.with("alt", attribute("alt")).into());
            }
            Child::Node(inner) => {
                push_spans(&mut lines, &[Span { text: inner.preview(usize::MAX), marks: Marks::default() }])
            }
            Child::Text(spans) => push_spans(&mut lines, spans),
        }
    }
    let mut tidied = Node::new("paragraph");
    let mut breaks = 0;
    for line in lines {
        let is_blank = |child: &Child| matches!(child, Child::Text(spans) if spans.iter().all(is_space));
        let Some(first) = line.iter().position(|child| !is_blank(child)) else {
            breaks += 1;
            continue;
        };
        let line = &line[first..=line.iter().rposition(|child| !is_blank(child)).unwrap_or(first)];
        if !tidied.children.is_empty() {
            tidied.children.extend(vec![Child::from(Node::new("hardBreak")); breaks + 1]);
        }
        breaks = 0;
        for (index, child) in line.iter().enumerate() {
            let Child::Text(spans) = child else {
                tidied.children.push(child.clone());
                continue;
            };
            let marks_at = |index: usize| match line.get(index) {
                Some(Child::Text(spans)) => spans[0].marks.clone(),
                _ => Marks::default(),
            };
            let mut marks = spans[0].marks.clone();
            if is_space(&spans[0]) {
                let (before, after) = (marks_at(index.wrapping_sub(1)), marks_at(index + 1));
                marks.bold &= before.bold && after.bold;
                marks.italic &= before.italic && after.italic;
                marks.strike &= before.strike && after.strike;
            }
            tidied.push_text(&spans[0].text, &marks);
        }
    }
    tidied
}

fn is_space(span: &Span) -> bool {
    !span.marks.code && span.text.trim().is_empty()
}

/// Adds each span as children of one span each, with the space at its ends apart from the rest.
fn push_spans(lines: &mut Vec<Vec<Child>>, spans: &[Span]) {
    for span in spans {
        for (index, text) in span.text.split(['\n', '\r']).enumerate() {
            if index > 0 {
                lines.push(Vec::new());
            }
            let core = if span.marks.code { text } else { text.trim() };
            let (before, rest) = text.split_at(text.find(core).unwrap_or(0));
            let pieces = [before, core, &rest[core.len()..]].into_iter().filter(|piece| !piece.is_empty());
            let last = lines.len() - 1;
            lines[last]
                .extend(pieces.map(|text| Child::Text(vec![Span { text: text.into(), marks: span.marks.clone() }])));
        }
    }
}

fn spell(content: &Node, spelling: Spelling, one_line: bool) -> String {
    let mut out = String::new();
    for child in &content.children {
        match child {
            Child::Text(spans) => spell_spans(spans, spelling, &mut out),
            Child::Node(image) if &*image.tag == "image" => {
                out.push_str("![");
                escape(image.text_attribute("alt"), spelling, &mut out);
                destination(image.text_attribute("src"), image.text_attribute("title"), &mut out);
            }
            Child::Node(_) => out.push_str(if one_line { "<br>" } else { "\\\n" }),
        }
    }
    out
}

fn spell_spans(spans: &[Span], spelling: Spelling, out: &mut String) {
    let wrappers = |span: &Span| {
        let Marks { bold, italic, strike, link, .. } = span.marks.clone();
        let emphasis = [(bold, Wrapper::Bold), (italic, Wrapper::Italic), (strike, Wrapper::Strike)];
        link.map(Wrapper::Link).into_iter().chain(emphasis.into_iter().filter(|it| it.0).map(|it| it.1))
    };
    let mut open: Vec<Wrapper> = Vec::new();
    for (index, span) in spans.iter().enumerate() {
        let kept = open.iter().take_while(|wrapper| wrappers(span).any(|wanted| wanted == **wrapper)).count();
        open.drain(kept..).rev().for_each(|wrapper| delimit(&wrapper, true, spelling, out));
        // What lasts longest opens first. A short look ahead is enough, and keeps this linear.
        let lasts = |wrapper: &Wrapper| {
            spans[index..].iter().take(16).take_while(|it| wrappers(it).any(|w| w == *wrapper)).count()
        };
        let mut opening: Vec<Wrapper> = wrappers(span).filter(|wrapper| !open.contains(wrapper)).collect();
        opening.sort_by_key(|wrapper| std::cmp::Reverse(lasts(wrapper)));
        opening.iter().for_each(|wrapper| delimit(wrapper, false, spelling, out));
        open.extend(opening);
        if span.marks.code { code(&span.text, out) } else { escape(&span.text, spelling, out) }
    }
    open.iter().rev().for_each(|wrapper| delimit(wrapper, true, spelling, out));
}

fn delimit(wrapper: &Wrapper, closing: bool, spelling: Spelling, out: &mut String) {
    let (plain, tag) = match wrapper {
        Wrapper::Link(link) if closing => return destination(&link.href, &link.title, out),
        Wrapper::Link(_) => return out.push('['),
        Wrapper::Bold => ("**", "strong"),
        Wrapper::Italic => ("*", "em"),
        Wrapper::Strike => ("~~", "del"),
    };
    match spelling {
        Spelling::Tagged => out.extend([if closing { "</" } else { "<" }, tag, ">"]),
        _ => out.push_str(plain),
    }
}

fn destination(address: &str, title: &str, out: &mut String) {
    let quoted = |text: &str, special: &str, out: &mut String| {
        for (at, letter) in text.char_indices().filter(|(_, letter)| !letter.is_control()) {
            out.extend((special.contains(letter) || is_entity(&text[at..])).then_some('\\'));
            out.push(letter);
        }
    };
    let bracketed = address.is_empty() || address.contains([' ', '(', ')']);
    out.push_str(if bracketed { "](<" } else { "](" });
    quoted(address, "\\<>", out);
    out.extend(bracketed.then_some('>'));
    if !title.is_empty() {
        out.push_str(" \"");
        quoted(title, "\\\"", out);
        out.push('"');
    }
    out.push(')');
}

fn is_entity(text: &str) -> bool {
    let is_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '#';
    text.strip_prefix('&').is_some_and(|rest| rest.trim_start_matches(is_name).starts_with(';'))
}

pub fn longest_run(text: &str, letter: char) -> usize {
    text.split(|other| other != letter).map(str::len).max().unwrap_or(0)
}

fn code(text: &str, out: &mut String) {
    let fence = "`".repeat(longest_run(text, '`') + 1);
    let spaced = text.starts_with(' ') && text.ends_with(' ') && !text.trim_matches(' ').is_empty();
    let padding = if spaced || text.starts_with('`') || text.ends_with('`') { " " } else { "" };
    out.extend([&fence, padding, text, padding, &fence]);
}

fn escape(text: &str, spelling: Spelling, out: &mut String) {
    let opener = (out.is_empty() || out.ends_with('\n')).then(|| block_opener(text)).flatten();
    for (at, letter) in text.char_indices() {
        let rest = &text[at + letter.len_utf8()..];
        let special = match letter {
            _ if opener == Some(at) => true,
            // Always, so that what a person typed cannot become HTML in another program.
            '<' => !rest.starts_with(' '),
            _ if spelling == Spelling::Plain => false,
            '!' => rest.is_empty(),
            '&' => is_entity(&text[at..]),
            _ => "\\*_`[]~".contains(letter),
        };
        out.extend(special.then_some('\\'));
        out.push(letter);
    }
}

/// Where a line that begins with `text` has the character that would make it some other block.
fn block_opener(text: &str) -> Option<usize> {
    let after_digits = text.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let ends_marker = |rest: &str| rest.is_empty() || rest.starts_with([' ', '\t']);
    if after_digits.len() < text.len() {
        return after_digits
            .strip_prefix(['.', ')'])
            .filter(|rest| ends_marker(rest))
            .map(|_| text.len() - after_digits.len());
    }
    let is_task = ["[ ]", "[x]", "[X]"].iter().any(|marker| text.starts_with(marker));
    let is_rule = text.chars().all(|letter| "-=*_|: ".contains(letter)) && !text.starts_with(' ');
    let is_marker = text.strip_prefix(['-', '+']).is_some_and(ends_marker)
        || text.starts_with('#') && ends_marker(text.trim_start_matches('#'));
    (is_task || is_rule || is_marker || text.starts_with('>')).then_some(0)
}
