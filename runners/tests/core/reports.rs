//! The CSV, the JUnit file and the page, read back.

use std::collections::BTreeMap;

use allbits_float::{Format, InputKind, Op};
use allbits_runners::{Check, Evidence, Reason, Report, Request, Skipped, TargetInfo, Verdict};
use roxmltree::{Document, Node};

use crate::support::{Fault, TestAudit, each_case, giving, in_doubles, probe, renamed, value};

const HOSTILE: &str =
    "=1+1 </style><script>alert(\"&\")</script>]]>\u{0}\u{1b}[2J\r\n\u{202e}\u{ffff}é";
const SHOWN: &str =
    r#"=1+1 </style><script>alert("&")</script>]]>\u{0}\u{1b}[2J\u{d}\u{a}\u{202e}\u{ffff}é"#;

fn asking(format: Format, op: Op, to: Format, csv_rows: usize) -> TestAudit {
    let request = Request { csv_rows, plots: true, ..Request::default() };
    TestAudit { request, ..TestAudit::new(probe(format, op, to)) }
}

fn report(checks: Vec<Check>) -> Report {
    Report::new(TargetInfo::default(), &Request::default(), checks).unwrap()
}

/// Adds `steps` to the result of each case that `is_wrong`.
fn off_by(steps: u64, is_wrong: fn(&[u64]) -> bool) -> Fault {
    giving(move |operands, right| if is_wrong(operands) { right + steps } else { right })
}

fn rows(report: &Report) -> Vec<BTreeMap<String, String>> {
    csv::Reader::from_reader(report.csv().as_bytes()).deserialize().map(Result::unwrap).collect()
}

fn named<'a>(document: &'a Document, tag: &str) -> Vec<Node<'a, 'a>> {
    document.descendants().filter(|node| node.has_tag_name(tag)).collect()
}

/// The page's one element, made XML by giving `open` a value.
fn page(report: &Report) -> String {
    report.html_fragment().replace("<details open>", "<details open=\"\">")
}

/// The height of each bar of the first path of a class, from 0 to 1.
fn bars(document: &Document, class: &str) -> Vec<f64> {
    let paths = named(document, "path");
    let path = paths.iter().find(|path| path.attribute("class") == Some(class)).unwrap();
    let runs = path.attribute("d").unwrap().split('V').filter_map(|run| run.split_once('h'));
    let run = |(height, width): (&str, &str)| {
        vec![height.parse::<f64>().unwrap() / 200.0; width.parse().unwrap()]
    };
    runs.flat_map(run).collect()
}

#[test]
fn the_csv_has_the_first_mismatches_in_order_with_their_values_and_errors() {
    let audit = asking(Format::FP16, Op::Mul, Format::FP16, 500).a("3E05-3E08");
    let wrong = |operands: &[u64]| (0x1E05..0x7000).contains(&operands[1]) && operands[1] % 64 == 5;
    let report = report(vec![audit.run(off_by(3, wrong))]);
    let pairs = (0x3E05..=0x3E08).flat_map(|a| (0..=0xFFFF).map(move |b| [a, b]));
    let planted: Vec<_> = pairs.filter(|pair| wrong(pair)).collect();
    let rows = rows(&report);
    assert_eq!((rows.len(), report.csv_left_out()), (500, planted.len() as u64 - 500));
    assert_eq!(rows[0]["b"], "0x1E05");
    for (index, (row, [a, b])) in rows.iter().zip(planted.iter().copied()).enumerate() {
        let number = |column: &str| row[column].parse::<f64>().unwrap();
        let bits = |column: &str| u64::from_str_radix(&row[column][2..], 16).unwrap();
        assert_eq!([bits("a"), bits("b"), bits("got") - bits("want")], [a, b, 3]);
        assert_eq!([number("mismatch"), number("of")], [index as f64 + 1.0, planted.len() as f64]);
        assert_eq!(number("b_value"), value(Format::FP16, b));
        let exact = in_doubles(audit.probe.job, &[a, b]);
        let ulps = (number("got_value") - exact) / (exact.log2().floor() - 10.0).exp2();
        assert!((number("ulp") - ulps).abs() < 0.00051, "{row:?}");
    }
}

#[test]
fn every_report_is_the_same_on_any_number_of_threads() {
    let audit = asking(Format::FP16, Op::Div, Format::FP16, 9000).a("3BF0-3C10");
    let [one, five] = [1, 5].map(|threads| {
        let fault = off_by(1, |operands| (operands[0] * 31 + operands[1]) % 97 == 0);
        let report = report(vec![audit.run_on_threads(threads, fault)]);
        assert!(report.csv_left_out() > 0);
        [report.csv(), report.junit(), report.html()]
    });
    assert!(one == five);
}

#[test]
fn nothing_is_kept_unless_it_is_asked_for() {
    let has_rows_and_plots = |audit: TestAudit| {
        let report = report(vec![audit.run(off_by(1, |_| true))]);
        assert!(report.checks()[0].mismatches > 0);
        [!rows(&report).is_empty(), page(&report).contains("<svg")]
    };
    let asked = asking(Format::FP16, Op::Convert, Format::FP32, 1);
    assert_eq!(has_rows_and_plots(TestAudit::new(asked.probe.clone())), [false; 2]);
    assert_eq!(has_rows_and_plots(asked), [true; 2]);
}

#[test]
fn the_curve_shows_each_error_over_its_input_and_under_its_label() {
    // From 1 to 2 the error is 8 ulps, and from -128 to -64 it is 2 in every fourth case.
    let fault = each_case(|operands, answer| match operands[0] {
        0x3C00..0x4000 => answer.bits += 8,
        bits @ 0xD400..0xD800 if bits % 4 == 0 => answer.bits += 2,
        // These keep the whole axis in view.
        0x7BFF | 0xFBFF => answer.bits += 8,
        _ => {}
    });
    let page = page(&report(vec![asking(Format::FP16, Op::Convert, Format::FP32, 0).run(fault)]));
    let document = Document::parse(&page).unwrap();
    for class in ["errors", "counts"] {
        let bars = bars(&document, class);
        for (bin, bar) in bars.iter().enumerate() {
            let share = match bin {
                0x04 | 0xFB if class == "errors" => 1.0,
                0x04 | 0xFB => continue,
                0xBC..0xC0 => 1.0,
                0x28..0x2C => 0.25,
                _ => 0.0,
            };
            assert!((bar / bars[0xBC] - share).abs() < 0.01, "{class} {bin}");
        }
    }
    let frame = named(&document, "rect")[0];
    let number = |node: &Node, name| node.attribute(name).unwrap().parse::<f64>().unwrap();
    let texts = named(&document, "text");
    let label = |text, class| {
        let has_text = |node: &&Node| node.text() == Some(text);
        texts.iter().filter(has_text).find(|node| node.attribute("class") == Some(class))
    };
    for (text, bin) in [("1", 188.0), ("0", 128.0), ("−1", 68.0), ("∞", 252.0)] {
        let across = number(label(text, "middle").unwrap(), "x") - number(&frame, "x");
        assert!((across / number(&frame, "width") * 256.0 - bin).abs() < 1.0, "{text}");
    }
    let rise = number(label("0", "end").unwrap(), "y") - number(label("8", "end").unwrap(), "y");
    assert!((rise / number(&frame, "height") - bars(&document, "errors")[0xBC]).abs() < 0.01);
}

#[test]
fn the_map_shows_a_fault_in_its_own_cells_for_whole_rows_and_for_edge_cases() {
    let map = |audit: TestAudit, wrong| {
        let page = page(&report(vec![audit.run(off_by(1, wrong))]));
        let document = Document::parse(&page).unwrap();
        let shaded = named(&document, "path").into_iter().filter(|path| path.has_attribute("fill"));
        let runs = shaded.flat_map(|path| path.attribute("d").unwrap().split_terminator('z'));
        let mut runs: Vec<_> = runs.map(|run| run.split('v').next().unwrap().to_owned()).collect();
        runs.sort();
        (runs, page.contains("Zoomed in"))
    };
    // A cell is a binade. 1 is 15 of them above zero, and -2 is 16 below.
    let mut edges = asking(Format::FP16, Op::Copysign, Format::FP16, 0);
    edges.request.inputs = Some(InputKind::EDGES);
    let (runs, is_zoomed) = map(edges, |operands| {
        matches!([operands[0] >> 10, operands[1] >> 10], [0x0F, 0x30] | [0x3E, 0x1E] | [0x1E, 0x3E])
    });
    assert_eq!((runs.join(" "), is_zoomed), ("M1 62h1 M47 15h1 M62 1h1".to_owned(), false));
    // The plot closes in on ten patterns of b.
    let rows = asking(Format::FP16, Op::Mul, Format::FP16, 0).a("3BE0-3C1F");
    let (runs, is_zoomed) =
        map(rows, |operands| matches!(operands, [0x3C00..0x3C20, 0xC000] | [0x3BE1, 0xC009]));
    assert_eq!((runs.join(" "), is_zoomed), ("M1 27h1 M32 36h32".to_owned(), true));
}

fn failing() -> Check {
    let fault = giving(|x, right| right ^ ((x[0] * x[0] + x[1] * 7) % 5 % 2 * (x[1] / 4 % 2)));
    asking(Format::E5M2, Op::Mul, Format::E5M2, 3).run(fault)
}

#[test]
fn junit_has_a_case_for_each_check_with_failures_skips_and_reasons() {
    let audit = asking(Format::E5M2, Op::Mul, Format::E5M2, 0);
    let failed = failing();
    let skipped = Check::from(Skipped::new(&audit.probe, "no such unit"));
    let mut measured = failed.clone();
    measured.verdict = Verdict::Measured;
    measured.probe.group = "other".into();
    let report = report(vec![audit.run_without_fault(), failed, skipped, measured]);
    let xml = report.junit();
    let document = Document::parse(&xml).unwrap();
    let counts = |suite: &Node| {
        ["name", "tests", "failures", "skipped"].map(|key| suite.attribute(key).unwrap().to_owned())
    };
    let suites: Vec<_> = named(&document, "testsuite").iter().map(counts).collect();
    assert_eq!(suites, [["test", "3", "1", "1"], ["other", "1", "0", "0"]]);
    let cases = named(&document, "testcase");
    let inside =
        |case: &Node| case.first_child().map_or("", |child| child.tag_name().name()).to_owned();
    let children: Vec<_> = cases.iter().map(inside).collect();
    assert_eq!(children, ["", "failure", "skipped", "system-out"]);
    assert_ne!(cases[0].attribute("name"), cases[1].attribute("name"));
    assert_eq!(named(&document, "skipped")[0].attribute("message"), Some("no such unit"));
    let (text, check) = (named(&document, "failure")[0].text().unwrap(), &report.checks()[1]);
    let got = check.text_of(&check.examples[0]).got;
    for part in [check.reproduce.as_ref().unwrap(), &check.causes[0].detail, &got] {
        assert!(text.contains(part), "{text} lacks {part}");
    }
}

#[test]
fn notes_reach_junit() {
    let mut report = report(vec![failing()]);
    report.notes = vec!["one".into(), "two".into()];
    let xml = report.junit();
    assert_eq!(named(&Document::parse(&xml).unwrap(), "system-out")[0].text(), Some("one\ntwo\n"));
}

#[test]
fn what_a_target_calls_itself_stays_text() {
    let hostile = || HOSTILE.to_owned();
    let mut check = renamed(HOSTILE, failing());
    check.probe.group = hostile();
    check.probe.configuration.label = hostile();
    check.reason = Some(Reason::Skipped(hostile()));
    check.evidence = Some(Evidence::Described(hostile()));
    check.causes[0].detail = hostile();
    let mut skipped = Check::from(Skipped::new(&check.probe, HOSTILE));
    skipped.evidence = check.evidence.clone();
    skipped.causes = check.causes.clone();
    let details = [(hostile(), hostile() + ".")].into();
    let target = TargetInfo { name: hostile(), description: hostile(), details };
    let mut report = Report::new(target, &Request::default(), vec![check, skipped]).unwrap();
    report.notes.push(hostile());

    for text in [report.junit(), report.html(), report.csv()] {
        assert!(!text.contains(['\0', '\u{1b}', '\r', '\u{202e}', '\u{ffff}']));
    }
    assert!(!report.html().contains("<script"));
    let (xml, page) = (report.junit(), page(&report));
    let (xml, page) = (Document::parse(&xml).unwrap(), Document::parse(&page).unwrap());
    assert_eq!(named(&xml, "testsuite")[0].attribute("name"), Some(SHOWN));
    assert_eq!(named(&xml, "skipped")[0].attribute("message"), Some(SHOWN));
    assert_eq!(named(&page, "h3")[0].text(), Some(SHOWN));
    let row = &rows(&report)[0];
    assert_eq!([&row["name"], &row["configuration"]], [&format!("'{SHOWN}"); 2]);
}

#[test]
fn no_cell_becomes_a_formula_or_a_number_that_it_is_not() {
    let check = failing();
    for name in ["1E05", "0001", "+1", "-x", "@a", " =1", "\t=1", "1/2", ".5", "＝1"] {
        let row = &rows(&report(vec![renamed(name, check.clone())]))[0];
        assert!(row["name"].starts_with('\''), "{name}");
    }
    let negative_infinity = off_by(1, |operands| operands[0] == 0xFC00);
    let check = asking(Format::FP16, Op::Convert, Format::FP32, 1).run(negative_infinity);
    let row = &rows(&report(vec![check]))[0];
    assert_eq!([&row["a"], &row["a_value"], &row["want_value"]], ["0xFC00", "", ""]);
}

#[test]
fn a_page_of_thousands_of_failures_is_bounded_and_its_links_lead_somewhere() {
    let check = failing();
    let checks = (0..2000).map(|index| renamed(&format!("probe {index}"), check.clone()));
    let page = page(&report(checks.collect()));
    assert!(page.len() < 3_000_000, "{}", page.len());
    assert!(page.contains("1,600 more findings") && page.contains("no room for more plots"));
    let document = Document::parse(&page).unwrap();
    let link = named(&document, "a")[0].attribute("href").unwrap();
    assert!(document.descendants().any(|node| node.attribute("id") == link.strip_prefix('#')));
    assert!(!page.contains("http") && !page.contains("src=") && !page.contains("url("));
}
