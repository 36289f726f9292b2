//! Takes tiles of a table through a model's networks, in double precision.

use fearless_simd::prelude::*;

use super::Model;
use crate::data::{Encoding, Table};
use crate::network::{Order, Packed, Pass};
use crate::parallel;
use crate::simd::math::{constant, exp, logistic};
use crate::simd::vectors::add_scaled;
use crate::simd::{Strip, steps, vectorized};
use crate::tiles::{Rows, Tile};

/// One thread's workspace.
pub struct Forward<'a> {
    pub model: &'a Model,
    pub packed: &'a [Packed<f64>],
    pub passes: Vec<Pass<'a, f64>>,
    /// The inputs as they were given.
    pub raw: Vec<Strip<f64>>,
    /// The features.
    pub tile: Tile<f64>,
    /// The networks' outputs, summed by their shares. There is a strip for each column of a prediction.
    pub sums: Vec<Strip<f64>>,
    /// Room for whatever comes after.
    pub spare: Vec<Strip<f64>>,
}

impl Forward<'_> {
    fn run(&mut self, inputs: &Table, rows: &Rows, index: usize, order: Order) {
        let schema = &self.model.schema;
        let count = rows.span(index).len();
        for (column, raw) in inputs.columns().iter().zip(&mut self.raw) {
            column.read(&rows.tile(index), &mut raw[..count]);
        }
        self.tile.rows = count;
        let mut scaled = Strip::filled(0.0);
        let mut scaled_input = usize::MAX;
        for (&feature, strip) in schema.features.iter().zip(&mut self.tile.inputs[1..]) {
            let values = &mut strip[..count];
            let raw = &self.raw[feature.input][..count];
            if let Encoding::Ramp { .. } = feature.encoding {
                // An input's ramps stand together, and share its scaling.
                if std::mem::replace(&mut scaled_input, feature.input) != feature.input {
                    scaled[..count].copy_from_slice(raw);
                    schema.encode(
                        crate::data::Feature { encoding: Encoding::Scaled, ..feature },
                        &mut scaled[..count],
                    );
                }
                values.copy_from_slice(&scaled[..count]);
                feature.encoding.bend(values);
            } else {
                values.copy_from_slice(raw);
                schema.encode(feature, values);
            }
        }
        self.sums.iter_mut().for_each(|sum| sum[..count].fill(0.0));
        for ((pass, packed), network) in self.passes.iter_mut().zip(self.packed).zip(&self.model.networks) {
            pass.forward(packed, &self.tile, order);
            for (sum, output) in self.sums.iter_mut().zip(pass.outputs()) {
                add_scaled(&mut sum[..count], network.share, &output[..count]);
            }
        }
    }
}

impl Model {
    /// Takes `rows` of `inputs`, as the schema gives them, forward on all threads. After each tile, `finish`
    /// gets its part of `out`, which has as much room for each row.
    pub(crate) fn for_each_tile<T: Send>(
        &self,
        (inputs, rows): (&Table, &Rows),
        order: Order,
        mut out: &mut [T],
        finish: impl Fn(&mut Forward, &mut [T]) + Sync,
    ) {
        let Some(width) = out.len().checked_div(rows.count()) else { return };
        let pack = if order == Order::Value { Packed::new } else { Packed::with_inputs };
        let packed: Vec<_> =
            self.networks.iter().map(|network| pack(&network.shape, &network.weights)).collect();
        let operations = rows.count() as f64 * self.row_cost();
        let count = parallel::piece_count(rows.tile_count(), operations);
        let mut pieces: Vec<_> = (0..count)
            .map(|index| {
                let tiles = parallel::piece(rows.tile_count(), count, index);
                let length = tiles.clone().map(|tile| rows.span(tile).len() * width).sum();
                (tiles, out.split_off_mut(..length).expect("the pieces cover the rows"))
            })
            .collect();
        parallel::run(operations, || {
            parallel::for_each(&mut pieces, |_, (tiles, out)| {
                let mut forward = Forward {
                    model: self,
                    packed: &packed,
                    passes: self.networks.iter().map(|network| Pass::new(&network.shape)).collect(),
                    raw: Strip::zeros(self.schema.inputs.len()),
                    tile: Tile::sized(self.schema.features.len(), 0),
                    sums: Strip::zeros(self.schema.targets.width()),
                    spare: Vec::new(),
                };
                for index in tiles {
                    forward.run(inputs, rows, index, order);
                    let own =
                        out.split_off_mut(..forward.tile.rows * width).expect("the piece covers its tiles");
                    finish(&mut forward, own);
                }
            });
        });
    }

    /// Multiply-adds that predicting one row is worth.
    pub(crate) fn row_cost(&self) -> f64 {
        self.networks.iter().map(|network| network.shape.row_cost()).sum()
    }
}

/// Softmax in place. For two classes, the first strip holds the log-odds of the second.
pub fn into_probabilities(logits: &mut [Strip<f64>], rows: usize) {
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
