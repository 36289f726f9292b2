//! Places a basis's units between the rows.
//!
//! A Gaussian process has a unit on each row, and would give the rows away. So a pool of points is made by moving each
//! coordinate of a row part of the way to that of a neighbour. A pivoted Cholesky factorisation then takes from the pool
//! whichever point the others tell least about, until they tell all that matters. Simple data so get few units.

use faer::Mat;
use rand::RngExt;

use super::Samples;
use super::kernel::Kernel;
use super::samples::{row_of, write_unit};
use crate::network::Basis;
use crate::policy::BasisPolicy;
use crate::random::{Stream, generator};
use crate::simd::vectors::{add_scaled, scale};

/// The centers z₀, z₁, … of units with the values φ₀, φ₁, ….
///
/// The first is an anchor. The process less its value there has the kernel φⱼ(x) − φ₀(x) − φ₀(zⱼ) between x and zⱼ, in
/// which the units' missing 1 cancels.
pub struct Centers {
    /// Center by center.
    pub coordinates: Vec<f64>,
    /// φ₀ at each of the others.
    pub anchor_values: Vec<f64>,
    /// The Cholesky factor of that kernel among the others.
    pub factor: Mat<f64>,
}

/// `None` if there are too few rows.
pub fn choose(samples: &Samples, kernel: &Kernel, seed: u64, policy: &BasisPolicy) -> Option<Centers> {
    if samples.count() < Samples::FEWEST {
        return None;
    }
    let pool = pool(samples, &kernel.basis, policy.largest_pool, seed, policy);
    let size = pool.nrows();
    let mut coordinates = row_of(&pool, 0);
    let mut anchor = vec![0.0; size];
    write_unit(&kernel.basis, &coordinates, &pool, &mut anchor);

    let tolerance =
        (policy.center_tolerance * kernel.nugget).max(policy.least_center_variance * kernel.scale);
    let mut variances: Vec<f64> = anchor.iter().map(|value| -2.0 * value).collect();
    let mut pivots = Vec::new();
    let mut columns: Vec<Vec<f64>> = Vec::new();
    while pivots.len() + 1 < policy.most_centers.min(size) {
        let pivot = (0..size).max_by(|&a, &b| variances[a].total_cmp(&variances[b]))?;
        if variances[pivot] <= tolerance {
            break;
        }
        let center = row_of(&pool, pivot);
        let mut column = vec![0.0; size];
        write_unit(&kernel.basis, &center, &pool, &mut column);
        for (entry, at_point) in column.iter_mut().zip(&anchor) {
            *entry -= at_point + anchor[pivot];
        }
        for earlier in &columns {
            add_scaled(&mut column, -earlier[pivot], earlier);
        }
        let root = variances[pivot].sqrt();
        scale(&mut column, root.recip());
        column[pivot] = root;
        for (variance, entry) in variances.iter_mut().zip(&column) {
            *variance -= entry * entry;
        }
        variances[pivot] = 0.0;
        coordinates.extend(center);
        pivots.push(pivot);
        columns.push(column);
    }
    let entry = |row: usize, column: usize| if column <= row { columns[column][pivots[row]] } else { 0.0 };
    Some(Centers {
        coordinates,
        anchor_values: pivots.iter().map(|&pivot| anchor[pivot]).collect(),
        factor: Mat::from_fn(pivots.len(), pivots.len(), entry),
    })
}

/// Points × features, with at most so many points.
pub(super) fn pool(
    samples: &Samples,
    basis: &Basis,
    most: usize,
    seed: u64,
    policy: &BasisPolicy,
) -> Mat<f64> {
    let rows = &samples.points();
    let size = (policy.pool_per_row * rows.nrows() + policy.least_pool).min(most);
    let origins = size.min(rows.nrows());
    let mut random = generator(seed, Stream::Centers, 0);
    let mut pool = Mat::zeros(size, rows.ncols());
    let varies: Vec<bool> =
        rows.col_iter().map(|values| values.iter().any(|&value| value != values[0])).collect();
    for origin in 0..origins {
        let row = origin * rows.nrows() / origins;
        let neighbours = neighbours(rows, row, basis, policy.neighbours);
        for point in (origin..size).step_by(origins) {
            for feature in 0..rows.ncols() {
                let neighbour = neighbours[random.random_range(0..neighbours.len())];
                let step = rows[(neighbour, feature)] - rows[(row, feature)];
                let share = random.random_range(policy.least_step..1.0 - policy.least_step);
                // On a grid, neighbours share most of their coordinates.
                let jitter = random.random_range(-policy.jitter..policy.jitter);
                let moved = rows[(row, feature)] + share * step + jitter;
                pool[(point, feature)] = if varies[feature] { moved } else { rows[(row, feature)] };
            }
        }
    }
    pool
}

/// The rows that the kernel finds most like this one; or itself, if there are no others.
fn neighbours(rows: &Mat<f64>, row: usize, basis: &Basis, count: usize) -> Vec<usize> {
    let mut values = vec![0.0; rows.nrows()];
    write_unit(basis, &row_of(rows, row), rows, &mut values);
    let mut others: Vec<usize> = (0..rows.nrows()).filter(|&other| values[other] < 0.0).collect();
    if others.len() > count {
        others.select_nth_unstable_by(count, |&a, &b| values[b].total_cmp(&values[a]).then(a.cmp(&b)));
        others.truncate(count);
        others.sort_unstable();
    }
    if others.is_empty() { vec![row] } else { others }
}
