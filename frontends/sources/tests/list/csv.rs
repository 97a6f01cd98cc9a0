//! Tables, with any separator and with or without a header.

use dpk_sources::list::List;

use crate::{MIB, failure, names, read, utf16, with_column};

const NAMES: [&str; 2] = ["a.example", "b.example"];

fn csv() -> List {
    List::new("t.csv")
}

#[test]
fn a_table_gives_the_same_names_however_it_was_saved() {
    for file in [
        "rank,domain\n1,a.example\n2,b.example\n",
        "1,a.example\n2,b.example",
        "a.example\nb.example\n",
        "Websites\ra.example\rb.example\r",
        "RANK ; DOMAIN \r\n1,5 ; a.example\r\n;\r\n2,5 ; b.example\r\n;\r\n",
        "note\tsite\nx, y; z\ta.example\n\tb.example\n",
        "sep=;\nrank;domain\n1;a.example\n2;b.example\n",
        "sep=|\n1|a.example\n2|b.example\n",
        "Top sites,\n,\nRang,Seite\n1,a.example\n2,b.example\n",
        "Domains\nExported: 2026-01-14, 10:00\n\nrank,domain\n1,a.example\n2,b.example",
        "Site,,Traffic\nid,host,visits\n1,a.example,1.5e3\n2,b.example,2.5E+3\n",
        "\"note\",\"url\"\n\"x, \"\"y\"\"\nz\",\"https://a.example/?q=1,2\"\n\
         \"\",\"b.example:443\"\n",
        "note, domain\n \"x, y\", \"a.example\"\nz, b.example\n",
        "# A feed, with a \"quote\n#\n# id,url\n\
         1,http://a.example/\n# 9,c.example\n2,http://b.example/\n",
        "#,domain\n#1,a.example\n#N/A,b.example\n",
        "n,domain\n1,a.example\n\u{feff}N,Domain\n2,b.example\n",
        "a.example,1\ndomain,n\nb.example,2\n",
        "host.name,n\na.example,1\nb.example,2\n",
        "ip.src,dns.qry.name\n192.0.2.1,a.example\n192.0.2.1,b.example\n",
        "indicator,type\na.example,domain\nb.example,hostname\n",
        "```csv\nn,site\n1,a.example\n2,b.example\n```\n",
        "a.example\n\n# Hosts\nb.example\n",
        "id,names\n1,\"a.example\r\nb.example\"\n",
        "contact,site\nx@mail.example,a.example\ny@mail.example,b.example\n",
    ] {
        assert_eq!(names(&csv(), file), NAMES, "{file:?}");
        assert_eq!(names(&csv(), utf16(file, u16::to_le_bytes)), NAMES, "{file:?}");
    }
}

#[test]
fn other_columns_may_be_in_any_encoding() {
    assert_eq!(names(&csv(), b"Stra\xdfe;Host\nM\xfcller;a.example\n\xe9;b.example\n"), NAMES);
}

#[test]
fn a_plain_heading_wins_over_other_columns_of_names_in_any_order() {
    for file in [
        "Domain,Base Domain,URL\na.example,x.example,http://y.example\nb.example,x.example,\n",
        "URL,Base Domain,Domain\nhttp://y.example,x.example,a.example\n,x.example,b.example\n",
    ] {
        let outcome = read(&csv(), file);
        assert_eq!(outcome.names, NAMES);
        assert_eq!(outcome.tally.chosen_column().unwrap().to_string(), "Domain");
    }
}

#[test]
fn two_columns_of_names_need_a_choice() {
    for (header, listed) in [
        ("", r#""1", "2""#),
        ("from,to\n", r#""from", "to""#),
        ("domain,host\n", r#""domain", "host""#),
        ("Domain,Found subdomain\n", r#""Domain", "Found subdomain""#),
    ] {
        let file = format!("{header}x.example,a.example\nx.example,b.example\n");
        let cause = format!("more than one column may hold the names ({listed})");
        assert_eq!(failure(&csv(), &file), format!("t.csv: {cause}; choose the column"));
        assert_eq!(names(&with_column("t.csv", "2"), &file), NAMES);
    }
}

#[test]
fn a_column_is_asked_for_by_heading_in_any_case() {
    let file = "Report\n\nDomain,Ziel Ü,cert.cn\n\
                x.example,a.example,a.example\nx.example,b.example,b.example\n";
    assert_eq!(names(&with_column("t.csv", "ziel ü"), file), NAMES);
    assert_eq!(names(&with_column("t.csv", "CERT.CN"), file), NAMES);
    assert_eq!(names(&with_column("t.csv", "2"), file), NAMES);
}

#[test]
fn a_wrong_column_lists_the_right_ones() {
    let file = "rank,site,site\n1,a.example,b.example\n";
    let message = |column| failure(&with_column("t.csv", column), file);
    let choices = r#"choose the column from "rank", "site", "site""#;
    assert_eq!(message("host"), format!(r#"t.csv: it has no column "host"; {choices}"#));
    assert_eq!(message("4"), format!(r#"t.csv: it has no column "4"; {choices}"#));
    assert_eq!(
        message("site"),
        "t.csv: columns 2 and 3 have the same heading; choose the column by its number"
    );
    assert!(message("rank").contains("choose the column"));
}

#[test]
fn a_name_in_a_title_is_not_data() {
    for title in ["x.example\n", "x.example,\n,\n", "x.example,2026-01-14\n\n"] {
        for header in ["domain,n", "Seite,Besuche,Land"] {
            let outcome = read(&csv(), format!("{title}{header}\na.example,1\nb.example,2\n"));
            assert_eq!(outcome.names, NAMES, "{title:?} {header}");
            assert_eq!(outcome.refused, [(1, "above-header")]);
        }
    }
    for detail in ["Target:,x.example", "Target,x.example"] {
        let outcome = read(&csv(), format!("{detail}\nn,domain\n1,a.example\n2,b.example\n"));
        assert_eq!(outcome.names, NAMES, "{detail}");
    }
}

#[test]
fn a_heading_is_trusted_when_the_first_rows_are_addresses() {
    let file = format!("n,host\n{}{}", "1,192.0.2.1\n".repeat(1200), "2,a.example\n".repeat(1200));
    let tally = read(&csv(), file).tally;
    assert_eq!(tally.kept(), 1200);
    assert_eq!(tally.refused(), 1200);
}

#[test]
fn refused_rows_keep_their_line_and_text() {
    let file = "note,host\r-,oops\r\"two\rlines\",192.0.2.1\r\rshort\rempty,\rx,a.example\r";
    let outcome = read(&csv(), file.to_owned() + &"x,a.example\r".repeat(2));
    assert_eq!(outcome.refused, [(2, "no-dot"), (3, "numeric-tld"), (6, "no-column")]);
    assert_eq!(outcome.refused_texts[1], b"\"two\nlines\",192.0.2.1");
    assert_eq!(outcome.tally.skipped(), 1);
}

#[test]
fn a_stray_quote_never_swallows_rows() {
    let many = format!("c.example,{}\n", "x".repeat(1000)).repeat(MIB / 1000);
    for after in ["", "c.example,x\n", "c.example,x\nd.example,\"y, z\"\n", &many] {
        let file = format!("host,note\na.example,x\nb.example,\"oops\n{after}");
        assert_eq!(failure(&csv(), file), "t.csv: line 3: a quote is never closed");
    }
    assert_eq!(
        failure(&csv(), "\"a.example,1\nb.example,2"),
        "t.csv: line 1: a quote is never closed"
    );
}
