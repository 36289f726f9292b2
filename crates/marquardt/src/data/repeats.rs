//! Rows that have the same inputs, which make one *point*.
//!
//! A repeated row may be a further observation, or only a copy. Observations at a point differ now and then, unless the
//! inputs have so few values that rows cannot help repeating. Copies are merged, since the evidence would take their
//! agreement to mean that there is no noise.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};

use super::{Column, Dataset, Table};
use crate::policy::RepeatPolicy;
use crate::tiles::Rows;

/// A dataset's rows once their repeats and weights are settled.
pub(crate) struct Observations<'a> {
    pub data: Dataset<'a>,
    pub rows: Rows,
    /// How many further rows were copies of those.
    pub copies: usize,
    /// How many of the given rows each stands for, if any were merged.
    pub counts: Option<Column<'static>>,
}

/// Whether every input is a category, or a number that takes only a few values and repeats those.
pub(crate) fn has_few_levels(
    inputs: &Table,
    is_category: &[bool],
    rows: &Rows,
    policy: &RepeatPolicy,
) -> bool {
    let most = policy.few_levels.min(rows.count() / 2);
    let has_few =
        |(column, &is_category): (&Column, &bool)| is_category || column.distinct(rows, most).is_some();
    inputs.columns().iter().zip(is_category).all(has_few)
}

impl RepeatPolicy {
    /// Whether new rows will be at the old points, so that holding out a whole point would judge the wrong thing.
    pub(crate) fn points_recur(&self, observations: f64, points: usize, has_few_levels: bool) -> bool {
        points < self.fewest_points || self.fills_cells(observations, points, has_few_levels)
    }

    fn fills_cells(&self, observations: f64, points: usize, has_few_levels: bool) -> bool {
        has_few_levels && observations > self.rows_per_cell * points as f64
    }
}

impl<'a> Observations<'a> {
    /// The rows just as they are.
    pub fn as_given(data: Dataset<'a>, rows: Rows) -> Self {
        Self { data, rows, copies: 0, counts: None }
    }

    /// The weights of observed classes are counts. Other weights are scaled to a mean of 1.
    pub fn settled(
        data: Dataset<'a>,
        rows: Rows,
        has_few_levels: bool,
        is_regression: bool,
        policy: &RepeatPolicy,
    ) -> Self {
        let of_points = first_equals(data.inputs.columns(), &rows);
        let points = rows.iter().zip(&of_points).filter(|&(row, &first)| row == first).count();
        let total_weight: f64 = rows.iter().map(|row| data.weight(row)).sum();
        let observations =
            if is_regression { rows.count() as f64 } else { total_weight.max(rows.count() as f64) };
        let mixed_weight = weight_at_mixed_points(&data, &rows, &of_points);
        let targets_differ = mixed_weight > policy.mixed_share.get(is_regression) * total_weight;
        let are_observations = targets_differ || policy.fills_cells(observations, points, has_few_levels);
        let given = Self::as_given(data, rows);
        if !are_observations {
            let merged = if points < given.rows.count() { given.merged() } else { given };
            let count = merged.rows.count() as f64;
            return merged.with_total_weight(count);
        }
        if is_regression {
            return given.with_total_weight(observations);
        }
        // Weights that sum to less are shares, and each point has been observed at least once.
        let counted = given.with_total_weight(total_weight.max(points as f64));
        let is_independent = counted.data.groups.is_none() && counted.data.time.is_none();
        if is_independent && policy.points_recur(observations, points, has_few_levels) {
            counted.listed_out(policy.most_listed_rows)
        } else {
            counted
        }
    }

    /// Each row takes the weights of its copies.
    fn merged(self) -> Self {
        let Self { mut data, rows, .. } = self;
        let columns = data.inputs.columns().iter().chain(data.targets.columns());
        let columns: Vec<Column> = columns.chain(&data.groups).chain(&data.time).cloned().collect();
        let mut weights = vec![0.0; data.inputs.rows()];
        let mut counts = vec![0.0; data.inputs.rows()];
        for (row, original) in rows.iter().zip(first_equals(&columns, &rows)) {
            weights[original] += data.weight(row);
            counts[original] += 1.0;
        }
        let originals = rows.filter(|row| counts[row] > 0.0);
        data.weights = Some(Column::numbers("weight", weights));
        let copies = rows.count() - originals.count();
        Self { data, rows: originals, copies, counts: Some(Column::numbers("count", counts)) }
    }

    fn with_total_weight(mut self, wanted: f64) -> Self {
        if self.data.weights.is_some() {
            let total: f64 = self.rows.iter().map(|row| self.data.weight(row)).sum();
            let scaled = (0..self.data.inputs.rows()).map(|row| self.data.weight(row) * wanted / total);
            self.data.weights = Some(Column::numbers("weight", scaled.collect()));
        }
        self
    }

    /// Each row is listed as often as its weight says, so that a fold can hold out a part of it. Beyond `most` rows in
    /// all, each listing stands for several.
    fn listed_out(self, most: usize) -> Self {
        let Self { data, rows, .. } = &self;
        let total: f64 = rows.iter().map(|row| data.weight(row)).sum();
        let per_listing = (total / most as f64).max(1.0);
        let mut listed = Vec::new();
        let mut weights = Vec::new();
        for row in rows.iter() {
            let listings = (data.weight(row) / per_listing).round().max(1.0);
            listed.resize(listed.len() + listings as usize, row);
            weights.resize(listed.len(), data.weight(row) / listings);
        }
        if listed.len() == rows.count() {
            return self;
        }
        let mut data = Dataset::new(data.inputs.at_rows(&listed), data.targets.at_rows(&listed));
        data.weights = Some(Column::numbers("weight", weights));
        Self::as_given(data, Rows::All(listed.len()))
    }
}

/// The weight of the rows at points whose targets differ. `of_points` gives each row's first with the same inputs.
fn weight_at_mixed_points(data: &Dataset, rows: &Rows, of_points: &[usize]) -> f64 {
    let mut is_mixed = vec![false; data.inputs.rows()];
    for (row, &first) in rows.iter().zip(of_points).filter(|&(row, &first)| row != first) {
        is_mixed[first] |= data.targets.columns().iter().any(|column| column.key(row) != column.key(first));
    }
    rows.iter().zip(of_points).filter(|&(_, &first)| is_mixed[first]).map(|(row, _)| data.weight(row)).sum()
}

/// For each of `rows`, the first that has the same cells.
pub(crate) fn first_equals(columns: &[Column], rows: &Rows) -> Vec<usize> {
    let cells = |row: usize| columns.iter().map(move |column| column.key(row).unwrap_or(u64::MAX));
    let mut firsts = HashMap::with_capacity(rows.count());
    let first_equal = |row| {
        let mut hasher = DefaultHasher::new();
        for bits in cells(row) {
            hasher.write_u64(bits);
        }
        let first = *firsts.entry(hasher.finish()).or_insert(row);
        if first == row || cells(first).eq(cells(row)) { first } else { row }
    };
    rows.iter().map(first_equal).collect()
}
