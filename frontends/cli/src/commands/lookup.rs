//! `dpk name` and `dpk domain`.

use dpk::{Name, Result};
use dpk_reader::answer::{Answer, Meta};

use crate::output::{FormatArgs, Stdout, Table, View};
use crate::store::QueryArgs;
use crate::{Exit, input, stderr, views};

/// Enough names that those of one block share its reading, and few enough to hold in memory.
const BATCH: usize = 1 << 16;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Names or URLs, or - to read them from stdin
    #[arg(required = true, value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    store: QueryArgs,
    #[command(flatten)]
    output: FormatArgs,
}

pub(super) fn name(args: &Args) -> Result<Exit> {
    let corpus = args.store.corpus()?;
    args.print::<views::NameDetails>(|_| Ok(()), |names| corpus.names(names))
}

pub(super) fn domain(args: &Args) -> Result<Exit> {
    let corpus = args.store.corpus()?;
    let list = corpus.suffix_list()?;
    args.print::<views::Domains>(
        |name| list.require_domain(name).map(drop),
        |names| corpus.dossiers(names),
    )
}

impl Args {
    /// Looks up the names that `admit` takes. One that it refuses costs the others nothing.
    fn print<V: View>(
        &self,
        admit: impl Fn(&Name) -> Result<()>,
        look_up: impl Fn(&[Name]) -> Result<Answer<Vec<Option<V::Row>>>>,
    ) -> Result<Exit> {
        let names = input::Names::parse(&self.names)?;
        let mut meta = look_up(&[])?.meta;
        stderr::warn_of_failed_sources(&meta);
        let mut table = Table::<V>::new(self.output.format, Stdout::for_rows())?;
        let mut batch = Vec::new();
        let mut found = Exit::Success;
        let mut admitted = Exit::Success;
        let mut answer = |batch: &mut Vec<Name>| {
            let answer = look_up(batch)?;
            meta.extend(answer.meta);
            for (name, row) in batch.drain(..).zip(answer.data) {
                let Some(row) = row else {
                    found = found.max(not_found(&name, &meta));
                    continue;
                };
                table.push(&row)?;
            }
            Ok(())
        };
        let read = names.for_each(|name| {
            match admit(&name) {
                Ok(()) => batch.push(name),
                Err(error) => {
                    stderr::error(error);
                    admitted = Exit::Usage;
                }
            }
            if batch.len() == BATCH { answer(&mut batch) } else { Ok(()) }
        })?;
        answer(&mut batch)?;
        table.finish(&meta)?;
        stderr::warn_of_missing_packs(&meta);
        Ok(read.max(admitted).max(found))
    }
}

fn not_found(name: &Name, meta: &Meta) -> Exit {
    // A script must not take "could not be read" for "is not there".
    if !meta.packs_missing.is_empty() {
        stderr::error(format_args!("{name} is in none of the packs that could be read"));
        return Exit::Failure;
    }
    stderr::note(format_args!("{name} is not in the corpus, which begins {}", meta.corpus_since));
    Exit::NotFound
}
