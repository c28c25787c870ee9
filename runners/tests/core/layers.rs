//! Each top-level module of the crate uses only those that `lib.rs` declares before it.
//!
//! The sources are read as text, which works because rustfmt has laid them out.

use std::fs;
use std::path::Path;

/// A source file without its comment lines, and without the items under `#[cfg(test)]`.
fn without_comments_and_tests(source: &str) -> String {
    let mut lines = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    let mut code = String::new();
    while let Some(line) = lines.next() {
        let Some(indent) = line.strip_suffix("#[cfg(test)]") else {
            code.extend([line, "\n"]);
            continue;
        };
        let ends_item = |rest: &str| !rest.starts_with(' ') && rest.ends_with([';', '}']);
        lines.find(|line| line.strip_prefix(indent).is_some_and(ends_item));
    }
    code
}

/// The modules that `code` declares to be in files of their own, in order.
fn declared_modules(code: &str) -> Vec<&str> {
    code.lines().filter_map(|line| line.split_once("mod ")?.1.strip_suffix(';')).collect()
}

/// The first name of a path, or of each path in a group such as `{a::B, c}`.
fn first_names(path: &str) -> Vec<&str> {
    let mut starts = vec![path];
    if path.starts_with('{') {
        starts.clear();
        let mut depth = 0;
        for (index, mark) in path.match_indices(['{', '}', ',']) {
            depth += i32::from(mark == "{") - i32::from(mark == "}");
            match depth {
                0 => break,
                1 if mark != "}" => starts.push(path[index + 1..].trim_start()),
                _ => {}
            }
        }
    }
    let is_in_name = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '*');
    let names = starts.into_iter().filter_map(|start| start.split(|it| !is_in_name(it)).next());
    names.filter(|name| !name.is_empty()).collect()
}

/// The names that `code` takes from the crate's root and that are not among `allowed`. Its module
/// lies `depth` levels below the root.
fn forbidden_names<'a>(code: &'a str, depth: usize, allowed: &[&str]) -> Vec<&'a str> {
    let mut names = Vec::new();
    for root in ["crate::", &"super::".repeat(depth)] {
        for (start, _) in code.match_indices(root) {
            names.extend(first_names(&code[start + root.len()..]));
        }
    }
    names.retain(|name| !allowed.contains(name));
    names
}

/// A line for each forbidden name in the module at `path`, which has no `.rs`, and in its submodules.
fn violations(path: &Path, depth: usize, allowed: &[&str]) -> Vec<String> {
    let file = Some(path.with_extension("rs")).filter(|file| file.exists());
    let file = file.unwrap_or_else(|| path.join("mod.rs"));
    let source = fs::read_to_string(&file).unwrap_or_else(|error| panic!("{file:?}: {error}"));
    let code = without_comments_and_tests(&source);
    let describe = |name| format!("{} uses crate::{name}", file.display());
    let mut found: Vec<_> =
        forbidden_names(&code, depth, allowed).into_iter().map(describe).collect();
    for module in declared_modules(&code) {
        found.extend(violations(&path.join(module), depth + 1, allowed));
    }
    found
}

#[test]
fn no_module_uses_a_later_one_or_a_re_export() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = without_comments_and_tests(&fs::read_to_string(folder.join("lib.rs")).unwrap());
    let modules = declared_modules(&root);
    assert_eq!(modules.len() + 1, folder.read_dir().unwrap().count(), "{modules:?}");
    let found: Vec<_> = (0..modules.len())
        .flat_map(|index| violations(&folder.join(modules[index]), 1, &modules[..=index]))
        .collect();
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn each_way_of_naming_the_root_is_seen_but_not_in_comments_or_tests() {
    let source = "\
/// See [`crate::InComment`].
use crate::early::Thing;
use crate::late::Thing;
#[cfg(test)]
use crate::InTest;
use crate::{
    Grouped,
    early::{One, Other},
    later,
};
#[cfg(test)]
mod tests {
    fn run() {
        crate::in_test();
    }
}
use crate::*;
fn run(_: super::Sibling) -> super::super::Climbed {
    crate::inline()
}
";
    assert_eq!(
        forbidden_names(&without_comments_and_tests(source), 2, &["early"]),
        ["late", "Grouped", "later", "*", "inline", "Climbed"]
    );
}
