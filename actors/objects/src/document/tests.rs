use fastrand::Rng;
use plenum_protocol::{
    Code,
    resources::block::{Block, BlockVersion},
};

use super::{
    node::{Child, Link, Marks},
    *,
};
use crate::yjs::Replica;

fn open(markdown: &str) -> (Workbench, Vec<u8>) {
    let update = import(markdown).unwrap().update;
    Replica::default().apply(&update.clone().into()).unwrap();
    (from(&update), update)
}

fn from(update: &[u8]) -> Workbench {
    let mut bench = Workbench::default();
    bench.catch_up(&update.to_vec().into()).unwrap();
    bench
}

fn export(bench: &Workbench) -> String {
    let Ok(Reading::Markdown(markdown)) = bench.read(&Query::Markdown) else { panic!("no Markdown") };
    markdown
}

fn blocks(bench: &Workbench) -> Vec<Block> {
    let Ok(Reading::Blocks(read)) = bench.read(&Query::Blocks { from: None, limit: None }) else { panic!("no blocks") };
    read.blocks
}

fn version(block: &Block) -> BlockVersion {
    BlockVersion { id: block.id.clone(), version: block.version.clone() }
}

fn swap(find: &str, replace: &str) -> Edit {
    Edit::ReplaceText { find: find.into(), replace: replace.into(), block: None }
}

const RICH: &str = "---\ntitle: Plan\n---\n\n# Plan 👩‍👩‍👧\n\nSome **bold *and italic***, ~~gone~~, [`code`](https://example.com/?a=1&b=2 \"Title\") \
and 2 * 3 in snake_case.[^1]\\\nA second line ![alt](a.png)\n\n<!-- hidden -->\n\n> [!NOTE]\n>\n> Quoted\n>\n> - 世界\n\n- one\n  1. inner\n  2. more\n- two\n\n\
* another list\n\n3. three\n\n- [x] done\n- [ ] open\n\n```rust\nfn main() {}\n\n```\n\n---\n\n\
| A | B |\n| :-- | --: |\n| `a\\|b` | x<br>y |\n\n[^1]: Note\n";

#[test]
fn markdown_comes_back_as_it_went_in_however_it_was_saved() {
    assert_eq!(export(&open(RICH).0), RICH);
    assert_eq!(export(&open(&format!("\u{feff}{}", RICH.replace('\n', "\r\n"))).0), RICH);
    assert_eq!(export(&open("> [!NOTE]\n> hi").0), "> [!NOTE]\n>\n> hi\n");
    assert_eq!(import(RICH).unwrap().heading.as_deref(), Some("Plan 👩‍👩‍👧"));
}

#[test]
fn any_text_with_any_marks_survives_export() {
    let words = [
        "a", "b c", "*", "**", "_", "`", "[", "]", "(x)", "<b>", "&amp;", "\\", "#", "1.", "-", "!", "~", "|", "好。",
        "\"", "=",
    ];
    for seed in 0..3000 {
        let mut rng = Rng::with_seed(seed);
        let mut node = Node::new(["paragraph", "heading"][seed as usize % 2]);
        if seed % 2 == 1 {
            node = node.with("level", 2);
        }
        for _ in 0..rng.usize(1..6) {
            let mut sometimes = || rng.u8(..4) == 0;
            let link = sometimes().then(|| Link { href: "a (b)".into(), title: String::new() }.into());
            let marks = Marks { bold: sometimes(), italic: sometimes(), strike: sometimes(), code: sometimes(), link };
            if !node.children.is_empty() && rng.u8(..8) == 0 {
                node.children.push(Child::Node(Node::new("hardBreak")));
            }
            node.push_text(words[rng.usize(..words.len())], &marks);
        }
        let written = markdown::write_block(&node);
        assert_eq!(markdown::parse(&written).unwrap(), [node], "seed {seed}: {written}");
    }
}

#[test]
fn any_markdown_is_stable_after_one_round() {
    let lines = [
        "",
        "text",
        "- a",
        "  - b",
        "1. c",
        "   d",
        "> e",
        "> - f",
        "# g",
        "```",
        "---",
        "- [ ] h",
        "| i | j |",
        "|-|-|",
        "-",
        "<div>",
        "    k",
    ];
    for seed in 0..2000 {
        let mut rng = Rng::with_seed(seed);
        let source = (0..8).map(|_| lines[rng.usize(..lines.len())]).collect::<Vec<_>>().join("\n");
        let first = markdown::parse(&source).unwrap();
        let written = markdown::write(first.clone().into_iter());
        assert_eq!(markdown::parse(&written).unwrap(), first, "seed {seed}:\n{source}\nbecame\n{written}");
    }
}

#[test]
fn a_streamed_insert_keeps_ids_and_ends_as_an_immediate_one_does() {
    let (mut bench, state) = open("one\n\ntwo");
    let before = blocks(&bench);
    let markdown = "## Summary 😀\n\n- **bold 世界** and plain text\n- [a link](https://example.com)";
    let edit = Edit::Insert { after: Some(before[0].id.clone()), markdown: markdown.into() };
    let change = bench.edit(&edit, Pace::Streamed).unwrap();
    assert!(change.frames.len() > 5 && change.frames.iter().all(|frame| frame.caret.is_some()));

    let mut watcher = from(&state);
    change.frames.iter().for_each(|frame| watcher.catch_up(&frame.update.clone().into()).unwrap());
    assert_eq!(export(&watcher), format!("one\n\n{markdown}\n\ntwo\n"));
    let after = blocks(&watcher);
    assert_eq!([&after[0], &after[3]], [&before[0], &before[1]]);
    assert_eq!(change.edited.blocks.iter().map(|block| &block.id).collect::<Vec<_>>(), [&after[1].id, &after[2].id]);
}

#[test]
fn a_replacement_keeps_what_someone_typed_meanwhile() {
    let (mut agent, state) = open("- ship on Monday 🚀\n- tell 团队");
    let mut person = from(&state);
    let typed = person.edit(&swap("团队", "团队 and sales"), Pace::AtOnce).unwrap();
    let block = version(&blocks(&agent)[0]);
    let edit =
        Edit::Replace { block: block.clone(), markdown: "- ship on **Friday** 🚀\n- tell 团队\n- rest".into() };
    let change = agent.edit(&edit, Pace::Streamed).unwrap();
    agent.catch_up(&typed.frames[0].update.clone().into()).unwrap();
    assert_eq!(export(&agent), "- ship on **Friday** 🚀\n- tell 团队 and sales\n- rest\n");
    assert_eq!(change.edited.blocks[0].id, block.id);

    for stale in [edit, Edit::Delete { blocks: vec![block] }] {
        let refusal = person.edit(&stale, Pace::AtOnce).unwrap_err();
        assert!(refusal.code == Code::Conflict && refusal.detail.contains("and sales"), "{refusal}");
    }
}

#[test]
fn text_is_replaced_only_where_it_is_unique() {
    let (mut bench, _) = open("😀😀 a **bold 世界** word\n\naaa");
    bench.edit(&swap("世界", "🌍 world"), Pace::AtOnce).unwrap();
    bench.edit(&swap("a bold", "a bolder"), Pace::AtOnce).unwrap();
    assert_eq!(export(&bench), "😀😀 a **bolder 🌍 world** word\n\naaa\n");
    assert_eq!(bench.edit(&swap("aa", "b"), Pace::AtOnce).unwrap_err().code, Code::Conflict);
    assert_eq!(bench.edit(&swap("**", "b"), Pace::AtOnce).unwrap_err().code, Code::NotFound);
}

#[test]
fn deleting_takes_only_the_blocks_named() {
    let (mut bench, _) = open("a\n\nb\n\nc\n\nd");
    let all = blocks(&bench);
    bench.edit(&Edit::Delete { blocks: [3, 0, 1].map(|index| version(&all[index])).into() }, Pace::AtOnce).unwrap();
    assert_eq!(blocks(&bench), [all[2].clone()]);
}

#[test]
fn nesting_past_the_limit_is_refused() {
    assert_eq!(import(&">".repeat(100_000)).err().map(|problem| problem.code), Some(Code::TooLarge));
}

#[test]
fn cells_stay_in_their_columns_beside_a_merged_one() {
    let cell = |text: &str, rows: i32| {
        let mut paragraph = Node::new("paragraph");
        paragraph.push_text(text, &Marks::default());
        Child::Node(Node { children: vec![paragraph.into()], ..Node::new("tableCell").with("rowspan", rows) })
    };
    let row = |children| Child::Node(Node { children, ..Node::new("tableRow") });
    let table =
        Node { children: vec![row(vec![cell("r", 2), cell("a", 1)]), row(vec![cell("b", 1)])], ..Node::new("table") };
    assert_eq!(markdown::write_block(&table), "| r | a |\n| --- | --- |\n|  | b |");
}
