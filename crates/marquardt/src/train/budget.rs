//! What a run may spend. Tables and series both use it.

use std::time::Instant;

use crate::optimize::Limits;
use crate::parallel::Cancel;

/// When a fit began, and whether it has been cancelled.
#[derive(Clone)]
pub struct Clock {
    pub started: Instant,
    pub cancel: Cancel,
}

impl Clock {
    pub fn start(cancel: Cancel) -> Self {
        Self { started: Instant::now(), cancel }
    }

    /// Whether the fit is cancelled, or has run for `max_time` seconds.
    pub fn is_over(&self, max_time: Option<f64>) -> bool {
        let is_late = max_time.is_some_and(|seconds| self.started.elapsed().as_secs_f64() >= seconds);
        is_late || self.cancel.is_cancelled()
    }
}

/// The limits of one call that trains.
pub struct Budget<'a> {
    /// Its iterations count those of earlier calls too, and its time that of the whole fit.
    pub limits: Limits,
    /// The further flops that it may take. Counted work gives the same model on every run, as time would not.
    pub flops: f64,
    pub clock: &'a Clock,
}
