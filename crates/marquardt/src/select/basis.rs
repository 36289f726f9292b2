//! The two families of basis-function networks: smooth ones, and rough ones.

use super::context::FitContext;
use super::ensemble::Ensemble;
use super::family::{Family, allows_corners, record_noise};
use super::folds::FoldRows;
use super::out_of_fold::OutOfFold;
use crate::data::FeatureMap;
use crate::likelihood::Likelihood;
use crate::parallel;
use crate::recipe::Recipe;
use crate::train::{BasisFit, Budget, RoughFit, Samples, Solution, Subset};

// These two matter only under `max_time`.
/// About what a smooth one takes in all, over the cube of the rows that its evidence is computed on.
const FLOPS_PER_CUBED_ROW: f64 = 2000.0;
/// The same for each row that it is solved on, over the square of its units, with room for the other families.
const FLOPS_PER_SQUARED_CENTER: f64 = 200.0;

/// Whether a smooth one can be fitted to such columns and so many rows, in the time that there is.
pub fn suits(features: &FeatureMap, likelihood: &dyn Likelihood, rows: usize, recipe: &Recipe) -> bool {
    let policy = &recipe.policy.basis;
    let has_normal_noise = likelihood.has_noise() && likelihood.classes().is_none();
    let flops = FLOPS_PER_CUBED_ROW * (rows.min(policy.evidence_rows) as f64).powi(3);
    recipe.tries_basis
        && has_normal_noise
        && features.plain_width <= policy.most_features
        && flops <= recipe.flops_in_time()
}

/// Which bumps a family has.
#[derive(Clone)]
enum Kind {
    Smooth,
    /// It chooses among these features.
    Rough(Vec<usize>),
}

/// What the evidence decides.
enum Kernel {
    Smooth(BasisFit),
    Rough(Box<RoughFit>),
}

pub struct BasisFamily<'a> {
    context: &'a FitContext<'a>,
    kind: Kind,
    /// With many independent rows, a kernel's few numbers tell next to nothing of those that are held out. So that of the
    /// first fold serves for all.
    shared: Option<Kernel>,
    folds: Vec<OutOfFold<'a>>,
}

impl<'a> BasisFamily<'a> {
    /// `None` if it does not suit the data.
    pub fn smooth(context: &'a FitContext<'a>) -> Option<Self> {
        let rows = &context.folds.training;
        if !suits(rows.encoded.features, context.likelihood(), rows.count(), context.recipe) {
            return None;
        }
        Some(Self { context, kind: Kind::Smooth, shared: None, folds: Vec::new() })
    }

    /// `None` likewise.
    pub fn rough(context: &'a FitContext<'a>) -> Option<Self> {
        let features = context.folds.training.common_features(context.policy().sizes.most_levels);
        if !allows_corners(context) || features.len() > context.policy().rough.most_features {
            return None;
        }
        Some(Self { context, kind: Kind::Rough(features), shared: None, folds: Vec::new() })
    }

    fn learn(&self, rows: &Subset, budget: &Budget) -> Option<Kernel> {
        let policy = self.context.policy();
        match &self.kind {
            Kind::Smooth => {
                let samples = Samples::of(&rows.sample(policy.basis.evidence_rows));
                let variances = self.context.likelihood().criterion().target_variances;
                BasisFit::learn(&samples, &variances, budget, &policy.basis).map(Kernel::Smooth)
            }
            Kind::Rough(features) => {
                RoughFit::learn(rows, features, budget, policy).map(Box::new).map(Kernel::Rough)
            }
        }
    }

    fn solve(&self, kernel: &Kernel, rows: &Subset, budget: &Budget) -> Option<Solution> {
        if budget.is_over() {
            return None;
        }
        let policy = self.context.policy();
        let seed = self.context.recipe.training.seed;
        match kernel {
            Kernel::Smooth(fit) => {
                let flops_per_row = FLOPS_PER_SQUARED_CENTER * policy.basis.most_centers.pow(2) as f64;
                let in_time = (self.context.recipe.flops_in_time() / flops_per_row) as usize;
                let samples = Samples::of(
                    &rows.sample(in_time.clamp(policy.basis.evidence_rows, policy.basis.solved_rows)),
                );
                let is_final = rows.count() == self.context.folds.training.count();
                fit.solve(&samples, seed, is_final, budget, &policy.basis)
            }
            Kernel::Rough(fit) => fit.solve(rows, seed, budget, policy).map(Solution::from),
        }
    }

    /// Runs `job` with the shared kernel, or else with one that is learned on these rows.
    fn with_kernel<R>(
        &self,
        rows: &Subset,
        budget: &Budget,
        job: impl FnOnce(&Kernel) -> Option<R>,
    ) -> Option<R> {
        match &self.shared {
            Some(kernel) => job(kernel),
            None => job(&self.learn(rows, budget)?),
        }
    }

    fn out_of_fold(&self, fold: usize, budget: &Budget) -> Option<OutOfFold<'a>> {
        let FitContext { folds, .. } = self.context;
        let FoldRows { training, held_out } = folds.judged_on(fold)?;
        let width = self.context.likelihood().outputs();
        let mut all = vec![0.0; held_out.count() * width];
        self.with_kernel(&training, budget, |kernel| {
            // On noiseless data the error falls steeply with the rows, so as few as possible are kept from the output weights.
            let parts = match kernel {
                Kernel::Smooth(fit) if fit.is_noiseless() => self.context.policy().basis.parts_of_a_fold,
                Kernel::Smooth(_) | Kernel::Rough(_) => 1,
            };
            for part in folds.parts_of(fold, parts)? {
                let network = self.solve(kernel, &part.training, budget)?.network;
                for (row, outputs) in
                    part.held_out.rows.iter().zip(part.held_out.outputs_of(&network).chunks(width))
                {
                    all[held_out.rows.position(row)? * width..][..width].copy_from_slice(outputs);
                }
            }
            Some(())
        })?;
        Some(OutOfFold::of_one(held_out, all).on_fold(fold))
    }

    /// The factor that makes logits of the fit to classes' indicators; 1 for other targets.
    fn logit_factor(&self) -> f64 {
        let Some(all) = OutOfFold::all(&self.folds) else { return 1.0 };
        let policy = self.context.policy();
        let cases = all.scaled(policy.rough.logit_factor).cases();
        let factor = self.context.likelihood().temperature_scaling(&cases, &policy.calibration);
        factor.map_or(1.0, |factor| factor * policy.rough.logit_factor)
    }
}

impl<'a> Family<'a> for BasisFamily<'a> {
    fn cross_validate(&mut self, folds: usize) -> Option<Vec<OutOfFold<'a>>> {
        let budget = &self.context.budget(self.context.policy().time.judging);
        if self.shared.is_none() && self.context.folds.outer_count().is_none() {
            self.shared = Some(self.learn(&self.context.folds.judged_on(0)?.training, budget)?);
        }
        let first = self.folds.len().min(folds);
        let further = parallel::side_by_side(folds - first, |index| self.out_of_fold(first + index, budget));
        self.folds.extend(further.into_iter().collect::<Option<Vec<_>>>()?);
        let factor = self.logit_factor();
        Some(self.folds[..folds].iter().map(|fold| fold.clone().scaled(factor)).collect())
    }

    fn fit(&mut self) -> Option<Ensemble<'a>> {
        let rows = &self.context.folds.training;
        let budget = &self.context.budget(self.context.policy().time.training);
        let mut solution = self.with_kernel(rows, budget, |kernel| self.solve(kernel, rows, budget))?;
        if let Kind::Rough(_) = self.kind {
            solution.network.scale_outputs(self.logit_factor());
            record_noise(&mut solution.network, &self.folds);
        }
        Some(Ensemble::of_solution(solution))
    }
}
