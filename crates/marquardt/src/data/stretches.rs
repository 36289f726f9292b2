//! Runs of consecutive rows, on which series models are trained and judged.

use std::ops::Range;

use crate::parallel;
use crate::tiles::Rows;

pub type Stretches = Vec<Range<usize>>;

/// The rows in all the stretches.
pub fn step_count(stretches: &[Range<usize>]) -> usize {
    stretches.iter().map(Range::len).sum()
}

/// Rising rows, as the longest runs that they make.
pub fn stretches_of(rows: &Rows) -> Stretches {
    let rows: Vec<usize> = rows.iter().collect();
    rows.chunk_by(|row, next| row + 1 == *next).map(|run| run[0]..run[0] + run.len()).collect()
}

/// The stretches in segments of at most `length` steps, thinned evenly to about `most` steps in all.
pub fn segments_of(stretches: &[Range<usize>], length: usize, most: usize) -> Stretches {
    let mut segments = Vec::new();
    for stretch in stretches {
        let count = stretch.len().div_ceil(length);
        for index in 0..count {
            let piece = parallel::piece(stretch.len(), count, index);
            segments.push(stretch.start + piece.start..stretch.start + piece.end);
        }
    }
    let kept = (segments.len() as f64 * most as f64 / step_count(stretches) as f64).ceil() as usize;
    Rows::All(segments.len()).sample(kept, 0).iter().map(|index| segments[index].clone()).collect()
}
