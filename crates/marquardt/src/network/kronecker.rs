//! Curvature as one Kronecker product for each layer (K-FAC; Martens and Grosse 2015): A ⊗ B, with A the mean
//! of a·aᵀ over the activations that the layer receives and B that of δ·δᵀ over its units' sensitivities.
//!
//! It ignores how layers interact, so it serves to precondition and not to step. In return it needs
//! no matrix larger than a layer is wide. One pass back from random signs on the outputs estimates B.
//!
//! Of the first layer's A, only the diagonal is kept for inputs that are looked up, and for all if they are very many.
//! The same goes for the last layer's B, if the outputs are very many.

use faer::linalg::matmul::matmul;
use faer::linalg::solvers::DenseSolveCore;
use faer::{Accum, Mat, MatMut, MatRef, Par, Side};
use rand::RngExt;

use super::objective::NetworkObjective;
use super::pass::stored_sources;
use super::{Layer, Order, Shape};
use crate::optimize::{Objective, Point, Preconditioner};
use crate::policy::ContinuationPolicy;
use crate::random::{Stream, generator};
use crate::simd::{Real, Strip, TILE_ROWS, add_dots, multiply_strips};
use crate::stats::median;
use crate::tiles::Tile;

/// A factor of this width takes 32 MB, and a good part of a second to invert.
pub const WIDEST_FACTOR: usize = 2000;
/// The least that a factor's typical size is taken to be.
const LEAST_SIZE: f64 = 1e-12;

/// With more outputs than this, they are taken as independent of each other.
const MOST_COUPLED_OUTPUTS: usize = 100;

fn is_narrow_enough(shape: &Shape) -> bool {
    shape.hidden_sizes().iter().all(|&units| units <= WIDEST_FACTOR)
}

/// A symmetric matrix that is zero off its diagonal, but for one block.
pub(super) struct Factor {
    /// The indices of that block, in order.
    pub in_block: Vec<usize>,
    pub block: Mat<f64>,
    /// Each other index, with its diagonal entry.
    pub others: Vec<(usize, f64)>,
}

impl Factor {
    /// Takes the entries of its block from the front of `sums`, and then the whole `diagonal`, which may be empty.
    fn read(sums: &mut &[f64], Layout { in_block, diagonal }: Layout) -> Self {
        let size = in_block.len();
        let entries = sums.split_off(..size * size + diagonal).expect("the sums hold every factor");
        let (block, diagonal) = entries.split_at(size * size);
        let is_outside = |(index, _): &(usize, f64)| in_block.binary_search(index).is_err();
        let others = diagonal.iter().copied().enumerate().filter(is_outside).collect();
        Self { block: MatRef::from_column_major_slice(block, size, size).to_owned(), in_block, others }
    }

    /// The median of its block's diagonal, or if it has no block, of its own.
    fn typical(&self) -> f64 {
        let others = || self.others.iter().map(|&(_, entry)| entry).collect();
        median(if self.in_block.is_empty() { others() } else { diagonal(&self.block) })
    }

    /// Its inverse, after damping by a share of its typical size and by `extra` for each index.
    fn inverse(mut self, relative_damping: f64, extra: impl Fn(usize) -> f64) -> Self {
        let size = self.in_block.len();
        let damping = relative_damping * self.typical().max(LEAST_SIZE);
        // The last term outweighs single precision's rounding of an entry far above the median.
        for (place, entry) in diagonal(&self.block).into_iter().enumerate() {
            self.block[(place, place)] += damping + extra(self.in_block[place]) + 1e-4 * entry;
        }
        self.block =
            self.block.llt(Side::Lower).map_or_else(|_| Mat::identity(size, size), |factor| factor.inverse());
        // Beside a block, they are rare levels, which that damping would swamp.
        let damping = if size == 0 { damping } else { 0.0 };
        for (index, entry) in &mut self.others {
            *entry = (*entry + damping + extra(*index)).recip();
        }
        self
    }

    /// Writes itself times `matrix`.
    fn multiply(&self, matrix: MatRef<f64>, mut product: MatMut<f64>) {
        if self.others.is_empty() {
            return matmul(product, Accum::Replace, &self.block, matrix, 1.0, Par::Seq);
        }
        let gathered = Mat::from_fn(self.in_block.len(), matrix.ncols(), |place, column| {
            matrix[(self.in_block[place], column)]
        });
        let mut of_block = Mat::zeros(gathered.nrows(), gathered.ncols());
        matmul(&mut of_block, Accum::Replace, &self.block, &gathered, 1.0, Par::Seq);
        for column in 0..matrix.ncols() {
            for (place, &index) in self.in_block.iter().enumerate() {
                product[(index, column)] = of_block[(place, column)];
            }
            for &(index, entry) in &self.others {
                product[(index, column)] = entry * matrix[(index, column)];
            }
        }
    }
}

/// Which sums a [`Factor`] needs.
struct Layout {
    in_block: Vec<usize>,
    /// The length of its diagonal; 0 if that is all in the block.
    diagonal: usize,
}

impl Layout {
    fn new(in_block: Vec<usize>, size: usize) -> Self {
        Self { diagonal: if in_block.len() < size { size } else { 0 }, in_block }
    }

    fn whole(size: usize) -> Self {
        Self::new((0..size).collect(), size)
    }

    fn len(&self) -> usize {
        self.in_block.len().pow(2) + self.diagonal
    }

    /// Takes the room for its block and for its diagonal from the front of `sums`.
    fn split<'s>(&self, sums: &mut &'s mut [f64]) -> (&'s mut [f64], &'s mut [f64]) {
        let entries = sums.split_off_mut(..self.len()).expect("the sums hold every factor");
        entries.split_at_mut(self.in_block.len().pow(2))
    }
}

/// One layer's A ⊗ B.
pub(super) struct Factors {
    /// The factor of the activations.
    pub a: Factor,
    /// The factor of the sensitivities.
    pub b: Factor,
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
    let whole = |layer: &Layer| [Layout::whole(layer.fan_in()), Layout::whole(layer.units)];
    let mut layouts = Vec::from_iter(shape.layers.iter().map(whole));
    layouts[0][0] = match (with_inputs, objective.has_diagonal_input_factor) {
        (false, _) => Layout::whole(0),
        (true, true) => Layout::new(Vec::new(), first.fan_in()),
        (true, false) => Layout::new(stored.clone(), first.fan_in()),
    };
    if shape.outputs() > MOST_COUPLED_OUTPUTS {
        layouts[shape.layers.len() - 1][1] = Layout::new(Vec::new(), shape.outputs());
    }

    let mut means = vec![0.0; layouts.iter().flatten().map(Layout::len).sum()];
    let weights = objective.packed(weights);
    objective.average(&mut means, |workspace, tile, mut sums| {
        workspace.evaluate(&weights, tile, Order::Second);
        workspace.pass.cotangents().copy_from_slice(&signs);
        workspace.backward_from_root(&weights, tile.rows);
        for (index, [a, b]) in layouts.iter().enumerate() {
            let activations = workspace.pass.activations(index, tile);
            let (block, diagonal) = a.split(&mut sums);
            for (sums, group) in block.chunks_mut(6 * activations.len().max(1)).zip(activations.chunks(6)) {
                let weighted = &mut [tile.weights; 6][..group.len()];
                multiply_strips(weighted, group, tile.rows);
                add_dots(sums, weighted, activations, tile.rows);
            }
            if !diagonal.is_empty() {
                add_squares(diagonal, &stored, activations, tile, first.bias);
            }
            let deltas = workspace.pass.deltas(index);
            let (block, diagonal) = b.split(&mut sums);
            if !block.is_empty() {
                add_dots(block, deltas, deltas, tile.rows);
            }
            for (sum, delta) in diagonal.chunks_mut(1).zip(deltas.chunks(1)) {
                add_dots(sum, delta, delta, tile.rows);
            }
        }
    });
    let sums = &mut &means[..];
    let read = |[a, b]: [Layout; 2]| Factors { a: Factor::read(sums, a), b: Factor::read(sums, b) };
    Some(layouts.into_iter().map(read).collect())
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

/// The inverses of one layer's factors.
struct Inverses {
    a: Factor,
    /// The typical size of A itself.
    typical: f64,
    b: Factor,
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
        for ((layer, span), Factors { mut a, b }) in self.objective.shape.spans().zip(factors) {
            let decays: Vec<f64> = self.objective.decay[span].iter().step_by(layer.units).copied().collect();
            // Decay differs from source to source, so it goes into A, at B's typical size.
            let usual = median(decays.clone());
            let size = b.typical() + usual + damping;
            let (a, typical) = of_inputs.take().unwrap_or_else(|| {
                let typical = a.typical().max(LEAST_SIZE);
                let mut excess = Vec::from_iter(decays.iter().map(|decay| (decay - usual).max(0.0)));
                for (source, entry) in &mut a.others {
                    *entry = entry.max(least_entry);
                    excess[*source] = decays[*source];
                }
                (a.inverse(relative_damping, |source| excess[source] / size), typical)
            });
            let b = b.inverse(relative_damping, |_| (usual + damping) / typical);
            self.inverses.push(Inverses { a, typical, b });
        }
    }

    fn apply(&mut self, vector: &mut [f64]) {
        for ((layer, span), Inverses { a, b, .. }) in self.objective.shape.spans().zip(&self.inverses) {
            self.halfway.resize(span.len(), 0.0);
            let mut halfway =
                MatMut::from_column_major_slice_mut(&mut self.halfway, layer.units, layer.fan_in());
            let matrix = MatMut::from_column_major_slice_mut(&mut vector[span], layer.units, layer.fan_in());
            b.multiply(matrix.as_ref(), halfway.as_mut());
            a.multiply(halfway.as_ref().transpose(), matrix.transpose_mut());
        }
    }
}
