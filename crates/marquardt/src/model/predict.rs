//! Predictions, and the reasons to doubt them.

use ndarray::{Array2, ArrayView1, s};
use serde::Serialize;

use super::Model;
use super::forward::{Forward, into_probabilities};
use crate::data::{Coding, Input, Table, Targets, UNSEEN};
use crate::error::Result;
use crate::network::Order;
use crate::simd::{Strip, vectorized};
use crate::text::counted;
use crate::tiles::Rows;

/// The share of an input's training range by which it may pass that range without being doubted.
const MARGIN: f64 = 0.1;

/// Why a row's prediction is not to be trusted. Of several reasons, the last in this list is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Flag {
    /// Its inputs are each in range, but together unlike any training row's.
    Far,
    /// An input is outside its training range, by over a tenth of that.
    Range,
    /// It has a gap in a column that had none in training, or a category that training never saw.
    Missing,
    /// It has no inputs at all, and its prediction is NaN.
    Empty,
}

impl Flag {
    /// Every reason.
    pub const ALL: [Self; 4] = [Self::Far, Self::Range, Self::Missing, Self::Empty];

    /// One word for it.
    pub const fn name(self) -> &'static str {
        ["far", "range", "gap", "empty"][self as usize]
    }

    /// A sentence on how many of `rows` have each doubt, by `counts` in the order of [`Flag::ALL`]; `None`
    /// if none has.
    pub fn describe(counts: [usize; 4], rows: usize) -> Option<String> {
        let reasons = [
            "far from the training rows",
            "outside the training range",
            "with a new category, or a gap where training had none",
            "with no inputs",
        ];
        let parts = counts
            .iter()
            .zip(reasons)
            .filter(|part| *part.0 > 0)
            .map(|(count, reason)| format!("{count} {reason}"));
        let parts = parts.collect::<Vec<_>>().join(", ");
        let doubted = counts.iter().sum::<usize>();
        (doubted > 0)
            .then(|| format!("{doubted} of {} cannot be trusted: {parts}", counted(rows, "prediction")))
    }
}

/// A row for each row of a table.
#[derive(Clone, Debug)]
pub struct Prediction {
    /// The targets' values, or each class's probability.
    pub values: Array2<f64>,
    /// Any reason to doubt them.
    pub flags: Vec<Option<Flag>>,
    /// Each standardised target's variance, if it was asked for.
    pub(crate) variances: Array2<f64>,
}

impl Prediction {
    /// How many rows have each of [`Flag::ALL`].
    pub fn flag_counts(&self) -> [usize; 4] {
        let mut counts = [0; 4];
        self.flags.iter().flatten().for_each(|&doubt| counts[doubt as usize] += 1);
        counts
    }
}

impl Model {
    /// A row for each row of `table`: the targets' values, or each class's probability.
    ///
    /// Columns are found by name, and others are ignored. An array's columns are taken in order.
    pub fn predict(&self, table: &Table) -> Result<Array2<f64>> {
        Ok(self.assess(table)?.values)
    }

    /// [`Model::predict`], with the reasons to doubt each row.
    pub fn assess(&self, table: &Table) -> Result<Prediction> {
        let rows = Rows::All(table.rows());
        self.evaluate(&self.schema.inputs_of(table, &rows)?, &rows, false)
    }

    /// For each row of `table`, the index of the likeliest class among the schema's labels; `None` if it
    /// has no inputs.
    pub fn classify(&self, table: &Table) -> Result<Vec<Option<usize>>> {
        let class = |row: ArrayView1<f64>| (!row[0].is_nan()).then(|| argmax(row));
        Ok(self.predict(table)?.rows().into_iter().map(class).collect())
    }

    /// `inputs` are as the schema gives them.
    pub(crate) fn evaluate(&self, inputs: &Table, rows: &Rows, with_variances: bool) -> Result<Prediction> {
        let width = self.schema.targets.width();
        let gauge = self.uncertainty.as_ref().map(|uncertainty| (uncertainty, uncertainty.leverage.gauge()));
        // Each row holds its values, any variances, and the rank of its doubt.
        let mut out = Array2::zeros((rows.count(), width * (1 + usize::from(with_variances)) + 1));
        let cells = out.as_slice_mut().expect("a new array is contiguous");
        self.for_each_tile((inputs, rows), Order::Value, cells, |forward, out| {
            let mut ranks = forward.input_doubts();
            let mut variances = Vec::new();
            if let Some((uncertainty, gauge)) = &gauge {
                let leverages = gauge.measure(forward);
                for (rank, leverage) in ranks.iter_mut().zip(&leverages[..forward.tile.rows]) {
                    *rank = rank.max(f64::from(*leverage > uncertainty.leverage.limit));
                }
                if with_variances {
                    variances = uncertainty.variances(forward, &leverages);
                }
            }
            forward.restore();
            let strips = forward.sums.iter().chain(&variances).chain([&ranks]);
            for (index, strip) in strips.enumerate() {
                let places = out[index..].iter_mut().step_by(width + variances.len() + 1);
                places.zip(strip.iter()).for_each(|(place, value)| *place = *value);
            }
        });
        let mut values = out.slice(s![.., ..width]).to_owned();
        let ranks = out.column(out.ncols() - 1);
        let flags: Vec<_> =
            ranks.iter().map(|&rank| (rank as usize).checked_sub(1).map(|index| Flag::ALL[index])).collect();
        if let Targets::Classes(classes) = &self.schema.targets
            && classes.coding != Coding::Logits
        {
            values
                .rows_mut()
                .into_iter()
                .filter_map(|row| row.into_slice())
                .for_each(|row| classes.coding.share_out(row));
        }
        // An infinite input is out of range, though tanh may hide it in the result.
        let outside = (0..rows.count()).filter(|&at| flags[at] > Some(Flag::Far)).map(|at| rows.get(at));
        inputs.first_infinity(&outside.collect()).map_or(Ok(()), Err)?;
        if let Some(index) = values.iter().position(|value| !value.is_finite()) {
            let place = inputs.place(Some(rows.get(index / width)), None);
            return Err(place.error("these inputs are too large to predict from; check their units"));
        }
        (0..flags.len())
            .filter(|&at| flags[at] == Some(Flag::Empty))
            .for_each(|at| values.row_mut(at).fill(f64::NAN));
        Ok(Prediction { values, flags, variances: out.slice(s![.., width..out.ncols() - 1]).to_owned() })
    }
}

/// The class to answer for one row of predicted probabilities: the first of the highest.
pub fn argmax(probabilities: ArrayView1<f64>) -> usize {
    (0..probabilities.len())
        .fold(0, |best, class| if probabilities[class] > probabilities[best] { class } else { best })
}

impl Forward<'_> {
    /// For each row, 0 or the place from 1 among [`Flag::ALL`] of what its inputs alone show.
    fn input_doubts(&self) -> Strip<f64> {
        let rank = |doubt: Flag| f64::from(doubt as u8 + 1);
        let rows = self.tile.rows;
        let mut ranks = Strip::filled(0.0);
        let mut empty = Strip::<f64>::filled(rank(Flag::Empty));
        for (input, raw) in self.model.schema.inputs.iter().zip(&self.raw) {
            let (low, high, for_range) = match input {
                Input::Number(own) => {
                    let margin = MARGIN * (own.highest - own.lowest) + 1e-6 * own.lowest.abs();
                    (own.lowest - margin, own.highest + margin, rank(Flag::Range))
                }
                Input::Category(_) => (UNSEEN.next_up(), f64::INFINITY, rank(Flag::Missing)),
            };
            let for_gap = if input.has_missing() { 0.0 } else { rank(Flag::Missing) };
            let cells = ranks[..rows].iter_mut().zip(&mut empty[..]).zip(&raw[..]);
            vectorized!(_ => for ((rank, empty), &value) in cells {
                let own = if (value < low) | (value > high) { for_range } else { 0.0 };
                let own = if value.is_nan() { for_gap } else { own };
                *rank = if own > *rank { own } else { *rank };
                *empty = if value.is_nan() { *empty } else { 0.0 };
            });
        }
        ranks[..rows]
            .iter_mut()
            .zip(&empty[..])
            .for_each(|(rank, empty): (&mut f64, _)| *rank = rank.max(*empty));
        ranks
    }

    /// Turns the sums into the user's units, or into probabilities.
    pub(super) fn restore(&mut self) {
        let rows = self.tile.rows;
        match &self.model.schema.targets {
            Targets::Quantities(quantities) => {
                for (sum, target) in self.sums.iter_mut().zip(quantities) {
                    sum[..rows].iter_mut().for_each(|value| *value = target.restore(*value));
                }
            }
            Targets::Classes(classes) if classes.coding == Coding::Logits => {
                into_probabilities(&mut self.sums, rows)
            }
            Targets::Classes(_) => {}
        }
    }
}
