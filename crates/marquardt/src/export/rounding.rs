//! What rounding does to a smooth basis-function network.
//!
//! Its units are nearly alike on smooth data, so its weights are large and nearly cancel. Each unit's rounding error is
//! then magnified by its weight.

use faer::Mat;
use faer::linalg::solvers::SolveLstsq;
use rand::RngExt;

use super::program::{Program, ProgramNetwork};
use crate::network::{Basis, Bump, unit_count};
use crate::random::{Stream, generator};

/// Points on which weights are fitted anew, for each unit.
const POINTS_PER_UNIT: usize = 3;
/// How far those lie beyond the centers, as a factor on their distance from the mean.
const REACH: f64 = 1.1;

impl Program {
    /// For each output, the root of the sum of the squared weights of basis units, each times its unit's usual size.
    /// Times the precision, that is about the rounding error of the output's sum.
    pub fn magnifications(&self) -> Vec<f64> {
        let mut squares = vec![0.0; self.outputs.len()];
        for network in &self.networks {
            let Some(values) = smooth_unit_values(&self.bases[network.bases.clone()]) else { continue };
            let sizes: Vec<f64> =
                values.col_iter().map(|unit| unit.squared_norm_l2() / values.nrows() as f64).collect();
            for (sum, weights) in squares.iter_mut().zip(&network.layers[0].units) {
                let terms = weights[1..].iter().zip(&sizes).map(|(weight, size)| weight * weight * size);
                *sum += network.share.powi(2) * terms.sum::<f64>();
            }
        }
        squares.into_iter().map(f64::sqrt).collect()
    }

    /// Gives each basis-function network the weights that come nearest to it in single precision.
    pub fn refit_for_single_precision(&mut self) {
        for network in &mut self.networks {
            if let Some(values) = smooth_unit_values(&self.bases[network.bases.clone()]) {
                refit(network, &values, f64::from(f32::EPSILON));
            }
        }
    }
}

/// If each unit has an independent relative error of `precision`, the expected squared error gains a ridge penalty.
fn refit(network: &mut ProgramNetwork, values: &Mat<f64>, precision: f64) {
    let outputs = &mut network.layers[0].units;
    let points = values.nrows();
    let units = values.ncols();
    let mut system = Mat::zeros(points + units, 1 + units);
    let mut wanted = Mat::zeros(points + units, outputs.len());
    system.col_as_slice_mut(0)[..points].fill(1.0);
    for unit in 0..units {
        system.col_as_slice_mut(1 + unit)[..points].copy_from_slice(values.col_as_slice(unit));
        system[(points + unit, 1 + unit)] =
            (precision * values.col(unit).norm_l2()).max(f64::MIN_POSITIVE.sqrt());
    }
    for (output, weights) in outputs.iter().enumerate() {
        for point in 0..points {
            wanted[(point, output)] =
                system.row(point).iter().zip(weights).map(|(value, weight)| value * weight).sum();
        }
    }
    let solution = system.qr().solve_lstsq(&wanted);
    for (weights, found) in outputs.iter_mut().zip(solution.col_iter()) {
        *weights = found.iter().copied().collect();
    }
}

/// Points × features, where the training rows were: about the centers, and at random mixtures of their coordinates.
fn points(bases: &[Basis]) -> Mat<f64> {
    let centers: Vec<&[f64]> = bases.iter().flat_map(Basis::units).collect();
    let features = bases[0].inputs();
    let mut random = generator(0, Stream::Centers, 0);
    let mut points = Mat::zeros(POINTS_PER_UNIT * centers.len(), features);
    for feature in 0..features {
        let middle = centers.iter().map(|center| center[feature]).sum::<f64>() / centers.len() as f64;
        for (point, value) in points.col_as_slice_mut(feature).iter_mut().enumerate() {
            // Past the centers themselves, each coordinate is from a center of its own.
            let center = centers.get(point).unwrap_or(&centers[random.random_range(0..centers.len())]);
            *value = middle + REACH * (center[feature] - middle);
        }
    }
    points
}

/// Points × units; `None` unless there are bases, and they are smooth ones over the same features.
fn smooth_unit_values(bases: &[Basis]) -> Option<Mat<f64>> {
    let first = bases.first()?;
    if bases.iter().any(|basis| basis.bump == Bump::Laplace || basis.features != first.features) {
        return None;
    }
    let points = points(bases);
    let mut values = Mat::zeros(points.nrows(), unit_count(bases));
    let units = bases.iter().flat_map(|basis| basis.units().map(move |center| (basis, center)));
    for (unit, (basis, center)) in units.enumerate() {
        basis.write_unit(center, |feature| points.col_as_slice(feature), values.col_as_slice_mut(unit));
    }
    Some(values)
}
