//! The flags that make a [`Hunt`].

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use dpk::{Error, ErrorKind, Name, Refusal, Result};
use dpk_reader::hunt::{Hunt, HuntBuilder};
use dpk_sources::list::{Format, List};

use crate::args::parent;
use crate::held::HeldNames;
use crate::input;
use crate::stderr::{count, warn};

type AddRule = fn(HuntBuilder, &str) -> Result<HuntBuilder>;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Hunting (each may be repeated)")]
pub(crate) struct HuntArgs {
    /// Only names that hold this text, or with * or ?, that fit it whole
    #[arg(
        long = "match",
        value_name = "PATTERN",
        allow_hyphen_values = true,
        value_delimiter = ','
    )]
    patterns: Vec<String>,
    /// The same, one a line
    #[arg(long, value_name = "FILE")]
    match_file: Vec<PathBuf>,
    /// Only names that hold this brand, a look-alike of it or a typo; as a domain, it spares its own
    #[arg(long = "like", value_name = "BRAND", value_delimiter = ',')]
    brands: Vec<String>,
    /// The same, one a line
    #[arg(long, value_name = "FILE")]
    like_file: Vec<PathBuf>,
    /// Leave out this name and all below it
    #[arg(long, value_name = "NAME", value_parser = parent, value_delimiter = ',')]
    exclude: Vec<Name>,
    /// The same, from any list that ingest reads
    #[arg(long, value_name = "FILE")]
    exclude_file: Vec<PathBuf>,
}

impl HuntArgs {
    /// The hunt, if any flag asks for one.
    pub(crate) fn hunt(&self) -> Result<Option<Hunt>> {
        let mut hunt = Hunt::builder();
        let kinds: [(_, AddRule, _, _); 2] = [
            ("--match", HuntBuilder::matching, &self.patterns, &self.match_file),
            ("--like", HuntBuilder::like, &self.brands, &self.like_file),
        ];
        let mut is_asked = !self.exclude.is_empty() || !self.exclude_file.is_empty();
        for (flag, add, typed, files) in kinds {
            is_asked |= !typed.is_empty() || !files.is_empty();
            hunt = typed
                .iter()
                .try_fold(hunt, |it, rule| add(it, rule))
                .map_err(|it| it.context(flag))?;
            for path in files {
                hunt = read_rules(path, add)?
                    .iter()
                    .try_fold(hunt, |it, rule| add(it, rule))
                    .map_err(input::at(path))?;
            }
        }
        hunt = self.exclude.iter().cloned().fold(hunt, HuntBuilder::exclude);
        for path in &self.exclude_file {
            hunt = read_names(path)?.into_iter().fold(hunt, HuntBuilder::exclude);
        }
        is_asked.then(|| hunt.build()).transpose()
    }
}

/// A rule that is passed over would hide names for good, so any bad line is an error.
fn read_rules(path: &Path, add: AddRule) -> Result<BTreeSet<String>> {
    let mut rules = BTreeSet::new();
    let unusable = |cause: &dyn std::fmt::Display| {
        Error::new(ErrorKind::InvalidInput, cause).context(input::name_of(path))
    };
    List::new(input::name_of(path)).format(Format::Lines).lenient().read(
        input::open(path)?,
        |text| {
            // A spreadsheet leaves separators after a single column.
            let text = str::from_utf8(text).map(|it| it.trim_end_matches([',', ';', '\t', ' ']));
            let text = text.ok().filter(|&it| it.is_empty() || add(Hunt::builder(), it).is_ok());
            let Some(text) = text else { return Ok(Err(Refusal::Charset)) };
            rules.extend((!text.is_empty()).then(|| text.to_owned()));
            if rules.len() > Hunt::MAX_RULES {
                let cause = "it has over 100,000 rules, the most of one kind that a hunt may have";
                return Err(Error::new(ErrorKind::Limit, cause).context(input::name_of(path)));
            }
            Ok(Ok(()))
        },
        |line| {
            let error = add(Hunt::builder(), &String::from_utf8_lossy(line.text())).err();
            let is_safe = line.text().iter().all(|byte| !b"@/=".contains(byte));
            match error.filter(|_| is_safe) {
                Some(error) => Err(unusable(&format_args!("line {}: {error}", line.line()))),
                None => Err(unusable(line)),
            }
        },
    )?;
    if rules.is_empty() { Err(unusable(&"it holds no rule")) } else { Ok(rules) }
}

fn read_names(path: &Path) -> Result<Vec<Name>> {
    let file = input::name_of(path);
    let mut names = HeldNames::new(&file);
    let keep = |text: &[u8]| {
        let text = String::from_utf8_lossy(text.strip_prefix(b".").unwrap_or(text));
        match Name::parse(&text) {
            Ok(name) => names.push(name).map(Ok),
            Err(refusal) => Ok(Err(refusal)),
        }
    };
    let tally = List::new(&file).lenient().read(input::open(path)?, keep, |_| Ok(()))?;
    if let Some(first) = tally.samples().first() {
        let cause = format!("{file}: {} refused, first {first}", count(tally.refused(), "line"));
        if tally.refused() > tally.kept() {
            let advice = "its extension must give its format, as .hosts, .abp or .csv do";
            return Err(Error::new(ErrorKind::InvalidInput, format_args!("{cause}; {advice}")));
        }
        warn(cause);
    } else if tally.kept() == 0 {
        warn(format_args!("{file} holds no name, so it excludes none"));
    }
    Ok(names.into_vec())
}
