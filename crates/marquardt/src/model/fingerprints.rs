//! Checksums of a few training rows, by which a model knows when it is tested on those.

use std::collections::HashSet;

use super::Model;
use crate::data::{Cell, Dataset};
use crate::error::Result;
use crate::tiles::Rows;

/// Training rows whose checksums a model keeps.
const FINGERPRINTS: usize = 64;

impl Model {
    /// Roughly what share of the dataset's rows it was trained on. Errors there flatter it.
    pub fn share_trained_on(&self, data: &Dataset) -> Result<f64> {
        let (data, rows) = self.align(data)?;
        let mut absent: HashSet<u32> = self.summary.fingerprints.iter().copied().collect();
        let kept = absent.len();
        if kept == 0 {
            return Ok(0.0);
        }
        for row in rows.iter() {
            absent.remove(&fingerprint(&data, row));
        }
        if absent.is_empty() && rows.count() <= 2 * self.summary.rows {
            return Ok(1.0);
        }
        let share_of_training_rows = 1.0 - absent.len() as f64 / kept as f64;
        Ok((share_of_training_rows * self.summary.rows as f64 / rows.count() as f64).min(1.0))
    }
}

/// `data` is as the schema gives it.
pub fn fingerprints(data: &Dataset, rows: &Rows) -> Vec<u32> {
    rows.sample(FINGERPRINTS, 0).iter().map(|row| fingerprint(data, row)).collect()
}

fn fingerprint(data: &Dataset, row: usize) -> u32 {
    let mut checksum = crc32fast::Hasher::new();
    for column in data.inputs.columns().iter().chain(data.targets.columns()) {
        match column.cell(row) {
            Cell::Text(word) => checksum.update(word.as_bytes()),
            Cell::Number(number) => checksum.update(&(number + 0.0).to_le_bytes()),
            Cell::Missing => checksum.update(&u64::MAX.to_le_bytes()),
        }
    }
    checksum.finalize()
}
