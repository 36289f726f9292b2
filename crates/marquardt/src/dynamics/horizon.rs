//! How a series model's error grows along a free run, from which its intervals are made.

use std::ops::Range;

use super::context::SeriesContext;
use super::selection::SeriesCandidate;
use crate::data::{Stretches, step_count};
use crate::model::Simulation;

/// So many runs take about as long as one, since they fill the lanes of vectors: two of AVX-512's, or four of AVX2's.
const RUNS_PER_LONE_RUN: usize = 16;

/// Each standardised output's RMSE by the steps into a free run on held-out time, made never to fall.
pub fn rmse_by_horizon(context: &SeriesContext, candidate: &SeriesCandidate) -> Vec<Vec<f64>> {
    let SeriesContext { records, folds, .. } = context;
    let policy = context.policy();
    let architecture = &candidate.architecture;
    let outputs = records.outputs.len();
    let longest_block = folds.iter().flat_map(|fold| &fold.held_out).map(Range::len).max().unwrap_or(1);
    let horizon = longest_block.div_ceil(policy.horizons_per_block).min(policy.longest_horizon);
    let origins_in_time =
        (context.steps_in_time(&architecture.taps) / horizon).saturating_mul(RUNS_PER_LONE_RUN);
    let origins = policy.horizon_origins.min(origins_in_time);

    // For each step into a run, and each output.
    let mut squares = vec![0.0; horizon * outputs];
    let mut counts = vec![0.0; horizon * outputs];
    for (restart, fold) in candidate.restarts.iter().zip(folds.iter().cycle()) {
        let runs = runs_from_origins(&fold.held_out, horizon, origins);
        let networks = architecture.with_weights(&restart.trained.weights);
        let simulated = Simulation { taps: &architecture.taps, networks: &networks }.run(records, &runs);
        let cells = runs.iter().flat_map(|run| 0..run.len() * outputs);
        for ((cell, simulated), measured) in cells.zip(simulated).zip(records.measured(&runs)) {
            if simulated.is_finite() {
                squares[cell] += (simulated - measured).powi(2);
                counts[cell] += 1.0;
            }
        }
    }
    let of_output = |output: usize| {
        let mut highest = 0.0f64;
        let rising = |cell: usize| {
            highest = highest.max((squares[cell] / counts[cell]).sqrt());
            highest
        };
        (output..squares.len()).step_by(outputs).map(rising).collect()
    };
    (0..outputs).map(of_output).collect()
}

/// Runs of up to `length` steps, from about so many evenly spaced `origins`.
fn runs_from_origins(stretches: &[Range<usize>], length: usize, origins: usize) -> Stretches {
    let runs = stretches
        .iter()
        .flat_map(|stretch| stretch.clone().map(|start| start..stretch.end.min(start + length)));
    runs.step_by(step_count(stretches).div_ceil(origins)).collect()
}
