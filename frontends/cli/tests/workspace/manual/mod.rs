//! The Markdown of the repository: its links lead somewhere, its flags exist and its commands run. Doctests
//! compile its Rust.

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
    spans: Vec<String>,
    /// Each language and text.
    blocks: Vec<(String, String)>,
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
                    (inner, language) = (String::new(), info.into_string());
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
                    inner.retain(|it| it.is_alphanumeric() || " -_".contains(it));
                    page.anchors.push(inner.to_lowercase().replace(' ', "-"));
                }
                Event::End(TagEnd::CodeBlock) => {
                    page.blocks.push((language.clone(), inner.clone()));
                }
                _ => {}
            }
        }
        page
    }
}

fn pages() -> BTreeMap<PathBuf, Page> {
    let mut pages = BTreeMap::new();
    let mut paths = vec![Path::new(TOP).canonicalize().unwrap()];
    while let Some(path) = paths.pop() {
        if path.is_dir()
            && !["target", "node_modules", ".git", "build"].iter().any(|it| path.ends_with(it))
        {
            paths.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|it| it == "md") {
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
            let has_anchor =
                |target| anchor.is_empty() || pages[&target].anchors.iter().any(|it| it == anchor);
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
        let in_workflows = page
            .blocks
            .iter()
            .filter(|it| it.0 == "yaml")
            .flat_map(|it| it.1.split("dpk ").skip(1));
        let in_workflows = in_workflows.filter_map(|rest| rest.split(['\n', ')']).next());
        for line in page.spans.iter().filter_map(|it| it.strip_prefix("dpk ")).chain(in_workflows) {
            let command = line.split(' ').next().filter(|it| it.starts_with(char::is_lowercase));
            let Some(command) = command else { continue };
            // These have commands of their own.
            let words = if ["actions", "pack", "root"].contains(&command) { 2 } else { 1 };
            let command = Vec::from_iter(line.split(' ').take(words)).join(" ");
            let help: &String = helps
                .entry(command)
                .or_insert_with_key(|it| sandbox.dpk(&format!("{it} --help")).stdout);
            let is_known = |flag| help.split([' ', ',', ']', '\n']).any(|word| word == flag);
            if help.is_empty() || !line.split(' ').filter(|it| it.starts_with("--")).all(is_known) {
                unknown.push(format!("{}: dpk {line}", path.display()));
            }
        }
    }
    assert!(helps.len() > 20 && unknown.is_empty(), "{unknown:#?}");
}
