//! Grows one tree of rules, towards the Newton step of a loss.
//!
//! With G and H the sums of the loss's first and second derivatives in some rows, their step is −G/(H + λ), and it gains
//! G²/(H + λ) (Chen and Guestrin 2016). A gate is split where that gains most, among one random cut in each feature
//! (Geurts, Ernst and Wehenkel 2006). Random cuts average into smooth functions, and need no histograms. But they would blur
//! a true threshold, so a cut that gains far more than chance is moved to its feature's best place.
//!
//! Cuts are chosen on a sample of the rows. They are moved, and the leaves are set, on all.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u16x16};
use rand::RngExt;

use super::bins::{Bin, Bins, LANES, Step, middle};
use super::derivatives::{Derivatives, sum, totals};
use super::sample::Sample;
use crate::network::Rule;
use crate::policy::RulePolicy;
use crate::random::Random;
use crate::simd::vectorized;
use crate::stats::argmax;

/// The longest Newton step. A rare class has next to no curvature, and its own would overshoot by far.
const LONGEST_STEP: f32 = 4.0;

/// A threshold may lie at any cut whose gain is within so many chance gains of the best: two standard errors, squared.
const PLAUSIBLE_DROP_IN_GAIN: f64 = 4.0;

/// Of a very wide table, a gate tries only a random run of so many blocks of features, which bounds its cost.
const MOST_BLOCKS: usize = 16;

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
    pub sample: &'a Sample,
    pub random: &'a mut Random,
    pub policy: &'a RulePolicy,
}

/// The rows with a higher bin than `bin` in one of the binned features.
#[derive(Clone, Copy)]
struct Cut {
    feature: usize,
    bin: Bin,
    step: Step,
}

/// A node of a tree: the rows that its gate lets through.
struct Node {
    gate: usize,
    depth: usize,
    rows: Vec<u32>,
    /// Those of them that are in the sample.
    sampled: Vec<u32>,
}

impl Grower<'_> {
    pub fn grow(&mut self) -> Tree {
        let mut tree = Tree { rules: Vec::new(), weights: Vec::new() };
        let rows = Vec::from_iter(0..self.outputs[0].len() as u32);
        let biases =
            self.split(&mut tree, Node { gate: 0, depth: 0, rows, sampled: self.sample.rows.clone() });
        tree.weights.splice(..0, biases);
        tree
    }

    /// Adds the rules under a node. Returns the outputs of its lowest leaf, which the caller is to give to the whole node:
    /// each rule then adds what its upper side has more.
    fn split(&mut self, tree: &mut Tree, node: Node) -> Vec<f64> {
        let Some(cut) = self.best_cut(&node) else { return self.leaf(&node.rows) };
        let index = tree.rules.len();
        let [from, to] = cut.step;
        tree.rules.push(Rule { gate: node.gate, feature: self.bins.features[cut.feature], from, to });
        let first_weight = tree.weights.len();
        tree.weights.resize(first_weight + self.outputs.len(), 0.0);

        let depth = node.depth + 1;
        let (below, above) = self.partition(&node.rows, cut);
        let (sampled_below, sampled_above) = self.partition(&node.sampled, cut);
        let of_below =
            self.split(tree, Node { gate: 2 * index + 1, depth, rows: below, sampled: sampled_below });
        let of_above =
            self.split(tree, Node { gate: 2 * index + 2, depth, rows: above, sampled: sampled_above });
        for (output, (above, below)) in of_above.iter().zip(&of_below).enumerate() {
            tree.weights[first_weight + output] = above - below;
        }
        of_below
    }

    fn leaf(&mut self, rows: &[u32]) -> Vec<f64> {
        let mut steps = Vec::new();
        for (outputs, [slope, curvature]) in self.outputs.iter_mut().zip(totals(self.derivatives, rows)) {
            let newton = -slope / (curvature + self.policy.decay as f32);
            let step = self.policy.rate as f32 * newton.clamp(-LONGEST_STEP, LONGEST_STEP);
            for &row in rows {
                outputs[row as usize] += step;
            }
            steps.push(f64::from(step));
        }
        steps
    }

    /// The gain of rows with these derivatives, if they get a leaf of their own.
    fn gain(&self, [slope, curvature]: Derivatives) -> f32 {
        slope * slope / (curvature.max(0.0) + self.policy.decay as f32)
    }

    /// The same of two leaves, for a `part` of some rows and for the rest.
    fn gain_of_two(&self, part: Derivatives, total: Derivatives) -> f32 {
        self.gain(part) + self.gain([total[0] - part[0], total[1] - part[1]])
    }

    /// `None` if the node is to be a leaf.
    fn best_cut(&mut self, node: &Node) -> Option<Cut> {
        let rows = &node.sampled;
        if node.depth == self.policy.depth || rows.len() < 2 {
            return None;
        }
        let totals = totals(&self.sample.derivatives, rows);
        let uncut_gain: f32 = totals.iter().map(|&total| self.gain(total)).sum();
        let mut best = None;
        let mut best_gain = uncut_gain;
        let count = self.bins.blocks.len();
        let first = if count > MOST_BLOCKS { self.random.random_range(0..count) } else { 0 };
        for (index, block) in
            self.bins.blocks.iter().enumerate().cycle().skip(first).take(count.min(MOST_BLOCKS))
        {
            let [lowest, highest] = ranges(block, rows);
            let draws: [u16; LANES] = self.random.random();
            let bins: [Bin; LANES] = std::array::from_fn(|lane| {
                let choices = u32::from(highest[lane] - lowest[lane]);
                lowest[lane] + ((u32::from(draws[lane]) * choices) >> u16::BITS) as Bin
            });
            let mut gains = [0.0; LANES];
            for (derivatives, &total) in self.sample.derivatives.iter().zip(&totals) {
                let [slopes, curvatures] = sums_above(block, rows, &bins, derivatives);
                for lane in 0..LANES {
                    gains[lane] += self.gain_of_two([slopes[lane], curvatures[lane]], total);
                }
            }
            for lane in 0..LANES {
                if highest[lane] > lowest[lane] && gains[lane] > best_gain {
                    best = Some((index * LANES + lane, bins[lane]));
                    best_gain = gains[lane];
                }
            }
        }
        let (feature, bin) = best?;
        let steps = &self.bins.steps[feature];
        let is_clear = best_gain - uncut_gain > self.policy.clear_gain as f32 * self.sample.chance_gain;
        if is_clear && steps.len() > 1 {
            return Some(self.best_of_feature(feature, &node.rows));
        }
        Some(Cut { feature, bin, step: steps[usize::from(bin)] })
    }

    /// Its step is no wider than the rows leave its place uncertain.
    fn best_of_feature(&self, feature: usize, rows: &[u32]) -> Cut {
        let gains = self.gains_of_feature(feature, rows);
        let first = argmax(gains[..].into());
        // Cuts with no rows between them tie.
        let ties = gains[first..].iter().take_while(|&&gain| gain == gains[first]).count();
        let best = first + ties / 2;
        let least = gains[best] - PLAUSIBLE_DROP_IN_GAIN * f64::from(self.sample.chance_gain);
        let below = (0..best).rev().find(|&bin| gains[bin] < least);
        let above = (best..gains.len()).find(|&bin| gains[bin] < least);
        let steps = &self.bins.steps[feature];
        let step = match (below, above) {
            (Some(below), Some(above)) => narrowed(steps[best], middle(steps[above]) - middle(steps[below])),
            _ => steps[best],
        };
        Cut { feature, bin: best as Bin, step }
    }

    /// That of each of its cuts.
    fn gains_of_feature(&self, feature: usize, rows: &[u32]) -> Vec<f64> {
        let block = &self.bins.blocks[feature / LANES];
        let mut gains = vec![0.0; self.bins.steps[feature].len()];
        for (derivatives, total) in self.derivatives.iter().zip(totals(self.derivatives, rows)) {
            let mut histogram = vec![[0.0; 2]; gains.len() + 1];
            for &row in rows {
                let bin = usize::from(block[row as usize][feature % LANES]);
                histogram[bin] = sum(histogram[bin], derivatives[row as usize]);
            }
            let mut below = [0.0; 2];
            for (gain, in_bin) in gains.iter_mut().zip(histogram) {
                below = sum(below, in_bin);
                *gain += f64::from(self.gain_of_two(below, total));
            }
        }
        gains
    }

    /// The rows below the cut, and those above it. Both stay in order, in which memory is read fastest.
    fn partition(&self, rows: &[u32], cut: Cut) -> (Vec<u32>, Vec<u32>) {
        let block = &self.bins.blocks[cut.feature / LANES];
        let mut below = rows.to_vec();
        let mut above = rows.to_vec();
        let mut count_below = 0;
        for (index, &row) in rows.iter().enumerate() {
            // Writing to both sides is faster than a branch that cannot be foreseen.
            below[count_below] = row;
            above[index - count_below] = row;
            count_below += usize::from(block[row as usize][cut.feature % LANES] <= cut.bin);
        }
        below.truncate(count_below);
        above.truncate(rows.len() - count_below);
        (below, above)
    }
}

/// The same step, but no wider than half the `distance` between the nearest cuts that are clearly worse.
fn narrowed(step: Step, distance: f64) -> Step {
    let [from, to] = step;
    let width = (to - from).min(0.5 * distance);
    [middle(step) - 0.5 * width, middle(step) + 0.5 * width]
}

/// Each feature's lowest and highest bin in these rows.
fn ranges(block: &[[Bin; LANES]], rows: &[u32]) -> [[Bin; LANES]; 2] {
    vectorized!(simd => {
        let mut lowest = u16x16::splat(simd, Bin::MAX);
        let mut highest = u16x16::splat(simd, 0);
        for &row in rows {
            let bins = u16x16::from_slice(simd, &block[row as usize]);
            lowest = lowest.min(bins);
            highest = highest.max(bins);
        }
        [*lowest, *highest]
    })
}

/// For each feature, the sums of the first and of the second derivatives in the rows that lie above its cut.
fn sums_above(
    block: &[[Bin; LANES]],
    rows: &[u32],
    cuts: &[Bin; LANES],
    derivatives: &[Derivatives],
) -> [[f32; LANES]; 2] {
    vectorized!(simd => {
        // AVX2 compares only signed numbers in one instruction.
        let widened = |bins: &[Bin; LANES]| i32x16::from_fn(simd, |lane| i32::from(bins[lane].cast_signed()));
        let cuts = widened(cuts);
        let zeros = f32x16::splat(simd, 0.0);
        let ones = f32x16::splat(simd, 1.0);
        let mut slopes = zeros;
        let mut curvatures = zeros;
        for &row in rows {
            let is_above = widened(&block[row as usize]).simd_gt(cuts).select(ones, zeros);
            let [slope, curvature] = derivatives[row as usize];
            slopes = is_above.mul_add(slope, slopes);
            curvatures = is_above.mul_add(curvature, curvatures);
        }
        [*slopes, *curvatures]
    })
}
