//! Trains one kind of dynamics in stages: one step ahead, and then on ever longer runs of its own.

use std::ops::Range;
use std::time::Instant;

use super::NARX;
use super::orders::Products;
use super::records::{Records, cut, steps};
use super::simulation::{Dynamics, SimulationError, measured};
use crate::error::{Error, Result};
use crate::model::{Series, SeriesErrors};
use crate::network::{Shape, starting_weights};
use crate::optimize::{Driver, LeastSquares, Limits, Outcome, Solver};
use crate::random::{Stream, generator};

/// Each stage's steps in a segment, and its iterations. A long run from a poor start would diverge.
pub const STAGES: [(usize, usize); 4] = [(1, 25), (10, 15), (60, 15), (300, 30)];
/// The decay on the hidden network, in error variances. Errors along a run repeat each other, so it
/// grows as the root of the run's length.
const DECAY: f64 = 40.0;
/// How much more firmly than that the linear path is held to the best linear model, as a root.
const ANCHORING: f64 = 10.0;
/// The multiply-adds of a curvature matrix, which limit the steps that a large network trains on.
const MATRIX_COST: usize = 400_000_000;
/// The most times that a short record is cut into runs, each time at other steps.
const COPIES: usize = 3;

/// Lags, and the hidden layers beside the linear path; none for a linear model.
#[derive(Clone)]
pub struct Kind {
    pub series: Series,
    pub hidden: Vec<usize>,
}

pub struct Bench<'a> {
    pub narx: &'a NARX,
    pub records: &'a Records,
    pub started: Instant,
}

impl Bench<'_> {
    pub fn dynamics(&self, kind: &Kind) -> Dynamics {
        let outputs = self.records.outputs.len();
        let taps = kind.series.taps(self.records.outputs.len());
        let network =
            |hidden: &[usize]| (1.0, Shape::new(taps.len(), hidden, outputs, self.narx.options.activation));
        let networks = [network(&[])]
            .into_iter()
            .chain((!kind.hidden.is_empty()).then(|| network(&kind.hidden)))
            .collect();
        Dynamics { networks, taps }
    }

    /// The best linear model of one step, beside a random network that adds next to nothing yet.
    pub fn start(&self, dynamics: &Dynamics, stretches: &[Range<usize>], index: usize) -> Vec<f64> {
        let mut weights = Products::new(self.records, &dynamics.taps, stretches).fit(|_| true).0;
        for (_, shape) in &dynamics.networks[1..] {
            let mut own =
                starting_weights(shape, &mut generator(self.narx.options.seed, Stream::Start, index));
            crate::simd::vectors::scale(&mut own[shape.span(shape.layers.len() - 1)], 1e-3);
            weights.extend(own);
        }
        weights
    }

    /// Whether a share of the fit's time is gone, or it is cancelled.
    pub fn is_over(&self, share: f64) -> bool {
        self.narx.cancel.is_cancelled()
            || self
                .narx
                .options
                .max_time
                .is_some_and(|seconds| self.started.elapsed().as_secs_f64() > share * seconds)
    }

    /// Trains on at most `most` steps. `None` if the run diverges from the start.
    pub fn train(
        &self,
        dynamics: &Dynamics,
        weights: &[f64],
        stretches: &[Range<usize>],
        stage: usize,
        most: usize,
    ) -> Result<Option<Outcome>> {
        let options = &self.narx.options;
        let (length, iterations) = STAGES[stage];
        let affordable = MATRIX_COST / (dynamics.outputs() * weights.len() * weights.len());
        let most = most.min(affordable.max(10 * weights.len()));
        // Runs that all began at the same few steps would teach nothing of how to begin elsewhere.
        let copies = (most / steps(stretches)).clamp(1, COPIES.min(length));
        let shifted = |copy: usize| {
            let halves = stretches.iter().flat_map(|own| {
                let middle = own.start + copy * length.min(own.len()) / copies;
                [own.start..middle, middle..own.end]
            });
            cut(&halves.filter(|half| !half.is_empty()).collect::<Vec<_>>(), length, most)
        };
        let segments: Vec<_> = (0..copies).flat_map(shifted).collect();
        let measured = measured(self.records, &segments);
        let simulated = dynamics.simulate(weights, self.records, &segments);
        let variance = simulated.iter().zip(&measured).map(|(a, b)| (a - b).powi(2)).sum::<f64>()
            / measured.len() as f64;
        let decay = options.alpha.unwrap_or(DECAY * copies as f64 * variance * (length as f64).sqrt());
        let mut decay_roots = vec![decay.sqrt(); weights.len()];
        // Left free, the linear path would trade off against the network, and be unstable on its own.
        let mut anchors = Products::new(self.records, &dynamics.taps, stretches).fit(|_| true).0;
        decay_roots[..anchors.len()].fill(if dynamics.networks.len() > 1 {
            ANCHORING * decay.sqrt()
        } else {
            0.0
        });
        anchors.resize(weights.len(), 0.0);
        let error = LeastSquares(SimulationError {
            dynamics,
            records: self.records,
            segments: &segments,
            measured,
            anchors,
            decay_roots,
        });
        let solver = options.solver.unwrap_or(Solver::Lm);
        let usual = if solver.is_second_order() { iterations } else { 10 * iterations };
        let limits = Limits {
            max_iter: options.max_iter.unwrap_or(usual),
            max_time: options.max_time,
            tolerance: options.tol.unwrap_or(1e-2),
            ..Limits::default()
        };
        let driver = Driver::new(limits)
            .with_settings(options.settings)
            .started_at(self.started)
            .cancel_on(self.narx.cancel.clone());
        match driver.minimize(&error, solver, weights) {
            Err(Error::NotFiniteAtStart | Error::Cancelled) => Ok(None),
            other => other.map(|mut outcome| {
                outcome.history.iter_mut().for_each(|state| state.loss /= error.0.measured.len() as f64);
                Some(outcome)
            }),
        }
    }
}

/// Each standardised output's sums of squared errors, which are NaN after divergence.
#[derive(Clone, Default)]
pub struct Squares {
    /// One step ahead, running free, and the same two for the naive forecast.
    sums: Vec<[f64; 4]>,
    steps: usize,
}

impl Squares {
    /// Free runs take `horizon` steps, or else whole stretches.
    pub fn new(
        dynamics: &Dynamics,
        weights: &[f64],
        records: &Records,
        stretches: &[Range<usize>],
        horizon: Option<usize>,
    ) -> Self {
        let mut sums = vec![[0.0; 4]; dynamics.outputs()];
        for (kind, length) in [1, horizon.unwrap_or(usize::MAX)].into_iter().enumerate() {
            let segments = cut(stretches, length, usize::MAX);
            let simulated = dynamics.simulate(weights, records, &segments);
            let rows =
                segments.iter().flat_map(|segment| segment.clone().map(move |row| (row, segment.start - 1)));
            for ((row, known), simulated) in rows.zip(simulated.chunks(sums.len())) {
                for ((sums, column), simulated) in sums.iter_mut().zip(&records.outputs).zip(simulated) {
                    sums[kind] += (simulated - column[row]).powi(2);
                    sums[kind + 2] += (column[known] - column[row]).powi(2);
                }
            }
        }
        Self { sums, steps: steps(stretches) }
    }

    pub fn joined(mut self, other: &Self) -> Self {
        self.sums.resize(other.sums.len(), [0.0; 4]);
        self.sums
            .iter_mut()
            .flatten()
            .zip(other.sums.iter().flatten())
            .for_each(|(sum, other)| *sum += other);
        Self { steps: self.steps + other.steps, ..self }
    }

    /// A geometric mean of the errors, in which the free run counts most; infinite after divergence.
    pub fn score(&self) -> f64 {
        let logarithm = |sum: f64| (sum / self.steps as f64 + 1e-14).ln();
        let mean =
            self.sums.iter().map(|sums| 0.25 * logarithm(sums[0]) + 0.75 * logarithm(sums[1])).sum::<f64>()
                / self.sums.len() as f64;
        (0.5 * mean).exp().min(f64::INFINITY)
    }

    /// `spreads` turn them into the user's units.
    pub fn errors(&self, spreads: impl Iterator<Item = f64>) -> Vec<SeriesErrors> {
        let of_output = |(sums, spread): (&[f64; 4], f64)| {
            let rmse =
                |sum: f64| Some(spread * (sum / self.steps as f64).sqrt()).filter(|rmse| rmse.is_finite());
            let [one_step, free_run, naive_one_step, naive_free_run] = sums.map(rmse);
            SeriesErrors { one_step, free_run, naive_one_step, naive_free_run }
        };
        self.sums.iter().zip(spreads).map(of_output).collect()
    }
}
