//! Curvature as one Kronecker product for each layer (K-FAC; Martens and Grosse 2015): A ⊗ B, with A the mean
//! of a·aᵀ over the layer's sources and B that of δ·δᵀ over its units' sensitivities.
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

/// A and B for each layer; the first A is empty unless `with_inputs`. `None` if a layer is too wide.
pub(super) fn layer_factors<T: Real>(
    objective: &NetworkObjective<T>,
    weights: &[f64],
    with_inputs: bool,
) -> Option<Vec<(Mat<f64>, Mat<f64>)>> {
    let shape = objective.shape;
    is_narrow_enough(shape).then_some(())?;
    let mut signs = Strip::<T>::zeros(shape.outputs());
    let mut random = generator(0, Stream::Signs, 0);
    signs
        .iter_mut()
        .for_each(|strip| strip.assign(&[(); TILE_ROWS].map(|()| if random.random() { 1.0 } else { -1.0 })));
    let mut sizes: Vec<_> = shape.layers.iter().map(|layer| (layer.fan_in(), layer.units)).collect();
    sizes[0].0 *= usize::from(with_inputs);
    let mut means = vec![0.0; sizes.iter().map(|(a, b)| a * a + b * b).sum()];
    let weights = Packed::new(shape, weights);
    objective.average(&mut means, |work, tile, mut sums| {
        work.evaluate(&weights, tile, Order::Second);
        work.pass.outputs_and_seeds().1.copy_from_slice(&signs);
        work.backward_from_root(&weights, tile.rows);
        for (index, &(a, b)) in sizes.iter().enumerate() {
            let sources = work.pass.sources(index, tile);
            let deltas = work.pass.deltas(index);
            let (own, rest) = sums.split_at_mut(a * a);
            for (sums, group) in own.chunks_mut(6 * sources.len()).zip(sources.chunks(6)) {
                let weighted = &mut [tile.weights; 6][..group.len()];
                multiply_strips(weighted, group, tile.rows);
                add_dots(sums, weighted, sources, tile.rows);
            }
            add_dots(rest, deltas, deltas, tile.rows);
            sums = &mut rest[b * b..];
        }
    });
    let mut rest = &means[..];
    let mut square = |size: usize| {
        let entries = rest.split_off(..size * size).expect("the means hold every factor");
        MatRef::from_column_major_slice(entries, size, size).to_owned()
    };
    Some(sizes.iter().map(|&(a, b)| (square(a), square(b))).collect())
}

struct Inverse {
    matrix: Mat<f64>,
    /// The median of the factor's own diagonal.
    typical: f64,
}

fn diagonal(factor: &Mat<f64>) -> Vec<f64> {
    factor.diagonal().column_vector().iter().copied().collect()
}

/// Inverts a factor, damped, and with `extra` on its diagonal besides.
fn invert(mut factor: Mat<f64>, relative_damping: f64, extra: impl Fn(usize) -> f64) -> Inverse {
    let size = factor.nrows();
    let own = diagonal(&factor);
    let typical = median(own.clone()).max(1e-12);
    // The last term outweighs single precision's rounding of an entry far above the median.
    (0..size).for_each(|index| {
        factor[(index, index)] += relative_damping * typical + extra(index) + 1e-4 * own[index]
    });
    let matrix =
        factor.llt(Side::Lower).map_or_else(|_| Mat::identity(size, size), |factor| factor.inverse());
    Inverse { matrix, typical }
}

/// Inverses of each layer's two factors.
pub struct Kronecker<'o, 'a, T> {
    objective: &'o NetworkObjective<'a, T>,
    policy: &'o ContinuationPolicy,
    /// Of A and of B, for each layer.
    inverses: Vec<(Inverse, Inverse)>,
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
        // The first layer's sources are the inputs, which never change.
        let mut inputs = self.inverses.drain(..).next().map(|(sources, _)| sources);
        let factors = layer_factors(self.objective, &at.weights, inputs.is_none()).into_iter().flatten();
        for ((_, span), (a, b)) in self.objective.shape.spans().zip(factors) {
            let damping =
                self.policy.kronecker_damping * self.objective.value_scale().magnitude(at.value.objective);
            let decays: Vec<f64> = self.objective.decay[span].iter().step_by(b.nrows()).copied().collect();
            // Decay differs from source to source, so it goes into A, at B's typical size.
            let usual = median(decays.clone());
            let size = median(diagonal(&b));
            let sources = inputs.take().unwrap_or_else(|| {
                let excess = |source: usize| (decays[source] - usual).max(0.0) / (size + usual + damping);
                invert(a, self.policy.kronecker_factor_damping, excess)
            });
            let units =
                invert(b, self.policy.kronecker_factor_damping, |_| (usual + damping) / sources.typical);
            self.inverses.push((sources, units));
        }
    }

    fn apply(&mut self, vector: &mut [f64]) {
        for ((layer, span), (sources, units)) in self.objective.shape.spans().zip(&self.inverses) {
            self.halfway.resize(span.len(), 0.0);
            let mut halfway =
                MatMut::from_column_major_slice_mut(&mut self.halfway, layer.units, layer.fan_in());
            let mut own = MatMut::from_column_major_slice_mut(&mut vector[span], layer.units, layer.fan_in());
            matmul(&mut halfway, Accum::Replace, &units.matrix, &own, 1.0, Par::Seq);
            matmul(&mut own, Accum::Replace, &halfway, &sources.matrix, 1.0, Par::Seq);
        }
    }
}
