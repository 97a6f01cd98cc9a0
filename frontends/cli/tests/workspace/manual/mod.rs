//! The Markdown of the repository: its links lead somewhere, its flags exist and its commands run. Doctests
//! compile its Rust. The pages include the snippets under `released/`, so those keep working too.

mod answers;
mod commands;
mod world;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::fixture::Sandbox;

const TOP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

#[derive(Default)]
struct Page {
    anchors: Vec<String>,
    links: Vec<String>,
    /// The text of each piece of inline code.
    spans: Vec<String>,
    blocks: Vec<Block>,
}

/// A fenced block of code.
struct Block {
    language: String,
    text: String,
}

impl Page {
    fn parse(text: &str) -> Self {
        let mut page = Self::default();
        let mut inner = String::new();
        let mut language = String::new();
        for event in Parser::new_ext(text, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Heading { .. }) => inner.clear(),
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                    inner.clear();
                    language = info.into_string();
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Text(text) => inner += &text,
                Event::Code(text) => {
                    inner += &text;
                    page.spans.push(text.into_string());
                }
                Event::End(TagEnd::Heading(_)) => {
                    inner.retain(|letter| letter.is_alphanumeric() || " -_".contains(letter));
                    page.anchors.push(inner.to_lowercase().replace(' ', "-"));
                }
                Event::End(TagEnd::CodeBlock) => {
                    page.blocks.push(Block { language: language.clone(), text: inner.clone() });
                }
                _ => {}
            }
        }
        page
    }

    /// Returns what follows `dpk ` in inline code and in workflows, which no test runs.
    fn quoted_commands(&self) -> Vec<&str> {
        let mut commands: Vec<_> =
            self.spans.iter().filter_map(|span| span.strip_prefix("dpk ")).collect();
        for workflow in self.blocks.iter().filter(|block| block.language == "yaml") {
            for rest in workflow.text.split("dpk ").skip(1) {
                commands.extend(rest.split(['\n', ')']).next());
            }
        }
        commands
    }
}

/// Parses every Markdown file of the repository.
fn pages() -> BTreeMap<PathBuf, Page> {
    let mut pages = BTreeMap::new();
    let mut paths = vec![Path::new(TOP).canonicalize().unwrap()];
    while let Some(path) = paths.pop() {
        let is_generated =
            ["target", "node_modules", ".git", "build"].iter().any(|name| path.ends_with(name));
        if path.is_dir() && !is_generated {
            paths.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "md") {
            pages.insert(path.clone(), Page::parse(&fs::read_to_string(path).unwrap()));
        }
    }
    assert!(pages.len() > 30);
    pages
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let pages = pages();
    let mut broken = Vec::new();
    for (path, page) in &pages {
        for link in page.links.iter().filter(|link| !link.starts_with("https://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_anchor = |target| {
                anchor.is_empty() || pages[&target].anchors.iter().any(|known| known == anchor)
            };
            if !target.canonicalize().is_ok_and(has_anchor) {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn every_command_and_flag_in_the_text_exists() {
    let sandbox = Sandbox::new();
    let mut helps = BTreeMap::new();
    let mut unknown = Vec::new();
    for (path, page) in &pages() {
        for line in page.quoted_commands() {
            if !line.starts_with(char::is_lowercase) {
                continue;
            }
            let words: Vec<_> = line.split(' ').collect();
            let has_subcommands = ["actions", "pack", "root"].contains(&words[0]);
            let depth = if has_subcommands { words.len().min(2) } else { 1 };
            let help: &String = helps
                .entry(words[..depth].join(" "))
                .or_insert_with_key(|command| sandbox.dpk(&format!("{command} --help")).stdout);
            let is_known =
                |flag: &&str| help.split([' ', ',', ']', '\n']).any(|word| word == *flag);
            if help.is_empty() || !words.iter().filter(|word| word.starts_with("--")).all(is_known)
            {
                unknown.push(format!("{}: dpk {line}", path.display()));
            }
        }
    }
    assert!(helps.len() > 20, "{unknown:#?}");
    assert!(unknown.is_empty(), "{unknown:#?}");
}
