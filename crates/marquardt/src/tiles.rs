//! Training rows, cut into tiles that fit the cache.

use std::ops::Range;
use std::sync::Arc;

use rand::RngExt;
use rand::seq::SliceRandom;

use crate::parallel;
use crate::random::{Stream, generator};
use crate::simd::{ROW_GRAIN, Real, Strip, TILE_ROWS, vectorized};

/// Above this many bytes, tiles are encoded afresh in each pass instead of doubling the user's data.
pub const LARGEST_COPY: usize = 200 << 20;

/// A choice of rows, in order.
#[derive(Clone, Debug)]
pub enum Rows {
    /// The first so many.
    All(usize),
    /// Those listed.
    Listed(Arc<[usize]>),
}

/// The rows of one tile.
#[derive(Clone, Debug)]
pub enum TileRows<'a> {
    /// Consecutive rows.
    Run(Range<usize>),
    /// Those listed.
    Listed(&'a [usize]),
}

impl Rows {
    /// How many there are.
    pub fn count(&self) -> usize {
        match self {
            Self::All(count) => *count,
            Self::Listed(rows) => rows.len(),
        }
    }

    /// The row at `position`.
    pub fn get(&self, position: usize) -> usize {
        match self {
            Self::All(_) => position,
            Self::Listed(rows) => rows[position],
        }
    }

    /// Every row.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        (0..self.count()).map(|position| self.get(position))
    }

    /// The position of `row`, if they are in rising order and it is among them.
    pub fn position(&self, row: usize) -> Option<usize> {
        match self {
            Self::All(count) if row < *count => Some(row),
            Self::All(_) => None,
            Self::Listed(rows) => rows.binary_search(&row).ok(),
        }
    }

    /// One field of `source` in all these rows.
    pub fn read(&self, source: &dyn Source, field: Field) -> Vec<f64> {
        let mut values = vec![0.0; self.count()];
        for (tile, values) in self.split_by_tile(&mut values).into_iter().enumerate() {
            source.read(field, &self.tile(tile), values);
        }
        values
    }

    /// Whether `row` is among them, if they are in rising order.
    pub fn contains(&self, row: usize) -> bool {
        self.position(row).is_some()
    }

    /// Those that `keep` accepts.
    pub fn filter(&self, keep: impl Fn(usize) -> bool) -> Self {
        let kept: Self = self.iter().filter(|&row| keep(row)).collect();
        if kept.count() == self.count() { self.clone() } else { kept }
    }

    /// One random row from each of `count` equal runs, so that sorted data is covered evenly.
    pub fn sample(&self, count: usize, seed: u64) -> Self {
        if count >= self.count() {
            return self.clone();
        }
        let mut random = generator(seed, Stream::Sample, count);
        (0..count)
            .map(|run| self.get(random.random_range(parallel::piece(self.count(), count, run))))
            .collect()
    }

    /// A sample in an order that has nothing to do with the table's.
    pub fn shuffled_sample(&self, count: usize) -> Vec<usize> {
        let mut rows: Vec<usize> = self.sample(count, 0).iter().collect();
        rows.shuffle(&mut generator(0, Stream::Split, 1));
        rows
    }

    /// How many tiles they make: one, or an even number, which two threads can share equally.
    pub fn tile_count(&self) -> usize {
        if self.count() <= TILE_ROWS { 1 } else { self.count().div_ceil(TILE_ROWS).next_multiple_of(2) }
    }

    /// The positions that tile `index` covers.
    pub fn span(&self, index: usize) -> Range<usize> {
        let grains = parallel::piece(self.count().div_ceil(ROW_GRAIN), self.tile_count(), index);
        grains.start * ROW_GRAIN..self.count().min(grains.end * ROW_GRAIN)
    }

    /// Cuts `cells`, which has as many for each row, into those of each tile.
    pub fn split_by_tile<'c, C>(&self, mut cells: &'c mut [C]) -> Vec<&'c mut [C]> {
        let width = cells.len().checked_div(self.count()).unwrap_or(0);
        let of_tile =
            |index| cells.split_off_mut(..self.span(index).len() * width).expect("tiles cover the rows");
        (0..self.tile_count()).map(of_tile).collect()
    }

    /// The rows of tile `index`.
    pub fn tile(&self, index: usize) -> TileRows<'_> {
        match self {
            Self::All(_) => TileRows::Run(self.span(index)),
            Self::Listed(rows) => TileRows::Listed(&rows[self.span(index)]),
        }
    }
}

impl FromIterator<usize> for Rows {
    fn from_iter<I: IntoIterator<Item = usize>>(rows: I) -> Self {
        Self::Listed(rows.into_iter().collect())
    }
}

/// One quantity of a training row.
#[derive(Clone, Copy)]
pub enum Field {
    /// An input of the network.
    Input(usize),
    /// For the [lookup](Source::lookups) that begins at this input, which of its inputs is 1, counted from that. If none
    /// is, it is negative or NaN.
    Level(usize),
    /// A target value or class number; NaN for a missing value.
    Target(usize),
    /// The row's weight.
    Weight,
}

/// Rows as the numbers that a network sees.
pub trait Source: Sync {
    /// Inputs in a row.
    fn inputs(&self) -> usize;
    /// Target fields in a row.
    fn targets(&self) -> usize;
    /// Whether any row lacks a target.
    fn has_missing(&self) -> bool;
    /// Runs of inputs that are all 0 in a row, but for at most one 1. A tile only lists where those are.
    fn lookups(&self) -> &[Range<usize>] {
        &[]
    }
    /// Writes one field of some rows.
    fn read(&self, field: Field, rows: &TileRows, out: &mut [f64]);
}

/// The runs of `0..inputs` that lie around these `lookups`.
pub fn runs_around(lookups: &[Range<usize>], inputs: usize) -> impl Iterator<Item = Range<usize>> {
    let starts = [0].into_iter().chain(lookups.iter().map(|lookup| lookup.end));
    let ends = lookups.iter().map(|lookup| lookup.start).chain([inputs]);
    starts.zip(ends).map(|(start, end)| start..end)
}

/// How many inputs are in these `lookups`.
pub fn looked_up(lookups: &[Range<usize>]) -> usize {
    lookups.iter().map(Range::len).sum()
}

/// Up to [`TILE_ROWS`] rows.
pub struct Tile<T> {
    /// Rows in use.
    pub rows: usize,
    /// A strip of ones, for the biases, and then the inputs that are in no lookup.
    pub inputs: Vec<Strip<T>>,
    /// See [`Source::lookups`].
    pub lookups: Vec<Range<usize>>,
    /// The row and the input of each 1 in those.
    pub ones: Vec<(usize, usize)>,
    /// Target values or class numbers.
    pub targets: Vec<Strip<T>>,
    /// Row weights; zero in the padding.
    pub weights: Strip<T>,
}

impl<T: Real> Tile<T> {
    /// Room for rows of `source`.
    pub fn new(source: &dyn Source) -> Self {
        let lookups = source.lookups().to_vec();
        let stored = source.inputs() - looked_up(&lookups);
        Self { lookups, ..Self::sized(stored, source.targets()) }
    }

    /// Room for so many inputs and targets.
    pub fn sized(inputs: usize, targets: usize) -> Self {
        let inputs = vec![Strip::filled(1.0); 1 + inputs];
        Self {
            rows: 0,
            inputs,
            lookups: Vec::new(),
            ones: Vec::new(),
            targets: Strip::zeros(targets),
            weights: Strip::filled(0.0),
        }
    }

    /// Reads tile `index` of `rows`.
    pub fn load(&mut self, source: &dyn Source, rows: &Rows, index: usize) {
        self.rows = rows.span(index).len();
        let rows = rows.tile(index);
        let values = &mut [0.0; TILE_ROWS][..self.rows];
        let stored = runs_around(source.lookups(), source.inputs()).flatten();
        let inputs = stored.map(Field::Input).zip(&mut self.inputs[1..]);
        let targets = (0..).map(Field::Target).zip(&mut self.targets);
        for (field, strip) in inputs.chain(targets).chain([(Field::Weight, &mut self.weights)]) {
            source.read(field, &rows, values);
            vectorized!(_ => strip.assign(values));
        }
        self.ones.clear();
        for lookup in source.lookups() {
            source.read(Field::Level(lookup.start), &rows, values);
            let levels = values.iter().enumerate().filter(|&(_, &level)| level >= 0.0);
            self.ones.extend(levels.map(|(row, &level)| (row, lookup.start + level as usize)));
        }
    }
}

/// Chosen rows of a source, as tiles of one precision.
pub struct Tiles<'a, T> {
    source: &'a dyn Source,
    rows: Rows,
    /// Empty if the rows are too many to copy.
    stored: Vec<Tile<T>>,
    total_weight: f64,
}

impl<'a, T: Real> Tiles<'a, T> {
    /// Tiles for many passes.
    pub fn new(source: &'a dyn Source, rows: Rows) -> Self {
        let mut tiles = Self::streamed(source, rows);
        let strips = tiles.count() * (source.inputs() - looked_up(source.lookups()) + source.targets() + 2);
        if strips * size_of::<Strip<T>>() <= LARGEST_COPY {
            tiles.stored = parallel::map(tiles.count(), |index| tiles.copy(index));
        }
        tiles
    }

    /// Tiles for a single pass, which a copy would only slow.
    pub fn streamed(source: &'a dyn Source, rows: Rows) -> Self {
        let weight_of_tile = |index| {
            let weights = &mut [0.0; TILE_ROWS][..rows.span(index).len()];
            source.read(Field::Weight, &rows.tile(index), weights);
            weights.iter().sum::<f64>()
        };
        let total_weight = (0..rows.tile_count()).map(weight_of_tile).sum();
        Self { source, rows, stored: Vec::new(), total_weight }
    }

    /// Where the rows come from.
    pub fn source(&self) -> &'a dyn Source {
        self.source
    }

    /// Which rows these are.
    pub fn rows(&self) -> &Rows {
        &self.rows
    }

    /// How many tiles there are.
    pub fn count(&self) -> usize {
        self.rows.tile_count()
    }

    /// The sum of the rows' weights.
    pub fn total_weight(&self) -> f64 {
        self.total_weight
    }

    /// Tile `index`, read into `spare` if it is not stored.
    pub fn get<'b>(&'b self, index: usize, spare: &'b mut Option<Tile<T>>) -> &'b Tile<T> {
        self.stored.get(index).unwrap_or_else(|| {
            let tile = spare.get_or_insert_with(|| Tile::new(self.source));
            tile.load(self.source, &self.rows, index);
            tile
        })
    }

    /// A copy of tile `index`.
    pub fn copy(&self, index: usize) -> Tile<T> {
        let mut tile = Tile::new(self.source);
        tile.load(self.source, &self.rows, index);
        tile
    }
}
