//! Features as the numbers of their bins, and the steps that may stand between those.

use crate::policy::RulePolicy;
use crate::tiles::Field;
use crate::train::Subset;

/// Features that are looked at together.
pub const LANES: usize = 16;
/// A sharp threshold can be misplaced by half a bin's rows.
const MOST_BINS: usize = 1024;
/// Rows that are enough to place that many bins.
const SAMPLE_ROWS: usize = 4 * MOST_BINS;

/// The number of a bin.
pub type Bin = u16;

/// A step, by the values at which it is 0 and 1. Two bins meet at its middle.
pub type Step = [f64; 2];

pub fn middle([from, to]: Step) -> f64 {
    from.midpoint(to)
}

pub struct Bins {
    /// The features that vary, some perhaps more than once.
    pub features: Vec<usize>,
    /// For each of those, the step above each bin but the last.
    pub steps: Vec<Vec<Step>>,
    /// For each [`LANES`] of them, every row's bins.
    pub blocks: Vec<Vec<[Bin; LANES]>>,
}

/// One feature's steps, and every row's bin.
struct Binned {
    feature: usize,
    steps: Vec<Step>,
    of_rows: Vec<Bin>,
}

impl Bins {
    pub fn new(rows: &Subset, features: &[usize], policy: &RulePolicy) -> Self {
        let source = rows.encoded.source(rows.encoded.features.plain_width);
        let sample = rows.rows.sample(SAMPLE_ROWS, 0);
        // Of n rows, a threshold's rank is uncertain by about √n.
        let reach = policy.softness * sample.count() as f64 / (rows.count() as f64).sqrt();
        let mut bins = Self { features: Vec::new(), steps: Vec::new(), blocks: Vec::new() };
        let binned = |&feature: &usize| {
            let steps = steps(sample.read(&source, Field::Input(feature)), reach as usize);
            let middles = Vec::from_iter(steps.iter().copied().map(middle));
            let bin = |value: f64| middles.partition_point(|&middle| middle < value) as Bin;
            let of_rows = Vec::from_iter(rows.rows.read(&source, Field::Input(feature)).into_iter().map(bin));
            Binned { feature, steps, of_rows }
        };
        let varying = Vec::from_iter(features.iter().map(binned).filter(|binned| !binned.steps.is_empty()));
        // A gate tries one cut in each, so few features are listed more than once.
        let repeats = varying.iter().filter(|binned| binned.steps.len() > 1).cycle();
        let repeats = repeats.take(policy.fewest_cuts.saturating_sub(varying.len()));
        for Binned { feature, steps, of_rows } in varying.iter().chain(repeats) {
            let lane = bins.features.len() % LANES;
            if lane == 0 {
                bins.blocks.push(vec![[0; LANES]; rows.count()]);
            }
            let block = &mut bins.blocks[bins.features.len() / LANES];
            for (lanes, &bin) in block.iter_mut().zip(of_rows) {
                lanes[lane] = bin;
            }
            bins.features.push(*feature);
            bins.steps.push(steps.clone());
        }
        bins
    }
}

/// A step between each two neighbouring values, or where those are too many, at even ranks. It reaches as far to either
/// side as the nearer of the values that are `reach` ranks away.
fn steps(mut values: Vec<f64>, reach: usize) -> Vec<Step> {
    values.sort_unstable_by(f64::total_cmp);
    let count = values.len();
    // Single precision must still tell the two ends apart.
    let is_gap = |&rank: &usize| values[rank] - values[rank - 1] > 1e-5 * (1.0 + values[rank].abs());
    let mut ranks = Vec::from_iter((1..count).filter(is_gap));
    if ranks.len() >= MOST_BINS {
        ranks.dedup_by_key(|rank| *rank * (MOST_BINS - 1) / count);
    }
    let step = |rank: usize| {
        let middle = 0.5 * (values[rank - 1] + values[rank]);
        let below = middle - values[(rank - 1).saturating_sub(reach)];
        let above = values[(rank + reach).min(count - 1)] - middle;
        [middle - below.min(above), middle + below.min(above)]
    };
    ranks.into_iter().map(step).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_spans_its_neighbours_but_never_an_end_of_the_values() {
        assert_eq!(steps(vec![1.0, 0.0, 0.0, 1.0, 0.0], 3), [[0.0, 1.0]]);
        assert_eq!(steps(vec![0.0, 1.0, 2.0, 3.0], 1), [[0.0, 1.0], [0.0, 3.0], [2.0, 3.0]]);
        assert!(steps(vec![2.0; 5], 1).is_empty());
        assert!(steps((0..4000).map(f64::from).collect(), 5).len() < MOST_BINS);
    }
}
