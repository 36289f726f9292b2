//! A dataset as a network sees it. Rows are encoded as they are read, so nothing is copied whole.

use std::cmp::Reverse;
use std::ops::Range;

use crate::data::{Column, Dataset, FeatureMap, Table};
use crate::error::Result;
use crate::likelihood::{Cases, Likelihood};
use crate::loss::{Criterion, Totals};
use crate::model::{Graph, Network};
use crate::network::{NetworkObjective, Shape};
use crate::parallel::Cancel;
use crate::tiles::{Field, Rows, Source, TileRows, Tiles};

/// A dataset, with the means to encode it.
pub struct Encoded<'a> {
    pub features: &'a FeatureMap,
    pub likelihood: &'a dyn Likelihood,
    /// Its columns are in the schema's order, and its targets are numbers.
    pub data: Dataset<'a>,
    /// How many of the user's rows each stands for, if any were merged.
    pub counts: Option<Column<'a>>,
    /// Targets that the loss reads in a row.
    targets: usize,
    has_missing_targets: bool,
}

impl<'a> Encoded<'a> {
    /// For `rows` of a dataset whose columns are in the schema's order.
    pub fn new(
        features: &'a FeatureMap,
        likelihood: &'a dyn Likelihood,
        data: &Dataset<'a>,
        rows: &Rows,
        counts: Option<Column<'a>>,
    ) -> Result<Self> {
        let data = Dataset { targets: likelihood.target_numbers(&data.targets, rows)?, ..data.clone() };
        let columns = data.targets.columns();
        // A row whose only target is missing is not among the rows.
        let has_missing_targets = columns.len() > 1 && !columns.iter().all(Column::is_complete);
        let targets = likelihood.criterion().target_weights.len();
        Ok(Self { features, likelihood, data, counts, targets, has_missing_targets })
    }

    /// The number of a row's class; 0 for all rows when there are no classes.
    pub fn class(&self, row: usize) -> usize {
        match self.likelihood.classes() {
            Some(_) => self.data.targets.columns()[0].number(row) as usize,
            None => 0,
        }
    }

    /// Other rows with the same columns, whose targets are numbers too.
    pub fn with_data(&self, inputs: Table<'a>, targets: Table<'a>) -> Self {
        let data = Dataset { inputs, targets, weights: None, groups: None, time: None };
        Self { data, counts: None, ..*self }
    }

    /// Its rows with the first so many features.
    pub fn source(&self, features: usize) -> EncodedSource<'_> {
        EncodedSource { encoded: self, features, lookups: Vec::new() }
    }

    /// The same, but with the levels of large categories looked up.
    pub fn source_with_lookups(&self, features: usize) -> EncodedSource<'_> {
        EncodedSource { lookups: self.features.lookups(features), ..self.source(features) }
    }
}

pub struct EncodedSource<'a> {
    encoded: &'a Encoded<'a>,
    features: usize,
    lookups: Vec<Range<usize>>,
}

impl Source for EncodedSource<'_> {
    fn inputs(&self) -> usize {
        self.features
    }

    fn targets(&self) -> usize {
        self.encoded.targets
    }

    fn has_missing(&self) -> bool {
        self.encoded.has_missing_targets
    }

    fn lookups(&self) -> &[Range<usize>] {
        &self.lookups
    }

    fn read(&self, field: Field, rows: &TileRows, out: &mut [f64]) {
        let Encoded { features, likelihood, data, .. } = self.encoded;
        match field {
            Field::Input(feature) => {
                data.inputs.columns()[features.nodes[feature].input].read(rows, out);
                features.apply(feature, out);
            }
            Field::Level(first) => data.inputs.columns()[features.nodes[first].input].read(rows, out),
            Field::Target(target) => likelihood.read_target(&data.targets, target, rows, out),
            Field::Weight => data.read_weights(rows, out),
        }
    }
}

/// Some rows of an encoded dataset.
#[derive(Clone)]
pub struct Subset<'a> {
    pub encoded: &'a Encoded<'a>,
    pub rows: Rows,
    pub total_weight: f64,
}

impl<'a> Subset<'a> {
    pub fn new(encoded: &'a Encoded<'a>, rows: Rows) -> Self {
        let total_weight = Tiles::<f64>::streamed(&encoded.source(0), rows.clone()).total_weight();
        Self { encoded, rows, total_weight }
    }

    /// Other rows of the same dataset.
    pub fn with_rows(&self, rows: Rows) -> Self {
        Self::new(self.encoded, rows)
    }

    /// A sample of at most so many of its rows.
    pub fn sample(&self, count: usize) -> Self {
        self.with_rows(self.rows.sample(count, 0))
    }

    pub fn count(&self) -> usize {
        self.rows.count()
    }

    /// The features that come before the ramps, but of a category's levels only so many of the commonest.
    pub fn common_features(&self, most_levels: usize) -> Vec<usize> {
        let Encoded { features, data, .. } = self.encoded;
        let mut common = Vec::from_iter(0..features.plain_width);
        for levels in features.levels_over(most_levels).into_iter().rev() {
            let column = &data.inputs.columns()[features.nodes[levels.start].input];
            let mut counts = vec![0usize; levels.len()];
            for level in self.rows.iter().map(|row| column.number(row)).filter(|&level| level >= 0.0) {
                counts[level as usize] += 1;
            }
            let mut kept = Vec::from_iter(levels.clone());
            kept.sort_by_key(|feature| Reverse(counts[feature - levels.start]));
            kept.truncate(most_levels);
            kept.sort_unstable();
            common.splice(levels, kept);
        }
        common
    }

    /// A network's outputs, row by row. Even a cancelled fit has to weigh its networks, so this always runs.
    pub fn outputs(&self, shape: &Shape, weights: &[f64]) -> Vec<f64> {
        let source = self.encoded.source_with_lookups(shape.inputs());
        let criterion = self.encoded.likelihood.criterion();
        let tiles = Tiles::<f64>::streamed(&source, self.rows.clone());
        NetworkObjective::new(shape, tiles, &criterion, &[], &Cancel::default()).outputs(weights)
    }

    /// The same of a finished network of any kind.
    pub fn outputs_of(&self, network: &Network) -> Vec<f64> {
        let Encoded { features, likelihood, data, .. } = self.encoded;
        let mut features = FeatureMap::clone(features);
        features.nodes.truncate(network.feature_count());
        let alone = Graph::new(features, vec![Network { share: 1.0, ..network.clone() }], likelihood.link());
        alone.outputs(&data.inputs, &self.rows).into_iter().collect()
    }

    /// Its rows beside these `outputs`, which are given row by row.
    pub fn cases(&self, outputs: Vec<f64>) -> Cases {
        let mut cases = Cases::new(&self.encoded.source(0), &self.rows, outputs);
        if let Some(counts) = &self.encoded.counts {
            cases.counts = self.rows.iter().map(|row| counts.number(row)).collect();
        }
        cases
    }

    /// Each target's sums under `criterion`, for such outputs.
    pub fn totals(&self, criterion: &Criterion, outputs: &[f64]) -> Vec<Totals> {
        criterion.totals(&Tiles::streamed(&self.encoded.source(0), self.rows.clone()), outputs)
    }
}
