//! Exact derivatives of a prediction by the inputs, in the user's units.

use ndarray::{Array3, ArrayViewMut3, Axis};

use super::Model;
use super::forward::Forward;
use crate::data::{Coding, Table, Targets};
use crate::error::{Error, Result};
use crate::network::Order;
use crate::simd::Strip;
use crate::tiles::Rows;

impl Model {
    /// Rows × columns of a prediction × inputs. A category, a gap or a constant input has a derivative of 0.
    pub fn jacobian(&self, table: &Table) -> Result<Array3<f64>> {
        if matches!(&self.schema.targets, Targets::Classes(classes) if classes.coding != Coding::Logits) {
            return Err(Error::option(
                "derivatives",
                "the papers' class codings have none; train with logits",
            ));
        }
        let rows = Rows::All(table.rows());
        let inputs = self.schema.inputs_of(table, &rows)?;
        inputs.first_infinity(&rows).map_or(Ok(()), Err)?;
        let width = self.schema.targets.width();
        let count = self.schema.inputs.len();
        Error::unless_memory_for(
            "the Jacobian",
            8.0 * (rows.count() * width * count) as f64,
            "give fewer rows at a time",
        )?;
        let mut jacobian = Array3::zeros((rows.count(), width, count));
        let cells = jacobian.as_slice_mut().expect("a new array is contiguous");
        self.for_each_tile((&inputs, &rows), Order::First, cells, |forward, out| {
            let mut out = ArrayViewMut3::from_shape((forward.tile.rows, width, count), out)
                .expect("there is room for the tile");
            forward.slopes_of_sums(&mut out);
            forward.restore();
            forward.restore_slopes(&mut out);
        });
        Ok(jacobian)
    }
}

impl Forward<'_> {
    /// The log-odds of two classes stand for the second one's logit.
    fn slopes_of_sums(&mut self, out: &mut ArrayViewMut3<f64>) {
        let schema = &self.model.schema;
        let rows = self.tile.rows;
        let first = schema.targets.width() - schema.targets.outputs();
        let mut chain = Strip::<f64>::zeros(schema.features.len());
        for (feature, chain) in schema.features.iter().zip(&mut chain) {
            let (Some(input), raw) = (schema.inputs[feature.input].numeric(), &self.raw[feature.input])
            else {
                continue;
            };
            chain[..rows].copy_from_slice(&raw[..rows]);
            input.standardize(&mut chain[..rows]);
            for (slope, &raw) in chain[..rows].iter_mut().zip(raw.iter()) {
                *slope =
                    if raw.is_nan() { 0.0 } else { feature.encoding.slope_at(*slope) * input.slope_at(raw) };
            }
        }
        self.spare.resize(chain.len(), Strip::filled(0.0));
        for output in 0..schema.targets.outputs() {
            let mut sums = Strip::<f64>::zeros(schema.inputs.len());
            for ((pass, packed), network) in self.passes.iter_mut().zip(self.packed).zip(&self.model.networks)
            {
                let slopes = &mut self.spare[..network.shape.inputs()];
                pass.input_slopes(packed, output, slopes, rows);
                crate::simd::multiply_strips(slopes, &chain, rows);
                for (slopes, feature) in slopes.iter().zip(&schema.features) {
                    crate::simd::vectors::add_scaled(
                        &mut sums[feature.input][..rows],
                        network.share,
                        &slopes[..rows],
                    );
                }
            }
            for ((row, input), slope) in out.index_axis_mut(Axis(1), first + output).indexed_iter_mut() {
                *slope = sums[input][row];
            }
        }
    }

    /// Once the sums are restored.
    fn restore_slopes(&self, out: &mut ArrayViewMut3<f64>) {
        let quantities = self.model.schema.targets.quantities();
        for (row, mut slopes) in out.outer_iter_mut().enumerate() {
            let values: ndarray::Array1<f64> = self.sums.iter().map(|sum| sum[row]).collect();
            if quantities.is_empty() {
                slopes -= &values.dot(&slopes);
            }
            for (index, (mut slopes, &value)) in slopes.outer_iter_mut().zip(&values).enumerate() {
                slopes *= quantities.get(index).map_or(value, |target| {
                    target.scale / target.transform.map_or(1.0, |transform| transform.slope(value))
                });
            }
        }
    }
}
