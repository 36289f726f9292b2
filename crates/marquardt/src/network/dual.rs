//! Curvature as a residuals × residuals matrix, for when weights outnumber them.
//!
//! With Λ the diagonal of decay plus damping, and n the rows' total weight, Woodbury's identity gives
//!
//! (JᵀJ/n + Λ)⁻¹·(Jᵀρ/n + b) = Λ⁻¹·(b + Jᵀ·K⁻¹·(ρ − J·Λ⁻¹·b)), where K = n·I + J·Λ⁻¹·Jᵀ.
//!
//! Keeping the residuals ρ apart from b avoids subtracting two large terms when Λ is small. J is never
//! formed: J·Λ⁻¹·Jᵀ = Σ_layers (A·Λ⁻¹·Aᵀ) ∘ (Δ·Δᵀ) for activations A and sensitivities Δ, and products
//! with J are passes through the network.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, Par};

use super::objective::{NetworkObjective, Workspace};
use super::{Order, Packed};
use crate::cholesky::{Cholesky, column_mut};
use crate::optimize::{GaussNewtonModel, Point};
use crate::parallel::{self, PerThread};
use crate::simd::vectors::{add_scaled, scale};
use crate::simd::{Real, deinterleave, interleave, vectorized};
use crate::tiles::Tile;

/// A tile whose pass is kept from one update to the next.
struct Kept<'a, T> {
    tile: Tile<T>,
    workspace: Workspace<'a, T>,
    /// The position of its first row.
    first: usize,
    gradient: Vec<f64>,
}

/// One layer's factors of the Jacobian.
pub(super) struct Factors<T> {
    /// A: rows × fan-in.
    pub activations: Mat<T>,
    /// A·Λ⁻¹.
    pub scaled_activations: Mat<T>,
    /// Δ: residuals × units, with a row's outputs next to each other.
    pub sensitivities: Mat<T>,
}

pub(super) struct Dual<'o, 'a, T> {
    objective: &'o NetworkObjective<'a, T>,
    weights: Packed<T>,
    kept: Vec<Kept<'a, T>>,
    pub layers: Vec<Factors<T>>,
    /// ρ, such that the loss's gradient is Jᵀρ/n.
    residuals: Vec<f64>,
    damping: f64,
    pub factor: Cholesky<T>,
    products: PerThread<[Vec<T>; 2]>,
}

impl<'o, 'a, T: Real> Dual<'o, 'a, T> {
    /// The memory that it takes.
    pub fn bytes(objective: &NetworkObjective<T>) -> f64 {
        let widths: usize =
            objective.shape.layers.iter().map(|layer| 3 * layer.fan_in() + 7 * layer.units).sum();
        let residuals = objective.residual_count() as f64;
        residuals * (residuals + widths as f64) * size_of::<T>() as f64
    }

    pub fn new(objective: &'o NetworkObjective<'a, T>) -> Self {
        let tiles = &objective.tiles;
        let shape = objective.shape;
        let residuals = objective.residual_count();
        let kept = (0..tiles.count()).map(|index| Kept {
            tile: tiles.copy(index),
            workspace: objective.new_workspace(),
            first: tiles.rows().span(index).start,
            gradient: vec![0.0; shape.weight_count()],
        });
        let layers = shape.layers.iter().map(|layer| Factors {
            activations: Mat::zeros(tiles.rows().count(), layer.fan_in()),
            scaled_activations: Mat::zeros(tiles.rows().count(), layer.fan_in()),
            sensitivities: Mat::zeros(residuals, layer.units),
        });
        Self {
            objective,
            weights: Packed::default(),
            kept: kept.collect(),
            layers: layers.collect(),
            residuals: vec![0.0; residuals],
            damping: 0.0,
            factor: Cholesky::new(residuals),
            products: PerThread::default(),
        }
    }

    /// The residuals' first derivative along `direction`, which is J·`direction`, or their second.
    fn along(&mut self, direction: &[f64], order: Order) -> Vec<f64> {
        let direction = Packed::new(self.objective.shape, direction);
        parallel::for_each(&mut self.kept, |_, kept| {
            kept.workspace.derivative_along(&self.weights, &direction, &kept.tile, order)
        });
        let mut result = vec![0.0; self.residuals.len()];
        for Kept { tile, workspace, first, .. } in &mut self.kept {
            let cotangents = workspace.pass.cotangents();
            interleave(cotangents, tile.rows, &mut result[*first * cotangents.len()..]);
        }
        result
    }

    /// Adds Jᵀ·`residuals` to `out`.
    fn add_transposed_product(&mut self, residuals: &[f64], out: &mut [f64]) {
        parallel::for_each(&mut self.kept, |_, Kept { tile, workspace, first, gradient }| {
            let cotangents = workspace.pass.cotangents();
            let outputs = cotangents.len();
            deinterleave(&residuals[*first * outputs..][..tile.rows * outputs], cotangents);
            workspace.backward_from_root(&self.weights, tile.rows);
            gradient.fill(0.0);
            workspace.pass.add_gradient(tile, gradient);
        });
        for kept in &self.kept {
            add_scaled(out, 1.0, &kept.gradient);
        }
    }

    fn divide_by_diagonal(&self, vector: &mut [f64]) {
        for (entry, decay) in vector.iter_mut().zip(self.objective.decay) {
            *entry /= decay + self.damping;
        }
    }

    /// Replaces b by (H + λI)⁻¹·(Jᵀρ/n + b).
    fn solve_with(&mut self, mut residuals: Vec<f64>, b: &mut [f64]) {
        if b.iter().any(|&entry| entry != 0.0) {
            let mut scaled = b.to_vec();
            self.divide_by_diagonal(&mut scaled);
            add_scaled(&mut residuals, -1.0, &self.along(&scaled, Order::First));
        }
        self.factor.solve(&mut residuals);
        self.add_transposed_product(&residuals, b);
        self.divide_by_diagonal(b);
    }
}

impl<T: Real> Factors<T> {
    /// Adds this layer's share to the panel of K that begins at diagonal entry `first`.
    fn add_to(&self, panel: &mut MatMut<T>, first: usize, [grams, overlaps]: &mut [Vec<T>; 2]) {
        let (height, width) = panel.shape();
        let outputs = self.sensitivities.nrows() / self.activations.nrows();
        let first_row = first / outputs;
        let last_row = (first + width - 1) / outputs;
        let product = |out: &mut Vec<T>, left: &Mat<T>, right: &Mat<T>, first: usize, width: usize| {
            let left = left.subrows(first, left.nrows() - first);
            let right = right.subrows(first, width);
            out.resize(out.len().max(left.nrows() * width), T::of(0.0));
            let out =
                MatMut::from_column_major_slice_mut(&mut out[..left.nrows() * width], left.nrows(), width);
            matmul(out, Accum::Replace, left, right.transpose(), T::of(1.0), Par::Seq);
        };
        product(grams, &self.activations, &self.scaled_activations, first_row, last_row + 1 - first_row);
        product(overlaps, &self.sensitivities, &self.sensitivities, first, width);
        let rows = self.activations.nrows() - first_row;
        let mut repeated = Vec::new();
        for index in 0..width {
            let mut gram = &grams[((first + index) / outputs - first_row) * rows..][..rows];
            if outputs > 1 {
                repeated.clear();
                for &entry in gram {
                    repeated.extend(std::iter::repeat_n(entry, outputs));
                }
                gram = &repeated[first % outputs..];
            }
            let entries = column_mut(panel, index).iter_mut().zip(gram).zip(&overlaps[index * height..]);
            vectorized!(_ => for ((entry, &gram), &overlap) in entries {
                *entry += gram * overlap;
            });
        }
    }
}

impl<T: Real> GaussNewtonModel for Dual<'_, '_, T> {
    fn update(&mut self, at: &Point) {
        let shape = self.objective.shape;
        let outputs = shape.outputs();
        self.weights = Packed::new(shape, &at.weights);
        parallel::for_each(&mut self.kept, |_, kept| {
            kept.workspace.evaluate(&self.weights, &kept.tile, Order::Second)
        });
        for Kept { tile, workspace, first, .. } in &mut self.kept {
            let slopes = workspace.pass.cotangents();
            let roots = &workspace.curvature.diagonal;
            for (index, residual) in
                self.residuals[*first * outputs..][..tile.rows * outputs].iter_mut().enumerate()
            {
                let row = index / outputs;
                let k = index % outputs;
                let root = roots[k][row].widen();
                *residual = if root > 0.0 { slopes[k][row].widen() / root } else { 0.0 };
            }
            for output in 0..outputs {
                workspace.backward_from_output(output, &self.weights, tile.rows);
                for (index, layer) in self.layers.iter_mut().enumerate() {
                    for (unit, deltas) in workspace.pass.deltas(index).iter().enumerate() {
                        let column =
                            &mut layer.sensitivities.col_as_slice_mut(unit)[*first * outputs + output..];
                        for (to, from) in column.iter_mut().step_by(outputs).zip(&deltas[..tile.rows]) {
                            *to = *from;
                        }
                    }
                }
            }
            for (index, layer) in self.layers.iter_mut().enumerate() {
                for (source, strip) in workspace.pass.activations(index, tile).iter().enumerate() {
                    layer.activations.col_as_slice_mut(source)[*first..][..tile.rows]
                        .copy_from_slice(&strip[..tile.rows]);
                }
            }
        }
    }

    fn largest_diagonal(&self) -> f64 {
        let outputs = self.objective.shape.outputs();
        let largest_in = |Factors { activations, sensitivities, .. }: &Factors<T>| {
            let mut squares = activations.clone();
            let mut overlaps = Mat::<T>::zeros(activations.nrows(), sensitivities.ncols());
            for source in 0..squares.ncols() {
                for entry in squares.col_as_slice_mut(source) {
                    *entry *= *entry;
                }
            }
            for unit in 0..overlaps.ncols() {
                for output in 0..outputs {
                    let deltas = sensitivities.col_as_slice(unit)[output..].iter().step_by(outputs);
                    for (sum, &delta) in overlaps.col_as_slice_mut(unit).iter_mut().zip(deltas) {
                        *sum += delta * delta;
                    }
                }
            }
            (squares.transpose() * overlaps).norm_max().widen()
        };
        self.layers.iter().map(largest_in).fold(0.0, f64::max) / self.objective.tiles.total_weight()
    }

    fn factor(&mut self, damping: f64) -> bool {
        let NetworkObjective { shape, decay, tiles, cancel, .. } = self.objective;
        self.damping = damping;
        for (factors, (layer, span)) in self.layers.iter_mut().zip(shape.spans()) {
            for (source, decay) in decay[span].iter().step_by(layer.units).enumerate() {
                let inverse = T::of(1.0 / (decay + damping));
                let scaled = factors.scaled_activations.col_as_slice_mut(source);
                for (to, &from) in scaled.iter_mut().zip(factors.activations.col_as_slice(source)) {
                    *to = from * inverse;
                }
            }
        }
        self.factor.fill(|first, mut panel| {
            panel.fill(T::of(0.0));
            for index in 0..panel.ncols() {
                panel[(index, index)] = T::of(tiles.total_weight());
            }
            for layer in &self.layers {
                if cancel.is_cancelled() {
                    break;
                }
                self.products.with(Default::default, |products| layer.add_to(&mut panel, first, products));
            }
        });
        self.factor.factor(cancel)
    }

    fn solve(&mut self, vector: &mut [f64]) {
        self.solve_with(vec![0.0; self.residuals.len()], vector);
    }

    fn step(&mut self, at: &Point, step: &mut [f64]) {
        for ((entry, weight), decay) in step.iter_mut().zip(&at.weights).zip(self.objective.decay) {
            *entry = decay * weight;
        }
        self.solve_with(self.residuals.clone(), step);
        scale(step, -1.0);
    }

    fn acceleration(&mut self, _: &Point, velocity: &[f64], acceleration: &mut [f64]) {
        let second_derivatives = self.along(velocity, Order::Second);
        acceleration.fill(0.0);
        self.solve_with(second_derivatives, acceleration);
        scale(acceleration, -1.0);
    }
}
