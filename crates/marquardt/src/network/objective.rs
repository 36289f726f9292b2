//! A network's loss on weighted rows, plus weight decay, as a function of its weights:
//!
//! (Σ_rows w·loss)/Σw + ½·Σ decayᵢ·weightᵢ².

use super::dual::Dual;
use super::primal::Primal;
use super::row::RowTerms;
use super::{Order, Packed, Pass, Shape};
use crate::error::{Error, Result};
use crate::loss::{Criterion, Curvature, CurvatureForm, Evaluate, LossTile, Totals};
use crate::optimize::{DampingScale, FiniteSum, GaussNewtonModel, Objective, Value};
use crate::parallel::{self, Cancel, PerThread};
use crate::simd::vectors::add_scaled;
use crate::simd::{Real, Strip, interleave};
use crate::tiles::{Source, Tile, Tiles};
use crate::value_scale::ValueScale;

/// Multiply-adds that building and factoring the curvature matrix is worth, in whichever form is used.
pub fn matrix_cost(shape: &Shape, rows: usize, uniform_curvature: bool) -> f64 {
    let weights = shape.weight_count() as f64;
    let residuals = (rows * shape.outputs()) as f64;
    let building = if residuals < weights {
        residuals
            * residuals
            * shape.layers.iter().map(|layer| (layer.inputs + layer.units) as f64).sum::<f64>()
            / 2.0
    } else {
        rows as f64 * super::pair_count(shape, uniform_curvature)
    };
    // Factoring takes a sixth of the cube, at half the rate of the other kernels.
    building + weights.min(residuals).powi(3) / 3.0
}

/// Whether the loss's curvature by the last layer's sums is the same in every row, apart from the row's weight.
pub fn has_uniform_curvature(shape: &Shape, criterion: &Criterion, source: &dyn Source) -> bool {
    let has_linear_outputs = shape.layers.last().is_some_and(|layer| layer.activation.is_none());
    has_linear_outputs && criterion.form().curvature == CurvatureForm::Constant && !source.has_missing()
}

/// What weight decay adds to the objective.
pub(super) fn penalty(decay: &[f64], weights: &[f64]) -> f64 {
    0.5 * weights.iter().zip(decay).map(|(weight, decay)| decay * weight * weight).sum::<f64>()
}

/// A tile's pass through the network and the loss.
pub(super) struct Workspace<'a, T> {
    loss: &'a dyn Evaluate<T>,
    pub pass: Pass<'a, T>,
    pub curvature: Curvature<T>,
    /// Of all the tiles evaluated since they were last cleared.
    pub totals: Vec<Totals>,
}

impl<T: Real> Workspace<'_, T> {
    /// Goes forward and sets the cotangents to the loss's gradient. With `Order::Second`, also readies S,
    /// the root of the loss's curvature S·Sᵀ.
    pub fn evaluate(&mut self, weights: &Packed<T>, tile: &Tile<T>, order: Order) {
        self.pass.forward(weights, tile, order);
        let (outputs, gradients) = self.pass.outputs_and_cotangents();
        self.loss.evaluate(LossTile {
            tile,
            outputs,
            gradients,
            curvature: &mut self.curvature,
            totals: &mut self.totals,
        });
        if order == Order::Second {
            self.curvature.take_roots(tile.rows);
        }
    }

    /// Goes backward from S·u, where u is what the cotangents hold.
    pub fn backward_from_root(&mut self, weights: &Packed<T>, rows: usize) {
        self.curvature.apply_root(self.pass.cotangents(), rows);
        self.pass.backward(weights, rows);
    }

    /// Goes backward from column `output` of S, which gives one row of the Jacobian for each data row.
    pub fn backward_from_output(&mut self, output: usize, weights: &Packed<T>, rows: usize) {
        for (k, cotangent) in self.pass.cotangents().iter_mut().enumerate() {
            *cotangent = Strip::filled(f64::from(k == output));
        }
        self.backward_from_root(weights, rows);
    }

    /// Sets the cotangents to Sᵀ times the outputs' derivative along `direction`.
    pub fn derivative_along(
        &mut self,
        weights: &Packed<T>,
        direction: &Packed<T>,
        tile: &Tile<T>,
        order: Order,
    ) {
        self.pass.derivative_along(weights, direction, tile, order);
        self.curvature.apply_root_transposed(self.pass.cotangents(), tile.rows);
    }
}

/// The training objective of one network, computed in precision `T` and summed in `f64`.
pub struct NetworkObjective<'a, T> {
    pub(super) shape: &'a Shape,
    pub(super) tiles: Tiles<'a, T>,
    pub(super) criterion: &'a Criterion,
    /// The criterion again, in this precision.
    loss: &'a dyn Evaluate<T>,
    /// For each weight; equal within a row of a layer's matrix.
    pub(super) decay: &'a [f64],
    pub(super) cancel: Cancel,
    pub(super) has_diagonal_input_factor: bool,
    /// Each with room for a tile that is not stored.
    workspaces: PerThread<(Workspace<'a, T>, Option<Tile<T>>)>,
}

impl<'a, T: Real> NetworkObjective<'a, T> {
    /// Once `cancel` is set, passes end early and give NaN.
    pub fn new(
        shape: &'a Shape,
        tiles: Tiles<'a, T>,
        criterion: &'a Criterion,
        decay: &'a [f64],
        cancel: &Cancel,
    ) -> Self
    where
        Criterion: Evaluate<T>,
    {
        Self {
            shape,
            tiles,
            criterion,
            loss: criterion,
            decay,
            cancel: cancel.clone(),
            has_diagonal_input_factor: false,
            workspaces: PerThread::default(),
        }
    }

    /// The same, but with the Kronecker factor of its inputs cut down to its diagonal, if `is_diagonal`.
    pub fn with_diagonal_input_factor(self, is_diagonal: bool) -> Self {
        Self { has_diagonal_input_factor: is_diagonal, ..self }
    }

    pub(super) fn packed(&self, weights: &[f64]) -> Packed<T> {
        Packed::with_lookups(self.shape, weights, self.tiles.source().lookups())
    }

    /// Residuals in all: rows times outputs.
    pub(super) fn residual_count(&self) -> usize {
        self.tiles.rows().count() * self.shape.outputs()
    }

    /// Whether weights outnumber residuals, so that the curvature takes the dual form.
    pub fn is_wide(&self) -> bool {
        self.residual_count() < self.shape.weight_count()
    }

    pub(super) fn has_uniform_curvature(&self) -> bool {
        has_uniform_curvature(self.shape, self.criterion, self.tiles.source())
    }

    pub(super) fn new_workspace(&self) -> Workspace<'a, T> {
        Workspace {
            loss: self.loss,
            pass: Pass::new(self.shape),
            curvature: Curvature::new(self.criterion.form().curvature, self.shape.outputs()),
            totals: self.criterion.empty_totals(),
        }
    }

    /// Runs `visit` on some tiles with this thread's workspace; returns the totals that it gathered.
    pub(super) fn visit_tiles(
        &self,
        tiles: std::ops::Range<usize>,
        mut visit: impl FnMut(&mut Workspace<'a, T>, &Tile<T>),
    ) -> Vec<Totals> {
        self.workspaces.with(
            || (self.new_workspace(), None),
            |(workspace, spare)| {
                workspace.totals.fill(Totals::default());
                for index in tiles {
                    if self.cancel.is_cancelled() {
                        break;
                    }
                    visit(workspace, self.tiles.get(index, spare));
                }
                workspace.totals.clone()
            },
        )
    }

    /// Sets `mean` to the weighted mean over rows of what `add` adds up, and returns the loss's totals.
    pub(super) fn average(
        &self,
        mean: &mut [f64],
        add: impl Fn(&mut Workspace<'a, T>, &Tile<T>, &mut [f64]) + Sync,
    ) -> Vec<Totals> {
        let tiles = self.tiles.count();
        let length = mean.len();
        let pieces = parallel::piece_count(tiles, self.tiles.rows().count() as f64 * self.shape.row_cost());
        let parts = parallel::map(pieces, |index| {
            let mut sums = vec![0.0; length];
            let tiles = parallel::piece(tiles, pieces, index);
            (self.visit_tiles(tiles, |workspace, tile| add(workspace, tile, &mut sums)), sums)
        });
        mean.fill(0.0);
        let mut totals = self.criterion.empty_totals();
        for (part, sums) in parts {
            add_scaled(mean, 1.0 / self.tiles.total_weight(), &sums);
            for (total, part) in totals.iter_mut().zip(part) {
                *total += part;
            }
        }
        totals
    }

    fn unless_memory_for_matrix(&self, needed: f64) -> Result<()> {
        assert!(self.tiles.source().lookups().is_empty(), "the full matrix needs a strip for every input");
        let weights = self.shape.weight_count();
        let what = format_args!("the curvature matrix of a {} network ({weights} weights)", self.shape);
        Error::unless_memory_for(what, needed, "the solver lbfgs needs no such matrix")
    }

    /// The outputs, row by row. NaN after cancellation.
    pub fn outputs(&self, weights: &[f64]) -> Vec<f64> {
        let packed = self.packed(weights);
        let of_tile = |index: usize| {
            let mut outputs = vec![f64::NAN; self.tiles.rows().span(index).len() * self.shape.outputs()];
            self.visit_tiles(index..index + 1, |workspace, tile| {
                workspace.pass.forward(&packed, tile, Order::Value);
                interleave(workspace.pass.outputs(), tile.rows, &mut outputs);
            });
            outputs
        };
        parallel::map(self.tiles.count(), of_tile).concat()
    }

    /// See [`Criterion::balanced_loss`]. NaN after cancellation.
    pub fn balanced_loss(&self, weights: &[f64]) -> f64 {
        let totals = self.totals(weights);
        if self.cancel.is_cancelled() { f64::NAN } else { self.criterion.balanced_loss(&totals) }
    }

    /// Each target's sums over the rows.
    pub fn totals(&self, weights: &[f64]) -> Vec<Totals> {
        let packed = self.packed(weights);
        self.average(&mut [], |workspace, tile, _| workspace.evaluate(&packed, tile, Order::Value))
    }

    fn value_from(&self, totals: &[Totals], weights: &[f64]) -> Value {
        if self.cancel.is_cancelled() {
            return f64::NAN.into();
        }
        let loss = self.criterion.weighted_loss(totals);
        Value {
            objective: loss / self.tiles.total_weight() + penalty(self.decay, weights),
            loss: self.criterion.reported_loss(totals),
        }
    }
}

impl<T: Real> Objective for NetworkObjective<'_, T> {
    fn value(&self, weights: &[f64]) -> Value {
        self.value_from(&self.totals(weights), weights)
    }

    fn gradient(&self, weights: &[f64], gradient: &mut [f64]) -> Value {
        let packed = self.packed(weights);
        let totals = self.average(gradient, |workspace, tile, sums| {
            workspace.evaluate(&packed, tile, Order::First);
            workspace.pass.backward(&packed, tile.rows);
            workspace.pass.add_gradient(tile, sums);
        });
        for ((slope, weight), decay) in gradient.iter_mut().zip(weights).zip(self.decay) {
            *slope += decay * weight;
        }
        self.value_from(&totals, weights)
    }

    fn gauss_newton_model(&self) -> Result<Box<dyn GaussNewtonModel + '_>> {
        let dual = self.is_wide();
        self.unless_memory_for_matrix(if dual { Dual::bytes(self) } else { Primal::bytes(self) })?;
        Ok(if dual { Box::new(Dual::new(self)) } else { Box::new(Primal::new(self)) })
    }

    fn primal_gauss_newton_model(
        &self,
        damping_scale: DampingScale,
    ) -> Result<Box<dyn GaussNewtonModel + '_>> {
        self.unless_memory_for_matrix(Primal::bytes(self))?;
        Ok(Box::new(Primal::new(self).with_damping_scale(damping_scale)))
    }

    fn terms(&self) -> Result<Box<dyn FiniteSum + '_>> {
        Ok(Box::new(RowTerms::new(self)))
    }

    fn value_scale(&self) -> ValueScale {
        self.criterion.form().value_scale
    }

    fn divisor(&self) -> f64 {
        self.tiles.total_weight()
    }
}
