//! How much work a default fit does, and which networks it tries. One rule holds for all data.

use super::plan::Plan;
use crate::data::Schema;
use crate::error::{Error, Result};
use crate::network::Shape;
use crate::options::Options;

/// Multiply-adds in a default fit of 1,000 rows.
const EFFORT_AT_1000_ROWS: f64 = 8e10;
/// Effort grows as this power of the rows: more rows carry more detail, but not in proportion.
const EFFORT_POWER: f64 = 0.85;
/// Multiply-adds a second on two ordinary cores, by which `max_time` is turned into effort.
const NOMINAL_RATE: f64 = 5e10;
/// The steps that a network must be able to afford, for quantities and for classes.
const STEPS: [f64; 2] = [400.0, 120.0];
/// The fewest units in a layer whose size is left to us, for quantities and for classes; and the most.
const FEWEST_UNITS: [usize; 2] = [4, 32];
const MOST_UNITS: usize = 256;
/// The weights that one known target value can support.
const WEIGHTS_PER_RESIDUAL: f64 = 0.5;
/// A small network's share of the weights of a full one.
const SMALL: f64 = 0.3;
const RAMPS_PER_ROOT_ROW: f64 = 0.2;
/// For one input, and for all together.
const MOST_RAMPS: (f64, f64) = (24.0, 300.0);

/// The multiply-adds that a whole fit may take. Rows that are `dependent` need more folds.
pub fn effort(schema: &Schema, rows: usize, dependent: bool, options: &Options) -> f64 {
    let breadth = ((schema.plain_width() + schema.targets.outputs()) as f64 / 40.0).max(1.0)
        * if dependent { 2.0 } else { 1.0 };
    // With very few rows, a step takes far longer than its multiply-adds, and there is little to learn.
    let breadth = breadth * (rows as f64 / 100.0).clamp(0.1, 1.0).powi(2);
    let usual = EFFORT_AT_1000_ROWS * (rows.max(500) as f64 / 1000.0).powf(EFFORT_POWER) * breadth;
    options.max_time.map_or(usual, |seconds| (seconds * NOMINAL_RATE).min(30.0 * usual))
}

/// How many ramps to cut each input into; 0 if they are not to be used.
pub fn ramp_count(inputs: usize, rows: usize) -> usize {
    let count = ((rows as f64).sqrt() * RAMPS_PER_ROOT_ROW)
        .min(MOST_RAMPS.0)
        .min(MOST_RAMPS.1 / inputs as f64) as usize;
    if count < 3 { 0 } else { count }
}

/// Makes plans that differ from a linear model's in shape.
pub struct Sizer<'a> {
    pub linear: Plan,
    pub schema: &'a Schema,
    pub rows: usize,
    pub options: &'a Options,
}

impl Sizer<'_> {
    fn shape(&self, hidden: &[usize], ramps: bool) -> Shape {
        let inputs = if ramps { self.schema.features.len() } else { self.schema.plain_width() };
        self.options.classic.adapt_shape(Shape::new(
            inputs,
            hidden,
            self.schema.targets.outputs(),
            self.options.activation,
        ))
    }

    /// The widest network of this depth that `fits`; `None` if not even one unit a layer does.
    fn widest(&self, depth: usize, ramps: bool, fits: impl Fn(&Shape) -> bool) -> Option<Shape> {
        (1..=MOST_UNITS).map(|width| self.shape(&vec![width; depth], ramps)).take_while(fits).last()
    }

    /// A network with `share` of the weights that the data can support and that `effort` can train.
    fn sized(&self, depth: usize, ramps: bool, share: f64, effort: f64) -> Shape {
        let classes = !self.linear.criterion.is_for_quantities();
        let supported = WEIGHTS_PER_RESIDUAL * (self.rows * self.schema.targets.outputs().min(3)) as f64;
        let affordable = effort / (3.0 * self.rows as f64 * STEPS[usize::from(classes)]);
        // Ramps add weights faster than they add freedom.
        let supported = supported * if ramps { 2.0 } else { 1.0 };
        self.widest(depth, ramps, |shape| {
            shape.layers[0].units <= FEWEST_UNITS[usize::from(classes)]
                || (shape.weight_count() as f64 <= share * supported
                    && shape.row_cost() <= share * affordable)
        })
        .expect("the narrowest always fits")
    }

    /// The one network of a plain fit.
    pub fn plain(&self, effort: f64) -> Shape {
        let named = self.options.hidden_layer_sizes.as_ref().map(|hidden| self.shape(hidden, false));
        named.unwrap_or_else(|| self.sized(1, false, SMALL, effort))
    }

    /// Unlike networks, each sized for `effort`: they average better than like ones.
    pub fn varied(&self, effort: f64) -> Vec<Shape> {
        let ramps = self.schema.has_ramps();
        let kinds = [
            (2, false, 1.0),
            (2, ramps, 1.0),
            (1, false, SMALL),
            (1, ramps, 1.0),
            (2, false, SMALL),
            (3, false, 1.0),
        ];
        kinds.into_iter().map(|(depth, ramps, share)| self.sized(depth, ramps, share, effort)).collect()
    }

    /// The deep and the shallow networks that come nearest to `most` weights, or to what the data support.
    pub fn within(&self, most: usize, effort: f64) -> Result<Vec<Shape>> {
        let least = self
            .options
            .hidden_layer_sizes
            .as_ref()
            .map_or(self.linear.shape.clone(), |hidden| self.shape(hidden, false));
        if least.weight_count() > most {
            let problem = format!(
                "even {least} has {} weights; allow that many, or make it smaller",
                least.weight_count()
            );
            return Err(Error::option("max_weights", problem));
        }
        if self.options.hidden_layer_sizes.is_some() {
            return Ok(vec![least]);
        }
        let of_depth = |depth| {
            let most = most.min(self.sized(depth, false, 1.0, effort).weight_count());
            self.widest(depth, false, |shape| shape.weight_count() <= most)
        };
        Ok([1, 2, 1, 2, 1, 3].into_iter().filter_map(of_depth).collect())
    }
}
