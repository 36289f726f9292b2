//! How far a row lies from the training rows, as the model sees them.
//!
//! With φ a row's plain features and one network's last hidden values, its leverage is φᵀ(ΦᵀΦ + λI)⁻¹φ:
//! the variance of a Bayesian linear model on φ, over that of the noise. It is small among the training
//! rows and grows in holes between them, off any relation that their inputs obey, and outside them. The
//! same through all the weights would take a matrix as large as the curvature, for each network.

use std::sync::Mutex;

use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Mat, Par, Side};

use super::Model;
use super::forward::Forward;
use crate::data::Table;
use crate::network::Order;
use crate::simd::{Coefficients, Mode, Strip, add_dots, combine, sum_of_products, vectorized};
use crate::tiles::Rows;

/// The most entries in φ, which keeps the factor near a megabyte.
const LARGEST: usize = 384;
/// Entries of the triangular factor's product that are computed together, skipping its zeros.
const BAND: usize = 15;
/// Training rows from which the matrix is built.
const SAMPLE_ROWS: usize = 20_000;
/// A row is far if its leverage is this many times what all but a hundredth of new rows would have.
const FAR: f64 = 4.0;

#[derive(Clone, Debug)]
pub struct Leverage {
    /// The network whose hidden values are used.
    pub network: usize,
    /// The entries of φ: the constant 1 and so many features, and then hidden values up to `size`.
    pub features: usize,
    pub size: usize,
    /// Upper triangular, row by row; φᵀ times it has the leverage as its squared length.
    pub factor: Vec<f64>,
    /// λ.
    pub ridge: f64,
    /// The leverage above which a row is far from the data.
    pub limit: f64,
}

/// The factor, laid out for the kernels.
pub struct Gauge<'a>(&'a Leverage, Vec<Coefficients<f64>>);

impl Leverage {
    /// `ridge` is the standardised noise variance. With the result comes each of the `wanted` rows'
    /// leverage, as it would be had that row not been trained on.
    pub fn learn(model: &Model, inputs: &Table, rows: &Rows, ridge: f64, wanted: &Rows) -> (Self, Vec<f64>) {
        let network = model.networks.iter().position(|network| network.shape.layers.len() > 1).unwrap_or(0);
        let hidden = model.networks[network]
            .shape
            .layers
            .iter()
            .nth_back(1)
            .map_or(0, |layer| layer.units)
            .min(LARGEST / 2);
        let features = model.schema.plain_width().min(LARGEST - hidden - 1);
        let size = 1 + features + hidden;
        // The other networks would only cost time.
        let alone =
            Model { networks: vec![model.networks[network].clone()], uncertainty: None, ..model.clone() };
        let mut own = Self { network: 0, features, size, factor: Vec::new(), ridge, limit: 0.0 };
        let sample = rows.sample(SAMPLE_ROWS, 0);
        let sums = Mutex::new(vec![0.0; size * size]);
        // On one thread the tiles come in order, so the sums have the same bits.
        for tile in 0..sample.tile_count() {
            let part: Rows = sample.span(tile).map(|position| sample.get(position)).collect();
            alone.for_each_tile((inputs, &part), Order::Value, &mut vec![(); part.count()], |forward, _| {
                let mut terms: Vec<Strip<f64>> = own.terms(forward).into_iter().flatten().copied().collect();
                terms.iter_mut().for_each(|term| term[part.count()..].fill(0.0));
                add_dots(&mut sums.lock().expect("no sum panics"), &terms, &terms, part.count());
            });
        }
        let sums = sums.into_inner().expect("no sum panics");
        let scale = rows.count() as f64 / sample.count() as f64;
        let diagonal = |index: usize| ridge + 1e-10 * scale * sums[index * size + index];
        let matrix = Mat::from_fn(size, size, |i, j| {
            scale * sums[i * size + j] + if i == j { diagonal(i) } else { 0.0 }
        });
        let mut inverse = Mat::zeros(size, size);
        if let Ok(factored) = matrix.llt(Side::Lower) {
            invert_lower_triangular(inverse.as_mut(), factored.L(), Par::Seq);
        }
        own.factor = inverse.col_iter().flat_map(|column| column.iter().copied()).collect();

        let left_out = |rows: &Rows| {
            let gauge = own.gauge();
            let mut found = vec![0.0; rows.count()];
            alone.for_each_tile((inputs, rows), Order::Value, &mut found, |forward, out| {
                out.iter_mut()
                    .zip(gauge.measure(forward).iter())
                    .for_each(|(out, h)| *out = h / (1.0 - h).max(1e-9));
            });
            found
        };
        let mut usual = left_out(&sample);
        let wanted = left_out(wanted);
        let rank = usual.len() - 1 - usual.len() / 100;
        let limit = FAR * *usual.select_nth_unstable_by(rank, f64::total_cmp).1;
        (Self { network, limit, ..own }, wanted)
    }

    pub fn fits(&self, model: &Model) -> bool {
        let hidden =
            |network: &super::Network| network.shape.layers.iter().nth_back(1).map_or(0, |layer| layer.units);
        self.features <= model.schema.plain_width()
            && model.networks.get(self.network).is_some_and(|network| {
                (1..=1 + hidden(network)).contains(&self.size.wrapping_sub(self.features))
            })
    }

    fn terms<'f>(&self, forward: &'f Forward) -> [&'f [Strip<f64>]; 2] {
        [
            &forward.tile.inputs[..=self.features],
            &forward.passes[self.network].last_hidden()[..self.size - 1 - self.features],
        ]
    }

    pub fn gauge(&self) -> Gauge<'_> {
        let mut parts = Vec::new();
        for first in (0..self.size).step_by(BAND) {
            let end = self.size.min(first + BAND);
            for sources in [0..end.min(1 + self.features), 1 + self.features..end] {
                let mut part = Coefficients::default();
                part.assign(sources.len(), end - first, |i, j| {
                    self.factor[(sources.start + i) * self.size + first + j]
                });
                parts.push(part);
            }
        }
        Gauge(self, parts)
    }
}

impl Gauge<'_> {
    /// The leverage of each row of the tile.
    pub fn measure(&self, forward: &mut Forward) -> Strip<f64> {
        let Self(leverage, parts) = self;
        let rows = forward.tile.rows;
        let mut products = std::mem::take(&mut forward.spare);
        products.resize(BAND.min(leverage.size), Strip::filled(0.0));
        let [features, hidden] = leverage.terms(forward);
        let mut total = Strip::filled(0.0);
        let mut squares = Strip::filled(0.0);
        for (first, parts) in (0..).step_by(BAND).zip(parts.chunks(2)) {
            let end = leverage.size.min(first + BAND);
            let products = &mut products[..end - first];
            combine(products, Mode::Replace, &parts[0], &features[..end.min(features.len())], rows);
            combine(products, Mode::Add, &parts[1], &hidden[..end.saturating_sub(features.len())], rows);
            vectorized!(simd => sum_of_products(simd, &mut squares, (products, products), rows));
            crate::simd::vectors::add_scaled(&mut total[..rows], 1.0, &squares[..rows]);
        }
        forward.spare = products;
        total
    }
}
