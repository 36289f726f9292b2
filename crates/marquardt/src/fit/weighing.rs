//! Shares out an ensemble's prediction among its kinds of network, by their errors on held-out rows.

use super::member::Member;
use crate::network::{Loss, balanced_loss};
use crate::tiles::{Field, Rows, TileRows, Tiles};

/// Kinds that would get less than this share of the best one's are dropped.
const NEGLIGIBLE: f64 = 0.1;
/// Shares go as the loss to the power of minus this times the root of the rows that were judged, since a
/// ratio of losses means more the more rows it comes from.
const SHARPNESS: f64 = 0.2;
/// However many rows a few groups or blocks of time have, they tell no more than this many independent ones.
const DEPENDENT_ROWS: usize = 100;
/// With Huber's loss, errors count up to this many thresholds.
const LARGEST_ERROR: f64 = 5.0;

/// Networks of one shape, each with its outputs on the rows that it held out. The nth of every kind
/// holds out the same rows.
pub type Kind<'a> = Vec<(Member<'a>, Vec<f64>)>;

/// Each kind's loss on the folds that all of them have held out.
pub fn losses(kinds: &[Kind]) -> Vec<f64> {
    let folds = kinds.iter().map(Vec::len).min().unwrap_or(0);
    let parts: Vec<_> = kinds[0][..folds].iter().map(|(member, _)| member.judged_on()).collect();
    let tiles = Tiles::new(&parts[0].plain, parts.iter().flat_map(|part| part.rows.iter()).collect::<Rows>());
    let mut criterion = kinds[0][0].0.plan.criterion.clone();
    for (member, _) in kinds.iter().flatten() {
        let own = &member.tuning.criterion.thresholds;
        criterion
            .thresholds
            .iter_mut()
            .zip(own)
            .for_each(|(threshold, own)| *threshold = threshold.min(*own));
    }
    let loss = |kind: &Kind| {
        let mut outputs: Vec<f64> = kind[..folds].iter().flat_map(|(_, outputs)| outputs).copied().collect();
        if criterion.loss == Loss::Huber {
            limit_errors(&mut outputs, &tiles, &criterion.thresholds);
        }
        balanced_loss(&criterion.totals(&tiles, &outputs)).min(f64::MAX)
    };
    kinds.iter().map(loss).collect()
}

/// Moves outputs to within a few thresholds of their targets. Every kind misses an outlier by as much, and that
/// would make all their losses alike.
fn limit_errors(outputs: &mut [f64], tiles: &Tiles<f64>, thresholds: &[f64]) {
    for (row, outputs) in tiles.rows().iter().zip(outputs.chunks_mut(thresholds.len())) {
        for (index, (output, threshold)) in outputs.iter_mut().zip(thresholds).enumerate() {
            let mut target = [0.0];
            tiles.source().read(Field::Target(index), &TileRows::Run(row..row + 1), &mut target);
            let reach = LARGEST_ERROR * threshold;
            // Where the target is a gap, these keep the output.
            *output = output.max(target[0] - reach).min(target[0] + reach);
        }
    }
}

/// Each kind's share, not yet scaled to sum to 1.
pub fn shares(kinds: &[Kind]) -> Vec<f64> {
    let losses = losses(kinds);
    let best = losses.iter().copied().fold(f64::INFINITY, f64::min);
    let rows: usize = kinds[0][..kinds.iter().map(Vec::len).min().unwrap_or(0)]
        .iter()
        .map(|(member, _)| member.judged_on().rows.count())
        .sum();
    let rows = if kinds[0][0].0.setting.structure.is_some() { rows.min(DEPENDENT_ROWS) } else { rows };
    let sharpness = SHARPNESS * (rows as f64).sqrt();
    losses
        .iter()
        .map(|loss| (best / loss).powf(sharpness))
        .map(|share| if share < NEGLIGIBLE { 0.0 } else { share })
        .collect()
}
