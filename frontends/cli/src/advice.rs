//! The libraries advise in words that suit any caller. This says where a shell has what they mean.

/// Words of a library's message, and the flag or command for them.
const MEANS: [(&str, &str); 11] = [
    ("a backfill can still fetch", "--from"),
    ("allow private addresses", "--allow-private"),
    ("allow the extension", "--allow-extension"),
    ("choose the column", "--column"),
    ("export fewer days", "--since"),
    ("give the day yourself", "--date"),
    ("holds no secret key", "`dpk-directory keygen`"),
    ("reset the trust", "--reset-trust"),
    ("set the format to", "--input"),
    ("the most that a run may download", "--max-size"),
    ("until a compaction builds", "`dpk compact`"),
];

pub(crate) fn with_flags(message: impl ToString) -> String {
    let message = message.to_string();
    let means = Vec::from_iter(MEANS.iter().filter(|it| message.contains(it.0)).map(|it| it.1));
    if means.is_empty() { message } else { format!("{message} (see {})", means.join(" and ")) }
}
