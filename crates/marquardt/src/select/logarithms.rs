//! Decides whether positive columns are taken in logarithms, by the evidence of a basis-function network.
//!
//! Physical laws are often products of powers, which logarithms make into sums. Evidences of differently scaled targets
//! are compared as densities of the targets in the user's units, so each counts the slope of its scaling.
//!
//! Logarithms are also likelier wherever the noise grows with the target, though they may then predict large values worse.
//! So they must lower the leave-one-out error in the user's units too.

use super::basis;
use super::prepare::Prepared;
use crate::data::{Chain, Dataset, Logarithms};
use crate::parallel;
use crate::recipe::Recipe;
use crate::stats::mean;
use crate::tiles::Rows;
use crate::train::{BasisFit, Budget, Clock, Samples, Subset};

/// About what one evidence takes for each pair of rows, which decides whether threads are worth waking.
const FLOPS_PER_PAIR: f64 = 1e4;

/// How well a basis-function network fits one form of the columns.
#[derive(Clone, Copy)]
struct Merit {
    log_evidence: f64,
    /// The geometric mean of the targets' leave-one-out errors, in the user's units.
    error: f64,
}

/// The likeliest form of these rows. Logarithms are not taken of targets that the `validation` rows do not have positive.
pub fn choose<'a>(
    plain: Prepared<'a>,
    validation: Option<&Dataset>,
    recipe: &Recipe,
    clock: &Clock,
) -> Prepared<'a> {
    let suits = basis::suits(&plain.features, &*plain.likelihood, plain.rows.count(), recipe);
    if !recipe.preprocessing.tries_logarithms || !suits {
        return plain;
    }
    let policy = &recipe.policy.basis;
    let form = |inputs: bool, targets: bool| {
        let form = plain.in_logarithms(Logarithms { inputs, targets }, recipe)?;
        if validation.is_some_and(|data| form.encode_other(data).is_err()) { None } else { Some(form) }
    };
    // The principal components of many targets are not the same in logarithms, so their evidences cannot be compared.
    let has_few_targets = plain.likelihood.outputs() <= policy.most_kernels;
    let mut forms: Vec<Prepared> = form(true, false).into_iter().collect();
    if has_few_targets && let Some(of_targets) = form(false, true) {
        forms.push(of_targets);
        forms.extend(form(true, true));
    }
    if forms.is_empty() {
        return plain;
    }
    let sample = plain.rows.sample(policy.evidence_rows, 0);
    forms.insert(0, plain);

    let budget = Budget::timed(recipe.training.limits, recipe.policy.time.logarithms, clock);
    let merits = parallel::run(FLOPS_PER_PAIR * sample.count().pow(2) as f64, || {
        parallel::side_by_side(forms.len(), |index| merit(&forms[index], &sample, &budget, recipe))
    });
    let Some(of_plain) = merits[0] else { return forms.swap_remove(0) };
    let changes_targets = |form: &Prepared| form.schema.targets != forms[0].schema.targets;
    let mut best = 0;
    let mut best_score = of_plain.log_evidence;
    for (index, merit) in merits.into_iter().enumerate().skip(1) {
        let Some(Merit { log_evidence, error }) = merit else { continue };
        let hurdle = if changes_targets(&forms[index]) { policy.log_targets } else { policy.log_inputs };
        let score = log_evidence - hurdle.log_evidence;
        if score > best_score && error < hurdle.error_ratio * of_plain.error {
            best = index;
            best_score = score;
        }
    }
    forms.swap_remove(best)
}

fn merit(form: &Prepared, rows: &Rows, budget: &Budget, recipe: &Recipe) -> Option<Merit> {
    let encoded = form.encode().ok()?;
    let samples = Samples::of(&Subset::new(&encoded, rows.clone()));
    let fit = BasisFit::learn(
        &samples,
        &form.likelihood.criterion().target_variances,
        budget,
        &recipe.policy.basis,
    )?;
    let left_out = fit.left_out_outputs(&samples);
    let mut log_jacobians = Vec::new();
    let mut log_errors = Vec::new();
    for (index, target) in form.schema.targets.quantities().iter().enumerate() {
        if target.scale == 0.0 {
            continue;
        }
        let values = rows.iter().map(|row| form.data.targets.columns()[index].number(row));
        let pairs = values.zip(left_out.col_as_slice(index));
        let known: Vec<(f64, &f64)> = pairs.filter(|(value, _)| !value.is_nan()).collect();
        let scaling = Chain(target.scaling().collect());
        // The mean has taken one row's freedom.
        let freedom = known.len() as f64 - 1.0;
        log_jacobians.push(freedom * mean(known.iter().map(|&(value, _)| scaling.slope(value).ln())));
        let squares = known.iter().map(|&(value, &output)| (target.restore(output) - value).powi(2));
        log_errors.push(0.5 * mean(squares).ln());
    }
    Some(Merit { log_evidence: fit.log_evidence() + mean(log_jacobians), error: mean(log_errors).exp() })
}
