//! The rows on which one tree's cuts are chosen.
//!
//! A row is drawn with a probability that grows with its gradient, and its derivatives are divided by that, so that their
//! sums stay unbiased (importance sampling; compare Ibragimov and Gusev 2019). That saves time, and since the leaves are
//! then set mostly by rows that did not choose them, they overfit less.

use rand::RngExt;

use super::derivatives::{Derivatives, chance_gain};
use crate::policy::RulePolicy;
use crate::random::Random;

/// The part of the draws that ignores the gradients, so that rows which are fitted well still show their curvature. Anything
/// from 0.02 to 0.5 does as well.
const UNIFORM_PART: f32 = 0.25;

/// It begins with no rows.
#[derive(Default)]
pub struct Sample {
    /// In order.
    pub rows: Vec<u32>,
    /// For each output, an entry for every row, of which only those of the sampled ones mean anything.
    pub derivatives: Vec<Vec<Derivatives>>,
    /// What a cut in a useless feature gains on average, on all the rows.
    pub chance_gain: f32,
}

impl Sample {
    /// Draws it anew. For each output, `derivatives` has every row's.
    pub fn draw(&mut self, derivatives: &[Vec<Derivatives>], random: &mut Random, policy: &RulePolicy) {
        let probabilities = probabilities(derivatives, policy);
        self.rows.resize(probabilities.len(), 0);
        let mut count = 0;
        for (row, &probability) in probabilities.iter().enumerate() {
            // Writing every row is faster than a branch that cannot be foreseen.
            self.rows[count] = row as u32;
            count += usize::from(random.random::<f32>() < probability);
        }
        self.rows.truncate(count);

        self.derivatives.resize_with(derivatives.len(), || vec![[0.0; 2]; probabilities.len()]);
        for (weighted, all) in self.derivatives.iter_mut().zip(derivatives) {
            for row in self.rows.iter().map(|&row| row as usize) {
                weighted[row] = all[row].map(|derivative| derivative / probabilities[row]);
            }
        }
        self.chance_gain = chance_gain(derivatives);
    }
}

/// Each row's probability of being drawn.
fn probabilities(derivatives: &[Vec<Derivatives>], policy: &RulePolicy) -> Vec<f32> {
    let mut squares = vec![0.0f32; derivatives[0].len()];
    for of_output in derivatives {
        for (square, [slope, _]) in squares.iter_mut().zip(of_output) {
            *square += slope * slope;
        }
    }
    let lengths = Vec::from_iter(squares.into_iter().map(f32::sqrt));
    let mean_length = (lengths.iter().sum::<f32>() / lengths.len() as f32).max(f32::MIN_POSITIVE);
    let share = policy.sampled_share as f32;
    let probability = |length: f32| share * (UNIFORM_PART + (1.0 - UNIFORM_PART) * length / mean_length);
    lengths.into_iter().map(|length| probability(length).min(1.0)).collect()
}

#[cfg(test)]
mod tests {
    use super::super::derivatives::totals;
    use super::*;
    use crate::random::{Stream, generator};

    #[test]
    fn a_sample_keeps_the_large_gradients_and_the_sums_of_all() {
        let slope = |row: usize| if row.is_multiple_of(100) { 50.0 } else { 0.5 };
        let all = [Vec::from_iter((0..100_000).map(|row| [slope(row), 1.0]))];
        let mut sample = Sample::default();
        sample.draw(&all, &mut generator(0, Stream::Cuts, 0), &RulePolicy::default());
        assert!(sample.rows.len() < 40_000);
        assert_eq!(sample.rows.iter().filter(|&&row| row.is_multiple_of(100)).count(), 1000);
        let [slopes, curvatures] = totals(&sample.derivatives, &sample.rows)[0];
        assert!((slopes / 99_500.0 - 1.0).abs() < 0.03 && (curvatures / 100_000.0 - 1.0).abs() < 0.03);
    }
}
