//! The kinds of target, behind one type.

use std::path::PathBuf;

use crate::cuda::{self, Device, Row};
use crate::foreign::{self, Implementation, ResultFile};
use crate::lineup::Lineup;
use crate::{Error, Host, Report, Request, TargetInfo, cpu};

/// Any target.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// This processor.
    Cpu,
    /// A GPU.
    Cuda(&'a dyn Device),
    /// Someone's code.
    Implementation(&'a dyn Implementation),
    /// Results that were computed elsewhere.
    File(&'a ResultFile),
}

impl<'a> Subject<'a> {
    /// Audits it alone.
    pub fn audit(self, request: &Request, host: &dyn Host) -> Result<Report, Error> {
        match self {
            Self::Cpu => cpu::audit(request, host),
            Self::Cuda(device) => cuda::audit(device, request, host),
            Self::Implementation(implementation) => foreign::audit(implementation, request, host),
            Self::File(file) => file.audit(request, host),
        }
    }

    pub(crate) fn target(self) -> TargetInfo {
        match self {
            Self::Cpu => cpu::target(),
            Self::Cuda(device) => cuda::target(device.card()),
            Self::Implementation(implementation) => implementation.target(),
            Self::File(file) => file.target(),
        }
    }

    /// As [`Implementation::files`].
    pub(crate) fn files(self) -> Result<Option<Vec<PathBuf>>, Error> {
        match self {
            Self::Cpu | Self::Cuda(_) => Ok(Some(Vec::new())),
            Self::Implementation(implementation) => Ok(implementation.files()),
            Self::File(file) => file.files().map(Some),
        }
    }

    /// A GPU's probes, for [`Subject::lineup`].
    pub(crate) fn rows(self) -> Vec<Row> {
        match self {
            Self::Cuda(device) => device.card().rows(),
            _ => Vec::new(),
        }
    }

    pub(crate) fn lineup(self, rows: &'a [Row], request: &Request) -> Result<Lineup<'a>, Error> {
        match self {
            Self::Cpu => cpu::lineup(request),
            Self::Cuda(device) => cuda::lineup(device, rows, request),
            Self::File(file) => file.lineup(request),
            Self::Implementation(implementation) => foreign::lineup(implementation, request),
        }
    }
}
