//! What a run may spend. Tables and series both use it.

use std::time::{Duration, Instant};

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

    /// What cancels work once [`Clock::is_over`] holds.
    pub fn cancel_after(&self, max_time: Option<f64>) -> Cancel {
        let duration = max_time.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        self.cancel.until(duration.and_then(|duration| self.started.checked_add(duration)))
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

impl<'a> Budget<'a> {
    /// These limits with only a share of their time, and no limit on the flops.
    pub fn timed(limits: Limits, time_share: f64, clock: &'a Clock) -> Self {
        let max_time = limits.max_time.map(|seconds| time_share * seconds);
        Self { limits: Limits { max_time, ..limits }, flops: f64::INFINITY, clock }
    }

    /// Whether the fit is cancelled, or this time is used up.
    pub fn is_over(&self) -> bool {
        self.clock.is_over(self.limits.max_time)
    }
}
