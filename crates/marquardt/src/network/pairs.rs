//! The Gauss-Newton matrix from pair products.
//!
//! The entry for the weights (i, j) of layer l and (i′, j′) of layer m is Σ_rows C[j,j′]·a[i]·a′[i′],
//! where a and a′ are the activations that the layers receive and C = Σₖ δₖ·δ′ₖᵀ holds the outputs' sensitivities
//! to their units. So a block of the matrix is one product of *unit pairs* C with *source pairs* a·a′.
//!
//! - The outputs k are summed inside C, so the large product does not grow with their number.
//! - On the diagonal both kinds of pair are symmetric, which halves the work of JᵀJ again.
//! - When the loss's curvature is the same in every row, C between the top two layers is a product of
//!   slopes times a constant. The constant is applied afterwards, and those blocks too stop growing.

use std::ops::Range;

use super::objective::{NetworkObjective, Workspace};
use super::{Order, Packed, Shape};
use crate::parallel::{self, PerThread};
use crate::simd::vectors::add_scaled;
use crate::simd::{Real, Strip, add_dots, multiply_strips, sum_of_products, vectorized};
use crate::tiles::Tile;

/// Bytes of pair strips made at a time, so that they are used while in the first-level cache.
const PANEL_BYTES: usize = 13 << 10;
/// Sums up to which threads split the rows, each with its own copy. Past it they split the matrix.
const FEW_SUMS: usize = 20_000;

/// All pairs from two lists, or the unordered pairs of one list.
#[derive(Clone, Copy)]
struct Pairs {
    first: usize,
    second: usize,
    symmetric: bool,
}

impl Pairs {
    fn count(self) -> usize {
        if self.symmetric { self.first * (self.first + 1) / 2 } else { self.first * self.second }
    }

    fn index(self, a: usize, b: usize) -> usize {
        if self.symmetric { a.max(b) * (a.max(b) + 1) / 2 + a.min(b) } else { a * self.second + b }
    }

    /// The pairs in order, from the one at `index` on.
    fn starting_at(self, index: usize) -> impl Iterator<Item = (usize, usize)> {
        let a = if self.symmetric { ((8 * index + 1).isqrt() - 1) / 2 } else { index / self.second };
        std::iter::successors(Some((a, index - self.index(a, 0))), move |&(a, b)| {
            let last = if self.symmetric { a } else { self.second - 1 };
            Some(if b == last { (a + 1, 0) } else { (a, b + 1) })
        })
    }
}

/// One side of a block's product: pairs of groups of `terms` strips, multiplied and summed.
struct Side<'a, T> {
    pairs: Pairs,
    strips: [&'a [Strip<T>]; 2],
    terms: usize,
}

impl<T: Real> Side<'_, T> {
    fn write(&self, first: usize, out: &mut [Strip<T>], rows: usize) {
        let [left, right] = self.strips;
        let terms = self.terms;
        vectorized!(simd => for (out, (a, b)) in out.iter_mut().zip(self.pairs.starting_at(first)) {
            sum_of_products(simd, out, (&left[a * terms..][..terms], &right[b * terms..][..terms]), rows);
        });
    }
}

/// The block between a layer and itself or a lower one. Its sums have a row for each pair of the more
/// numerous kind.
struct Block {
    layers: [usize; 2],
    units: Pairs,
    sources: Pairs,
    /// Whether the output weights are kept out of the sums.
    factored: bool,
    /// Where its sums begin.
    start: usize,
    /// For each unit of the lower layer and then of the upper: its sums' offset, and their factor.
    entries: Vec<(usize, f64)>,
}

impl Block {
    fn units_are_rows(&self) -> bool {
        self.units.count() >= self.sources.count()
    }

    fn height(&self) -> usize {
        self.units.count().max(self.sources.count())
    }

    fn width(&self) -> usize {
        self.units.count().min(self.sources.count())
    }

    fn source_offset(&self, upper: usize, lower: usize) -> usize {
        self.sources.index(upper, lower) * if self.units_are_rows() { 1 } else { self.width() }
    }
}

/// The blocks of the lower triangle, column by column.
fn plan_blocks(shape: &Shape, uniform_curvature: bool) -> Vec<Block> {
    let top = shape.layers.len() - 1;
    let mut blocks = Vec::new();
    let mut start = 0;
    for lower in 0..=top {
        for upper in lower..=top {
            let factored = uniform_curvature && lower + 1 >= top;
            let symmetric = upper == lower;
            let units = |layer: usize| if factored && layer == top { 1 } else { shape.layers[layer].units };
            let sources = |layer: usize| shape.layers[layer].fan_in();
            let block = Block {
                layers: [upper, lower],
                units: Pairs { first: units(upper), second: units(lower), symmetric },
                sources: Pairs { first: sources(upper), second: sources(lower), symmetric },
                factored,
                start,
                entries: Vec::new(),
            };
            start += block.height() * block.width();
            blocks.push(block);
        }
    }
    blocks
}

/// How many sums the matrix needs, which is also its multiply-adds for each row.
pub fn pair_count(shape: &Shape, uniform_curvature: bool) -> f64 {
    plan_blocks(shape, uniform_curvature)
        .iter()
        .map(|block| block.height() as f64 * block.width() as f64)
        .sum()
}

/// One thread's strips.
#[derive(Default)]
struct Scratch<T> {
    /// For each layer, each unit's δₖ for every output k.
    sensitivities: Vec<Vec<Strip<T>>>,
    /// For the output layer √w, and for the one below it √w times each slope.
    factors: [Vec<Strip<T>>; 2],
    panel: Vec<Strip<T>>,
    columns: Vec<Strip<T>>,
}

/// A thread's share: some tiles, and some rows of each block's sums.
struct Task<'a> {
    tiles: Range<usize>,
    rows: Vec<BlockRows<'a>>,
}

/// Consecutive rows of one block's sums.
struct BlockRows<'a> {
    first: usize,
    sums: &'a mut [f64],
}

/// The sums from which any entry of the Gauss-Newton matrix can be read.
pub(super) struct PairProducts<'o, 'a, T> {
    objective: &'o NetworkObjective<'a, T>,
    blocks: Vec<Block>,
    /// One copy for each run of tiles; the first ends up with the total.
    sums: Vec<Vec<f64>>,
    scratch: PerThread<Scratch<T>>,
}

impl<'o, 'a, T: Real> PairProducts<'o, 'a, T> {
    pub fn new(objective: &'o NetworkObjective<'a, T>) -> Self {
        let shape = objective.shape;
        let uniform = objective.has_uniform_curvature();
        let count = pair_count(shape, uniform);
        let operations = count * objective.tiles.rows().count() as f64;
        let runs = if count as usize > FEW_SUMS {
            1
        } else {
            parallel::piece_count(objective.tiles.count(), operations)
        };
        let sums = vec![vec![0.0; count as usize]; runs];
        Self { objective, blocks: plan_blocks(shape, uniform), sums, scratch: PerThread::default() }
    }

    /// Sums the pair products of every row at `weights`.
    pub fn update(&mut self, weights: &[f64], packed: &Packed<T>) {
        let objective = self.objective;
        let blocks = &self.blocks;
        let mut tasks = share_out(&mut self.sums, blocks, objective.tiles.count());
        parallel::for_each(&mut tasks, |_, task| {
            for rows in &mut task.rows {
                rows.sums.fill(0.0);
            }
            self.scratch.with(Scratch::default, |scratch| {
                objective.visit_tiles(task.tiles.clone(), |workspace, tile| {
                    workspace.evaluate(packed, tile, Order::Second);
                    scratch.find_sensitivities(objective.shape, blocks, workspace, packed, tile);
                    for (block, rows) in blocks.iter().zip(&mut task.rows) {
                        scratch.add_block(block, workspace, tile, rows.first, rows.sums);
                    }
                });
            });
        });
        let (total, rest) = self.sums.split_at_mut(1);
        for part in rest {
            add_scaled(&mut total[0], 1.0, part);
        }
        for block in &mut self.blocks {
            list_entries(block, objective, weights);
        }
    }

    /// The diagonal of the matrix.
    pub fn diagonal(&self) -> impl Iterator<Item = f64> {
        self.blocks.iter().filter(|block| block.units.symmetric).flat_map(move |block| {
            let layer = &self.objective.shape.layers[block.layers[0]];
            (0..layer.weight_count()).map(move |index| {
                let source = index / layer.units;
                let unit = index % layer.units;
                let (offset, factor) = block.entries[unit * layer.units + unit];
                factor * self.sums[0][offset + block.source_offset(source, source)]
            })
        })
    }

    /// Writes the matrix's column for weight `index`, from the diagonal down.
    pub fn write_column<F: Real>(&self, index: usize, column: &mut [F]) {
        let shape = self.objective.shape;
        let lower = shape.spans().take_while(|(_, span)| span.end <= index).count();
        let within = index - shape.span(lower).start;
        let units = shape.layers[lower].units;
        let source = within / units;
        let unit = within % units;
        let mut column = column.iter_mut();
        for block in self.blocks.iter().filter(|block| block.layers[1] == lower) {
            let upper = &shape.layers[block.layers[0]];
            let entries = &block.entries[unit * upper.units..][..upper.units];
            let first_source = if block.units.symmetric { source } else { 0 };
            let mut first_unit = if block.units.symmetric { unit } else { 0 };
            for upper_source in first_source..upper.fan_in() {
                let sums = &self.sums[0][block.source_offset(upper_source, source)..];
                for (&(offset, factor), entry) in entries[first_unit..].iter().zip(&mut column) {
                    *entry = F::of(factor * sums[offset]);
                }
                first_unit = 0;
            }
        }
    }
}

fn share_out<'a>(sums: &'a mut [Vec<f64>], blocks: &[Block], tiles: usize) -> Vec<Task<'a>> {
    let runs = sums.len();
    let parts = if sums[0].len() > FEW_SUMS { parallel::threads_at_hand() } else { 1 };
    let mut tasks = Vec::new();
    for (run, sums) in sums.iter_mut().enumerate() {
        tasks.extend((0..parts).map(|_| Task { tiles: parallel::piece(tiles, runs, run), rows: Vec::new() }));
        let mut rest = &mut sums[..];
        for block in blocks {
            for (part, task) in tasks[run * parts..].iter_mut().enumerate() {
                let rows = parallel::piece(block.height(), parts, part);
                let (sums, later) = rest.split_at_mut(rows.len() * block.width());
                task.rows.push(BlockRows { first: rows.start, sums });
                rest = later;
            }
        }
    }
    tasks
}

/// Lists where each pair of units finds its sums, with the constants that were kept out of them.
fn list_entries<T: Real>(block: &mut Block, objective: &NetworkObjective<T>, weights: &[f64]) {
    let shape = objective.shape;
    let target_weights = &objective.criterion.target_weights;
    let top = shape.layers.len() - 1;
    let outputs = shape.outputs();
    let output_weights = &weights[weights.len() - shape.layers[top].inputs * outputs..];
    let from_unit = |unit: usize| &output_weights[unit * outputs..][..outputs];
    let stride = if block.units_are_rows() { block.width() } else { 1 };
    let [upper, lower] = block.layers;
    block.entries.clear();
    for b in 0..shape.layers[lower].units {
        for a in 0..shape.layers[upper].units {
            let (pair, factor) = match (block.factored, upper == top, lower == top) {
                (false, ..) => (block.units.index(a, b), 1.0),
                (true, true, true) => (0, if a == b { target_weights[a] } else { 0.0 }),
                (true, true, false) => (b, target_weights[a] * from_unit(b)[a]),
                (true, false, _) => {
                    let shared = (0..outputs).map(|k| target_weights[k] * from_unit(a)[k] * from_unit(b)[k]);
                    (block.units.index(a, b), shared.sum())
                }
            };
            block.entries.push((block.start + pair * stride, factor / objective.tiles.total_weight()));
        }
    }
}

impl<T: Real> Scratch<T> {
    fn find_sensitivities(
        &mut self,
        shape: &Shape,
        blocks: &[Block],
        workspace: &mut Workspace<T>,
        weights: &Packed<T>,
        tile: &Tile<T>,
    ) {
        let top = shape.layers.len() - 1;
        let outputs = shape.outputs();
        if self.sensitivities.is_empty() {
            let general = if blocks[0].factored { 0 } else { outputs };
            self.sensitivities =
                shape.layers.iter().map(|layer| Strip::zeros(layer.units * general)).collect();
            self.panel = Strip::zeros((PANEL_BYTES / size_of::<Strip<T>>()).next_multiple_of(3));
            self.columns = Strip::zeros(blocks.iter().map(Block::width).max().unwrap_or(0));
        }
        if blocks[blocks.len() - 1].factored {
            let mut root = tile.weights;
            for weight in root.iter_mut() {
                *weight = T::of(weight.widen().sqrt());
            }
            let slopes = if top > 0 { workspace.pass.slopes(top - 1) } else { &[] };
            for (factors, count) in self.factors.iter_mut().zip([1, slopes.len()]) {
                factors.clear();
                factors.resize(count, root);
            }
            multiply_strips(&mut self.factors[1], slopes, tile.rows);
        }
        // If the lowest block is factored then all are, and none reads the sensitivities.
        if blocks[0].factored {
            return;
        }
        for output in 0..outputs {
            workspace.backward_from_output(output, weights, tile.rows);
            for (layer, kept) in self.sensitivities.iter_mut().enumerate() {
                let deltas = workspace.pass.deltas(layer);
                for (to, from) in kept[output..].iter_mut().step_by(outputs).zip(deltas) {
                    *to = *from;
                }
            }
        }
    }

    /// Adds a tile to the rows of a block's sums that begin at row `first`.
    fn add_block(
        &mut self,
        block: &Block,
        workspace: &Workspace<T>,
        tile: &Tile<T>,
        first: usize,
        sums: &mut [f64],
    ) {
        let top = self.sensitivities.len() - 1;
        let units = if block.factored {
            let strips = block.layers.map(|layer| &self.factors[top - layer][..]);
            Side { pairs: block.units, strips, terms: 1 }
        } else {
            let strips = block.layers.map(|layer| &self.sensitivities[layer][..]);
            Side { pairs: block.units, strips, terms: workspace.pass.outputs().len() }
        };
        let activations = block.layers.map(|layer| workspace.pass.activations(layer, tile));
        let sources = Side { pairs: block.sources, strips: activations, terms: 1 };
        let (down, across) = if block.units_are_rows() { (units, sources) } else { (sources, units) };
        let columns = &mut self.columns[..block.width()];
        across.write(0, columns, tile.rows);
        let height = self.panel.len();
        for (index, sums) in sums.chunks_mut(height * columns.len()).enumerate() {
            let panel = &mut self.panel[..sums.len() / columns.len()];
            down.write(first + index * height, panel, tile.rows);
            add_dots(sums, panel, columns, tile.rows);
        }
    }
}
