//! Training on another thread, while the caller's thread watches for Ctrl-C.

use std::sync::{Condvar, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use marquardt::{Cancel, Options, Overview, Progress, Trainer, with_threads};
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
                    Python::attach(|py| py.check_signals()).unwrap_or_else(|error| self.raise(error));
                }
                worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        });
        outcome.map_err(|error| self.raised.get().map_or(error, |raised| raised.clone_ref(py)))
    }
}

/// Fits a model. With it comes any exception that cut the fit short, to be raised once the model is kept.
#[pyfunction]
pub fn fit(
    py: Python,
    rows: Rows,
    validation: Option<Rows>,
    options: &str,
    start: Option<PyRef<Model>>,
    observer: Option<Py<PyAny>>,
    threads: Option<usize>,
) -> PyResult<(Model, Option<PyErr>)> {
    let options: Options = settings(options)?;
    let data = rows.dataset().map_err(exception)?;
    let validation = validation.as_ref().map(Rows::dataset).transpose().map_err(exception)?;
    let interruption = Interruption::default();
    let observe = |&Progress { state, network, done }: &Progress| {
        let Some(observer) = observer.as_ref().filter(|_| !interruption.cancel.is_cancelled()) else {
            return;
        };
        let arguments = (state.iteration, state.loss, state.validation_loss, state.seconds, network, done);
        match Python::attach(|py| observer.call1(py, arguments)?.is_truthy(py)) {
            Ok(true) => interruption.cancel.cancel(),
            Ok(false) => {}
            Err(error) => interruption.raise(error),
        }
    };
    let announce = |overview: &Overview| {
        if let Some(observer) = &observer {
            let told =
                Python::attach(|py| observer.call_method1(py, "announce", (overview.worded(in_parameters),)));
            told.map_or_else(|error| interruption.raise(error), drop);
        }
    };
    let trainer = Trainer {
        validation: validation.as_ref(),
        start: start.as_ref().map(|model| &model.0),
        announce: Some(&announce),
        observer: Some(&observe),
        cancel: interruption.cancel.clone(),
        ..Trainer::default()
    };
    let model = interruption.watch(py, threads, || trainer.fit(&data, &options))?;
    Ok((Model(model), interruption.raised.into_inner()))
}
