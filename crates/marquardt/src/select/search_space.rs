//! How much work a fit does, and which networks it tries. One rule holds for all data.

use crate::data::FeatureMap;
use crate::error::{Error, Result};
use crate::likelihood::Likelihood;
use crate::network::Shape;
use crate::optimize::Limits;
use crate::policy::ArchitecturePolicy;
use crate::recipe::{Candidates, Recipe, Selection, TrainingRecipe};
use crate::train::{Regularizer, TrainConfig};

/// A gradient costs this many forward passes.
const PASSES_PER_STEP: f64 = 3.0;
/// The fewest steps that any fit is expected to take.
const STEPS_OF_A_SHORT_FIT: f64 = 10.0;

/// A kind of network that a fit may train several of.
#[derive(Clone, Debug)]
pub struct Architecture {
    pub shape: Shape,
    /// What sets its decay in a race.
    pub regularizer: Regularizer,
}

pub struct SearchSpace<'a> {
    recipe: &'a Recipe,
    features: &'a FeatureMap,
    pub likelihood: &'a dyn Likelihood,
    ard_groups: Vec<usize>,
    /// The rows that are trained on.
    pub rows: usize,
    /// The work that the whole fit may take.
    pub flops: f64,
    /// Whether `max_time` has made that less than usual.
    pub is_short_of_time: bool,
}

/// The work of a fit of so many rows, if there is time for it.
fn usual_flops(recipe: &Recipe, rows: usize, rows_are_dependent: bool) -> f64 {
    let policy = &recipe.policy.budget;
    let for_dependence = if rows_are_dependent { policy.dependent_rows } else { 1.0 };
    let for_tiny = (rows as f64 / policy.tiny_rows).clamp(policy.least_tiny_share, 1.0).powi(2);
    let for_rows = (rows.max(policy.least_rows) as f64 / 1000.0).powf(policy.row_exponent);
    recipe.effort * policy.flops_at_1000_rows * for_rows * (for_dependence * for_tiny)
}

/// The most rows that there is time for. A sample that is fitted well predicts better than all the rows fitted badly.
pub fn rows_in_time(recipe: &Recipe, features: &FeatureMap, likelihood: &dyn Likelihood) -> usize {
    if !recipe.is_budgeted_or_races() {
        return usize::MAX;
    }
    let policy = &recipe.policy.budget;
    let multiple = recipe.flops_in_time() / (recipe.policy.time.least_work * policy.flops_at_1000_rows);
    let in_time = (1000.0 * multiple.max(1.0).powf(policy.row_exponent.recip())) as usize;
    // The linear model must still have rows enough.
    let classes = likelihood.classes().map_or(0, |classes| classes.labels.len());
    in_time.max(policy.baseline_rows_per_feature * (features.plain_width + classes))
}

impl<'a> SearchSpace<'a> {
    pub fn new(
        recipe: &'a Recipe,
        features: &'a FeatureMap,
        likelihood: &'a dyn Likelihood,
        rows: usize,
        rows_are_dependent: bool,
    ) -> Self {
        let usual = usual_flops(recipe, rows, rows_are_dependent);
        let flops = usual.min(recipe.flops_in_time());
        let is_short_of_time = recipe.is_budgeted_or_races() && flops < usual;
        Self {
            recipe,
            features,
            likelihood,
            ard_groups: features.ard_groups(),
            rows,
            flops,
            is_short_of_time,
        }
    }

    /// The work of a quick fit, such as that of a linear model.
    pub fn baseline_flops(&self) -> f64 {
        let step = self.step_flops(&self.linear());
        let policy = &self.recipe.policy;
        // It gets a small share of the work, unless it is so wide that this is too few steps.
        let wanted = step * policy.budget.baseline_iterations as f64;
        let usual = policy.budget.baseline_share * self.flops;
        wanted.clamp(usual, policy.budget.widest_baseline * usual).max(STEPS_OF_A_SHORT_FIT * step)
    }

    /// The work that a network of this shape must be able to afford.
    pub fn needed_flops(&self, shape: &Shape) -> f64 {
        self.recipe.policy.sizes.steps.get(self.likelihood.is_regression()) * self.step_flops(shape)
    }

    fn step_flops(&self, shape: &Shape) -> f64 {
        PASSES_PER_STEP * self.rows as f64 * self.costed(shape).row_cost()
    }

    /// The shape that costs as much with no lookups.
    fn costed(&self, shape: &Shape) -> Shape {
        shape.with_inputs(self.features.costed_width(shape.inputs()))
    }

    /// Roughly the least work that the fit will do, which decides whether threads are worth waking.
    pub fn expected_flops(&self) -> f64 {
        match (&self.recipe.candidates, self.recipe.selection) {
            (Candidates::Plain(hidden), Selection::Uniform(1)) if !self.recipe.holdout.is_used => {
                STEPS_OF_A_SHORT_FIT * self.step_flops(&self.plain(hidden.as_deref(), self.flops))
            }
            _ => self.flops,
        }
    }

    /// The recipe's candidates. Each that is sized from the data can be trained in so many `flops`.
    pub fn architectures(&self, flops: f64) -> Result<Vec<Architecture>> {
        let policy = &self.recipe.policy.sizes;
        Ok(match &self.recipe.candidates {
            Candidates::Plain(hidden) => vec![self.as_asked(self.plain(hidden.as_deref(), self.flops))],
            Candidates::Diverse => {
                let sized = |entry| self.of_entry(entry, self.sized(entry, flops));
                policy.architectures.iter().map(sized).collect()
            }
            Candidates::Limited { max_weights, hidden } => {
                self.limited(*max_weights, hidden.as_deref(), flops)?
            }
        })
    }

    /// The linear model, if it is to race against those.
    pub fn linear_rival(&self) -> Option<Architecture> {
        match &self.recipe.candidates {
            Candidates::Diverse | Candidates::Limited { hidden: None, .. } => {
                Some(self.as_asked(self.linear()))
            }
            Candidates::Plain(_) | Candidates::Limited { .. } => None,
        }
    }

    /// The linear model as a family of its own. Rows often separate their classes, and the evidence would then leave no decay.
    pub fn linear_family(&self) -> Architecture {
        let mut architecture = self.as_asked(self.linear());
        if architecture.regularizer == Regularizer::Evidence && !self.likelihood.is_regression() {
            let inputs = self.features.scalings.len() as f64;
            // To stand out among more classes, a logit must be larger.
            let bits = (self.likelihood.outputs().max(2) as f64).log2();
            let decay = self.recipe.policy.stacking.linear_class_decay * inputs / bits;
            architecture.regularizer = Regularizer::Fixed(decay);
        }
        architecture
    }

    pub fn linear(&self) -> Shape {
        self.shape(&[], false)
    }

    /// The one network of a plain fit.
    pub fn plain(&self, hidden: Option<&[usize]>, flops: f64) -> Shape {
        match hidden {
            Some(hidden) => self.shape(hidden, false),
            None => self.sized(&self.recipe.policy.sizes.plain_architecture, flops),
        }
    }

    /// How a network of this shape is trained by this recipe, if it is sized for so many `flops`.
    pub fn config(&'a self, training: &TrainingRecipe, shape: Shape, flops: f64) -> TrainConfig<'a> {
        let gradient_tolerance = training.limits.gradient_tolerance / self.rows as f64;
        TrainConfig {
            shape,
            likelihood: self.likelihood,
            ard_groups: &self.ard_groups,
            regularizer: training.regularization.regularizer,
            solver: training.solver,
            limits: Limits { gradient_tolerance, ..training.limits },
            flops,
            starts_on_sample: training.regularization.starts_on_sample,
            ends_when_correct: training.ends_when_correct,
            checks_gradient: training.checks_gradient,
            seed: training.seed,
            policy: &self.recipe.policy,
        }
    }

    fn as_asked(&self, shape: Shape) -> Architecture {
        Architecture { shape, regularizer: self.recipe.training.regularization.regularizer }
    }

    /// Most classifiers have a fixed decay in place of the evidence.
    fn of_entry(&self, entry: &ArchitecturePolicy, shape: Shape) -> Architecture {
        let evidence_works = self.likelihood.is_regression()
            || entry.class_evidence_from.is_some_and(|rows| self.rows >= rows);
        let mut architecture = self.as_asked(shape);
        if architecture.regularizer == Regularizer::Evidence && !evidence_works {
            architecture.regularizer = Regularizer::Fixed(self.recipe.policy.race.class_decay);
        }
        architecture
    }

    fn shape(&self, hidden: &[usize], ramps: bool) -> Shape {
        let inputs = if ramps { self.features.nodes.len() } else { self.features.plain_width };
        let mut shape = Shape::new(inputs, hidden, self.likelihood.outputs(), self.recipe.activation);
        self.recipe.classic.adapt_shape(&mut shape);
        shape
    }

    /// The widest network of this kind that `fits`; `None` if not even one unit a layer does.
    fn widest(&self, entry: &ArchitecturePolicy, fits: impl Fn(&Shape) -> bool) -> Option<Shape> {
        let widths = 1..=self.recipe.policy.sizes.most_units;
        widths.map(|width| self.shape(&vec![width; entry.depth], entry.ramps)).take_while(fits).last()
    }

    /// A network with its share of the weights that the data can support, and of those that `flops` can train.
    fn sized(&self, entry: &ArchitecturePolicy, flops: f64) -> Shape {
        let policy = &self.recipe.policy.sizes;
        let is_regression = self.likelihood.is_regression();
        let residuals = self.rows * self.likelihood.outputs();
        let supported_weights = policy.weights_per_residual * residuals as f64;
        let fits = |shape: &Shape| {
            let is_narrow = shape.layers[0].units <= policy.fewest_units.get(is_regression);
            let is_supported = self.costed(shape).weight_count() as f64 <= entry.size * supported_weights;
            is_narrow || (is_supported && self.needed_flops(shape) <= entry.size.min(1.0) * flops)
        };
        self.widest(entry, fits).unwrap_or_else(|| self.linear())
    }

    /// The networks that come nearest to `most` weights, or to what the data support.
    fn limited(&self, most: usize, hidden: Option<&[usize]>, flops: f64) -> Result<Vec<Architecture>> {
        let smallest = self.shape(hidden.unwrap_or_default(), false);
        if smallest.weight_count() > most {
            let problem = format!(
                "even {smallest} has {} weights; allow that many, or make it smaller",
                smallest.weight_count()
            );
            return Err(Error::option("max_weights", problem));
        }
        if hidden.is_some() {
            return Ok(vec![self.as_asked(smallest)]);
        }
        let largest = |entry| {
            let most = most.min(self.sized(entry, flops).weight_count());
            Some(self.of_entry(entry, self.widest(entry, |shape| shape.weight_count() <= most)?))
        };
        Ok(self.recipe.policy.sizes.limited_architectures.iter().filter_map(largest).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Result;
    use crate::options::Options;
    use crate::recipe::Recipe;
    use crate::train::Regularizer;
    use crate::train::testing::Fixture;

    fn architectures(fixture: &Fixture, options: Options, rows: usize) -> Result<Vec<Architecture>> {
        let recipe = Recipe::new(&options)?;
        let space = SearchSpace::new(&recipe, &fixture.features, &*fixture.likelihood, rows, false);
        space.architectures(space.flops / 20.0)
    }

    #[test]
    fn more_rows_support_more_weights() {
        let fixture = Fixture::new(20, |x, _| x[0]);
        let weights =
            |rows| architectures(&fixture, Options::default(), rows).unwrap()[0].shape.weight_count();
        assert!(weights(200) <= 100 && weights(200) < weights(1000) && weights(1000) <= 500);
    }

    #[test]
    fn a_limit_on_the_weights_is_kept_or_refused() {
        let fixture = Fixture::new(20, |x, _| x[0]);
        let within =
            |most| architectures(&fixture, Options { max_weights: Some(most), ..Options::default() }, 1000);
        let counts: Vec<usize> = within(40).unwrap().iter().map(|found| found.shape.weight_count()).collect();
        assert!(counts.len() == 6 && counts.iter().all(|count| (25..=40).contains(count)), "{counts:?}");
        assert!(within(3).is_err());
    }

    #[test]
    fn one_classifier_has_the_evidence_once_there_are_rows_enough() {
        let fixture = Fixture::new(20, |x, _| f64::from(x[0] > 0.0));
        let with_evidence = |rows| {
            let all = architectures(&fixture, Options::default(), rows).unwrap();
            all.iter().filter(|found| found.regularizer == Regularizer::Evidence).count()
        };
        assert_eq!([with_evidence(499), with_evidence(500)], [0, 1]);
    }
}
