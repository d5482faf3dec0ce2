//! Nodes to Markdown, block by block.

use std::borrow::Borrow;

use yrs::Any;

use super::{RAW_HTML, inline, is_front_matter, parse};
use crate::document::node::Node;

/// The most rows or columns that one merged cell is taken to cover.
const WIDEST_SPAN: i64 = 64;

/// A whole document.
pub fn write(blocks: impl Iterator<Item = Node>) -> String {
    let mut blocks = blocks.peekable();
    let front = blocks.next_if(is_front_matter).map(|front| format!("---\n{}\n---", code_of(&front)));
    let parts = front.into_iter().chain(Some(sequence(blocks, false)).filter(|body| !body.is_empty()));
    parts.map(|part| part + "\n").collect::<Vec<_>>().join("\n")
}

pub fn write_block(node: &Node) -> String {
    block(node, false)
}

/// Blocks one after another. Markdown cannot say an empty paragraph, so those are left out.
fn sequence(nodes: impl Iterator<Item = impl Borrow<Node>>, in_item: bool) -> String {
    let (mut out, mut previous, mut alternate) = (String::new(), None, false);
    for node in nodes {
        let node: &Node = node.borrow();
        // Two lists in a row would run together if they had the same marker.
        let alternates = previous.as_ref() == Some(&node.tag) && !alternate;
        let text = block(node, alternates);
        if text.is_empty() {
            continue;
        }
        // Only a list that begins with text, and at 1 if it is numbered, can follow a paragraph's last line.
        let tight = in_item && node.tag.ends_with("List") && node.number("start").is_none_or(|start| start == 1);
        let tight = tight
            && previous.as_deref() == Some("paragraph")
            && text.lines().next().is_some_and(|line| line.contains(' '));
        if previous.is_some() {
            out.push_str(if tight { "\n" } else { "\n\n" });
        }
        out.push_str(&text);
        (previous, alternate) = (Some(node.tag.clone()), alternates);
    }
    out
}

fn block(node: &Node, alternate: bool) -> String {
    match &*node.tag {
        "heading" => {
            let text = inline::write(node, true);
            let text = text
                .strip_suffix('#')
                .map_or(text.clone(), |start| format!("{}\\#", start.strip_suffix('\\').unwrap_or(start)));
            format!("{} {text}", "#".repeat(node.heading_level().unwrap_or(1).into())).trim_end().into()
        }
        "codeBlock" if is_raw_html(node) => code_of(node),
        "codeBlock" => {
            let (code, language) = (code_of(node), node.text_attribute("language").replace(['`', '\n'], ""));
            let fence = "`".repeat(inline::longest_run(&code, '`').max(2) + 1);
            format!("{fence}{language}\n{code}{}{fence}", if code.is_empty() { "" } else { "\n" })
        }
        "horizontalRule" => "---".into(),
        "blockquote" => indent(&sequence(node.nodes(), false), "> ", "> "),
        "bulletList" | "orderedList" | "taskList" => list(node, alternate),
        "table" => table(node),
        // Another editor's wrapper around blocks.
        _ if node.nodes().any(|inner| !inner.children.is_empty() && &*node.tag != "paragraph") => {
            sequence(node.nodes(), false)
        }
        _ => inline::write(node, false),
    }
}

/// It may have been edited into something that would swallow the blocks after it.
fn is_raw_html(node: &Node) -> bool {
    let stands_alone =
        || parse(&format!("{}\n\nnext", code_of(node))).is_ok_and(|read| read.len() == 2 && read[0] == *node);
    node.text_attribute("language") == RAW_HTML && stands_alone()
}

fn code_of(node: &Node) -> String {
    let mut code = String::new();
    node.write_text("\n", &mut code);
    code
}

fn list(list: &Node, alternate: bool) -> String {
    let start = list.number("start").unwrap_or(1).clamp(0, 999_000_000);
    let item = |(item, number): (&Node, i64)| {
        let marker = match (&*list.tag, alternate) {
            ("orderedList", _) => format!("{number}{} ", if alternate { ')' } else { '.' }),
            (_, false) => "- ".into(),
            (_, true) => "* ".into(),
        };
        let task = match (&*item.tag, item.attribute("checked")) {
            ("taskItem", Some(Any::Bool(true))) => "[x] ",
            ("taskItem", _) => "[ ] ",
            _ => "",
        };
        let opens_with_text = item.nodes().next().is_some_and(|first| !first.children.is_empty());
        let content = format!("{task}{}{}", if opens_with_text { "" } else { "\n" }, sequence(item.nodes(), true));
        indent(&content, &marker, &" ".repeat(marker.len()))
    };
    list.nodes().zip(start..).map(item).collect::<Vec<_>>().join("\n")
}

fn indent(text: &str, first: &str, rest: &str) -> String {
    let line = |(index, line): (usize, &str)| {
        let prefix = if index == 0 { first } else { rest };
        format!("{}{line}", if line.is_empty() { prefix.trim_end() } else { prefix })
    };
    text.trim_end_matches('\n').split('\n').enumerate().map(line).collect::<Vec<_>>().join("\n")
}

/// Markdown has no merged cells, so the places that one covers are left empty.
fn table(table: &Node) -> String {
    let span = |cell: &Node, name| cell.number(name).unwrap_or(1).clamp(1, WIDEST_SPAN) as usize;
    let height = table.nodes().count();
    let mut grid: Vec<Vec<Option<&Node>>> = vec![Vec::new(); height];
    let covered = Node::new("tableCell");
    for (top, row) in table.nodes().enumerate() {
        let mut left = 0;
        for cell in row.nodes() {
            left += grid[top].iter().skip(left).take_while(|place| place.is_some()).count();
            let right = left + span(cell, "colspan");
            for places in &mut grid[top..height.min(top + span(cell, "rowspan"))] {
                places.resize(places.len().max(right), None);
                places[left..right].fill(Some(&covered));
            }
            grid[top][left] = Some(cell);
        }
    }
    let width = grid.iter().map(Vec::len).max().unwrap_or(0);
    let line = |places: &[Option<&Node>], width: usize, text: fn(&Node) -> String| {
        let cells = (0..width).map(|column| text(places.get(column).copied().flatten().unwrap_or(&covered)));
        format!("| {} |", cells.collect::<Vec<_>>().join(" | "))
    };
    let Some((head, body)) = grid.split_first() else { return String::new() };
    let body = body.iter().map(|places| line(places, places.len(), cell_text));
    [line(head, width, cell_text), line(head, width, rule)].into_iter().chain(body).collect::<Vec<_>>().join("\n")
}

fn rule(cell: &Node) -> String {
    match cell.text_attribute("align") {
        "left" => ":--",
        "center" => ":-:",
        "right" => "--:",
        _ => "---",
    }
    .into()
}

/// A cell is one line, whatever blocks it holds.
fn cell_text(cell: &Node) -> String {
    let line = |node: &Node| match &*node.tag {
        "paragraph" | "heading" | "codeBlock" => inline::write(node, true).replace('|', "\\|"),
        _ => cell_text(node),
    };
    cell.nodes().map(line).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("<br>")
}
