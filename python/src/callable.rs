//! A Python callable as an implementation.
//!
//! The audit runs on threads of its own and sends each batch back to the thread that asked for it.
//! Only that one has the caller's context (its device, `no_grad`, its floating-point mode) and
//! hears Ctrl-C.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use allbits::float::Batch;
use allbits::runners::TargetInfo;
use allbits::runners::foreign::{
    Failure, FloatMode, Implementation, Outcomes, Session, Setup, Spacing, Threads,
};
use allbits::vectors::export::Container;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use rayon::ThreadPool;

use crate::words::{Column, bytes_of};

/// Enough to hide the cost of a call, and few enough for the arrays to stay in cache.
const BATCH_CASES: usize = 1 << 17;
const SIGNALS_EVERY: Duration = Duration::from_millis(50);

/// The bytes of the results and of the flags, or what went wrong.
type Reply = Result<(Vec<u8>, Vec<u8>), String>;
type Call = (Vec<Column>, Sender<Reply>);

/// The audit's end of a callable.
pub struct Remote {
    name: String,
    command: String,
    container: Container,
    calls: Sender<Call>,
}

impl Implementation for Remote {
    fn target(&self) -> TargetInfo {
        TargetInfo { name: format!("python:{}", self.name), ..TargetInfo::default() }
    }

    fn invocation(&self) -> String {
        self.command.clone()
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
        Ok(Box::new(Line { calls: &self.calls, setup }))
    }
}

struct Line<'a> {
    calls: &'a Sender<Call>,
    setup: Setup,
}

impl Session for Line<'_> {
    fn run(&mut self, operands: &Batch, outcomes: &mut Outcomes) -> Result<(), Failure> {
        let (reply, replied) = mpsc::channel();
        // If nobody listens, the reply's sender is dropped with the call.
        drop(self.calls.send((Column::all_of(operands, self.setup.container, true), reply)));
        let (results, flags) =
            replied.recv().map_err(|_| Failure::new("interrupted"))?.map_err(Failure::new)?;
        Spacing::dense(self.setup.result_word().bytes()).read(&results, &mut outcomes.results);
        outcomes.flags = flags;
        Ok(())
    }
}

/// Python's end.
pub struct Callable<'a, 'py> {
    /// What its checks are called.
    pub name: &'a str,
    /// What comes before the options in a command that audits it again.
    pub command: &'a str,
    /// Takes a list of columns, and returns the bytes of the results and of the flags.
    pub function: &'a Bound<'py, PyAny>,
    /// How its arrays hold patterns.
    pub container: Container,
    /// What it runs in.
    pub mode: FloatMode,
}

impl Callable<'_, '_> {
    /// Runs `audit` in the pool and answers its calls. What the callable raised, if anything, comes
    /// back beside the outcome, but an interruption is raised at once.
    pub fn serve<R: Send>(
        &self,
        pool: &ThreadPool,
        audit: impl FnOnce(&Remote) -> R + Send,
    ) -> PyResult<(R, Option<PyErr>)> {
        let (calls, waiting) = mpsc::channel();
        let (name, command) = (self.name.to_owned(), self.command.to_owned());
        let remote = Remote { name, command, container: self.container, calls };
        thread::scope(|scope| {
            let running = scope.spawn(move || pool.install(|| audit(&remote)));
            let raised = self.answer(waiting);
            let ended = self.function.py().detach(|| running.join());
            Ok((ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic)), raised?))
        })
    }

    fn answer(&self, mut waiting: Receiver<Call>) -> PyResult<Option<PyErr>> {
        let (py, mut raised) = (self.function.py(), None);
        loop {
            py.check_signals()?;
            let waiting = &mut waiting;
            let (columns, reply) = match py.detach(move || waiting.recv_timeout(SIGNALS_EVERY)) {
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
