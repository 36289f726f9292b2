//! The line searches of Le's method (Tio 1996, section 3.2.2 and routine LMIN1).
//!
//! They fit parabolas to values and take the first fit that is an improvement, so they are exact on a
//! quadratic and cheap elsewhere.

use super::line::Sample;

/// The factor by which a length grows or shrinks when a parabola is no guide (LMIN1).
const GROWTH: f64 = 4.0;
/// The relative error within which a parabola's forecast shows the objective to be quadratic (LMIN1).
const QUADRATIC_TOLERANCE: f64 = 1e-4;
/// The relative distance within which a vertex is no new point (LMIN1).
const LENGTH_TOLERANCE: f64 = 1e-10;
/// The most trials in any one loop.
const MAX_TRIALS: usize = 30;

type Line<'a> = &'a mut dyn FnMut(f64) -> Sample;

/// The end of a search for a minimum.
pub struct Found {
    pub lowest: Sample,
    /// Whether a parabola foretold its value.
    pub quadratic: bool,
}

impl From<Sample> for Found {
    fn from(lowest: Sample) -> Self {
        Self { lowest, quadratic: false }
    }
}

/// vertex.value + curvature·(t − vertex.length)².
struct Parabola {
    vertex: Sample,
    curvature: f64,
}

impl Parabola {
    /// `None` unless it is convex.
    fn through(a: Sample, b: Sample, c: Sample) -> Option<Self> {
        let chord = |a: Sample, b: Sample| (b.value - a.value) / (b.length - a.length);
        let curvature = (chord(b, c) - chord(a, b)) / (c.length - a.length);
        let length = 0.5 * (a.length + b.length - chord(a, b) / curvature);
        let vertex = Sample { length, value: b.value - curvature * (b.length - length).powi(2) };
        (curvature > 0.0 && vertex.value.is_finite()).then_some(Self { vertex, curvature })
    }

    /// Where it rises through `level`; NaN if nowhere.
    fn crossing(&self, level: f64) -> f64 {
        self.vertex.length + ((level - self.vertex.value) / self.curvature).sqrt()
    }

    /// Compares its forecast with the sample taken at its vertex.
    fn confirm(&self, lowest: Sample) -> Found {
        let error = (self.vertex.value - lowest.value).abs();
        Found { lowest, quadratic: error <= QUADRATIC_TOLERANCE * lowest.value.abs() }
    }
}

/// The point past the minimum at which the line is about as high as at `start`.
pub fn cross_valley(at: Line, start: Sample, slope: f64, step_length: f64) -> Sample {
    let mut before = start;
    let mut last = at(step_length);
    let mut crossing = start.vertex(slope, last).map(|vertex| 2.0 * vertex);
    for _ in 0..MAX_TRIALS {
        if last.value.is_infinite() {
            return at(last.length / GROWTH);
        }
        if let Some(length) = crossing.filter(|&length| 0.0 < length && length <= GROWTH * last.length) {
            return at(length);
        }
        let next = at(GROWTH * last.length);
        crossing = Parabola::through(before, last, next).map(|parabola| parabola.crossing(start.value));
        before = last;
        last = next;
    }
    last
}

/// The length of a step that lowers a line whose `slope` at `start` is known.
pub fn search_downhill(at: Line, start: Sample, slope: f64, step_length: f64) -> Option<f64> {
    let mut trial = at(step_length);
    if trial.value < start.value {
        return Some(bracket(at, [start, trial], 2.0 * step_length, start.value).lowest.length);
    }
    for _ in 0..MAX_TRIALS {
        let vertex = start.vertex(slope, trial).filter(|&length| length > 0.0);
        trial = at(vertex.unwrap_or(trial.length / GROWTH));
        if trial.value < start.value {
            return Some(trial.length);
        }
    }
    None
}

/// A minimum on either side of `start`.
pub fn search_both_ways(at: Line, start: Sample, step_length: f64) -> Found {
    let ahead = at(step_length);
    if ahead.value <= start.value {
        bracket(at, [start, ahead], 2.0 * step_length, start.value)
    } else {
        bracket(at, [ahead, start], -step_length, start.value)
    }
}

/// A minimum below `start`, on a line with one more sample `known`.
pub fn search_through(at: Line, start: Sample, mut known: Sample, step_length: f64) -> Option<Found> {
    if known.value < start.value {
        return Some(bracket(at, [start, known], step_length, known.value));
    }
    for _ in 0..MAX_TRIALS {
        let nearer = at(known.length / GROWTH);
        if nearer.value < start.value {
            return Some(refine(at, [start, nearer, known], start.value));
        }
        known = nearer;
    }
    None
}

/// Goes on downhill from `a` past `b` in doubling steps, until a minimum is bracketed or in reach.
fn bracket(at: Line, [mut a, mut b]: [Sample; 2], mut step_length: f64, to_beat: f64) -> Found {
    for _ in 0..MAX_TRIALS {
        let c = at(b.length + step_length);
        if c.value >= b.value {
            return refine(at, [a, b, c], to_beat);
        }
        step_length *= 2.0;
        let in_reach =
            |parabola: &Parabola| (0.0..1.0).contains(&((parabola.vertex.length - c.length) / step_length));
        if let Some(parabola) = Parabola::through(a, b, c).filter(in_reach) {
            let vertex = at(parabola.vertex.length);
            return if vertex.value <= c.value {
                parabola.confirm(vertex)
            } else {
                refine(at, [b, c, vertex], to_beat)
            };
        }
        a = b;
        b = c;
    }
    b.into()
}

/// Narrows a bracket, whose middle `b` is its lowest, until it has a value under `to_beat`.
fn refine(at: Line, [mut a, b, mut c]: [Sample; 3], to_beat: f64) -> Found {
    for _ in 0..MAX_TRIALS {
        let Some(parabola) = Parabola::through(a, b, c) else { break };
        let offset = parabola.vertex.length - b.length;
        if offset.abs() <= LENGTH_TOLERANCE * (c.length - a.length).abs() {
            break;
        }
        let vertex = at(parabola.vertex.length);
        if vertex.value <= b.value {
            return parabola.confirm(vertex);
        }
        if b.value < to_beat {
            break;
        }
        if offset * (a.length - b.length) > 0.0 { a = vertex } else { c = vertex }
    }
    b.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_search_is_exact_on_a_parabola_whatever_the_step() {
        let at = &mut |length: f64| Sample { length, value: 1.0 + (length - 3.0).powi(2) };
        let start = at(0.0);
        for step_length in [0.013, 0.7, 5.0, 80.0] {
            let known = at(step_length);
            let through = search_through(at, start, known, 0.4).unwrap();
            let behind = search_both_ways(&mut |length| Sample { length, ..at(-length) }, start, step_length);
            assert!(through.quadratic && behind.quadratic);
            for minimum in [
                cross_valley(at, start, -6.0, step_length).length / 2.0,
                search_downhill(at, start, -6.0, step_length).unwrap(),
                through.lowest.length,
                -behind.lowest.length,
            ] {
                assert!((minimum - 3.0).abs() < 1e-9, "{minimum} with a step of {step_length}");
            }
        }
    }
}
