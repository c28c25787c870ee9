//! Refuses a file whose number of results contradicts its input set or its own comments.

use std::cmp::Ordering;

use allbits_float::{Inputs, group_digits};
use allbits_vectors::result_file::ResultReader;

use crate::error::Problem;

pub(super) const TABLE_ORDER: &str =
    "a table has the results alone, for each bit pattern from 0 up, with the NaNs";

/// Refuses a NumPy array that does not have one result for each input.
pub(super) fn check_array_length(reader: &ResultReader, inputs: &Inputs) -> Result<(), Problem> {
    if let Some(length) = reader.array_length().filter(|&length| length != inputs.count()) {
        return Err(format!("{}: {TABLE_ORDER}", wrong_count(&group_digits(length), inputs)).into());
    }
    Ok(())
}

/// Refuses a table that has already given more results than there are inputs.
pub(super) fn check_so_far(reader: &ResultReader, inputs: &Inputs) -> Result<(), Problem> {
    if reader.is_table() && reader.cases_read() > inputs.count() {
        return Err(wrong_count("more", inputs).into());
    }
    Ok(())
}

/// Checks the number of cases in a file that has ended. With `is_partial`, the file may have fewer
/// lines than its comments state.
pub(super) fn check_at_end(
    reader: &ResultReader,
    inputs: &Inputs,
    is_partial: bool,
) -> Result<(), Problem> {
    let count = reader.cases_read();
    let stated = reader.case_reader().and_then(|lines| lines.stated_cases()).unwrap_or(count);
    let contradicted = |advice| {
        let [count, stated] = [count, stated].map(group_digits);
        format!("it holds {count} cases, but says that it has {stated}; {advice}")
    };
    let message = match count.cmp(&stated) {
        Ordering::Less if !is_partial => contradicted("if that is meant, give --partial"),
        Ordering::Greater => contradicted("correct that comment, or remove it"),
        _ if count == 0 => "it holds no results".to_owned(),
        _ if reader.is_table() && count < inputs.count() => {
            let missing = inputs.case(count).case_text(0).join(" ");
            format!("{}: it ends before input {missing}", wrong_count(&group_digits(count), inputs))
        }
        _ => return check_so_far(reader, inputs),
    };
    Err(message.into())
}

fn wrong_count(count: &str, inputs: &Inputs) -> String {
    let job = inputs.job();
    let cases = group_digits(inputs.count());
    let hint = inputs.version_hint();
    format!("it holds {count} results, but the inputs of {job} are {cases}{hint}")
}
