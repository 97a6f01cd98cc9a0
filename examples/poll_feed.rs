//! Polls a corpus, and prints each new domain once, as a line of JSON.
//!
//! ```sh
//! cargo run --example poll_feed -- dpk-reader/tests/fixtures/compacted 1
//! ```
//!
//! The second argument is how many times to look. Without it, the program runs until it is stopped.

use std::error::Error;
use std::io::{self, Write};
use std::thread;
use std::time::Duration;

use dpk_reader::blocking::Follower;
use dpk_reader::client::AnyStore;
use dpk_reader::dpk::Digest;
use dpk_reader::encode::{Encoder, Format};
use dpk_reader::{ErrorKind, Options, Store};

const INTERVAL: Duration = Duration::from_secs(60);
const SECONDS_A_DAY: i64 = 24 * 60 * 60;

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let location = args.next().ok_or("usage: poll_feed STORE [LOOKS]")?;
    let looks = args.next().map_or(Ok(u64::MAX), |looks| looks.parse())?;

    // A follower keeps the cache and the open packs from one root to the next.
    let follower = Follower::new(AnyStore::open(location, |registry| registry)?, Options::new());

    // Save this digest, and a program that starts again misses nothing.
    let mut last_root = print_new_domains(&follower, None, io::stdout())?;
    for _ in 1..looks {
        thread::sleep(INTERVAL);
        match print_new_domains(&follower, Some(last_root), io::stdout()) {
            Ok(root) => last_root = root,
            // The next look starts from the same root, so it may repeat rows but loses none.
            Err(error) if error.kind() == ErrorKind::Io => eprintln!("{error}; trying again"),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

/// Prints what the feed has gained since `last_root`, or the first time, the corpus's last day. It
/// returns the root that it has reached.
pub(crate) fn print_new_domains(
    follower: &Follower<impl Store>,
    last_root: Option<Digest>,
    out: impl Write,
) -> dpk_reader::Result<Digest> {
    let corpus = follower.refresh()?;
    let mut rows = match last_root {
        // Comparing roots also finds a list that arrived late, which a window of time would miss.
        Some(root) => corpus.new_domains().added_since(root)?,
        None => {
            let end = corpus.as_of().unwrap_or(corpus.snapshot().root().created());
            corpus.new_domains().since(end.saturating_add(-SECONDS_A_DAY)).rows()?
        }
    };

    let mut encoder = Encoder::new(Format::Ndjson, io::BufWriter::new(out));
    while let Some(arrival) = rows.next_ref()? {
        // With a blocklist's format in place of NDJSON, a name may be too long to be written.
        if let Some(reason) = encoder.write(arrival)?.left_out() {
            eprintln!("left out: {reason}");
        }
    }
    encoder.finish(&rows.meta())?;
    Ok(corpus.digest())
}
