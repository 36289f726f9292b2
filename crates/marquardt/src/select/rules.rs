//! The family of the rule network. Its folds decide together how many trees it has.

use super::context::FitContext;
use super::ensemble::Ensemble;
use super::family::{Family, allows_corners, record_noise};
use super::out_of_fold::OutOfFold;
use crate::parallel;
use crate::simd::vectors::add_scaled;
use crate::stats::argmax;
use crate::stop::Stop;
use crate::train::{Booster, Budget, Subset};

/// Trees are grown and judged in *batches* of this many.
const BATCH: usize = 10;
/// Growth goes on for this many batches past the best, and for a quarter as many again as led there.
const PATIENCE: usize = 3;
/// The flops of `max_time` that a weight needs for each row. Evaluating a rule takes 7 flops for its 3 weights. The finished
/// network is evaluated up to four times, which cannot be cut short, and so takes at most a tenth of the time.
const FLOPS_PER_WEIGHT: f64 = 100.0;

pub struct RuleFamily<'a> {
    context: &'a FitContext<'a>,
    features: Vec<usize>,
    runs: Vec<Run<'a>>,
}

/// The boosting of one fold.
struct Run<'a> {
    booster: Booster<'a>,
    training_rows: usize,
    held_out: Subset<'a>,
    /// After each batch, the outputs on those rows, and their loss summed over the rows.
    batches: Vec<(Vec<f64>, f64)>,
}

impl<'a> RuleFamily<'a> {
    /// `None` if it does not suit the data.
    pub fn new(context: &'a FitContext<'a>) -> Option<Self> {
        let policy = context.policy();
        let tree_weights = (2 + context.likelihood().outputs()) << policy.rules.depth;
        // With very many outputs, there is room for too few trees to learn anything.
        if !allows_corners(context) || PATIENCE * BATCH * tree_weights > policy.sizes.most_weights {
            return None;
        }
        let features = context.folds.training.common_features(policy.sizes.most_levels);
        Some(Self { context, features, runs: Vec::new() })
    }

    fn booster(&self, rows: &Subset, stream: usize) -> Booster<'a> {
        let FitContext { recipe, clock, .. } = self.context;
        Booster::new(rows, &self.features, (recipe.training.seed, stream), clock, &recipe.policy.rules)
    }

    /// How many batches have the least loss over the folds, leaving out any that is `excluded`.
    fn best_batches(&self, excluded: Option<usize>) -> usize {
        let grown = self.runs.iter().map(|run| run.batches.len()).min().unwrap_or(0);
        let judges = || self.runs.iter().enumerate().filter(|&(fold, _)| Some(fold) != excluded);
        let gain = |batch: usize| -judges().map(|(_, run)| run.batches[batch].1).sum::<f64>();
        1 + argmax(Vec::from_iter((0..grown).map(gain))[..].into())
    }

    /// Whether the network has as many trees or weights as it may.
    fn is_full(&self) -> bool {
        let policy = self.context.policy();
        let most_trees = policy.rules.most_trees.min(self.context.recipe.training.limits.max_iter);
        let rows = self.context.folds.training.count() as f64;
        let in_time = self.context.recipe.flops_in_time() / (FLOPS_PER_WEIGHT * rows);
        let most_weights = policy.sizes.most_weights.min(in_time as usize);
        let booster = &self.runs[0].booster;
        booster.tree_count() + BATCH > most_trees || booster.weight_count() >= most_weights
    }

    /// A fold's outputs after as many batches as the other folds choose, if there are any.
    fn out_of_fold(&self, fold: usize) -> OutOfFold<'a> {
        let Run { held_out, batches, .. } = &self.runs[fold];
        let best = self.best_batches(if self.runs.len() > 1 { Some(fold) } else { None });
        OutOfFold::of_one(held_out.clone(), batches[best - 1].0.clone()).on_fold(fold)
    }
}

impl Run<'_> {
    /// `None` if the fit is over first, or if the first batch finds no rule.
    fn grow_to(&mut self, batches: usize, context: &FitContext) -> Option<()> {
        let criterion = context.likelihood().criterion();
        while self.batches.len() < batches {
            let first = self.booster.tree_count();
            add_trees(&mut self.booster, BATCH, &context.budget(context.policy().time.judging))?;
            let added = self.booster.network(first..first + BATCH, Stop::Effort);
            let added = added.map(|network| self.held_out.outputs_of(&network));
            let sums = match (added, self.batches.last()) {
                (Some(mut added), Some((before, _))) => {
                    add_scaled(&mut added, 1.0, before);
                    added
                }
                (None, Some((before, _))) => before.clone(),
                (added, None) => added?,
            };
            let loss = criterion.weighted_loss(&self.held_out.totals(&criterion, &sums));
            self.batches.push((sums, loss));
        }
        Some(())
    }
}

/// `None` if the fit is over first.
fn add_trees(booster: &mut Booster, count: usize, budget: &Budget) -> Option<()> {
    for _ in 0..count {
        if budget.is_over() {
            return None;
        }
        booster.add_tree();
    }
    Some(())
}

impl<'a> Family<'a> for RuleFamily<'a> {
    fn cross_validate(&mut self, folds: usize) -> Option<Vec<OutOfFold<'a>>> {
        let context = self.context;
        let first = self.runs.len();
        // The first call is only a trial. After that, folds are cheap, and the more there are the better they judge.
        let enough =
            context.folds.enough_for(context.policy().rules.judged_rows).min(context.policy().splits.folds);
        let wanted = if first == 0 || context.space.is_short_of_time { folds } else { folds.max(enough) };
        let further = parallel::side_by_side(wanted.saturating_sub(first), |index| {
            let rows = context.folds.judged_on(first + index)?;
            let booster = self.booster(&rows.training, 1 + first + index);
            Some(Run {
                booster,
                training_rows: rows.training.count(),
                held_out: rows.held_out,
                batches: Vec::new(),
            })
        });
        self.runs.extend(further.into_iter().collect::<Option<Vec<_>>>()?);
        let mut batches = self.runs[0].batches.len().max(1);
        loop {
            let grown = parallel::each_side_by_side(&mut self.runs, |_, run| run.grow_to(batches, context));
            let is_cut_short = grown.contains(&None);
            if self.runs.iter().any(|run| run.batches.is_empty()) || context.clock.cancel.is_cancelled() {
                return None;
            }
            let best = self.best_batches(None);
            if is_cut_short || batches >= best + best / 4 + PATIENCE || self.is_full() {
                return Some((0..folds).map(|fold| self.out_of_fold(fold)).collect());
            }
            batches += 1;
        }
    }

    fn fit(&mut self) -> Option<Ensemble<'a>> {
        let rows = &self.context.folds.training;
        let Run { booster: of_fold, training_rows, .. } = &self.runs[0];
        let best = BATCH * self.best_batches(None);
        // More rows support more trees.
        let trees = (best * rows.count() / training_rows).min(of_fold.tree_count());
        let mut booster = self.booster(rows, 0);
        let patience = of_fold.tree_count() - best;
        let stop =
            if self.is_full() { Stop::Effort } else { Stop::Validation { best_iteration: trees, patience } };
        let budget = self.context.budget(self.context.policy().time.training);
        let mut network = match add_trees(&mut booster, trees, &budget) {
            Some(()) => booster.network(0..trees, stop)?,
            // That of a fold is nearly as good.
            None => of_fold.network(0..best, Stop::MaxTime { seconds: budget.limits.max_time? })?,
        };
        record_noise(&mut network, &Vec::from_iter((0..self.runs.len()).map(|fold| self.out_of_fold(fold))));
        Some(Ensemble::of_solution(network.into()))
    }
}
