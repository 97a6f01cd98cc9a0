//! JSON lines.

use dpk_sources::list::List;

use crate::{MIB, failure, names, read, with_column};

const NAMES: [&str; 2] = ["a.example", "b.example"];

#[test]
fn the_field_of_names_is_found() {
    for file in [
        "{\"n\": 1, \"site\": \"a.example\"}\n\n{\"Site\": \"https:\\/\\/b.example\\/\", \"n\": 2}",
        "\"a.example\"\n\"b.example\"\n",
        "[\n  {\"site\": \"a.example\"},\n  {\"site\": \"b.example\"}\n]\n",
        "```json\n\"a.example\"\n\"b.example\"\n```",
        "// A note.\n[{\"site\": \"a.example\"}, {\"site\": \"b.example\"}]",
        r#"{"cert": {"version": "1.3", "all": ["a.example", "*.b.example"]}}"#,
        r#"{"host.name": "a.example\nb.example"}"#,
        r#"{"input": "x.example", "host": ["a.example", "b.example"]}"#,
    ] {
        assert_eq!(names(&List::new("t.jsonl"), file), NAMES, "{file}");
    }
}

#[test]
fn a_path_leads_through_objects_and_arrays() {
    let file =
        r#"{"dns": [{"q": "a.example", "a": "x.example"}, {"q": "b.example"}], "q": "y.io"}"#;
    for path in ["dns.q", "DNS.Q", ".dns[].q"] {
        assert_eq!(names(&with_column("t.ndjson", path), file), NAMES, "{path}");
    }
    assert_eq!(names(&with_column("t.ndjson", "dns.2.q"), file), ["b.example"]);
    assert_eq!(
        names(&with_column("t.ndjson", "2"), r#"["x.example", "a.example"]"#),
        ["a.example"]
    );
}

#[test]
fn a_doubt_about_the_field_lists_the_fields() {
    let file = r#"{"name": "a.example", "domain": "b.example", "tag": {"by": "me"}}"#;
    assert_eq!(
        failure(&List::new("t.jsonl"), file),
        r#"t.jsonl: more than one field may hold the names ("domain", "name"); choose the column"#,
    );
    assert_eq!(
        failure(&with_column("t.jsonl", "host"), file),
        r#"t.jsonl: it has no field "host"; choose the column from "domain", "name", "tag.by""#,
    );
}

#[test]
fn a_broken_line_gives_no_name() {
    let deep = format!("{{\"host\": {}", "[".repeat(100_000));
    let odd =
        [r#"{"host": "x.example", "n": "#, &deep, r#"{"host": 7}"#, "{}", r#"{"host": null}"#];
    let file = "{\"host\": \"a.example\"}\n".repeat(4) + &odd.join("\n");
    let outcome = read(&List::new("t.jsonl"), file);
    assert_eq!(outcome.names, ["a.example"; 4]);
    assert_eq!(outcome.refused, [(5, "syntax"), (6, "syntax"), (7, "no-column"), (8, "no-column")]);
    assert_eq!(outcome.tally.skipped(), 1);
}

#[test]
fn a_document_is_refused_with_advice() {
    let indented = "[\n  {\n    \"all\": [\n      \"a.example\"\n    ]\n  }\n]\n".to_owned();
    let long = format!("[{}1]", "\"a.example\",".repeat(MIB / 10));
    for file in [indented, long] {
        assert!(failure(&List::new("t.json"), file).contains("not one value a line"));
    }
}
