//! The libraries, the header and the SystemVerilog package, as a C compiler sees them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

const HEADER: &str = include_str!("../../include/allbits.h");
const PACKAGE: &str = include_str!("../../include/allbits_pkg.sv");
const EXPORTS: &str = include_str!("../../src/exports.rs");
const CALLS: &str = include_str!("calls.c");

/// Cargo puts the libraries beside this test.
fn libraries() -> PathBuf {
    std::env::current_exe().unwrap().parent().unwrap().to_owned()
}

#[track_caller]
fn succeeds(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

#[track_caller]
fn compile_and_run(source: &str, linking: &[String]) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("main.c"), source).unwrap();
    let mut cc = Command::new("cc");
    cc.current_dir(&folder).arg("-I").arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("include"));
    cc.args("-std=c99 -pedantic -Wall -Wextra -Werror main.c -o main".split(' '));
    succeeds(cc.args(linking).args(["-lpthread", "-ldl", "-lm"]));
    // Cargo's search path may lead to the library of an earlier build.
    succeeds(Command::new(folder.path().join("main")).env_remove("LD_LIBRARY_PATH"));
}

#[test]
fn c_calls_the_shared_library() {
    let folder = libraries().display().to_string();
    let linking = [format!("-L{folder}"), format!("-Wl,-rpath,{folder}"), "-lallbits_c".into()];
    compile_and_run(CALLS, &linking);
}

#[test]
fn c_calls_the_static_library() {
    compile_and_run(CALLS, &[libraries().join("liballbits_c.a").display().to_string()]);
}

/// The names in a text that start with `prefix` and are followed by `next`.
fn names<'a>(text: &'a str, prefix: &str, next: &str) -> BTreeSet<&'a str> {
    let named = text.match_indices(prefix).filter_map(|(start, _)| {
        let rest = &text[start..];
        let (name, rest) = rest.split_at(rest.find(|c: char| !c.is_alphanumeric() && c != '_')?);
        rest.starts_with(next).then_some(name)
    });
    named.collect()
}

#[test]
fn the_header_the_exports_and_the_package_have_the_same_names() {
    let mut functions = names(HEADER, "allbits_", "(");
    assert_eq!(functions, names(EXPORTS, "allbits_", "("));
    assert_eq!(functions, names(CALLS, "allbits_", "("));
    // DPI passes an array of any length only through the simulator's own library.
    functions.retain(|name| !name.ends_with("_many"));
    functions.insert("allbits_conforms");
    assert_eq!(functions, names(PACKAGE, "allbits_", "("));
    let constants = names(HEADER, "ALLBITS_", " = ");
    assert_eq!(constants, names(PACKAGE, "ALLBITS_", " = "));
    assert!(constants.iter().all(|name| CALLS.contains(name)));
}

/// What DPI makes of a type and a name, as in `output byte unsigned flags`.
fn in_c(declaration: &str) -> String {
    let (kind, name) = declaration.trim().rsplit_once(' ').unwrap();
    let pointer = if kind.starts_with("output ") { "*" } else { "" };
    let kind = match kind.trim_start_matches("input ").trim_start_matches("output ") {
        "chandle" => "void *",
        "string" => "const char *",
        "longint unsigned" => "unsigned long long",
        "byte unsigned" => "unsigned char",
        same @ ("int" | "void") => same,
        other => panic!("no C type for {other}"),
    };
    format!("{kind} {pointer}{name}")
}

#[test]
fn the_package_has_the_types_and_values_of_the_header() {
    let statements = |lead| PACKAGE.split(lead).skip(1).map(|rest| rest.split_once(';').unwrap().0);
    let prototypes = statements("import \"DPI-C\" function ").map(|import| {
        let (function, arguments) = import.trim_end_matches(')').split_once('(').unwrap();
        let arguments = match arguments {
            "" => "void".to_owned(),
            _ => arguments.split(',').map(in_c).collect::<Vec<_>>().join(", "),
        };
        format!("{}({arguments});\n", in_c(function))
    });
    let prototypes: String = prototypes.collect();
    let claims: Vec<_> = statements("localparam int ").map(|it| it.replace('=', "==")).collect();
    assert_eq!(prototypes.lines().count(), PACKAGE.matches("\"DPI-C\"").count());
    let main = format!("int main(void) {{ return !({}); }}", claims.join(" && "));
    compile_and_run(&format!("#include \"allbits.h\"\n{prototypes}{main}\n"), &[]);
}
