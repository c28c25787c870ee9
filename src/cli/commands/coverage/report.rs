//! Prints coverage counts as a table, or as JSON.

use std::io::{self, Write};

use allbits_float::{Corner, InputKind, Job, OperandClass, Rules, group_digits};
use allbits_vectors::export::Container;
use serde::Serialize;
use serde_json::json;

use super::counts::{ClassCount, CoverageCounts};
use crate::cli::table::{self, row};

/// Without `--verbose`, at most this many missed combinations of operand classes are named.
const NAMED_COMBINATIONS: usize = 8;

pub struct Report {
    pub job: Job,
    pub rules: Rules,
    pub container: Container,
    pub kind: InputKind,
    pub coverage: String,
    pub counts: CoverageCounts,
    /// The corner classes that were looked for, as a mask of [`Corner::bit`].
    pub measured: u64,
    /// The corner classes that cannot occur, as a mask of [`Corner::bit`].
    pub impossible: u64,
    /// The classes that each operand can have.
    pub operand_classes: Vec<Vec<OperandClass>>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Status {
    Covered,
    Missed,
    CannotOccur,
    NotMeasured,
}

#[derive(Serialize)]
struct Class {
    name: String,
    status: Status,
    count: Option<u64>,
    first: Option<u64>,
    example: Option<Vec<String>>,
    #[serde(skip_serializing_if = "str::is_empty")]
    meaning: &'static str,
}

fn names(classes: &[Class], status: Status) -> Vec<&str> {
    classes.iter().filter(|class| class.status == status).map(|class| &*class.name).collect()
}

impl Report {
    fn class(&self, name: String, class_count: &ClassCount, if_empty: Status) -> Class {
        let status = if class_count.count > 0 { Status::Covered } else { if_empty };
        let example = class_count.first.as_ref().map(|(_, case)| self.container.case_text(case, 0));
        let count = (status != Status::NotMeasured).then_some(class_count.count);
        let first = class_count.first.as_ref().map(|first| first.0);
        Class { name, status, count, first, example, meaning: "" }
    }

    fn corners(&self) -> Vec<Class> {
        let class = |(corner, class_count): (&Corner, _)| {
            let if_empty = match corner.bit() {
                bit if self.impossible & bit != 0 => Status::CannotOccur,
                bit if self.measured & bit != 0 => Status::Missed,
                _ => Status::NotMeasured,
            };
            let class = self.class(corner.to_string(), class_count, if_empty);
            Class { meaning: corner.row().summary, ..class }
        };
        let all = Corner::ALL.iter().zip(&self.counts.corners);
        all.filter(|(corner, _)| corner.applies_to(self.job)).map(class).collect()
    }

    fn combinations(&self) -> Vec<Class> {
        let possible = &self.operand_classes;
        let class = |(number, class_count)| {
            let classes: Vec<_> = OperandClass::uncrossed(number, possible.len()).collect();
            let occurs = classes.iter().zip(possible).all(|(class, own)| own.contains(class));
            let name = classes.iter().map(|class| class.name()).collect::<Vec<_>>().join(" ");
            (occurs && !possible.is_empty()).then(|| self.class(name, class_count, Status::Missed))
        };
        (0..).zip(&self.counts.operands).filter_map(class).collect()
    }

    pub fn write_json(&self, out: &mut impl Write) -> io::Result<()> {
        let corners = self.corners();
        let operands = self.combinations();
        let report = json!({
            "schema": 1,
            "format": self.job.format().to_string(),
            "op": self.job.op().name(),
            "to": self.job.to().to_string(),
            "rules": self.rules.to_string(),
            "inputs": self.kind.label(),
            "cases": self.counts.cases,
            "missed": names(&corners, Status::Missed),
            "missed_operands": names(&operands, Status::Missed),
            "corners": corners,
            "operands": operands,
        });
        writeln!(out, "{report:#}")
    }

    pub fn write(&self, out: &mut impl Write, verbose: bool) -> io::Result<()> {
        let corners = self.corners();
        let combinations = self.combinations();
        writeln!(out, "{} {}: {} cases\n", self.job, self.rules, self.coverage)?;
        write_table(out, row!["class", "cases", "first", "meaning"], &corners)?;
        if verbose && !combinations.is_empty() {
            write_table(out, row!["operands", "cases", "first"], &combinations)?;
        }
        write_summary(out, "Corner classes", &corners, usize::MAX)?;
        write_summary(out, "Operand classes, crossed", &combinations, NAMED_COMBINATIONS)
    }
}

fn write_table(out: &mut impl Write, heads: Vec<String>, classes: &[Class]) -> io::Result<()> {
    let row = |class: &Class| {
        let count = match class.status {
            Status::Covered => class.count.map(group_digits).unwrap_or_default(),
            Status::Missed => "MISSED".into(),
            Status::CannotOccur => "cannot occur".into(),
            Status::NotMeasured => "not measured".into(),
        };
        row![class.name, count, class.first.map(group_digits).unwrap_or_default(), class.meaning]
    };
    table::write(out, &[heads].into_iter().chain(classes.iter().map(row)).collect::<Vec<_>>())?;
    writeln!(out)
}

fn write_summary(
    out: &mut impl Write,
    title: &str,
    classes: &[Class],
    max_named: usize,
) -> io::Result<()> {
    let covered = names(classes, Status::Covered).len();
    let missed = names(classes, Status::Missed);
    if covered + missed.len() == 0 {
        return Ok(());
    }
    let [covered, all] = [covered, covered + missed.len()].map(|count| group_digits(count as u64));
    write!(out, "{title}: {covered} of {all}")?;
    if let Some(last) = classes.iter().filter_map(|class| class.first).max() {
        write!(out, ", within the first {} cases", group_digits(last + 1))?;
    }
    if !missed.is_empty() {
        write!(out, ". Missed: {}", missed[..missed.len().min(max_named)].join(", "))?;
    }
    match missed.len().saturating_sub(max_named) {
        0 => writeln!(out),
        more => writeln!(out, " and {more} more"),
    }
}
