//! A Python callable as an implementation.
//!
//! The audit runs on threads of its own and sends each batch back to the thread that asked for it.
//! Only the calling thread has the caller's context (its device, `no_grad`, its floating-point
//! mode) and receives Ctrl-C.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use allbits::float::Batch;
use allbits::runners::foreign::{
    Failure, FloatMode, Implementation, Outcomes, Session, Setup, Threads,
};
use allbits::runners::{Invocation, Syntax, TargetInfo};
use allbits::vectors::export::Container;
use allbits::vectors::raw::Stride;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use rayon::ThreadPool;

use crate::column::{Column, bytes_of};

/// A batch is large enough to hide the cost of a call, and small enough to stay in cache.
const BATCH_CASES: usize = 1 << 17;
const SIGNAL_CHECK_INTERVAL: Duration = Duration::from_millis(50);

/// The bytes of the results and of the flags, or what went wrong.
type Reply = Result<(Vec<u8>, Vec<u8>), String>;
type Call = (Vec<Column>, Sender<Reply>);

/// The implementation that the audit's threads see, which forwards each batch to a [`Callable`].
pub struct Remote {
    name: String,
    command: Invocation,
    container: Container,
    calls: Sender<Call>,
}

impl Implementation for Remote {
    fn target(&self) -> TargetInfo {
        TargetInfo { name: format!("python:{}", self.name), ..TargetInfo::default() }
    }

    fn invocation(&self) -> String {
        self.command.start.clone()
    }

    fn syntax(&self) -> Syntax {
        self.command.syntax.clone()
    }

    fn batch_cases(&self) -> usize {
        BATCH_CASES
    }

    fn container(&self, _written: Container) -> Container {
        self.container
    }

    fn threads(&self) -> Threads {
        Threads::Caller
    }

    fn start(&self, setup: Setup) -> Result<Box<dyn Session + '_>, Failure> {
        Ok(Box::new(RemoteSession { calls: &self.calls, setup }))
    }
}

struct RemoteSession<'a> {
    calls: &'a Sender<Call>,
    setup: Setup,
}

impl Session for RemoteSession<'_> {
    fn run(&mut self, operands: &Batch, outcomes: &mut Outcomes) -> Result<(), Failure> {
        let (reply, replied) = mpsc::channel();
        // If nobody listens, the reply's sender is dropped with the call.
        drop(self.calls.send((Column::all_of(operands, self.setup.container, true), reply)));
        let (results, flags) =
            replied.recv().map_err(|_| Failure::new("interrupted"))?.map_err(Failure::new)?;
        Stride::dense(self.setup.result_word().bytes()).read(&results, &mut outcomes.results);
        outcomes.flags = flags;
        Ok(())
    }
}

/// A Python callable, on the thread that asked for the audit.
pub struct Callable<'a, 'py> {
    /// The name of the callable's checks in the report.
    pub name: &'a str,
    /// What comes before the options in a command that reproduces a failure.
    pub command: &'a Invocation,
    /// Takes a list of columns, and returns the bytes of the results and of the flags.
    pub function: &'a Bound<'py, PyAny>,
    /// How bit patterns are aligned in the callable's arrays.
    pub container: Container,
    /// The floating-point mode in which the callable runs.
    pub mode: FloatMode,
}

impl Callable<'_, '_> {
    /// Runs `audit` in the pool, and calls the callable for each batch that the audit sends.
    /// Returns the audit's result and any exception that the callable raised. Ctrl-C is raised at
    /// once.
    pub fn serve<R: Send>(
        &self,
        pool: &ThreadPool,
        audit: impl FnOnce(&Remote) -> R + Send,
    ) -> PyResult<(R, Option<PyErr>)> {
        let (calls, waiting) = mpsc::channel();
        let name = self.name.to_owned();
        let command = self.command.to_owned();
        let remote = Remote { name, command, container: self.container, calls };
        thread::scope(|scope| {
            let running = scope.spawn(move || pool.install(|| audit(&remote)));
            let raised = self.answer(waiting);
            let ended = self.function.py().detach(|| running.join());
            Ok((ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic)), raised?))
        })
    }

    fn answer(&self, mut waiting: Receiver<Call>) -> PyResult<Option<PyErr>> {
        let py = self.function.py();
        let mut raised = None;
        loop {
            py.check_signals()?;
            let waiting = &mut waiting;
            let (columns, reply) =
                match py.detach(move || waiting.recv_timeout(SIGNAL_CHECK_INTERVAL)) {
                    Ok(call) => call,
                    Err(RecvTimeoutError::Timeout) => continue,
                    Err(RecvTimeoutError::Disconnected) => return Ok(raised),
                };
            let outcome = match self.call(columns) {
                Ok(bytes) => Ok(bytes),
                Err(error) if !error.is_instance_of::<PyException>(py) => return Err(error),
                Err(error) => Err(self.describe(raised.insert(error))),
            };
            drop(reply.send(outcome));
        }
    }

    fn describe(&self, error: &PyErr) -> String {
        let py = self.function.py();
        if error.is_instance_of::<crate::AuditError>(py) {
            error.value(py).to_string()
        } else {
            format!("it raised {error}")
        }
    }

    fn call(&self, columns: Vec<Column>) -> PyResult<(Vec<u8>, Vec<u8>)> {
        let columns = columns.into_pyobject(self.function.py())?;
        #[allow(unsafe_code, reason = "the callable may need another floating-point mode")]
        // SAFETY: the closure only passes pointers to the interpreter.
        let returned = unsafe { self.mode.around(|| self.function.call1((columns,))) }?;
        let (results, flags) = returned.extract()?;
        Ok((bytes_of(&results)?, bytes_of(&flags)?))
    }
}
