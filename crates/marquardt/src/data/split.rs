//! Splits rows for cross-validation, so that none is held out from a model that has, in effect, seen it. Tables and
//! series both use it.

use std::collections::HashMap;

use rand::seq::SliceRandom;

use super::{RowDependence, Table, first_equals};
use crate::error::{Error, Result};
use crate::parallel;
use crate::random::{Stream, generator};
use crate::tiles::Rows;

/// Rows in *units* that are held out whole, and the rule that makes folds of those.
pub struct Splitter {
    rows: Rows,
    /// For each row, the place of its unit among the units.
    ranks: Vec<usize>,
    pub units: usize,
    rule: Rule,
}

#[derive(Clone, Copy)]
enum Rule {
    /// Units are dealt to the folds in turn.
    Dealt,
    /// Folds are blocks of the later half of time, and only what comes before a block is trained on.
    ForwardInTime,
    /// Folds are consecutive blocks, and all the other blocks are trained on.
    Blocks,
}

/// The two sides of one fold.
pub struct Split {
    pub training: Rows,
    pub held_out: Rows,
}

impl Splitter {
    /// For independent rows, with each class dealt evenly. Those with equal inputs make a unit, unless `points_recur`
    /// says so of the number of such points.
    pub fn stratified(
        inputs: &Table,
        rows: &Rows,
        class: &dyn Fn(usize) -> usize,
        seed: u64,
        points_recur: impl FnOnce(usize) -> bool,
    ) -> Self {
        let by_points = Self::shuffled(rows, first_equals(inputs.columns(), rows), class, seed);
        if points_recur(by_points.units) {
            Self::shuffled(rows, rows.iter().collect(), class, seed)
        } else {
            by_points
        }
    }

    /// For rows in groups or in time. Each group, or each time, is a unit.
    pub fn dependent(dependence: &RowDependence, rows: &Rows, seed: u64) -> Self {
        let keys = || rows.iter().map(|row| dependence.keys[row]);
        if dependence.has_groups() {
            let mut firsts = HashMap::new();
            let first_of_group = |(key, row): (f64, usize)| *firsts.entry(key.to_bits()).or_insert(row);
            return Self::shuffled(rows, keys().zip(rows.iter()).map(first_of_group).collect(), &|_| 0, seed);
        }
        let mut times: Vec<f64> = keys().collect();
        times.sort_by(f64::total_cmp);
        times.dedup();
        let ranks = keys().map(|key| times.partition_point(|&time| time < key)).collect();
        Self { rows: rows.clone(), ranks, units: times.len(), rule: Rule::ForwardInTime }
    }

    /// For the steps of a series. A unit begins at each of the rising `starts`, of which the first is no later than
    /// any row.
    pub fn blocks(rows: &Rows, starts: &[usize]) -> Self {
        let ranks = rows.iter().map(|row| starts.partition_point(|&start| start <= row) - 1).collect();
        Self { rows: rows.clone(), ranks, units: starts.len(), rule: Rule::Blocks }
    }

    /// `firsts` gives the first row of each row's unit.
    fn shuffled(rows: &Rows, firsts: Vec<usize>, class: &dyn Fn(usize) -> usize, seed: u64) -> Self {
        let mut units: Vec<usize> =
            rows.iter().zip(&firsts).filter(|(row, first)| row == *first).map(|(row, _)| row).collect();
        units.shuffle(&mut generator(seed, Stream::Split, 0));
        units.sort_by_cached_key(|&row| class(row));
        let mut rank_of_first = vec![0; rows.iter().max().map_or(0, |last| last + 1)];
        for (rank, &row) in units.iter().enumerate() {
            rank_of_first[row] = rank;
        }
        let ranks = firsts.into_iter().map(|first| rank_of_first[first]).collect();
        Self { rows: rows.clone(), ranks, units: units.len(), rule: Rule::Dealt }
    }

    pub fn most_folds(&self) -> usize {
        match self.rule {
            Rule::Dealt | Rule::Blocks => self.units,
            Rule::ForwardInTime => self.units / 2,
        }
    }

    /// Fold `index` of `count`. Blocks are counted from the latest.
    pub fn split(&self, index: usize, count: usize) -> Split {
        match self.rule {
            Rule::Dealt => self.holding_out(|rank| rank % count == index),
            Rule::Blocks => {
                let block = parallel::piece(self.units, count, count - 1 - index);
                self.holding_out(|rank| block.contains(&rank))
            }
            Rule::ForwardInTime => {
                let from_the_end = parallel::piece(self.units / 2, count, index);
                let block = self.units - from_the_end.end..self.units - from_the_end.start;
                Split {
                    training: self.rows_of(|rank| rank < block.start),
                    held_out: self.rows_of(|rank| block.contains(&rank)),
                }
            }
        }
    }

    /// Holds out a `share` of the units: evenly spread if they are dealt, and otherwise the latest.
    pub fn hold_out(&self, share: f64) -> Result<Split> {
        let due = |units: usize| (share * units as f64).round() as usize;
        let split = match self.rule {
            Rule::Dealt => self.holding_out(|rank| due(rank + 1) > due(rank)),
            Rule::ForwardInTime | Rule::Blocks => {
                self.holding_out(|rank| rank + due(self.units) >= self.units)
            }
        };
        if split.has_an_empty_side() {
            let rows = self.rows.count();
            let problem = format!(
                "{share} of {rows} rows leaves none to validate or to train on; change it, or give more rows"
            );
            return Err(Error::option("validation_fraction", problem));
        }
        Ok(split)
    }

    fn holding_out(&self, is_held: impl Fn(usize) -> bool) -> Split {
        Split { training: self.rows_of(|rank| !is_held(rank)), held_out: self.rows_of(&is_held) }
    }

    fn rows_of(&self, is_chosen: impl Fn(usize) -> bool) -> Rows {
        self.rows.iter().zip(&self.ranks).filter(|(_, rank)| is_chosen(**rank)).map(|(row, _)| row).collect()
    }
}

impl Split {
    pub fn has_an_empty_side(&self) -> bool {
        self.training.count() == 0 || self.held_out.count() == 0
    }
}

#[cfg(test)]
mod tests {
    use super::{RowDependence, Table, *};
    use crate::data::{Column, SplitKind};
    use crate::tiles::Rows;

    fn listed(split: Split) -> [Vec<usize>; 2] {
        [split.training, split.held_out].map(|rows| rows.iter().collect())
    }

    #[test]
    fn rare_classes_give_their_share_and_twins_stay_together() {
        let class = |row: usize| if row % 400 < 6 { 1 + row % 400 / 2 } else { 0 };
        let pairs = Column::numbers("x", (0..40_000).map(|row| f64::from(row / 2)).collect());
        let inputs = Table::new(vec![pairs]).unwrap();
        let splitter = Splitter::stratified(&inputs, &Rows::All(40_000), &class, 5, |_| false);
        let [training, held_out] = listed(splitter.hold_out(0.1).unwrap());
        assert_eq!((training.len(), held_out.len()), (36_000, 4_000));
        for rare in 1..=3 {
            assert_eq!(held_out.iter().filter(|&&row| class(row) == rare).count(), 20);
        }
        assert!(held_out.chunks(2).all(|pair| pair[0] / 2 == pair[1] / 2));
    }

    #[test]
    fn a_block_of_time_is_predicted_only_from_earlier_rows() {
        let keys = vec![7.0, 6.0, 5.0, 4.0, 3.0, 2.0, 1.0, 0.0];
        let dependence = RowDependence { kind: SplitKind::Time { column: None }, keys };
        let splitter = Splitter::dependent(&dependence, &Rows::All(8), 0);
        assert_eq!(listed(splitter.split(0, 2)), [vec![2, 3, 4, 5, 6, 7], vec![0, 1]]);
        assert_eq!(listed(splitter.split(1, 2)), [vec![4, 5, 6, 7], vec![2, 3]]);
    }

    #[test]
    fn records_are_held_out_whole_and_the_latest_first() {
        let splitter = Splitter::blocks(&[1, 2, 4, 6, 7].into_iter().collect(), &[0, 3, 5]);
        assert_eq!(listed(splitter.split(0, 3)), [vec![1, 2, 4], vec![6, 7]]);
        assert_eq!(listed(splitter.split(1, 3)), [vec![1, 2, 6, 7], vec![4]]);
    }
}
