//! The command that reproduces a failure.

use serde::{Deserialize, Serialize};

use super::Check;
use crate::Request;

const OPERANDS: [&str; 3] = ["a", "b", "c"];

/// How a check of anyone's implementation is run again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invocation {
    /// What comes before the job and the rules.
    pub command: String,
    /// Whether `--a`, `--b` and `--c` can pick out one case.
    pub narrows: bool,
}

/// A check's command in a caller's own words: with no example, and with a blank for each operand.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wordings([String; 2]);

/// A request's options as a command repeats them, each after a space.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Stated {
    expected: String,
    inputs: String,
}

impl Stated {
    pub fn of(request: &Request) -> Self {
        let inputs = request.inputs.map(|kind| format!(" {}", kind.options()));
        Self { expected: request.expectations(), inputs: inputs.unwrap_or_default() }
    }
}

fn blank(operand: &str) -> String {
    format!("<{operand}>")
}

impl Check {
    /// The command that runs this check again: on its example, or else on its vector set.
    pub(super) fn command(&self, target: &str, stated: &Stated) -> String {
        let operands = self.example().map_or(&[][..], |example| &example.operands);
        let Some(Wordings(wordings)) = &self.wordings else {
            return self.command_on(operands, target, stated);
        };
        let wording = wordings[usize::from(!operands.is_empty())].clone();
        let each = OPERANDS.iter().zip(operands);
        each.fold(wording, |text, (name, bits)| text.replace(&blank(name), bits))
    }

    /// Both forms of its command, as `reword` changes them.
    pub(super) fn reworded<E>(
        &self,
        target: &str,
        stated: &Stated,
        mut reword: impl FnMut(&str) -> Result<String, E>,
    ) -> Result<Wordings, E> {
        let blanks = (0..self.as_job().arity()).map(|at| blank(OPERANDS.get(at).unwrap_or(&"")));
        let [bare, full] =
            [Vec::new(), blanks.collect()].map(|it| self.command_on(&it, target, stated));
        Ok(Wordings([reword(&bare)?, reword(&full)?]))
    }

    fn command_on(&self, operands: &[String], target: &str, stated: &Stated) -> String {
        let Self { format, op, to, round, rules, .. } = self;
        let Stated { expected, inputs } = stated;
        let switch = |on, name| format!(" --{}{name}", if on { "" } else { "no-" });
        // Under --values, a pattern such as 4000 would be read as a number.
        let has_values = expected.split(' ').any(|option| option == "--values");
        let prefix = if has_values { "0x" } else { "" };
        let inputs = match &self.vectors {
            Some(path) => format!(" --vectors {}", quoted(path)),
            None if !(1..=OPERANDS.len()).contains(&operands.len()) => {
                // A baseline may have chosen the version.
                let is_old = self.input_set.starts_with("edges1 ");
                if is_old { " --inputs edges1".to_owned() } else { inputs.clone() }
            }
            None => OPERANDS
                .iter()
                .zip(operands)
                .map(|(name, bits)| format!(" --{name} {prefix}{bits}"))
                .collect(),
        };
        if let Some(Invocation { command, narrows }) = &self.invocation {
            let inputs = if *narrows || self.vectors.is_some() { &*inputs } else { "" };
            // The rules begin with the mode of the answers, which may not be the target's.
            let others =
                rules.splitn(3, ' ').nth(2).map_or(String::new(), |rest| format!(" {rest}"));
            return format!(
                "{command} --format {format} --op {op} --to {to} --round {round}{others}{expected}{inputs}"
            );
        }
        format!(
            "runner --target {} --probe {} --format {format} --op {op} --to {to} --round {round}{}{}{expected}{inputs}",
            quoted(target),
            quoted(&self.name),
            switch(self.daz, "daz"),
            switch(self.ftz, "ftz"),
        )
    }
}

/// One word of a shell command.
pub(crate) fn quoted(text: &str) -> String {
    let plain = |letter: char| letter.is_ascii_alphanumeric() || "_-./:".contains(letter);
    if text.chars().all(plain) {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
