//! Splits a line of a zone file into words and parentheses.

/// Returns the words and parentheses of `line`, up to its comment.
pub(super) fn tokens(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    Tokens { rest: line }
}

/// Returns the words of `line`, without its parentheses and its comment.
pub(super) fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    tokens(line).filter(|token| !matches!(token, [b'(' | b')']))
}

struct Tokens<'a> {
    rest: &'a [u8],
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        let text = self.rest.trim_ascii_start();
        let len = match text.first()? {
            b';' => return None,
            b'(' | b')' => 1,
            _ => word_len(text),
        };
        let (token, rest) = text.split_at(len);
        self.rest = rest;
        Some(token)
    }
}

/// Returns the length of the word at the start of `text`. Quotes and backslashes keep a delimiter
/// from ending it.
fn word_len(text: &[u8]) -> usize {
    let mut is_quoted = false;
    let mut is_escaped = false;
    for (index, &byte) in text.iter().enumerate() {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => is_quoted = !is_quoted,
            b' ' | b'\t' | b';' | b'(' | b')' if !is_quoted => return index,
            _ => {}
        }
    }
    text.len()
}
