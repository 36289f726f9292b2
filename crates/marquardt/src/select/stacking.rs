//! Averages rivals by shares that their held-out rows decide, and measures the error of that average on rows that did
//! not decide them.

use super::ensemble_weights::HeldOutLoss;
use super::out_of_fold::OutOfFold;
use crate::policy::{CalibrationPolicy, StackingPolicy};

pub struct Stacked<'a> {
    /// Each rival's, from all the folds.
    pub shares: Vec<f64>,
    /// The average on each fold, by shares from the other folds alone if there are any.
    pub folds: Vec<OutOfFold<'a>>,
}

/// `rivals` have their outputs on the same folds. `rule` gives shares from their outputs on any rows.
pub fn cross_fit<'a>(
    rivals: &[Vec<OutOfFold<'a>>],
    policy: &CalibrationPolicy,
    rule: impl Fn(&[OutOfFold<'a>]) -> Vec<f64>,
) -> Stacked<'a> {
    let shares_without = |left_out: Option<usize>| {
        let joined = |folds: &Vec<OutOfFold<'a>>| {
            let others = folds.iter().enumerate().filter(|&(fold, _)| Some(fold) != left_out);
            others.map(|(_, rows)| rows.clone()).reduce(OutOfFold::joined)
        };
        rivals.iter().map(joined).collect::<Option<Vec<_>>>().map(|joined| rule(&joined))
    };
    let shares = shares_without(None).expect("there is at least one fold");
    let average = |fold: usize| {
        let outputs: Vec<&OutOfFold> = rivals.iter().map(|folds| &folds[fold]).collect();
        OutOfFold::mixed(&outputs, shares_without(Some(fold)).as_ref().unwrap_or(&shares), policy)
    };
    Stacked { folds: (0..rivals[0].len()).map(average).collect(), shares }
}

/// The mean of the shares under their posterior, in which an average's likelihood is that of its held-out rows.
///
/// The best shares alone would follow the noise of a few rows. A share of 1 costs its rival's entry in `penalties`, as
/// minus the logarithm of a prior, so that where the rows cannot tell, the simpler rival leads.
pub fn posterior_shares(
    rivals: &[OutOfFold],
    penalties: &[f64],
    loss: &HeldOutLoss,
    policy: &StackingPolicy,
) -> Vec<f64> {
    let grid = simplex(rivals.len(), policy.steps);
    let log_posterior = |shares: &Vec<f64>| {
        let penalty: f64 = shares.iter().zip(penalties).map(|(share, penalty)| share * penalty).sum();
        let outputs = OutOfFold::mean_outputs(rivals, shares);
        loss.log_likelihood(&rivals[0].rows, outputs) - penalty
    };
    let log_posteriors: Vec<f64> = grid.iter().map(log_posterior).collect();
    mean_shares(
        &grid,
        &log_posteriors,
        policy.least_share.get(rivals[0].rows.encoded.likelihood.is_regression()),
    )
}

/// Those below `least` go to the others.
fn mean_shares(grid: &[Vec<f64>], log_posteriors: &[f64], least: f64) -> Vec<f64> {
    let best = log_posteriors.iter().copied().fold(f64::MIN, f64::max);
    let mut means = vec![0.0; grid[0].len()];
    for (shares, log_posterior) in grid.iter().zip(log_posteriors) {
        for (mean, share) in means.iter_mut().zip(shares) {
            *mean += share * (log_posterior - best).exp();
        }
    }
    let least = least * means.iter().sum::<f64>();
    let kept = || means.iter().map(|&mean| if mean < least { 0.0 } else { mean });
    let total: f64 = kept().sum();
    kept().map(|mean| mean / total).collect()
}

/// Every set of `count` multiples of 1/`steps` whose sum is 1.
fn simplex(count: usize, steps: usize) -> Vec<Vec<f64>> {
    let mut points: Vec<Vec<usize>> = vec![Vec::new()];
    for place in 1..=count {
        let extended = |point: Vec<usize>| {
            let left = steps - point.iter().sum::<usize>();
            let least = if place == count { left } else { 0 };
            (least..=left).map(move |next| [&point[..], &[next]].concat())
        };
        points = points.into_iter().flat_map(extended).collect();
    }
    points
        .into_iter()
        .map(|point| point.into_iter().map(|part| part as f64 / steps as f64).collect())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tiles::Rows;
    use crate::train::Subset;
    use crate::train::testing::Fixture;

    #[test]
    fn the_grid_has_every_way_to_share_and_a_small_share_goes_to_the_others() {
        assert_eq!(simplex(3, 10).len(), 66);
        let grid = simplex(2, 2);
        assert_eq!(grid, [[0.0, 1.0], [0.5, 0.5], [1.0, 0.0]]);
        assert_eq!(mean_shares(&grid, &[0.0; 3], 0.15), [0.5, 0.5]);
        assert_eq!(mean_shares(&grid, &[0.0, -2.0, -4.0], 0.15), [0.0, 1.0]);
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
        let Stacked { shares, folds } = cross_fit(&rivals, &CalibrationPolicy::default(), lower);
        assert_eq!(shares, [0.0, 1.0]);
        assert!(folds.iter().map(|fold| fold.cases().outputs.sum()).eq([2.0, 5.0]));
    }
}
