//! Predicts one row at a time, as a surrogate inside an optimizer or a control loop must.

use ndarray::ArrayView2;

use super::graph::Evaluator;
use super::predict::{TOO_LARGE, TileResults};
use super::{Detail, Flag, Model};
use crate::data::{Input, Sentinels};
use crate::error::{Place, Result};
use crate::likelihood::Interval;
use crate::network::Order;
use crate::text::counted;

/// A model with the workspace for one row. [`Predictor::predict`] never allocates, and the other methods only on
/// their first call. Each thread needs its own.
///
/// A row has a number for each of [`Schema::inputs`](crate::data::Schema::inputs), in that order and in the user's
/// units. A category is given as the index of its level, and a missing value as NaN. The results have an entry for
/// each target or class, and are those of [`Model::predict`] to the last bit.
pub struct Predictor<'a> {
    model: &'a Model,
    evaluator: Evaluator<'a>,
    /// The numbers that stand for a missing value.
    sentinels: Vec<f64>,
    values: Vec<f64>,
    variances: Vec<f64>,
    intervals: Vec<Interval>,
    jacobian: Vec<f64>,
}

impl Model {
    /// A reusable workspace for predicting one row at a time.
    pub fn predictor(&self) -> Predictor<'_> {
        Predictor {
            model: self,
            evaluator: self.graph.evaluator(),
            sentinels: Sentinels::new(&self.schema.missing).numbers,
            values: vec![0.0; self.graph.link.width()],
            variances: Vec::new(),
            intervals: Vec::new(),
            jacobian: Vec::new(),
        }
    }
}

impl Predictor<'_> {
    /// The targets' values, or each class's probability.
    pub fn predict(&mut self, row: &[f64]) -> Result<&[f64]> {
        self.evaluate(row, Order::Value, Detail::Values)?;
        Ok(&self.values)
    }

    /// The same, with any reason to doubt them.
    pub fn assess(&mut self, row: &[f64]) -> Result<(&[f64], Option<Flag>)> {
        let flag = self.evaluate(row, Order::Value, Detail::Flags)?;
        Ok((&self.values, flag))
    }

    /// The values, and for each an interval that should hold a new observation with probability `level`.
    pub fn intervals(&mut self, row: &[f64], level: f64) -> Result<(&[f64], &[Interval])> {
        let rule = self.model.interval_rule(level)?;
        self.variances.resize(rule.targets(), 0.0);
        self.evaluate(row, Order::Value, Detail::Variances)?;
        self.intervals.clear();
        for (target, &variance) in self.variances.iter().enumerate() {
            self.intervals.push(rule.interval(target, &self.values, variance, rule.quantile(target)));
        }
        Ok((&self.values, &self.intervals))
    }

    /// The values, and their exact derivatives with a row for each value and a column for each input.
    pub fn jacobian(&mut self, row: &[f64]) -> Result<(&[f64], ArrayView2<'_, f64>)> {
        self.model.require_derivatives()?;
        let flag = self.evaluate(row, Order::First, Detail::Values)?;
        let shape = (self.values.len(), row.len());
        self.jacobian.resize(shape.0 * shape.1, 0.0);
        if flag == Some(Flag::Empty) {
            self.jacobian.fill(0.0);
        } else {
            self.evaluator.write_jacobian(&self.values, &mut self.jacobian);
        }
        Ok((&self.values, ArrayView2::from_shape(shape, &self.jacobian).expect("it was sized for this")))
    }

    fn evaluate(&mut self, row: &[f64], order: Order, detail: Detail) -> Result<Option<Flag>> {
        self.load(row)?;
        self.evaluator.forward(order);
        let mut flags = [None];
        let variances = if detail == Detail::Variances { &mut self.variances[..] } else { &mut [] };
        let mut results = TileResults { values: &mut self.values, flags: &mut flags, variances };
        self.model.finish_tile(&mut self.evaluator, detail, &mut results);
        let [flag] = flags;
        if flag != Some(Flag::Empty) && !self.values.iter().all(|value| value.is_finite()) {
            return Err(Place::default().error(TOO_LARGE));
        }
        Ok(flag)
    }

    fn load(&mut self, row: &[f64]) -> Result<()> {
        let inputs = &self.model.schema.inputs;
        if row.len() != inputs.len() {
            let found =
                format!("the row has {} and the model takes {}", counted(row.len(), "number"), inputs.len());
            return Err(Place::default().error(found + "; give one for each of the schema's inputs"));
        }
        for ((input, &value), strip) in inputs.iter().zip(row).zip(&mut self.evaluator.inputs) {
            let refuse = |problem: String| {
                Place { column: Some(input.name().to_owned()), ..Place::default() }.error(problem)
            };
            strip[0] = match input {
                _ if value.is_nan() => value,
                Input::Number(_) if self.sentinels.contains(&value) => f64::NAN,
                Input::Number(_) if value.is_finite() => value,
                Input::Number(_) => return Err(refuse("the value is infinite; correct it".to_owned())),
                Input::Category(category) => {
                    let levels = category.levels.len();
                    if value.fract() != 0.0 || !(0.0..levels as f64).contains(&value) {
                        return Err(refuse(format!(
                            "{value} is no level; give an index below {levels}, or NaN"
                        )));
                    }
                    value
                }
            };
        }
        self.evaluator.tile.rows = 1;
        Ok(())
    }
}
