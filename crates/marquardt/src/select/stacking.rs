//! Averages rivals by shares that their held-out rows decide, and measures the error of that average on rows that did
//! not decide them.

use super::ensemble_weights::HeldOutLoss;
use super::out_of_fold::OutOfFold;
use crate::parallel::Cancel;
use crate::simd::vectors::{add_scaled, dot, scale};
use crate::stats::argmax;

/// The shares that are tried are multiples of one over this.
const STEPS: usize = 10;
/// How often each share is set anew.
const SWEEPS: usize = 3;
/// A share whose log-likelihood is this far below the best counts for nothing.
const NEGLIGIBLE: f64 = 15.0;

pub struct Stacked<'a> {
    /// Each rival's, from all the folds.
    pub shares: Vec<f64>,
    /// The average on each fold, by shares from the other folds alone if there are any.
    pub folds: Vec<OutOfFold<'a>>,
}

/// `rivals` have their outputs on the same folds. `rule` gives shares from their outputs on any rows. For
/// `least_freedom`, see [`OutOfFold::mixed`].
pub fn cross_fit<'a>(
    rivals: &[Vec<OutOfFold<'a>>],
    least_freedom: f64,
    rule: impl Fn(&[OutOfFold<'a>]) -> Vec<f64>,
) -> Stacked<'a> {
    let count = rivals[0].len();
    let shares = rule(&joined(rivals, None));
    let average = |fold: usize| {
        let outputs: Vec<&OutOfFold> = rivals.iter().map(|folds| &folds[fold]).collect();
        let of_others = if count > 1 { rule(&joined(rivals, Some(fold))) } else { shares.clone() };
        OutOfFold::mixed(&outputs, &of_others, least_freedom)
    };
    Stacked { folds: (0..count).map(average).collect(), shares }
}

/// Each rival's outputs on all its folds but any that is `left_out`. At least one must remain.
pub fn joined<'a>(rivals: &[Vec<OutOfFold<'a>>], left_out: Option<usize>) -> Vec<OutOfFold<'a>> {
    let join = |folds: &Vec<OutOfFold<'a>>| {
        let others = folds.iter().enumerate().filter(|&(fold, _)| Some(fold) != left_out);
        others.map(|(_, rows)| rows.clone()).reduce(OutOfFold::joined).expect("a fold remains")
    };
    rivals.iter().map(join).collect()
}

/// The mean of the shares under their posterior, in which an average's likelihood is that of its held-out rows.
///
/// The best shares alone would follow the noise of a few rows. A share of 1 costs its rival's entry in `penalties`, as
/// minus the logarithm of a prior, so that where the rows cannot tell, the simpler rival leads.
///
/// The mean is approximated one rival at a time, with the others kept in proportion, beginning with the best alone.
/// Cancellation ends that early.
pub fn posterior_shares(
    rivals: &[OutOfFold],
    penalties: &[f64],
    loss: &HeldOutLoss,
    cancel: &Cancel,
) -> Vec<f64> {
    if rivals.len() == 1 {
        return vec![1.0];
    }
    let rows = &rivals[0].rows;
    let alone =
        |(rival, penalty): (&OutOfFold, &f64)| loss.log_likelihood(rows, rival.outputs().to_vec()) - penalty;
    let best = argmax(Vec::from_iter(rivals.iter().zip(penalties).map(alone))[..].into());
    let mut shares = Vec::from_iter((0..rivals.len()).map(|index| f64::from(index == best)));
    for _ in 0..SWEEPS {
        if cancel.is_cancelled() {
            break;
        }
        // Without this, a timid rival would earn a share merely by toning down a bold one.
        let factor = loss.logit_factor(rows, OutOfFold::mean_outputs(rivals, &shares));
        for (index, rival) in rivals.iter().enumerate() {
            let mut others = shares.clone();
            others[index] = 0.0;
            let total: f64 = others.iter().sum();
            if total < f64::EPSILON {
                continue;
            }
            scale(&mut others, total.recip());
            let of_others = OutOfFold::mean_outputs(rivals, &others);
            let more_penalty = penalties[index] - dot(&others, penalties);
            let share = posterior_mean(rivals.len() - 1, |share| {
                let mut outputs = of_others.clone();
                scale(&mut outputs, factor * (1.0 - share));
                if share > 0.0 {
                    add_scaled(&mut outputs, factor * share, rival.outputs());
                }
                loss.log_likelihood(rows, outputs) - share * more_penalty
            });
            scale(&mut others, 1.0 - share);
            others[index] = share;
            shares = others;
        }
    }
    shares
}

/// The mean of one share beside so many `others`, if every way to share is as likely as any other to begin with.
fn posterior_mean(others: usize, log_likelihood: impl Fn(f64) -> f64) -> f64 {
    let shares = Vec::from_iter((0..=STEPS).map(|step| step as f64 / STEPS as f64));
    let mut log_likelihoods = Vec::new();
    let mut best = f64::MIN;
    for value in shares.iter().copied().map(log_likelihood) {
        best = best.max(value);
        // It has one peak, so the rest count for still less.
        if value < best - NEGLIGIBLE {
            break;
        }
        log_likelihoods.push(value);
    }
    let weight = |(step, log_likelihood): (usize, &f64)| {
        // In proportion to the number of ways in which the others can share the rest.
        let ways: usize = (1..others).map(|other| STEPS - step + other).product();
        ways as f64 * (log_likelihood - best).exp()
    };
    let weights = Vec::from_iter(log_likelihoods.iter().enumerate().map(weight));
    dot(&weights, &shares[..weights.len()]) / weights.iter().sum::<f64>()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tiles::Rows;
    use crate::train::Subset;
    use crate::train::testing::Fixture;

    #[test]
    fn rows_that_tell_nothing_leave_equal_shares_and_telling_ones_decide() {
        assert!((posterior_mean(3, |_| 0.0) - 0.25).abs() < 1e-15);
        assert!((posterior_mean(3, |share| -1e4 * (share - 0.7).powi(2)) - 0.7).abs() < 1e-15);
    }

    #[test]
    fn no_fold_decides_the_shares_that_it_is_judged_by() {
        let fixture = Fixture::new(20, |x, _| x[0]);
        let encoded = fixture.encoded();
        let on_row = |row: usize, output: f64| {
            OutOfFold::of_one(Subset::new(&encoded, Rows::from_iter([row])), vec![output])
        };
        // Each rival has the lower output on one fold.
        let rivals = [vec![on_row(0, 1.0), on_row(1, 5.0)], vec![on_row(0, 2.0), on_row(1, 3.0)]];
        let lower = |rivals: &[OutOfFold]| {
            let first_is_lower = rivals[0].cases().outputs.sum() < rivals[1].cases().outputs.sum();
            vec![f64::from(first_is_lower), f64::from(!first_is_lower)]
        };
        let Stacked { shares, folds } = cross_fit(&rivals, 1.0, lower);
        assert_eq!(shares, [0.0, 1.0]);
        assert!(folds.iter().map(|fold| fold.cases().outputs.sum()).eq([2.0, 5.0]));
    }
}
