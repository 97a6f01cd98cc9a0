//! Names and days that a person gives to look up.

use dpk::ErrorKind;
use dpk_sources::list::{List, parse_name};

use crate::{failure, gzip, read};

#[test]
fn a_name_is_cleaned_like_a_line() {
    for text in [
        " Example.COM. ",
        "\"example.com\"",
        "example.com:443",
        "https://me@example.com/a?b",
        "example.com # note",
    ] {
        assert_eq!(parse_name(text).unwrap(), "example.com", "{text}");
    }
    assert_eq!(parse_name("bücher.example").unwrap(), "xn--bcher-kva.example");
    assert_eq!(parse_name("com").unwrap(), "com");
}

#[test]
fn what_is_no_name_is_a_bad_argument_shown_without_credentials() {
    for text in ["", "# note", "a.com b.com", "me@example.com", "https://me:secret@a..com/?secret"]
    {
        let error = parse_name(text).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument, "{error}");
        assert!(!error.to_string().contains("secret"), "{error}");
    }
}

#[test]
fn a_lenient_list_may_keep_few_names_or_none() {
    let strict = List::new("names");
    for (file, kept, refused) in [("", 0, 0), ("a..com\n", 0, 1), ("a..com\nb..com\nc.com\n", 1, 2)]
    {
        assert!(failure(&strict, file).starts_with("names: "));
        let tally = read(&strict.clone().lenient(), file).tally;
        assert_eq!(tally.kept(), kept, "{file}");
        assert_eq!(tally.refused(), refused, "{file}");
    }
}

#[test]
fn a_lenient_list_must_still_be_whole() {
    let file = gzip("example.com\n");
    assert!(failure(&List::new("names").lenient(), &file[..file.len() - 1]).contains("gzip"));
}
