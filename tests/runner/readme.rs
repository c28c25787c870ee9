//! The README's first finding.

use crate::support::{command, finished};

#[test]
fn the_first_finding_prints_what_the_readme_shows() {
    let readme = include_str!("../../README.md").replace("\\\n", "");
    let session = readme.split_once("\n$ runner ").unwrap().1.split_once("```").unwrap().0;
    let (arguments, shown) = session.split_once('\n').unwrap();
    let (out, _) = finished(command(arguments).current_dir(env!("CARGO_MANIFEST_DIR")), 1);
    assert!(shown.contains("FAIL"));
    for part in shown.split("...\n") {
        assert!(out.contains(part), "{out} lacks {part}");
    }
}
