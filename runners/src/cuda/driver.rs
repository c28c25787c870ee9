//! A real GPU, through the CUDA driver.

#![allow(unsafe_code, reason = "the driver is a C library, and kernels write through pointers")]

use std::ops::Range;
use std::sync::{Arc, Mutex};

use allbits_float::digest::BLOCK_CASES;
use allbits_float::{InputKind, Inputs, Op, Patterns, Span, with_patterns};
use bytemuck::{cast_slice, cast_slice_mut};
use cudarc::driver::sys::{self, CUresult};
use cudarc::driver::{
    CudaContext, CudaFunction, CudaSlice, CudaStream, DriverError, LaunchConfig, PushKernelArg,
};

use super::device::MOST_DIFFERENCES;
use super::kernel::{self, ARCHITECTURES, Library, RUN};
use super::memo::Memo;
use super::{Card, Device, Entry, Nvrtc, Row, Toolkit, assemble};
use crate::Error;

const THREADS_PER_GROUP: u32 = 256;
/// CUDA 12.1, the first to know [`kernel::VERSION`].
const OLDEST_DRIVER: i32 = 12_010;
const ENTRY_NAME: &str = "audit";

/// A CUDA device.
pub struct Gpu {
    context: Arc<CudaContext>,
    card: Card,
    architecture: u32,
    nvrtc: Result<Nvrtc, String>,
    libraries: Memo<Library, Result<String, String>>,
    functions: Memo<(String, Option<Library>), Result<CudaFunction, DriverError>>,
    idle: Mutex<Vec<Workspace>>,
}

/// A stream and its buffers, which one thread uses at a time.
struct Workspace {
    stream: Arc<CudaStream>,
    operands: CudaSlice<u8>,
    out: CudaSlice<u8>,
}

/// One launch. `ptx/prologue.ptx` lists the parameters.
struct Launch<'a> {
    row: &'a Row,
    entry: Entry,
    threads: u64,
    cases: Range<u64>,
    spans: &'a [Span],
}

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        let text =
            error.error_string().map_or("no description".into(), |text| text.to_string_lossy());
        Self::Cuda(format!("CUDA: {text} ({:?})", error.0))
    }
}

impl Gpu {
    /// Opens a device, or says what is missing.
    pub fn open(ordinal: usize) -> Result<Self, Error> {
        // SAFETY: This loads NVIDIA's driver library, whose initialisers need nothing of us.
        if !unsafe { sys::is_culib_present() } {
            return Err(Error::Cuda(
                "no NVIDIA driver: libcuda could not be loaded; for a card elsewhere, save its \
                 results and use --target file:PATH"
                    .to_owned(),
            ));
        }
        let driver = driver_version()?;
        let devices = CudaContext::device_count()?;
        if ordinal >= devices as usize {
            return Err(Error::Cuda(format!(
                "no CUDA device {ordinal}: this machine has {devices}"
            )));
        }
        let context = CudaContext::new(ordinal)?;
        // SAFETY: Each buffer is used on the one stream of its workspace.
        unsafe { context.disable_event_tracking() };
        let (name, (major, minor)) = (context.name()?, context.compute_capability()?);
        let capability = (10 * major + minor).cast_unsigned();
        let architecture = ARCHITECTURES.into_iter().rfind(|&known| known <= capability);
        let architecture = architecture.ok_or_else(|| {
            Error::Cuda(format!(
                "{name} has compute capability {major}.{minor}, and the probes need 7.5"
            ))
        })?;
        let nvrtc = Toolkit::find().and_then(|toolkit| Nvrtc::load(&toolkit));
        let toolkit = nvrtc.as_ref().map(Nvrtc::description).map_err(String::clone);
        let card = Card { ordinal, name, capability, driver, toolkit };
        let (libraries, functions, idle) = Default::default();
        Ok(Self { context, card, architecture, nvrtc, libraries, functions, idle })
    }

    fn function(&self, row: &Row, entry: Entry) -> Result<CudaFunction, Error> {
        let library = &row.kernel.library;
        let start = match library {
            None => kernel::header(self.architecture),
            Some(library) => {
                let compile = || self.nvrtc.as_ref()?.compile(library, self.architecture);
                self.libraries.get(library.clone(), compile).map_err(Error::NoKernel)?
            }
        };
        let text = row.kernel.text(row.probe.job, entry, ENTRY_NAME);
        let load = || assemble::load(&self.context, &(start + &text))?.load_function(ENTRY_NAME);
        self.functions.get((text.clone(), library.clone()), load).map_err(|error| {
            match (error.0, library) {
                (CUresult::CUDA_ERROR_INVALID_PTX, Some(_)) => Error::NoKernel(
                    "the driver refuses this toolkit's code: set CUDA_HOME to an older one"
                        .to_owned(),
                ),
                _ => Error::Cuda(format!("{}: {}", row.probe.name, Error::from(error))),
            }
        })
    }

    /// Uploads `operands` unless there are none, and runs each launch into its part of `out`.
    fn run(
        &self,
        operands: &[u8],
        launches: &[Launch],
        out: &mut [&mut [u8]],
    ) -> Result<(), Error> {
        let idle = self.idle.lock().expect("no holder panics").pop();
        let mut space = idle.map_or_else(|| Workspace::new(&self.context), Ok)?;
        let (stream, part) = (&space.stream, out[0].len());
        for (buffer, len) in
            [(&mut space.operands, operands.len()), (&mut space.out, part * out.len())]
        {
            if buffer.len() < len {
                *buffer = stream.alloc_zeros(len.next_power_of_two())?;
            }
        }
        if !operands.is_empty() {
            stream.memcpy_htod(operands, &mut space.operands)?;
        }
        stream.memset_zeros(&mut space.out)?;
        for (position, launch) in launches.iter().enumerate() {
            let (function, numbers) = (self.function(launch.row, launch.entry)?, launch.numbers());
            let mut results = space.out.slice_mut(position * part..(position + 1) * part);
            let mut builder = stream.launch_builder(&function);
            builder.arg(&mut results);
            match operands {
                [] => builder.arg(&0_u64),
                _ => builder.arg(&space.operands),
            };
            numbers.iter().fold(&mut builder, |builder, number| builder.arg(number));
            let groups = launch.threads.div_ceil(THREADS_PER_GROUP.into()) as u32;
            let (grid_dim, block_dim) = ((groups, 1, 1), (THREADS_PER_GROUP, 1, 1));
            // SAFETY: These are the parameters of every harness, and each caller sizes the buffers
            // for the cases that it names.
            unsafe { builder.launch(LaunchConfig { grid_dim, block_dim, shared_mem_bytes: 0 }) }?;
        }
        for (position, host) in out.iter_mut().enumerate() {
            stream.memcpy_dtoh(
                &space.out.slice(position * part..(position + 1) * part),
                &mut **host,
            )?;
        }
        stream.synchronize()?;
        self.idle.lock().expect("no holder panics").push(space);
        Ok(())
    }
}

impl Workspace {
    fn new(context: &Arc<CudaContext>) -> Result<Self, DriverError> {
        let stream = context.new_stream()?;
        Ok(Self { operands: stream.alloc_zeros(8)?, out: stream.alloc_zeros(8)?, stream })
    }
}

impl Launch<'_> {
    fn numbers(&self) -> [u64; 8] {
        let [a, b, c] =
            [0, 1, 2].map(|position| *self.spans.get(position).unwrap_or(&Span::only(0)));
        let (Range { start, end }, setting) = (self.cases.clone(), self.row.kernel.setting.into());
        [start, end - start, setting, a.low, b.low, b.count() as u64, c.low, c.count() as u64]
    }
}

impl Device for Gpu {
    fn card(&self) -> &Card {
        &self.card
    }

    fn prepare(&self, row: &Row, entry: Entry) -> Result<(), Error> {
        self.function(row, entry).map(drop)
    }

    fn results(
        &self,
        rows: &[&Row],
        inputs: &Inputs,
        cases: Range<u64>,
    ) -> Result<Vec<Patterns>, Error> {
        let (job, count) = (inputs.job(), cases.end - cases.start);
        let mut columns = vec![Vec::new(); job.arity()];
        if inputs.kind() != InputKind::All || inputs.has_gap() {
            inputs.for_each_batch(cases.clone(), |_, batch| {
                for (bytes, column) in columns.iter_mut().zip(batch.columns()) {
                    with_patterns!(column, bits => bytes.extend_from_slice(cast_slice(bits)));
                }
            });
        }
        let (entry, spans) = (Entry::Results, inputs.spans());
        let threads = if job.op() == Op::Dot { 4 * count } else { count };
        let launch = |&row| Launch { row, entry, threads, cases: cases.clone(), spans };
        let mut results = vec![Patterns::new(job.to()); rows.len()];
        results.iter_mut().for_each(|column| column.resize(count as usize));
        let bytes =
            results.iter_mut().map(|column| with_patterns!(column, bits => cast_slice_mut(bits)));
        let launches: Vec<_> = rows.iter().map(launch).collect();
        self.run(&columns.concat(), &launches, &mut bytes.collect::<Vec<_>>())?;
        Ok(results)
    }

    fn digests(&self, row: &Row, inputs: &Inputs, cases: Range<u64>) -> Result<Vec<u64>, Error> {
        let count = cases.end - cases.start;
        let mut digests = vec![0; count.div_ceil(BLOCK_CASES) as usize];
        let launch = Launch {
            row,
            entry: Entry::Digests,
            threads: count / RUN,
            cases,
            spans: inputs.spans(),
        };
        self.run(&[], &[launch], &mut [cast_slice_mut(&mut digests)])?;
        Ok(digests)
    }

    fn sweep(&self, row: &Row, a: Range<u64>) -> Result<Vec<[u16; 4]>, Error> {
        let mut words = vec![0_u64; 1 + MOST_DIFFERENCES];
        // The kernel takes the first a, and the room in its list.
        let (threads, cases) =
            ((a.end - a.start) << 15, a.start..a.start + MOST_DIFFERENCES as u64);
        let launch = Launch { row, entry: Entry::Sweep, threads, cases, spans: &[] };
        self.run(&[], &[launch], &mut [cast_slice_mut(&mut words)])?;
        let listed = words[1..].iter().take(words[0] as usize);
        Ok(listed.map(|word| [48, 32, 16, 0].map(|shift| (word >> shift) as u16)).collect())
    }
}

/// As in `580.95.05, CUDA 13.0`. Only Linux tells the first part. One that is too old is refused.
fn driver_version() -> Result<String, Error> {
    let mut version = 0;
    // SAFETY: The driver is loaded, and writes one integer.
    unsafe { sys::cuDriverGetVersion(&mut version) }.result()?;
    let about = std::fs::read_to_string("/proc/driver/nvidia/version").unwrap_or_default();
    let is_release =
        |word: &&str| word.contains('.') && word.split('.').all(|part| part.parse::<u32>().is_ok());
    let release = about.split_whitespace().find(is_release).map(|release| format!("{release}, "));
    let text =
        format!("{}CUDA {}.{}", release.unwrap_or_default(), version / 1000, version % 1000 / 10);
    if version < OLDEST_DRIVER {
        return Err(Error::Cuda(format!(
            "the NVIDIA driver ({text}) is too old: the probes need CUDA 12.1"
        )));
    }
    Ok(text)
}
