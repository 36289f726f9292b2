//! Training on another thread, while the caller's thread watches for Ctrl-C.

use std::sync::{Condvar, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use marquardt::data::Overview;
use marquardt::internals::Policy;
use marquardt::{Cancel, Options, Progress, Trainer, with_threads};
use pyo3::prelude::*;

use crate::arrays::Rows;
use crate::errors::{exception, guarded, in_parameters, settings};
use crate::model::Model;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// Stops a job when Python raises an exception, and keeps that for the caller.
#[derive(Default)]
pub struct Interruption {
    pub cancel: Cancel,
    pub raised: OnceLock<PyErr>,
}

impl Interruption {
    fn raise(&self, error: PyErr) {
        let _ = self.raised.set(error);
        self.cancel.cancel();
    }

    /// Runs `job` without the GIL. Python handles signals only on its main thread, so that one waits here.
    pub fn watch<R: Send>(
        &self,
        py: Python,
        threads: Option<usize>,
        job: impl FnOnce() -> marquardt::Result<R> + Send,
    ) -> PyResult<R> {
        let is_done = Mutex::new(false);
        let done = Condvar::new();
        let lock = || is_done.lock().unwrap_or_else(PoisonError::into_inner);
        let work = || {
            let outcome = guarded(|| with_threads(threads, job));
            *lock() = true;
            done.notify_one();
            outcome
        };
        // A channel, and a scope with a thread left to wait for, both park this thread. On macOS that uses a
        // semaphore which a forked child cannot, so this waits on a condition variable and joins by hand.
        let outcome = py.detach(|| {
            std::thread::scope(|scope| {
                let worker = std::thread::Builder::new().spawn_scoped(scope, work)?;
                while done
                    .wait_timeout_while(lock(), SIGNAL_INTERVAL, |is_done| !*is_done)
                    .is_ok_and(|(_, wait)| wait.timed_out())
                {
                    if let Err(error) = Python::attach(|py| py.check_signals()) {
                        self.raise(error);
                    }
                }
                worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        });
        outcome.map_err(|error| self.raised.get().map_or(error, |raised| raised.clone_ref(py)))
    }
}

/// The fields of `marquardt._options.Run`: how a fit is run, as opposed to what it fits.
#[derive(FromPyObject)]
pub struct Run {
    /// Is called with each iteration, and stops the fit by returning true.
    observer: Option<Py<PyAny>>,
    threads: Option<usize>,
    /// Assignments to the tuned numbers.
    policy: Vec<String>,
}

impl Run {
    /// Runs `fit`. With its model comes any exception that cut it short, to be raised once the model is kept.
    pub fn fit(
        &self,
        py: Python,
        fit: impl FnOnce(Trainer) -> marquardt::Result<marquardt::Model> + Send,
    ) -> PyResult<(Model, Option<PyErr>)> {
        let mut policy = Policy::default();
        for assignment in &self.policy {
            policy = policy.with(assignment).map_err(exception)?;
        }
        let interruption = Interruption::default();
        let observe = |progress: &Progress| self.observe(progress, &interruption);
        let announce = |overview: &Overview| self.announce(overview, &interruption);
        let trainer = Trainer {
            announce: Some(&announce),
            observer: Some(&observe),
            cancel: interruption.cancel.clone(),
            policy: Some(&policy),
            ..Trainer::default()
        };
        let model = interruption.watch(py, self.threads, || fit(trainer))?;
        Ok((Model(model), interruption.raised.into_inner()))
    }

    fn observe(&self, &Progress { state, network, done }: &Progress, interruption: &Interruption) {
        let Some(observer) = &self.observer else { return };
        if interruption.cancel.is_cancelled() {
            return;
        }
        let arguments = (state.iteration, state.loss, state.validation_loss, state.seconds, network, done);
        match Python::attach(|py| observer.call1(py, arguments)?.is_truthy(py)) {
            Ok(true) => interruption.cancel.cancel(),
            Ok(false) => {}
            Err(error) => interruption.raise(error),
        }
    }

    fn announce(&self, overview: &Overview, interruption: &Interruption) {
        let Some(observer) = &self.observer else { return };
        let text = overview.worded(in_parameters);
        if let Err(error) = Python::attach(|py| observer.call_method1(py, "announce", (text,))) {
            interruption.raise(error);
        }
    }
}

/// Fits a model of a table; see [`Run::fit`].
#[pyfunction]
pub fn fit(
    py: Python,
    rows: Rows,
    validation: Option<Rows>,
    options: &str,
    start: Option<PyRef<Model>>,
    run: Run,
) -> PyResult<(Model, Option<PyErr>)> {
    let options: Options = settings(options)?;
    let data = rows.dataset().map_err(exception)?;
    let validation = validation.as_ref().map(Rows::dataset).transpose().map_err(exception)?;
    let start = start.as_ref().map(|model| &model.0);
    run.fit(py, |trainer| Trainer { validation: validation.as_ref(), start, ..trainer }.fit(&data, &options))
}
