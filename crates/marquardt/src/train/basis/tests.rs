use faer::linalg::solvers::Solve;
use faer::{Mat, Side};
use rand::RngExt;

use super::evidence::KernelEvidence;
use super::rough_evidence::RoughEvidence;
use super::*;
use crate::network::Bump;
use crate::optimize::{Limits, Objective};
use crate::parallel::Cancel;
use crate::policy::RoughPolicy;
use crate::random::{Stream, generator};
use crate::train::Clock;

fn samples(rows: usize, targets: usize, function: impl Fn(f64, f64, usize) -> f64) -> Samples {
    let mut random = generator(0, Stream::Example, 0);
    let features = Mat::from_fn(rows, 2, |_, _| random.random_range(-1.7..1.7));
    let targets =
        Mat::from_fn(rows, targets, |row, target| function(features[(row, 0)], features[(row, 1)], target));
    let weights = (0..rows).map(|row| 0.5 + (row % 3) as f64 / 2.0).collect();
    Samples { rows: (0..rows).collect(), features, targets, weights }
}

fn solved(fit: &BasisFit, samples: &Samples) -> Network {
    let clock = Clock::start(Cancel::default());
    fit.solve(samples, 0, true, &Budget::timed(Limits::default(), 1.0, &clock), &BasisPolicy::default())
        .unwrap()
        .network
}

fn learned(samples: &Samples) -> BasisFit {
    let clock = Clock::start(Cancel::default());
    let budget = Budget::timed(Limits::default(), 1.0, &clock);
    BasisFit::learn(samples, &vec![1.0; samples.targets.ncols()], &budget, &BasisPolicy::default()).unwrap()
}

/// As the textbooks have it, with its 1.
fn kernel(basis: &Basis, a: &[f64], b: &[f64]) -> f64 {
    let bump = |input: usize| {
        let amplitude = basis.amplitudes[input];
        let squared = ((a[input] - b[input]) / basis.lengths[input]).powi(2);
        match basis.bump {
            Bump::Cauchy => 1.0 - amplitude + amplitude / (1.0 + squared),
            Bump::Gaussian => 1.0 - amplitude + amplitude * (-squared).exp(),
            Bump::Laplace => (-squared.sqrt()).exp(),
        }
    };
    (0..a.len()).map(bump).product()
}

fn predict(network: &Network, x: &[f64], target: usize) -> f64 {
    let units =
        network.bases.iter().flat_map(|basis| basis.units().map(|center| kernel(basis, center, x) - 1.0));
    let weights = network.weights[target..].iter().step_by(network.shape.outputs());
    [1.0].into_iter().chain(units).zip(weights).map(|(value, weight)| value * weight).sum()
}

#[test]
fn the_evidences_gradient_matches_finite_differences() {
    for &bump in Bump::ALL {
        check_gradient(bump);
    }
}

fn check_gradient(bump: Bump) {
    let samples = samples(15, 2, |a, b, target| (a + target as f64).sin() * b);
    // A floor this high shows in the gradient.
    let policy = BasisPolicy { least_nugget: 1e-2, ..BasisPolicy::default() };
    let mut evidence = KernelEvidence::new(&samples, 1.0, &policy);
    evidence.bump = bump;
    assert_gradient_is_right(&evidence, &[0.3, -0.2, 0.8, -1.0, -5.0]);
}

fn assert_gradient_is_right(evidence: &dyn Objective, variables: &[f64]) {
    let mut gradient = variables.to_vec();
    evidence.gradient(variables, &mut gradient);
    for (index, slope) in gradient.into_iter().enumerate() {
        let moved = |step: f64| {
            let mut variables = variables.to_vec();
            variables[index] += step;
            evidence.value(&variables).objective
        };
        assert!((slope - (moved(1e-5) - moved(-1e-5)) / 2e-5).abs() < 1e-6, "{index}");
    }
}

#[test]
fn the_network_predicts_what_its_gaussian_process_does_and_holds_no_row() {
    let samples = samples(30, 1, |a, b, _| (2.0 * a).sin() + a * b + 0.05 * (997.0 * a).sin());
    let fit = learned(&samples);
    let network = solved(&fit, &samples);
    let found = &fit.groups[0].1;
    let rows: Vec<Vec<f64>> = (0..30).map(|row| samples::row_of(&samples.features, row)).collect();
    // A large constant in the kernel leaves the mean free.
    let covariance = |a: &[f64], b: &[f64]| 1e4 + kernel(&found.basis, a, b);
    let noise = |i: usize, j: usize| if i == j { found.nugget / samples.weights[i] } else { 0.0 };
    let matrix = Mat::from_fn(30, 30, |i, j| covariance(&rows[i], &rows[j]) + noise(i, j));
    let dual = matrix.llt(Side::Lower).unwrap().solve(&samples.targets);
    for x in [[0.0, 0.0], [1.0, -0.5], [-1.2, 1.3]] {
        let exact: f64 = (0..30).map(|row| covariance(&x, &rows[row]) * dual[(row, 0)]).sum();
        assert!((predict(&network, &x, 0) - exact).abs() < 0.01, "{x:?}");
    }
    let mut coordinates = network.bases[0].centers.iter();
    assert!(coordinates.all(|coordinate| rows.iter().flatten().all(|value| value != coordinate)));
}

#[test]
fn many_targets_share_a_few_bases_and_a_missing_one_costs_only_its_row() {
    let curve = |a: f64, b: f64, point: usize| (0.05 * point as f64 * a).sin() + 0.02 * b * point as f64;
    let mut samples = samples(50, 30, curve);
    samples.targets[(3, 7)] = f64::NAN;
    let network = solved(&learned(&samples), &samples);
    assert!(network.bases.len() <= BasisPolicy::default().most_kernels);
    for point in 0..30 {
        assert!((predict(&network, &[0.4, -0.3], point) - curve(0.4, -0.3, point)).abs() < 1e-3);
    }
}

#[test]
fn a_left_out_residual_is_that_of_a_fit_without_the_row() {
    let samples = samples(12, 1, |a, b, _| a.sin() + b + 0.2 * (997.0 * a).sin());
    let fit = learned(&samples);
    let found = &fit.groups[0].1;
    let rows: Vec<Vec<f64>> = (0..12).map(|row| samples::row_of(&samples.features, row)).collect();
    let covariance = |i: usize, j: usize| 1e5 + kernel(&found.basis, &rows[i], &rows[j]);
    let noise = |i: usize, j: usize| if i == j { found.nugget / samples.weights[i] } else { 0.0 };
    let matrix = Mat::from_fn(11, 11, |i, j| covariance(i, j) + noise(i, j));
    let dual = matrix.llt(Side::Lower).unwrap().solve(samples.targets.subrows(0, 11));
    let expected: f64 = (0..11).map(|row| covariance(11, row) * dual[(row, 0)]).sum();
    assert!((fit.left_out_outputs(&samples)[(11, 0)] - expected).abs() < 1e-3);
}

#[test]
fn the_laplace_kernels_gradient_matches_finite_differences() {
    let samples = samples(25, 2, |a, b, target| (a + target as f64).abs() * b);
    let policy = RoughPolicy { block_rows: 10, ..RoughPolicy::default() };
    for groups in [vec![0, 1], vec![0, 0]] {
        let evidence = RoughEvidence::new(&samples, groups, &policy).unwrap();
        let variables = Vec::from_iter(evidence.start().iter().zip([0.4, -0.7, 0.2]).map(|(a, b)| a + b));
        assert_gradient_is_right(&evidence, &variables);
    }
}
