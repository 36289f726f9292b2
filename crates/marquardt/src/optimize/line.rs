//! The objective along a line, for searches that use its values alone.

use super::Objective;
use crate::simd::vectors::assign_sum;

/// The objective at some distance along a line.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub length: f64,
    pub value: f64,
}

impl Sample {
    pub fn origin(value: f64) -> Self {
        Self { length: 0.0, value }
    }

    /// Where the parabola is lowest that has `slope` at this origin and passes through `other`.
    /// `None` if it is not convex; zero if `other` is infinite.
    pub fn vertex(self, slope: f64, other: Self) -> Option<f64> {
        let rise = other.value - self.value - slope * other.length;
        (rise > 0.0).then(|| -0.5 * slope * other.length * other.length / rise)
    }
}

/// Samples `objective` from `origin` along `direction`, with `room` for the weights. A value that is
/// not finite becomes infinity, which loses every comparison.
pub fn along(
    objective: &dyn Objective,
    origin: &[f64],
    direction: &[f64],
    room: &mut [f64],
) -> impl FnMut(f64) -> Sample {
    move |length| {
        assign_sum(room, origin, length, direction);
        let value = objective.value(room).objective;
        Sample { length, value: if value.is_finite() { value } else { f64::INFINITY } }
    }
}
