//! Chooses rows: some to hold back for validation, or a sample to stand for all.

use rand::RngExt;
use rand::seq::SliceRandom;

use crate::random::{Stream, generator};
use crate::tiles::Rows;
use crate::{Error, Result};

/// The rows to train on, and a random `share` of them to validate on. Each class gives its share, and
/// keeps at least one row for training.
pub fn hold_out(rows: &Rows, share: f64, seed: u64, class: impl Fn(usize) -> usize) -> Result<(Rows, Rows)> {
    let shuffled = shuffled_by_class(rows, seed, class);
    let (mut kept, mut held, mut seen) = (Vec::new(), Vec::new(), 0);
    for members in shuffled.chunk_by(|a, b| a.0 == b.0) {
        seen += members.len();
        let due = ((share * seen as f64).round() as usize).saturating_sub(held.len());
        let (out, rest) = members.split_at(due.min(members.len() - 1));
        held.extend(out.iter().map(|&(_, row)| row));
        kept.extend(rest.iter().map(|&(_, row)| row));
    }
    if held.is_empty() {
        let problem = format!(
            "{share} of {} rows leaves none to validate on; raise it, or give more rows",
            rows.count()
        );
        return Err(Error::option("validation_fraction", problem));
    }
    kept.sort_unstable();
    held.sort_unstable();
    Ok((Rows::from_iter(kept), Rows::from_iter(held)))
}

/// The rows to train on, and fold `index` of `count`, among which each class is dealt evenly.
pub fn fold(
    rows: &Rows,
    index: usize,
    count: usize,
    seed: u64,
    class: impl Fn(usize) -> usize,
) -> (Rows, Rows) {
    let shuffled = shuffled_by_class(rows, seed, class);
    let mut held: Vec<usize> = shuffled.iter().skip(index).step_by(count).map(|&(_, row)| row).collect();
    held.sort_unstable();
    (rows.iter().filter(|row| held.binary_search(row).is_err()).collect(), Rows::from_iter(held))
}

/// Each row after its class.
fn shuffled_by_class(rows: &Rows, seed: u64, class: impl Fn(usize) -> usize) -> Vec<(usize, usize)> {
    let mut shuffled: Vec<_> = rows.iter().map(|row| (class(row), row)).collect();
    shuffled.shuffle(&mut generator(seed, Stream::Split, 0));
    shuffled.sort_by_key(|&(class, _)| class);
    shuffled
}

/// One random row from each of `count` equal runs, so that sorted data is covered evenly.
pub fn sample(rows: &Rows, count: usize, seed: u64) -> Rows {
    if count >= rows.count() {
        return rows.clone();
    }
    let mut random = generator(seed, Stream::Sample, count);
    (0..count)
        .map(|run| rows.get(random.random_range(crate::parallel::piece(rows.count(), count, run))))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rare_classes_give_their_share_too() {
        let class = |row: usize| if row % 200 < 3 { 1 + row % 200 } else { 0 };
        let (kept, held) = hold_out(&Rows::All(40_000), 0.1, 5, class).unwrap();
        assert_eq!((kept.count(), held.count()), (36_000, 4_000));
        for rare in 1..=3 {
            assert_eq!(held.iter().filter(|&row| class(row) == rare).count(), 20);
        }
        assert!(
            held.iter().all(|row| !matches!(&kept, Rows::Listed(kept) if kept.binary_search(&row).is_ok()))
        );
    }
}
