//! Counts the rows that a network gets right by the rule of its class coding.

use crate::data::Classes;
use crate::network::{Order, Packed, Pass, Shape};
use crate::simd::Strip;
use crate::tiles::{Rows, Source, Tile};

pub fn correct_rows(
    shape: &Shape,
    weights: &[f64],
    classes: &Classes,
    source: &dyn Source,
    rows: &Rows,
) -> usize {
    let packed = Packed::new(shape, weights);
    let mut pass = Pass::new(shape);
    let mut tile = Tile::new(source);
    let mut outputs = Vec::new();
    let mut targets = Vec::new();
    let mut correct = 0;
    let gather = |cells: &mut Vec<f64>, strips: &[Strip<f64>], row: usize| {
        cells.clear();
        cells.extend(strips.iter().map(|strip| strip[row]));
    };
    for index in 0..rows.tile_count() {
        tile.load(source, rows, index);
        pass.forward(&packed, &tile, Order::Value);
        for row in 0..tile.rows {
            gather(&mut outputs, pass.outputs(), row);
            gather(&mut targets, &tile.targets, row);
            correct += usize::from(classes.coding.is_correct(&outputs, &targets, classes.labels.len()));
        }
    }
    correct
}
