//! Curvature as one Kronecker product for each layer (K-FAC; Martens and Grosse 2015): A ⊗ B, with A the mean
//! of a·aᵀ over the activations that the layer receives and B that of δ·δᵀ over its units' sensitivities.
//!
//! It ignores how layers interact, so it serves to precondition and not to step. In return it needs
//! no matrix larger than a layer is wide. One pass back from random signs on the outputs estimates B.

use faer::linalg::matmul::matmul;
use faer::linalg::solvers::DenseSolveCore;
use faer::{Accum, Mat, MatMut, MatRef, Par, Side};
use rand::RngExt;

use super::objective::NetworkObjective;
use super::{Order, Packed, Shape};
use crate::optimize::{Objective, Point, Preconditioner};
use crate::policy::ContinuationPolicy;
use crate::random::{Stream, generator};
use crate::simd::{Real, Strip, TILE_ROWS, add_dots, multiply_strips};
use crate::stats::median;

/// A factor of this width takes 32 MB, and a good part of a second to invert.
const WIDEST_LAYER: usize = 2000;

fn is_narrow_enough(shape: &Shape) -> bool {
    shape.layers.iter().all(|layer| layer.inputs.max(layer.units) <= WIDEST_LAYER)
}

/// Something for each factor of a layer's A ⊗ B.
pub(super) struct FactorPair<F> {
    /// For A, the factor of the activations.
    pub a: F,
    /// For B, the factor of the sensitivities.
    pub b: F,
}

/// A and B for each layer; the first A is empty unless `with_inputs`. `None` if a layer is too wide.
pub(super) fn layer_factors<T: Real>(
    objective: &NetworkObjective<T>,
    weights: &[f64],
    with_inputs: bool,
) -> Option<Vec<FactorPair<Mat<f64>>>> {
    let shape = objective.shape;
    if !is_narrow_enough(shape) {
        return None;
    }
    let mut signs = Strip::<T>::zeros(shape.outputs());
    let mut random = generator(0, Stream::Signs, 0);
    for strip in &mut signs {
        strip.assign(&[(); TILE_ROWS].map(|()| if random.random() { 1.0 } else { -1.0 }));
    }
    let mut sizes: Vec<_> =
        shape.layers.iter().map(|layer| FactorPair { a: layer.fan_in(), b: layer.units }).collect();
    if !with_inputs {
        sizes[0].a = 0;
    }
    let mut means = vec![0.0; sizes.iter().map(|size| size.a * size.a + size.b * size.b).sum()];
    let weights = Packed::new(shape, weights);
    objective.average(&mut means, |workspace, tile, mut sums| {
        workspace.evaluate(&weights, tile, Order::Second);
        workspace.pass.cotangents().copy_from_slice(&signs);
        workspace.backward_from_root(&weights, tile.rows);
        for (index, size) in sizes.iter().enumerate() {
            let activations = workspace.pass.activations(index, tile);
            let deltas = workspace.pass.deltas(index);
            let (a_sums, rest) = sums.split_at_mut(size.a * size.a);
            for (sums, group) in a_sums.chunks_mut(6 * activations.len()).zip(activations.chunks(6)) {
                let weighted = &mut [tile.weights; 6][..group.len()];
                multiply_strips(weighted, group, tile.rows);
                add_dots(sums, weighted, activations, tile.rows);
            }
            add_dots(rest, deltas, deltas, tile.rows);
            sums = &mut rest[size.b * size.b..];
        }
    });
    let mut rest = &means[..];
    let mut square = |size: usize| {
        let entries = rest.split_off(..size * size).expect("the means hold every factor");
        MatRef::from_column_major_slice(entries, size, size).to_owned()
    };
    Some(sizes.iter().map(|size| FactorPair { a: square(size.a), b: square(size.b) }).collect())
}

struct Inverse {
    matrix: Mat<f64>,
    /// The median of the factor's undamped diagonal.
    typical: f64,
}

fn diagonal(factor: &Mat<f64>) -> Vec<f64> {
    factor.diagonal().column_vector().iter().copied().collect()
}

/// Inverts a factor, damped, and with `extra` on its diagonal besides.
fn invert(mut factor: Mat<f64>, relative_damping: f64, extra: impl Fn(usize) -> f64) -> Inverse {
    let size = factor.nrows();
    let undamped = diagonal(&factor);
    let typical = median(undamped.clone()).max(1e-12);
    // The last term outweighs single precision's rounding of an entry far above the median.
    for (index, entry) in undamped.iter().enumerate() {
        factor[(index, index)] += relative_damping * typical + extra(index) + 1e-4 * entry;
    }
    let matrix =
        factor.llt(Side::Lower).map_or_else(|_| Mat::identity(size, size), |factor| factor.inverse());
    Inverse { matrix, typical }
}

/// Inverses of each layer's two factors.
pub struct Kronecker<'o, 'a, T> {
    objective: &'o NetworkObjective<'a, T>,
    policy: &'o ContinuationPolicy,
    /// Of A and of B, for each layer.
    inverses: Vec<FactorPair<Inverse>>,
    halfway: Vec<f64>,
}

impl<'o, 'a, T: Real> Kronecker<'o, 'a, T> {
    /// `None` if the layers are too wide for their factors to be worth inverting.
    pub fn new(objective: &'o NetworkObjective<'a, T>, policy: &'o ContinuationPolicy) -> Option<Self> {
        if !is_narrow_enough(objective.shape) {
            return None;
        }
        Some(Self { objective, policy, inverses: Vec::new(), halfway: Vec::new() })
    }
}

impl<T: Real> Preconditioner for Kronecker<'_, '_, T> {
    fn refresh(&mut self, at: &Point) {
        // The first layer receives the inputs, which never change.
        let mut inputs = self.inverses.drain(..).next().map(|inverses| inverses.a);
        let factors = layer_factors(self.objective, &at.weights, inputs.is_none()).into_iter().flatten();
        for ((_, span), FactorPair { a, b }) in self.objective.shape.spans().zip(factors) {
            let damping =
                self.policy.kronecker_damping * self.objective.value_scale().magnitude(at.value.objective);
            let decays: Vec<f64> = self.objective.decay[span].iter().step_by(b.nrows()).copied().collect();
            // Decay differs from source to source, so it goes into A, at B's typical size.
            let usual = median(decays.clone());
            let size = median(diagonal(&b));
            let a_inverse = inputs.take().unwrap_or_else(|| {
                let excess = |source: usize| (decays[source] - usual).max(0.0) / (size + usual + damping);
                invert(a, self.policy.kronecker_factor_damping, excess)
            });
            let b_inverse =
                invert(b, self.policy.kronecker_factor_damping, |_| (usual + damping) / a_inverse.typical);
            self.inverses.push(FactorPair { a: a_inverse, b: b_inverse });
        }
    }

    fn apply(&mut self, vector: &mut [f64]) {
        for ((layer, span), inverses) in self.objective.shape.spans().zip(&self.inverses) {
            self.halfway.resize(span.len(), 0.0);
            let mut halfway =
                MatMut::from_column_major_slice_mut(&mut self.halfway, layer.units, layer.fan_in());
            let mut block =
                MatMut::from_column_major_slice_mut(&mut vector[span], layer.units, layer.fan_in());
            matmul(&mut halfway, Accum::Replace, &inverses.b.matrix, &block, 1.0, Par::Seq);
            matmul(&mut block, Accum::Replace, &halfway, &inverses.a.matrix, 1.0, Par::Seq);
        }
    }
}
