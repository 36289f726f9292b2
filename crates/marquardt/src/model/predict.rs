//! Predictions, intervals and derivatives for a whole table.

use ndarray::{Array2, Array3, ArrayView1};

use super::flags::flag_inputs;
use super::graph::Evaluator;
use super::{Flag, Model};
use crate::data::Table;
use crate::error::{Error, Result};
use crate::network::Order;
use crate::stats::argmax;
use crate::tiles::Rows;

pub(super) const TOO_LARGE: &str = "these inputs are too large to predict from; check their units";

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
        for &flag in self.flags.iter().flatten() {
            counts[flag as usize] += 1;
        }
        counts
    }
}

/// Predictions with their uncertainty: a row for each row of a table, and a column for each target.
#[derive(Clone, Debug)]
pub struct Intervals {
    /// The values, and any reasons to doubt them.
    pub prediction: Prediction,
    /// The standard deviation of a new observation, noise included.
    pub deviations: Array2<f64>,
    /// The lower ends.
    pub lower: Array2<f64>,
    /// The upper ends.
    pub upper: Array2<f64>,
}

/// How much is worked out. Leverage, which the last two need, can cost more than the values.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Detail {
    /// The values, and the flags that the inputs alone show.
    Values,
    /// All flags.
    Flags,
    /// The variances too, if the model has them.
    Variances,
}

/// Where the results of one tile go, row by row.
pub(super) struct TileResults<'a> {
    pub values: &'a mut [f64],
    pub flags: &'a mut [Option<Flag>],
    /// Empty unless they are wanted.
    pub variances: &'a mut [f64],
}

impl Model {
    /// A row for each row of `table`: the targets' values, or each class's probability. A series model predicts each
    /// row from the measured ones before it, and gives NaN where there are too few.
    ///
    /// Columns are found by name, and others are ignored. An array's columns are taken in order. For one row at a
    /// time, [`Model::predictor`] is quicker.
    pub fn predict(&self, table: &Table) -> Result<Array2<f64>> {
        Ok(self.evaluate_table(table, Detail::Values)?.values)
    }

    /// [`Model::predict`], with each row's flag.
    pub fn assess(&self, table: &Table) -> Result<Prediction> {
        self.evaluate_table(table, Detail::Flags)
    }

    /// For each row of `table`, the index of the likeliest class among the schema's labels; `None` if it
    /// has no inputs.
    pub fn classify(&self, table: &Table) -> Result<Vec<Option<usize>>> {
        if self.likelihood.classes().is_none() {
            return Err(Error::option("task", "this model predicts numbers, not classes; use predict"));
        }
        let class = |row: ArrayView1<f64>| if row[0].is_nan() { None } else { Some(argmax(row)) };
        Ok(self.predict(table)?.rows().into_iter().map(class).collect())
    }

    /// Intervals that should each hold a new observation with probability `level`, such as 0.95.
    pub fn intervals(&self, table: &Table, level: f64) -> Result<Intervals> {
        let rule = self.interval_rule(level)?;
        Ok(rule.intervals(self.evaluate_table(table, Detail::Variances)?))
    }

    /// Exact derivatives in the user's units, as rows × columns of a prediction × inputs. A category, a missing value
    /// or a constant input has a derivative of 0.
    pub fn jacobian(&self, table: &Table) -> Result<Array3<f64>> {
        self.require_derivatives()?;
        let rows = Rows::All(table.rows());
        let inputs = self.graph_inputs(table)?;
        if let Some(error) = inputs.first_infinity(&rows) {
            return Err(error);
        }
        let width = self.graph.link.width();
        let shape = [rows.count(), width, self.schema.inputs.len()];
        let bytes = 8.0 * shape.iter().product::<usize>() as f64;
        Error::unless_memory_for("the Jacobian", bytes, "give fewer rows at a time")?;
        let mut jacobian = Array3::zeros(shape);
        let mut tiles = rows.split_by_tile(jacobian.as_slice_mut().expect("a new array is contiguous"));
        self.graph.for_each_tile(&inputs, &rows, Order::First, &mut tiles, |evaluator, jacobian| {
            let mut values = vec![0.0; evaluator.rows() * width];
            evaluator.write_values(&mut values);
            evaluator.write_jacobian(&values, jacobian);
        });
        Ok(jacobian)
    }

    pub(super) fn require_derivatives(&self) -> Result<()> {
        if self.graph.link.has_formula() {
            return Ok(());
        }
        Err(Error::option("derivatives", "the papers' class codings have none; train with logits"))
    }

    fn evaluate_table(&self, table: &Table, detail: Detail) -> Result<Prediction> {
        self.evaluate(&self.graph_inputs(table)?, &Rows::All(table.rows()), detail)
    }

    /// `inputs` are those of the graph.
    pub(crate) fn evaluate(&self, inputs: &Table, rows: &Rows, detail: Detail) -> Result<Prediction> {
        let count = rows.count();
        let width = self.graph.link.width();
        let variances_per_row = match self.uncertainty() {
            Some(uncertainty) if detail == Detail::Variances => uncertainty.calibrations.len(),
            _ => 0,
        };
        let mut values = vec![0.0; count * width];
        let mut flags = vec![None; count];
        let mut variances = vec![0.0; count * variances_per_row];
        let tiles = rows.split_by_tile(&mut values).into_iter().zip(rows.split_by_tile(&mut flags));
        let tiles = tiles.zip(rows.split_by_tile(&mut variances));
        let mut tiles: Vec<_> =
            tiles.map(|((values, flags), variances)| TileResults { values, flags, variances }).collect();
        self.graph.for_each_tile(inputs, rows, Order::Value, &mut tiles, |evaluator, results| {
            self.finish_tile(evaluator, detail, results);
        });

        // An infinite input is out of range, though tanh may hide it in the result.
        let flagged = (0..count).filter(|&at| flags[at] > Some(Flag::Far)).map(|at| rows.get(at));
        if let Some(error) = inputs.first_infinity(&flagged.collect()) {
            return Err(error);
        }
        let is_overflow =
            |index: &usize| !values[*index].is_finite() && flags[index / width] != Some(Flag::Empty);
        if let Some(index) = (0..values.len()).find(is_overflow) {
            return Err(inputs.place(Some(rows.get(index / width)), None).error(TOO_LARGE));
        }
        let matrix =
            |width, cells| Array2::from_shape_vec((count, width), cells).expect("each row has its cells");
        Ok(Prediction {
            values: matrix(width, values),
            flags,
            variances: matrix(variances_per_row, variances),
        })
    }

    /// Writes the results of a tile that has been through the networks.
    pub(super) fn finish_tile(&self, evaluator: &mut Evaluator, detail: Detail, results: &mut TileResults) {
        let TileResults { values, flags, variances } = results;
        flag_inputs(&self.schema.inputs, &evaluator.inputs, flags);
        evaluator.write_values(values);
        if detail >= Detail::Flags
            && let Some(uncertainty) = self.uncertainty()
        {
            let leverages = uncertainty.leverage.measure(evaluator);
            for (flag, &leverage) in flags.iter_mut().zip(leverages.iter()) {
                if flag.is_none() && leverage > uncertainty.leverage.limit {
                    *flag = Some(Flag::Far);
                }
            }
            uncertainty.write_variances(&*self.likelihood, evaluator, &leverages, variances);
        }
        let rows = flags.len();
        for row in (0..rows).filter(|&row| flags[row] == Some(Flag::Empty)) {
            for cells in [&mut **values, &mut **variances] {
                let width = cells.len() / rows;
                cells[row * width..][..width].fill(f64::NAN);
            }
        }
    }
}
