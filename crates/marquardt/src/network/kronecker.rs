//! Curvature as one Kronecker product for each layer (K-FAC; Martens and Grosse 2015): A ⊗ B, with A the mean
//! of a·aᵀ over the activations that the layer receives and B that of δ·δᵀ over its units' sensitivities.
//!
//! It ignores how layers interact, so it serves to precondition and not to step. In return it needs
//! no matrix larger than a layer is wide. One pass back from random signs on the outputs estimates B.
//!
//! Of the first layer's A, only the diagonal is kept for inputs that are looked up, and for all if they are very many.

use faer::linalg::matmul::matmul;
use faer::linalg::solvers::DenseSolveCore;
use faer::{Accum, Mat, MatMut, MatRef, Par, Side};
use rand::RngExt;

use super::objective::NetworkObjective;
use super::pass::stored_sources;
use super::{Order, Shape};
use crate::cholesky::column_mut;
use crate::optimize::{Objective, Point, Preconditioner};
use crate::policy::ContinuationPolicy;
use crate::random::{Stream, generator};
use crate::simd::vectors::scale;
use crate::simd::{Real, Strip, TILE_ROWS, add_dots, multiply_strips};
use crate::stats::median;
use crate::tiles::Tile;

/// A factor of this width takes 32 MB, and a good part of a second to invert.
pub const WIDEST_FACTOR: usize = 2000;

fn is_narrow_enough(shape: &Shape) -> bool {
    shape.layers.iter().all(|layer| layer.units <= WIDEST_FACTOR)
}

/// A symmetric matrix over a layer's sources, which is zero off its diagonal but for one block.
pub(super) struct SourceMatrix {
    /// The sources of that block, in order.
    pub in_block: Vec<usize>,
    pub block: Mat<f64>,
    /// Each other source, with its diagonal entry.
    pub others: Vec<(usize, f64)>,
}

/// One layer's A ⊗ B.
pub(super) struct Factors {
    /// The factor of the activations.
    pub a: SourceMatrix,
    /// The factor of the sensitivities.
    pub b: Mat<f64>,
}

/// Each layer's factors; the first A is empty unless `with_inputs`. `None` if a layer is too wide.
pub(super) fn layer_factors<T: Real>(
    objective: &NetworkObjective<T>,
    weights: &[f64],
    with_inputs: bool,
) -> Option<Vec<Factors>> {
    let shape = objective.shape;
    if !is_narrow_enough(shape) {
        return None;
    }
    let mut signs = Strip::<T>::zeros(shape.outputs());
    let mut random = generator(0, Stream::Signs, 0);
    for strip in &mut signs {
        strip.assign(&[(); TILE_ROWS].map(|()| if random.random() { 1.0 } else { -1.0 }));
    }
    let first = &shape.layers[0];
    let stored = stored_sources(first, objective.tiles.source().lookups());
    let mut blocks: Vec<Vec<usize>> =
        shape.layers.iter().map(|layer| (0..layer.fan_in()).collect()).collect();
    blocks[0] = if with_inputs && !objective.has_diagonal_input_factor { stored.clone() } else { Vec::new() };
    let squares = if with_inputs && blocks[0].len() < first.fan_in() { first.fan_in() } else { 0 };

    let sizes = || blocks.iter().zip(&shape.layers).map(|(block, layer)| (block.len(), layer.units));
    let mut means = vec![0.0; squares + sizes().map(|(a, b)| a * a + b * b).sum::<usize>()];
    let weights = objective.packed(weights);
    objective.average(&mut means, |workspace, tile, sums| {
        workspace.evaluate(&weights, tile, Order::Second);
        workspace.pass.cotangents().copy_from_slice(&signs);
        workspace.backward_from_root(&weights, tile.rows);
        let (of_squares, mut sums) = sums.split_at_mut(squares);
        if squares > 0 {
            add_squares(of_squares, &stored, workspace.pass.activations(0, tile), tile, first.bias);
        }
        for (index, (a, b)) in sizes().enumerate() {
            let activations = workspace.pass.activations(index, tile);
            let deltas = workspace.pass.deltas(index);
            let (a_sums, rest) = sums.split_at_mut(a * a);
            for (sums, group) in a_sums.chunks_mut(6 * activations.len().max(1)).zip(activations.chunks(6)) {
                let weighted = &mut [tile.weights; 6][..group.len()];
                multiply_strips(weighted, group, tile.rows);
                add_dots(sums, weighted, activations, tile.rows);
            }
            add_dots(rest, deltas, deltas, tile.rows);
            sums = &mut rest[b * b..];
        }
    });

    let (mut squares, mut rest) = means.split_at(squares);
    let mut square = |size: usize| {
        let entries = rest.split_off(..size * size).expect("the means hold every factor");
        MatRef::from_column_major_slice(entries, size, size).to_owned()
    };
    let mut factors = Vec::new();
    for (in_block, layer) in blocks.into_iter().zip(&shape.layers) {
        let diagonal = std::mem::take(&mut squares).iter().copied().enumerate();
        let others = diagonal.filter(|(source, _)| in_block.binary_search(source).is_err()).collect();
        let a = SourceMatrix { block: square(in_block.len()), in_block, others };
        factors.push(Factors { a, b: square(layer.units) });
    }
    Some(factors)
}

/// Adds a tile's rows to the diagonal of the first layer's A. Its `strips` are of the `stored` sources.
fn add_squares<T: Real>(sums: &mut [f64], stored: &[usize], strips: &[Strip<T>], tile: &Tile<T>, bias: bool) {
    for (&source, strip) in stored.iter().zip(strips.chunks(1)) {
        let mut weighted = [tile.weights];
        multiply_strips(&mut weighted, strip, tile.rows);
        add_dots(&mut sums[source..], &weighted, strip, tile.rows);
    }
    for &(row, input) in &tile.ones {
        sums[usize::from(bias) + input] += tile.weights[row].widen();
    }
}

fn diagonal(factor: &Mat<f64>) -> Vec<f64> {
    factor.diagonal().column_vector().iter().copied().collect()
}

/// The median of a factor's diagonal; 1 if it has none.
fn typical(factor: &Mat<f64>) -> f64 {
    if factor.nrows() == 0 { 1.0 } else { median(diagonal(factor)).max(1e-12) }
}

/// Inverts a factor, damped, and with `extra` on its diagonal besides.
fn invert(mut factor: Mat<f64>, relative_damping: f64, extra: impl Fn(usize) -> f64) -> Mat<f64> {
    let size = factor.nrows();
    let damping = relative_damping * typical(&factor);
    // The last term outweighs single precision's rounding of an entry far above the median.
    for (index, entry) in diagonal(&factor).into_iter().enumerate() {
        factor[(index, index)] += damping + extra(index) + 1e-4 * entry;
    }
    factor.llt(Side::Lower).map_or_else(|_| Mat::identity(size, size), |factor| factor.inverse())
}

/// The inverses of one layer's factors.
struct Inverses {
    a: SourceMatrix,
    /// The typical size of A itself.
    typical: f64,
    b: Mat<f64>,
}

pub struct Kronecker<'o, 'a, T> {
    objective: &'o NetworkObjective<'a, T>,
    policy: &'o ContinuationPolicy,
    inverses: Vec<Inverses>,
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
        let mut of_inputs = self.inverses.drain(..).next().map(|inverses| (inverses.a, inverses.typical));
        let factors = layer_factors(self.objective, &at.weights, of_inputs.is_none()).into_iter().flatten();
        let relative_damping = self.policy.kronecker_factor_damping;
        let damping =
            self.policy.kronecker_damping * self.objective.value_scale().magnitude(at.value.objective);
        // A level that these rows happen to lack counts as much as one that they have once.
        let least_entry = (self.objective.tiles.rows().count() as f64).recip();
        for ((_, span), Factors { a, b }) in self.objective.shape.spans().zip(factors) {
            let decays: Vec<f64> = self.objective.decay[span].iter().step_by(b.nrows()).copied().collect();
            // Decay differs from source to source, so it goes into A, at B's typical size.
            let usual = median(decays.clone());
            let size = median(diagonal(&b)) + usual + damping;
            let (a, typical) = of_inputs.take().unwrap_or_else(|| {
                let SourceMatrix { in_block, block, mut others } = a;
                let typical = typical(&block);
                let excess = |place: usize| (decays[in_block[place]] - usual).max(0.0) / size;
                let block = invert(block, relative_damping, excess);
                for (source, entry) in &mut others {
                    *entry = (entry.max(least_entry) + decays[*source] / size).recip();
                }
                (SourceMatrix { in_block, block, others }, typical)
            });
            let b = invert(b, relative_damping, |_| (usual + damping) / typical);
            self.inverses.push(Inverses { a, typical, b });
        }
    }

    fn apply(&mut self, vector: &mut [f64]) {
        for ((layer, span), Inverses { a, b, .. }) in self.objective.shape.spans().zip(&self.inverses) {
            let units = layer.units;
            self.halfway.resize(span.len(), 0.0);
            let mut halfway = MatMut::from_column_major_slice_mut(&mut self.halfway, units, layer.fan_in());
            let mut matrix = MatMut::from_column_major_slice_mut(&mut vector[span], units, layer.fan_in());
            matmul(&mut halfway, Accum::Replace, b, &matrix, 1.0, Par::Seq);
            if a.others.is_empty() {
                matmul(&mut matrix, Accum::Replace, &halfway, &a.block, 1.0, Par::Seq);
                continue;
            }
            let gathered =
                Mat::from_fn(units, a.in_block.len(), |unit, place| halfway[(unit, a.in_block[place])]);
            let mut product = Mat::zeros(units, a.in_block.len());
            matmul(&mut product, Accum::Replace, &gathered, &a.block, 1.0, Par::Seq);
            matrix.copy_from(&halfway);
            for (&source, column) in a.in_block.iter().zip(product.col_iter()) {
                matrix.as_mut().col_mut(source).copy_from(column);
            }
            for &(source, inverse) in &a.others {
                scale(column_mut(&mut matrix, source), inverse);
            }
        }
    }
}
