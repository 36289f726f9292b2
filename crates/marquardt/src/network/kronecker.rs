//! Curvature as one Kronecker product for each layer (Martens and Grosse 2015): A ⊗ B, with A the mean
//! of a·aᵀ over the layer's sources and B that of δ·δᵀ over its units' sensitivities.
//!
//! It ignores how layers interact, so it serves to precondition and not to step. In return it needs
//! no matrix larger than a layer is wide. One pass back from random signs on the outputs estimates B.

use faer::linalg::matmul::matmul;
use faer::linalg::solvers::DenseSolveCore;
use faer::{Accum, Mat, MatMut, MatRef, Par, Side};
use rand::RngExt;

use super::objective::NetworkObjective;
use super::{Order, Packed};
use crate::optimize::{Point, Preconditioner};
use crate::random::{Stream, generator};
use crate::simd::{Real, Strip, TILE_ROWS, add_dots, multiply_strips};

/// A factor of this width takes 32 MB, and a good part of a second to invert.
const WIDEST_LAYER: usize = 2000;
/// Added to a factor's diagonal, as a share of its mean.
const RELATIVE_DAMPING: f64 = 0.06;
/// Added to the whole product, as a share of the objective. Without it, a layer that has little effect
/// so far is given huge steps, and its units saturate.
const DAMPING_PER_LOSS: f64 = 0.05;

/// Inverses of each layer's two factors.
pub struct Kronecker<'o, 'a, T> {
    objective: &'o NetworkObjective<'a, T>,
    signs: Vec<Strip<T>>,
    /// Of A and of B, for each layer.
    inverses: Vec<(Inverse, Inverse)>,
    halfway: Vec<f64>,
}

impl<'o, 'a, T: Real> Kronecker<'o, 'a, T> {
    /// `None` if the layers are too wide for their factors to be worth inverting.
    pub fn new(objective: &'o NetworkObjective<'a, T>) -> Option<Self> {
        if objective.shape.layers.iter().any(|layer| layer.inputs.max(layer.units) > WIDEST_LAYER) {
            return None;
        }
        let (mut signs, mut random) =
            (Strip::zeros(objective.shape.outputs()), generator(0, Stream::Signs, 0));
        for strip in &mut signs {
            strip.assign(&[(); TILE_ROWS].map(|()| if random.random() { 1.0 } else { -1.0 }));
        }
        Some(Self { objective, signs, inverses: Vec::new(), halfway: Vec::new() })
    }
}

struct Inverse {
    matrix: Mat<f64>,
    /// The mean of the factor's own diagonal.
    mean: f64,
}

/// Inverts a factor, damped, and with `extra` on its diagonal besides.
fn invert(sums: &[f64], extra: f64) -> Inverse {
    let size = sums.len().isqrt();
    let mut factor = MatRef::from_column_major_slice(sums, size, size).to_owned();
    let mean = (factor.diagonal().column_vector().sum() / size as f64).max(1e-30);
    (0..size).for_each(|index| factor[(index, index)] += RELATIVE_DAMPING * mean + extra);
    let matrix = factor.llt(Side::Lower).map_or_else(|_| Mat::identity(size, size), |factor| factor.inverse());
    Inverse { matrix, mean }
}

impl<T: Real> Preconditioner for Kronecker<'_, '_, T> {
    fn refresh(&mut self, at: &Point) {
        let NetworkObjective { shape, criterion, decay, .. } = *self.objective;
        // The first layer's sources are the inputs, which never change.
        let mut first_sources = self.inverses.drain(..).next().map(|(sources, _)| sources);
        let known = first_sources.is_some();
        let sizes = |index: usize| {
            let layer = &shape.layers[index];
            (if index == 0 && known { 0 } else { layer.sources().pow(2) }, layer.units.pow(2))
        };
        let mut means = vec![0.0; (0..shape.layers.len()).map(sizes).map(|(a, b)| a + b).sum()];
        let weights = Packed::new(shape, &at.weights);
        self.objective.average(&mut means, |work, tile, mut sums| {
            work.evaluate(criterion, &weights, tile, Order::Bends);
            work.pass.outputs_and_seeds().1.copy_from_slice(&self.signs);
            work.backward_from_root(&weights, tile.rows);
            for index in 0..shape.layers.len() {
                let (sources, deltas) = (work.pass.sources(index, tile), work.pass.deltas(index));
                let (a, rest) = sums.split_at_mut(sizes(index).0);
                for (sums, group) in a.chunks_mut(6 * sources.len()).zip(sources.chunks(6)) {
                    let weighted = &mut [tile.weights; 6][..group.len()];
                    multiply_strips(weighted, group, tile.rows);
                    add_dots(sums, weighted, sources, tile.rows);
                }
                add_dots(rest, deltas, deltas, tile.rows);
                sums = &mut rest[sizes(index).1..];
            }
        });
        let mut rest = &means[..];
        for (index, (_, span)) in shape.spans().enumerate() {
            let (a, b) = (&rest[..sizes(index).0], &rest[sizes(index).0..][..sizes(index).1]);
            rest = &rest[a.len() + b.len()..];
            let sources = first_sources.take().unwrap_or_else(|| invert(a, 0.0));
            let units =
                invert(b, (decay[span.end - 1] + DAMPING_PER_LOSS * at.value.objective) / sources.mean);
            self.inverses.push((sources, units));
        }
    }

    fn apply(&mut self, vector: &mut [f64]) {
        for ((layer, span), (sources, units)) in self.objective.shape.spans().zip(&self.inverses) {
            self.halfway.resize(span.len(), 0.0);
            let mut halfway =
                MatMut::from_column_major_slice_mut(&mut self.halfway, layer.units, layer.sources());
            let mut own =
                MatMut::from_column_major_slice_mut(&mut vector[span], layer.units, layer.sources());
            matmul(&mut halfway, Accum::Replace, &units.matrix, &own, 1.0, Par::Seq);
            matmul(&mut own, Accum::Replace, &halfway, &sources.matrix, 1.0, Par::Seq);
        }
    }
}
