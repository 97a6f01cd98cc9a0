//! A source of your own: a folder in which a scanner leaves `YYYY-MM-DD.txt` for each day.

use std::fs;
use std::path::Path;

use dpk_writer::dpk::source::SourceId;
use dpk_writer::dpk::store::WritableStore;
use dpk_writer::dpk::{Day, Span};
use dpk_writer::live::{Adapter, Fetch, Run};
use dpk_writer::{FolderStore, Result};

struct Scanner<'a>(&'a Path);

impl Adapter for Scanner<'_> {
    /// The first day that has not been read.
    type Cursor = Option<Day>;

    fn source(&self) -> Result<SourceId> {
        "my-scanner".parse()
    }

    fn fetch(&self, next: Option<Day>, run: &mut Run<'_, impl WritableStore + Sync>) -> Result<()> {
        let today = run.now().day();
        let unread = Span::new(next.unwrap_or(today.saturating_add(-1)).start(), today.start());
        for day in unread.into_iter().flat_map(Span::days) {
            // After an error here, the next run starts with this day.
            let file = fs::read(self.0.join(format!("{day}.txt")))?;
            run.day(day, "https://scanner.example/", |batch| {
                batch.add_file(&file[..], |_, batch| {
                    file.split(u8::is_ascii_whitespace).try_for_each(|it| batch.add(it).map(drop))
                })
            })?;
            run.advance(&day.saturating_add(1))?;
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (scanner, store) = (Scanner(folder.path()), FolderStore::new(folder.path().join("corpus")));
    fs::write(folder.path().join("2026-10-26.txt"), "www.example.com\nmail.example.com\n")?;

    for now in ["2026-10-27T06:00:00Z", "2026-10-27T07:00:00Z", "2026-10-28T06:00:00Z"] {
        let fetch = Fetch::new().now(now.parse::<dpk_writer::dpk::Timestamp>()?);
        for report in fetch.advance(&store, &[fetch.propose(&scanner, &store)?])?.reports {
            println!("{now}: {} new segments, failures: {:?}", report.segments, report.failures);
        }
    }
    Ok(())
}
