//! Prediction: the training passes again, in double precision.

use fearless_simd::prelude::*;
use ndarray::{Array2, ArrayView1};

use super::Model;
use crate::data::{Coding, Encoded, Table, Targets};
use crate::network::{Order, Packed, Pass};
use crate::simd::math::{constant, exp, logistic};
use crate::simd::vectors::add_scaled;
use crate::simd::{Strip, interleave, steps, vectorized};
use crate::tiles::{Rows, Tile};
use crate::{Result, parallel};

impl Model {
    /// A row for each row of `table`: the targets' values, or each class's probability.
    ///
    /// Columns are found by name, and others are ignored. An array's columns are taken in order.
    pub fn predict(&self, table: &Table) -> Result<Array2<f64>> {
        self.predict_rows(&self.schema.inputs_of(table)?, &Rows::All(table.rows()))
    }

    /// For each row of `table`, the index of the likeliest class among the schema's labels.
    pub fn classify(&self, table: &Table) -> Result<Vec<usize>> {
        Ok(self.predict(table)?.rows().into_iter().map(likeliest).collect())
    }

    pub(super) fn predict_rows(&self, inputs: &Table, rows: &Rows) -> Result<Array2<f64>> {
        let source = Encoded::without_targets(&self.schema, inputs.clone());
        let (tiles, width) = (rows.tile_count(), self.schema.targets.width());
        let operations =
            rows.count() as f64 * self.networks.iter().map(|network| network.shape.row_cost()).sum::<f64>();
        let packed: Vec<_> =
            self.networks.iter().map(|network| Packed::new(&network.shape, &network.weights)).collect();
        let mut predictions = vec![0.0; rows.count() * width];
        let mut rest = &mut predictions[..];
        let count = parallel::piece_count(tiles, operations);
        let mut pieces: Vec<_> = (0..count)
            .map(|index| {
                let tiles = parallel::piece(tiles, count, index);
                let length = tiles.clone().map(|tile| rows.span(tile).len() * width).sum();
                (tiles, rest.split_off_mut(..length).expect("the pieces cover the rows"))
            })
            .collect();
        parallel::run(operations, || {
            parallel::for_each(&mut pieces, |_, (tiles, out)| {
                let (mut tile, mut predictor, mut done) =
                    (Tile::new(&source), Predictor::new(self, &packed), 0);
                for index in tiles {
                    tile.load(&source, rows, index);
                    predictor.predict(&tile, &mut out[done..][..tile.rows * width]);
                    done += tile.rows * width;
                }
            });
        });
        if let Some(index) = predictions.iter().position(|value| !value.is_finite()) {
            let row = rows.get(index / width);
            let overflow = || {
                inputs
                    .place(Some(row), None)
                    .error("these inputs are too large to predict from; check their units")
            };
            return Err(inputs.first_bad_cell(&Rows::from_iter([row]), false).unwrap_or_else(overflow));
        }
        Ok(Array2::from_shape_vec((rows.count(), width), predictions)
            .expect("there is a value for each cell"))
    }
}

/// The class to answer for one row of predicted probabilities: the first of the highest.
pub fn likeliest(probabilities: ArrayView1<f64>) -> usize {
    (0..probabilities.len())
        .fold(0, |best, class| if probabilities[class] > probabilities[best] { class } else { best })
}

/// One thread's workspace.
struct Predictor<'a> {
    model: &'a Model,
    packed: &'a [Packed<f64>],
    passes: Vec<Pass<'a, f64>>,
    sums: Vec<Strip<f64>>,
}

impl<'a> Predictor<'a> {
    fn new(model: &'a Model, packed: &'a [Packed<f64>]) -> Self {
        let passes = model.networks.iter().map(|network| Pass::new(&network.shape)).collect();
        Self { model, packed, passes, sums: Strip::zeros(model.schema.targets.width()) }
    }

    /// Writes the tile's predictions row by row; a row with an input that is not finite gets NaN.
    fn predict(&mut self, tile: &Tile<f64>, out: &mut [f64]) {
        let (rows, targets) = (tile.rows, &self.model.schema.targets);
        // Zero times an input is zero, unless that is infinite or NaN, which tanh or ReLU might hide.
        let mut start = Strip::filled(0.0);
        tile.inputs.iter().for_each(|input| add_scaled(&mut start[..rows], 0.0, &input[..rows]));
        self.sums.fill(start);
        for ((pass, packed), network) in self.passes.iter_mut().zip(self.packed).zip(&self.model.networks) {
            pass.forward(packed, tile, Order::Values);
            for (sum, output) in self.sums.iter_mut().zip(pass.outputs()) {
                add_scaled(&mut sum[..rows], network.share, &output[..rows]);
            }
        }
        match targets {
            Targets::Quantities(quantities) => {
                for (sum, target) in self.sums.iter_mut().zip(quantities) {
                    sum[..rows].iter_mut().for_each(|value| *value = target.restore(*value));
                }
            }
            Targets::Classes(classes) if classes.coding == Coding::Logits => {
                into_probabilities(&mut self.sums, rows)
            }
            Targets::Classes(_) => {}
        }
        interleave(&self.sums, rows, out);
        if let Targets::Classes(classes) = targets
            && classes.coding != Coding::Logits
        {
            out.chunks_mut(self.sums.len()).for_each(|row| classes.coding.share_out(row));
        }
    }
}

/// Softmax in place. For two classes, the first strip holds the log-odds of the second.
fn into_probabilities(logits: &mut [Strip<f64>], rows: usize) {
    vectorized!(simd => for at in steps::<f64, _>(simd, rows) {
        let mut largest = logits[0].load(simd, at);
        if let [first, second] = logits {
            first.store(at, logistic(-largest));
            second.store(at, logistic(largest));
            continue;
        }
        for logit in logits.iter() {
            largest = largest.max(logit.load(simd, at));
        }
        let mut sum = constant(largest, 0.0);
        for logit in logits.iter_mut() {
            logit.store(at, exp(logit.load(simd, at) - largest));
            sum += logit.load(simd, at);
        }
        for power in logits.iter_mut() {
            power.store(at, power.load(simd, at) / sum);
        }
    });
}
