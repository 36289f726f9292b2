//! How far a row lies from the training rows, as the model sees them.
//!
//! With φ a row's plain features and one network's last hidden values, its leverage is φᵀ(ΦᵀΦ + λI)⁻¹φ:
//! the variance of a Bayesian linear model on φ, over that of the noise. It is small among the training
//! rows and grows in holes between them, off any relation that their inputs obey, and outside them. The
//! same through all the weights would take a matrix as large as the curvature, for each network.

use std::ops::Range;

use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Mat, Par, Side};

use super::graph::Evaluator;
use super::{Graph, Network};
use crate::data::Table;
use crate::network::{Order, SumPass};
use crate::policy::CalibrationPolicy;
use crate::simd::vectors::add_scaled;
use crate::simd::{Coefficients, Mode, Strip, add_dots, combine, sum_of_products, vectorized};
use crate::tiles::{Rows, Tile};

/// Entries of the triangular factor's product that are computed together, skipping its zeros.
const BAND: usize = 15;
/// The share of each diagonal entry that is added to it, so that rounding cannot make the matrix indefinite.
const JITTER: f64 = 1e-10;
/// The least 1 − h that a leverage h is divided by to leave its row out.
const LEAST_FREEDOM: f64 = 1e-9;

#[derive(Clone, Debug)]
pub struct Leverage {
    /// The network whose hidden values are used.
    pub network: usize,
    /// The entries of φ: the constant 1 and so many features, and then hidden values up to `size`.
    pub features: usize,
    pub size: usize,
    /// The first of those hidden values.
    pub first_unit: usize,
    /// λ.
    pub ridge: f64,
    /// The leverage above which a row is far from the data.
    pub limit: f64,
    pub factor: Factor,
}

/// An upper triangular matrix, for which φᵀ times it has the leverage as its squared length.
#[derive(Clone, Debug, Default)]
pub struct Factor {
    /// Row by row.
    entries: Vec<f64>,
    bands: Vec<Band>,
}

/// Some columns of a [`Factor`], laid out for the kernels.
#[derive(Clone, Debug)]
struct Band {
    columns: Range<usize>,
    of_features: Coefficients<f64>,
    of_hidden: Coefficients<f64>,
}

impl Factor {
    pub fn entries(&self) -> &[f64] {
        &self.entries
    }
}

/// The units in a network's last hidden layer; none in a linear model. A pass keeps no values of rules, so they do not
/// count either.
fn last_hidden_units(network: &Network) -> usize {
    if network.rules.is_empty() { network.hidden_sizes().last().copied().unwrap_or(0) } else { 0 }
}

impl Leverage {
    /// `ridge` is the standardised noise variance, and `rows` are those that were trained on. It is learned from a
    /// `sample` of them. With the result comes the leverage of each of the `wanted` ones, as it would be had that row been
    /// left out.
    pub fn learn(
        graph: &Graph,
        inputs: &Table,
        rows: &Rows,
        sample: &Rows,
        ridge: f64,
        wanted: &Rows,
        policy: &CalibrationPolicy,
    ) -> (Self, Vec<f64>) {
        let index = graph.networks().iter().position(|network| last_hidden_units(network) > 0).unwrap_or(0);
        let network = &graph.networks()[index];
        let hidden = last_hidden_units(network).min(policy.leverage_terms / 2);
        let features = graph.features.plain_width.min(policy.leverage_terms - hidden - 1);
        let size = 1 + features + hidden;
        // The other networks would only cost time.
        let alone = Graph::new(graph.features.clone(), vec![network.clone()], graph.link.clone());
        let mut leverage =
            Self { network: 0, features, size, first_unit: 0, ridge, limit: 0.0, factor: Factor::default() };

        let products = leverage.products(&alone, inputs, sample);
        leverage.set_factor(inverse_root(
            &products,
            size,
            rows.count() as f64 / sample.count() as f64,
            ridge,
        ));

        let mut usual = leverage.left_out(&alone, inputs, sample);
        let rank = usual.len() - 1 - usual.len() / 100;
        let limit = policy.far * *usual.select_nth_unstable_by(rank, f64::total_cmp).1;
        let wanted = leverage.left_out(&alone, inputs, wanted);
        (Self { network: index, limit, ..leverage }, wanted)
    }

    /// On so many `units` of a basis, whose training has given the `factor`, row by row.
    pub fn of_basis(network: usize, units: Range<usize>, factor: Vec<f64>) -> Self {
        let size = 1 + units.len();
        let mut leverage = Self {
            network,
            features: 0,
            size,
            first_unit: units.start,
            ridge: 0.0,
            limit: 0.0,
            factor: Factor::default(),
        };
        leverage.set_factor(factor);
        leverage
    }

    /// ΦᵀΦ. It is summed on one thread, in order, so that it has the same bits on any number.
    fn products(&self, graph: &Graph, inputs: &Table, rows: &Rows) -> Vec<f64> {
        let mut products = vec![0.0; self.size * self.size];
        let mut evaluator = graph.evaluator();
        for tile in 0..rows.tile_count() {
            evaluator.load(inputs, rows, tile);
            evaluator.forward(Order::Value);
            let mut terms = self.terms(&evaluator.tile, &evaluator.pass).concat();
            for term in &mut terms {
                term[evaluator.rows()..].fill(0.0);
            }
            add_dots(&mut products, &terms, &terms, evaluator.rows());
        }
        products
    }

    /// h/(1 − h) for each of these training rows.
    fn left_out(&self, graph: &Graph, inputs: &Table, rows: &Rows) -> Vec<f64> {
        let mut found = vec![0.0; rows.count()];
        graph.for_each_tile(
            inputs,
            rows,
            Order::Value,
            &mut rows.split_by_tile(&mut found),
            |evaluator, found| {
                for (found, h) in found.iter_mut().zip(self.measure(evaluator).iter()) {
                    *found = h / (1.0 - h).max(LEAST_FREEDOM);
                }
            },
        );
        found
    }

    /// Takes the factor's entries, row by row.
    pub fn set_factor(&mut self, entries: Vec<f64>) {
        let band = |first: usize| {
            let columns = first..self.size.min(first + BAND);
            let block = |rows: Range<usize>| {
                let mut block = Coefficients::default();
                block.assign(rows.len(), columns.len(), |i, j| {
                    entries[(rows.start + i) * self.size + first + j]
                });
                block
            };
            let of_features = block(0..columns.end.min(1 + self.features));
            let of_hidden = block(1 + self.features..columns.end);
            Band { columns, of_features, of_hidden }
        };
        let bands = (0..self.size).step_by(BAND).map(band).collect();
        self.factor = Factor { entries, bands };
    }

    /// Whether these networks, on so many plain features, have all the terms that it takes.
    pub fn fits(&self, networks: &[Network], plain_width: usize) -> bool {
        let Some(network) = networks.get(self.network) else { return false };
        self.features <= plain_width
            && self.first_unit <= last_hidden_units(network)
            && (1..=1 + last_hidden_units(network).saturating_sub(self.first_unit))
                .contains(&self.size.wrapping_sub(self.features))
    }

    /// φ, in its two parts.
    fn terms<'t>(&self, tile: &'t Tile<f64>, pass: &'t SumPass) -> [&'t [Strip<f64>]; 2] {
        let hidden = self.size - 1 - self.features;
        [&tile.inputs[..=self.features], &pass.last_hidden(self.network)[self.first_unit..][..hidden]]
    }

    /// The leverage of each row of a tile that has been through the networks.
    pub fn measure(&self, evaluator: &mut Evaluator) -> Strip<f64> {
        let Evaluator { tile, pass, spare, .. } = evaluator;
        let rows = tile.rows;
        let [features, hidden] = self.terms(tile, pass);
        spare.resize_with(spare.len().max(BAND.min(self.size)), || Strip::filled(0.0));
        let mut total = Strip::filled(0.0);
        let mut squares = Strip::filled(0.0);
        for Band { columns, of_features, of_hidden } in &self.factor.bands {
            let products = &mut spare[..columns.len()];
            combine(products, Mode::Replace, of_features, &features[..columns.end.min(features.len())], rows);
            combine(
                products,
                Mode::Add,
                of_hidden,
                &hidden[..columns.end.saturating_sub(features.len())],
                rows,
            );
            vectorized!(simd => sum_of_products(simd, &mut squares, (products, products), rows));
            add_scaled(&mut total[..rows], 1.0, &squares[..rows]);
        }
        total
    }
}

/// L⁻ᵀ row by row, where L·Lᵀ = `scale`·`products` + λI. It is zero, so that no row is far, if that has no factor.
fn inverse_root(products: &[f64], size: usize, scale: f64, ridge: f64) -> Vec<f64> {
    let mut matrix = Mat::from_fn(size, size, |i, j| scale * products[i * size + j]);
    for index in 0..size {
        matrix[(index, index)] += ridge + JITTER * scale * products[index * size + index];
    }
    let mut inverse = Mat::zeros(size, size);
    if let Ok(factored) = matrix.llt(Side::Lower) {
        invert_lower_triangular(inverse.as_mut(), factored.L(), Par::Seq);
    }
    inverse.col_iter().flat_map(|column| column.iter().copied()).collect()
}
