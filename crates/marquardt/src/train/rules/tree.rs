//! Grows one tree of rules, towards the Newton step of a loss.
//!
//! With G and H the sums of the loss's first and second derivatives in some rows, their step is −G/(H + λ), and it gains
//! G²/(H + λ) (Chen and Guestrin 2016). A gate is split where that gains most, among one random cut in each feature
//! (Geurts, Ernst and Wehenkel 2006). Random cuts average into smooth functions, and need no histograms.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u8x16};
use rand::RngExt;

use super::bins::{Bins, LANES};
use crate::network::Rule;
use crate::policy::RulePolicy;
use crate::random::Random;
use crate::simd::vectorized;

/// The longest Newton step. A rare class has next to no curvature, and its own would overshoot by far.
const LONGEST_STEP: f32 = 4.0;

/// Of a very wide table, a gate tries only a random run of so many blocks of features.
const MOST_BLOCKS: usize = 16;

/// The loss's first and second derivative by one output, in one row or summed over several.
pub type Derivatives = [f32; 2];

pub struct Tree {
    pub rules: Vec<Rule>,
    /// What it adds to the biases, and then each rule's weights.
    pub weights: Vec<f64>,
}

pub struct Grower<'a> {
    pub bins: &'a Bins,
    /// For each output, every row's.
    pub derivatives: &'a [Vec<Derivatives>],
    /// For each output, every row's value. The tree is added to them as if its steps were sharp.
    pub outputs: &'a mut [Vec<f32>],
    pub random: &'a mut Random,
    pub policy: &'a RulePolicy,
}

/// The rows with a higher bin than `bin` in one of the binned features.
#[derive(Clone, Copy)]
struct Cut {
    feature: usize,
    bin: u8,
}

impl Grower<'_> {
    /// `rows` are left in another order.
    pub fn grow(&mut self, rows: &mut [u32], depth: usize) -> Tree {
        let mut tree = Tree { rules: Vec::new(), weights: Vec::new() };
        let biases = self.split(&mut tree, 0, rows, depth);
        tree.weights.splice(..0, biases);
        tree
    }

    /// Adds the rules under a gate, whose `rows` are given. Returns the outputs of its lowest leaf, which the caller is
    /// to give to the whole gate: each rule then adds what its upper side has more.
    fn split(&mut self, tree: &mut Tree, gate: usize, rows: &mut [u32], depth: usize) -> Vec<f64> {
        let totals: Vec<Derivatives> = self.derivatives.iter().map(|all| total(all, rows)).collect();
        let Some(cut) = (if depth > 0 && rows.len() > 1 { self.best_cut(rows, &totals) } else { None })
        else {
            return self.leaf(rows, &totals);
        };
        let index = tree.rules.len();
        let [from, to] = self.bins.steps[cut.feature][usize::from(cut.bin)];
        tree.rules.push(Rule { gate, feature: self.bins.features[cut.feature], from, to });
        let first_weight = tree.weights.len();
        tree.weights.resize(first_weight + totals.len(), 0.0);

        let (below, above) = self.partition(rows, cut);
        let of_below = self.split(tree, 2 * index + 1, below, depth - 1);
        let of_above = self.split(tree, 2 * index + 2, above, depth - 1);
        for (output, (above, below)) in of_above.iter().zip(&of_below).enumerate() {
            tree.weights[first_weight + output] = above - below;
        }
        of_below
    }

    fn leaf(&mut self, rows: &[u32], totals: &[Derivatives]) -> Vec<f64> {
        let mut steps = Vec::new();
        for (outputs, [slope, curvature]) in self.outputs.iter_mut().zip(totals) {
            let newton = -slope / (curvature + self.policy.decay as f32);
            let step = self.policy.rate as f32 * newton.clamp(-LONGEST_STEP, LONGEST_STEP);
            for &row in rows {
                outputs[row as usize] += step;
            }
            steps.push(f64::from(step));
        }
        steps
    }

    /// `None` if no cut gains anything.
    fn best_cut(&mut self, rows: &[u32], totals: &[Derivatives]) -> Option<Cut> {
        let decay = self.policy.decay as f32;
        let gain = |slope: f32, curvature: f32| slope * slope / (curvature.max(0.0) + decay);
        let mut best = None;
        let mut best_gain: f32 = totals.iter().map(|&[slope, curvature]| gain(slope, curvature)).sum();
        let count = self.bins.blocks.len();
        let first = if count > MOST_BLOCKS { self.random.random_range(0..count) } else { 0 };
        for (index, block) in
            self.bins.blocks.iter().enumerate().cycle().skip(first).take(count.min(MOST_BLOCKS))
        {
            let [lowest, highest] = ranges(block, rows);
            let draws: [u8; LANES] = self.random.random();
            let bins: [u8; LANES] = std::array::from_fn(|lane| {
                let choices = u16::from(highest[lane] - lowest[lane]);
                lowest[lane] + (u16::from(draws[lane]) * choices / 256) as u8
            });
            let mut gains = [0.0; LANES];
            for (derivatives, [slope, curvature]) in self.derivatives.iter().zip(totals) {
                let [slopes, curvatures] = sums_above(block, rows, &bins, derivatives);
                for lane in 0..LANES {
                    let below = gain(slope - slopes[lane], curvature - curvatures[lane]);
                    gains[lane] += below + gain(slopes[lane], curvatures[lane]);
                }
            }
            for lane in 0..LANES {
                if highest[lane] > lowest[lane] && gains[lane] > best_gain {
                    best = Some(Cut { feature: index * LANES + lane, bin: bins[lane] });
                    best_gain = gains[lane];
                }
            }
        }
        best
    }

    /// The rows below the cut, and those above it.
    fn partition<'r>(&self, rows: &'r mut [u32], cut: Cut) -> (&'r mut [u32], &'r mut [u32]) {
        let block = &self.bins.blocks[cut.feature / LANES];
        let mut below = 0;
        for index in 0..rows.len() {
            // Swapping always is faster than a branch that cannot be foreseen.
            let is_below = block[rows[index] as usize][cut.feature % LANES] <= cut.bin;
            rows.swap(index, below);
            below += usize::from(is_below);
        }
        rows.split_at_mut(below)
    }
}

fn total(derivatives: &[Derivatives], rows: &[u32]) -> Derivatives {
    let mut total = [0.0; 2];
    for &row in rows {
        let [slope, curvature] = derivatives[row as usize];
        total = [total[0] + slope, total[1] + curvature];
    }
    total
}

/// Each feature's lowest and highest bin in these rows.
fn ranges(block: &[[u8; LANES]], rows: &[u32]) -> [[u8; LANES]; 2] {
    vectorized!(simd => {
        let mut lowest = u8x16::splat(simd, u8::MAX);
        let mut highest = u8x16::splat(simd, 0);
        for &row in rows {
            let bins = u8x16::from_slice(simd, &block[row as usize]);
            lowest = lowest.min(bins);
            highest = highest.max(bins);
        }
        [*lowest, *highest]
    })
}

/// For each feature, the sums of the first and of the second derivatives in the rows that lie above its cut.
fn sums_above(
    block: &[[u8; LANES]],
    rows: &[u32],
    cuts: &[u8; LANES],
    derivatives: &[Derivatives],
) -> [[f32; LANES]; 2] {
    vectorized!(simd => {
        let widened = |bins: &[u8; LANES]| i32x16::from_fn(simd, |lane| i32::from(bins[lane]));
        let cuts = widened(cuts);
        let zeros = f32x16::splat(simd, 0.0);
        let mut slopes = zeros;
        let mut curvatures = zeros;
        for &row in rows {
            let is_above = widened(&block[row as usize]).simd_gt(cuts);
            let [slope, curvature] = derivatives[row as usize];
            slopes += is_above.select(f32x16::splat(simd, slope), zeros);
            curvatures += is_above.select(f32x16::splat(simd, curvature), zeros);
        }
        [*slopes, *curvatures]
    })
}
