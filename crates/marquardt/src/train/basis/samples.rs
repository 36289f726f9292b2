//! Encoded rows as plain matrices.

use std::collections::HashSet;

use faer::Mat;

use crate::network::Basis;
use crate::tiles::{Field, Source};
use crate::train::Subset;

pub struct Samples {
    /// Their places in the user's table.
    pub rows: Vec<usize>,
    /// Rows × features.
    pub features: Mat<f64>,
    /// Rows × targets. A missing one is NaN.
    pub targets: Mat<f64>,
    pub weights: Vec<f64>,
}

impl Samples {
    /// The fewest rows that show a kernel anything.
    pub(super) const FEWEST: usize = 2;

    /// These rows, with the features that come before the ramps.
    pub fn of(subset: &Subset) -> Self {
        Self::with_features(subset, &Vec::from_iter(0..subset.encoded.features.plain_width))
    }

    /// These rows, with only some of those features.
    pub fn with_features(subset: &Subset, features: &[usize]) -> Self {
        let Subset { encoded, rows, .. } = subset;
        let source = encoded.source(encoded.features.plain_width);
        let matrix = |fields: Vec<Field>| {
            let mut matrix = Mat::zeros(rows.count(), fields.len());
            for (column, field) in fields.into_iter().enumerate() {
                matrix.col_as_slice_mut(column).copy_from_slice(&rows.read(&source, field));
            }
            matrix
        };
        Self {
            rows: rows.iter().collect(),
            features: matrix(features.iter().copied().map(Field::Input).collect()),
            targets: matrix((0..source.targets()).map(Field::Target).collect()),
            weights: rows.read(&source, Field::Weight),
        }
    }

    pub fn count(&self) -> usize {
        self.rows.len()
    }

    /// At most so many of its rows, evenly spaced, without their targets.
    pub(super) fn thinned(&self, most: usize) -> Self {
        let count = self.count().min(most);
        self.select(&Vec::from_iter((0..count).map(|index| index * self.count() / count)), &[])
    }

    /// Its distinct rows of features.
    pub(super) fn points(&self) -> Mat<f64> {
        let mut seen = HashSet::new();
        let is_new = |&row: &usize| {
            seen.insert(Vec::from_iter(self.features.row(row).iter().map(|value| value.to_bits())))
        };
        let places: Vec<usize> = (0..self.count()).filter(is_new).collect();
        self.select(&places, &[]).features
    }

    /// The places of the rows in which all these `targets` are known.
    pub(super) fn complete_in(&self, targets: &[usize]) -> Vec<usize> {
        let is_complete = |&row: &usize| targets.iter().all(|&target| !self.targets[(row, target)].is_nan());
        (0..self.count()).filter(is_complete).collect()
    }

    /// The rows at these `places`, with only these `targets`.
    pub(super) fn select(&self, places: &[usize], targets: &[usize]) -> Self {
        let count = places.len();
        Self {
            rows: places.iter().map(|&place| self.rows[place]).collect(),
            features: Mat::from_fn(count, self.features.ncols(), |row, column| {
                self.features[(places[row], column)]
            }),
            targets: Mat::from_fn(count, targets.len(), |row, column| {
                self.targets[(places[row], targets[column])]
            }),
            weights: places.iter().map(|&place| self.weights[place]).collect(),
        }
    }
}

/// Writes the values of a unit with this `center` at `points`, which has a row for each.
pub(super) fn write_unit(basis: &Basis, center: &[f64], points: &Mat<f64>, values: &mut [f64]) {
    basis.write_unit(center, |feature| points.col_as_slice(feature), values);
}

pub(super) fn row_of(points: &Mat<f64>, row: usize) -> Vec<f64> {
    points.row(row).iter().copied().collect()
}
