//! Markdown in and out: CommonMark, with GitHub's tables, task lists and strikethrough.

mod inline;
mod parse;
mod write;

pub use parse::parse;
pub use write::{write, write_block};

use super::node::Node;

/// The editor has no node for front matter, so it is a code block in this language.
const FRONT_MATTER: &str = "front-matter";

/// The same for a block of HTML, which goes out again as it came in.
const RAW_HTML: &str = "raw-html";

pub fn is_front_matter(node: &Node) -> bool {
    node.text_attribute("language") == FRONT_MATTER
}
