//! Deals rows into folds so that none is judged by a network that has, in effect, seen it.

use std::collections::HashMap;

use rand::seq::SliceRandom;

use super::structure::Structure;
use crate::data::Table;
use crate::error::{Error, Result};
use crate::model::SplitKind;
use crate::random::{Stream, generator};
use crate::tiles::Rows;

/// With this many rows for each distinct set of inputs, or fewer sets than this, new rows will repeat the
/// old inputs, and holding all of a set out would judge the wrong thing.
const REPEATS: usize = 10;

/// Rows in *units* that are held out whole, and the order in which those are dealt.
pub struct Folding {
    rows: Rows,
    /// For each row, the place of its unit.
    ranks: Vec<usize>,
    pub units: usize,
    in_time: bool,
}

impl Folding {
    /// Rows with equal inputs make a unit, and each class is dealt evenly.
    pub fn of_rows(inputs: &Table, rows: &Rows, seed: u64, class: impl Fn(usize) -> usize) -> Self {
        let together = Self::shuffled(rows, crate::data::first_equals(inputs.columns(), rows), seed, &class);
        let repeats = together.units < REPEATS || rows.count() > REPEATS * together.units;
        if repeats { Self::shuffled(rows, rows.iter().collect(), seed, &class) } else { together }
    }

    pub fn of_structure(structure: &Structure, rows: &Rows, seed: u64) -> Self {
        let keys = || rows.iter().map(|row| structure.keys[row]);
        if let SplitKind::Groups { .. } = structure.split {
            let mut firsts = HashMap::new();
            let firsts =
                keys().zip(rows.iter()).map(|(key, row)| *firsts.entry(key.to_bits()).or_insert(row));
            return Self::shuffled(rows, firsts.collect(), seed, &|_| 0);
        }
        let mut moments: Vec<f64> = keys().collect();
        moments.sort_by(f64::total_cmp);
        moments.dedup();
        let ranks = keys().map(|key| moments.partition_point(|&moment| moment < key)).collect();
        Self { rows: rows.clone(), ranks, units: moments.len(), in_time: true }
    }

    /// `firsts` gives the first row of each row's unit.
    fn shuffled(rows: &Rows, firsts: Vec<usize>, seed: u64, class: &dyn Fn(usize) -> usize) -> Self {
        let units = rows.iter().zip(&firsts).filter(|(row, first)| row == *first);
        let mut units: Vec<(usize, usize)> = units.map(|(row, _)| (class(row), row)).collect();
        units.shuffle(&mut generator(seed, Stream::Split, 0));
        units.sort_by_key(|&(class, _)| class);
        let mut ranks = vec![0; rows.iter().max().map_or(0, |last| last + 1)];
        units.iter().enumerate().for_each(|(rank, &(_, row))| ranks[row] = rank);
        let ranks = firsts.into_iter().map(|first| ranks[first]).collect();
        Self { rows: rows.clone(), ranks, units: units.len(), in_time: false }
    }

    fn those(&self, chosen: impl Fn(usize) -> bool) -> Rows {
        self.rows.iter().zip(&self.ranks).filter(|(_, rank)| chosen(**rank)).map(|(row, _)| row).collect()
    }

    /// The most folds that it has.
    pub fn most_folds(&self) -> usize {
        if self.in_time { self.units / 2 } else { self.units }
    }

    /// The rows to train on, and fold `index` of `count`. In time, the folds are blocks of the later half,
    /// the latest first, and only what comes before a block is trained on.
    pub fn split(&self, index: usize, count: usize) -> (Rows, Rows) {
        if self.in_time {
            let edge = |index: usize| self.units - (self.units / 2) * index / count;
            let block = edge(index + 1)..edge(index);
            return (self.those(|rank| rank < block.start), self.those(|rank| block.contains(&rank)));
        }
        (self.those(|rank| rank % count != index), self.those(|rank| rank % count == index))
    }

    /// The rows to train on, and a `share` to validate on.
    pub fn hold_out(&self, share: f64) -> Result<(Rows, Rows)> {
        let due = |units: usize| (share * units as f64).round() as usize;
        let is_held = |rank: usize| {
            if self.in_time { rank + due(self.units) >= self.units } else { due(rank + 1) > due(rank) }
        };
        let kept = self.those(|rank| !is_held(rank));
        let held = self.those(is_held);
        if held.count().min(kept.count()) == 0 {
            let problem = format!(
                "{share} of {} rows leaves none to validate or to train on; change it, or give more rows",
                self.rows.count()
            );
            return Err(Error::option("validation_fraction", problem));
        }
        Ok((kept, held))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Column;

    #[test]
    fn rare_classes_give_their_share_and_twins_stay_together() {
        let class = |row: usize| if row % 400 < 6 { 1 + row % 400 / 2 } else { 0 };
        let pairs =
            Table::new(vec![Column::numbers("x", (0..40_000).map(|row| f64::from(row / 2)).collect())])
                .unwrap();
        let (kept, held) = Folding::of_rows(&pairs, &Rows::All(40_000), 5, class).hold_out(0.1).unwrap();
        assert_eq!((kept.count(), held.count()), (36_000, 4_000));
        for rare in 1..=3 {
            assert_eq!(held.iter().filter(|&row| class(row) == rare).count(), 20);
        }
        assert!(held.iter().collect::<Vec<_>>().chunks(2).all(|pair| pair[0] / 2 == pair[1] / 2));
    }
}
