//! The CUDA target. `docs/cuda.md` describes it.
//!
//! [`table`] lists the probes, each with a few lines of PTX that [`kernel`] puts in a harness. A
//! [`Device`] runs them, and [`Gpu`] is the only part that needs a card.

mod accumulation;
mod assemble;
mod audit;
mod device;
mod digested;
mod driver;
mod every_fma;
mod fetch;
pub mod kernel;
mod memo;
mod nvrtc;
mod probes;
mod self_test;
mod toolkit;

use allbits_float::{Inputs, Rules};

pub use device::{Card, Device, MOST_DIFFERENCES};
pub use driver::Gpu;
pub use kernel::Entry;
pub use nvrtc::Nvrtc;
pub use probes::{Row, table};
pub use toolkit::Toolkit;

use crate::lineup::Lineup;
use crate::{Check, Error, Host, Plan, Report, Request, TargetInfo};

/// Audits a device.
pub fn audit(device: &dyn Device, request: &Request, host: &dyn Host) -> Result<Report, Error> {
    let rows = device.card().rows();
    report(device.card(), request, audit::checks(device, &rows, request, host)?, Vec::new())
}

/// The probes among `rows` that are asked for, with their kernels built, to be run one by one.
pub(crate) fn lineup<'a>(
    device: &'a dyn Device,
    rows: &'a [Row],
    request: &Request,
) -> Result<Lineup<'a>, Error> {
    let (work, mut skipped) = audit::plan(device, rows, request)?;
    let work = work.into_iter().map(|(task, _)| (task, Entry::Results)).collect();
    let tasks = audit::built(work, &mut skipped)?.into_iter().map(|(task, _)| task).collect();
    Ok(Lineup::new(
        target(device.card()),
        Plan { tasks, skipped },
        |_, fetch::Placed { device, row, .. }, _| {
            Ok(Box::new(move |inputs, cases, outcomes| {
                outcomes.results = device.results(&[row], inputs, cases)?.swap_remove(0);
                Ok(())
            }))
        },
    ))
}

/// Plants a wrong result in each kind of kernel, times one check, and then audits the device.
pub fn self_test(device: &dyn Device, request: &Request, host: &dyn Host) -> Result<Report, Error> {
    let rows = device.card().rows();
    let (notes, mut checks) = self_test::run(device, &rows, host)?;
    checks.extend(audit::checks(device, &rows, request, host)?);
    report(device.card(), request, checks, notes)
}

/// The kernels that an audit would run: each probe with its inputs, its rules and its harness.
pub fn kernels(
    device: &dyn Device,
    request: &Request,
) -> Result<Vec<(Row, Inputs, Rules, Entry)>, Error> {
    let rows = device.card().rows();
    let (work, _) = audit::plan(device, &rows, request)?;
    let each = work.iter().flat_map(|(task, entry)| {
        task.probes
            .iter()
            .map(|(probe, placed)| (placed.row.clone(), task.inputs.clone(), probe.rules, *entry))
    });
    Ok(each.collect())
}

pub(crate) fn target(card: &Card) -> TargetInfo {
    let Card { ordinal, name, capability, driver, toolkit } = card;
    let capability = format!("{}.{}", capability / 10, capability % 10);
    let toolkit = toolkit.as_deref().unwrap_or("none");
    let details = [
        ("card", name.as_str()),
        ("compute_capability", &capability),
        ("driver", driver),
        ("toolkit", toolkit),
    ];
    TargetInfo {
        name: format!("cuda:{ordinal}"),
        description: format!(
            "{name}, compute capability {capability}, driver {driver}, toolkit {toolkit}"
        ),
        details: details.into_iter().map(|(key, text)| (key.to_owned(), text.to_owned())).collect(),
    }
}

fn report(
    card: &Card,
    request: &Request,
    checks: Vec<Check>,
    notes: Vec<String>,
) -> Result<Report, Error> {
    let mut report = Report::new(target(card), request, checks)?;
    report.notes.extend(notes);
    Ok(report)
}
