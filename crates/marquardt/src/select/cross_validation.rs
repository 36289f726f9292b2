//! The error to expect on new data, from rows that were held out.

use super::baseline::linear_errors;
use super::context::FitContext;
use super::ensemble::Ensemble;
use super::folds::FoldRows;
use super::out_of_fold::OutOfFold;
use super::selection;
use crate::data::SplitKind;
use crate::error::{Error, Result};
use crate::model::Estimate;
use crate::parallel;
use crate::recipe::Refits;
use crate::train::{Clock, Monitor};

/// Held-out rows with a fit's outputs, and a linear model's errors on the same.
pub struct CrossValidation<'a> {
    pub out_of_fold: OutOfFold<'a>,
    pub kind: SplitKind,
    linear_errors: Vec<Option<f64>>,
    refits: usize,
}

impl<'a> CrossValidation<'a> {
    /// From refits if the recipe calls for those, and else from what the fit's own networks held out; `None` if they
    /// held nothing out.
    pub fn of_fit(
        context: &FitContext<'a>,
        out_of_fold: Option<OutOfFold<'a>>,
        ensemble: &Ensemble,
        is_resumed: bool,
    ) -> Result<Option<Self>> {
        let needs_refits =
            || context.folds.has_few_rows() || (out_of_fold.is_none() && context.folds.are_used());
        let folds = match context.recipe.holdout.refits {
            Refits::Asked(count) => asked_folds(context, count)?,
            Refits::IfNeeded if !is_resumed && context.folds.validation.is_none() && needs_refits() => {
                needed_folds(context)
            }
            Refits::IfNeeded | Refits::Never => Vec::new(),
        };
        if !folds.is_empty() {
            match Self::of_refits(context, &folds) {
                // The model itself is whole.
                Err(Error::Cancelled) => {}
                refits => return refits.map(Some),
            }
        }
        Ok(out_of_fold.map(|out_of_fold| Self::of_own_folds(context, out_of_fold, ensemble)))
    }

    fn of_own_folds(context: &FitContext<'a>, out_of_fold: OutOfFold<'a>, ensemble: &Ensemble) -> Self {
        let linear_errors = ensemble.linear_errors.clone().unwrap_or_else(|| {
            let folds = out_of_fold.folds.iter().filter_map(|&fold| context.folds.judged_on(fold));
            linear_errors(context, &Vec::from_iter(folds))
        });
        Self { out_of_fold, kind: context.folds.kind(), linear_errors, refits: 0 }
    }

    /// From the whole fit, done afresh without each of these folds.
    pub fn of_refits(context: &FitContext<'a>, folds: &[FoldRows<'a>]) -> Result<Self> {
        // Those who watch the fit see only the refits that they asked for.
        let unwatched = Monitor::new(context.clock.clone(), None, None);
        let is_asked_for = matches!(context.recipe.holdout.refits, Refits::Asked(_));
        let monitor = if is_asked_for { context.monitor } else { &unwatched };
        let refit = |index: usize| {
            // Those that were asked for each have their part of the time. Others have only what is left.
            let clock =
                if is_asked_for { Clock::start(context.clock.cancel.clone()) } else { context.clock.clone() };
            let refit = FitContext { monitor, ..context.for_refit(folds[index].training.clone(), clock) };
            let is_cut_short =
                || context.clock.cancel.is_cancelled() || (!is_asked_for && context.is_past(1.0));
            if is_cut_short() {
                return Err(Error::Cancelled);
            }
            let (ensemble, _) = selection::train(&refit, None)?;
            if is_cut_short() {
                return Err(Error::Cancelled);
            }
            Ok(ensemble.evaluate(folds[index].held_out.clone(), context))
        };
        let too_few_rows = || Error::option("folds", "no rows can be held out; give more rows");
        // Larger fits keep the threads busy by themselves, and would need memory for all at once.
        let parts: Result<Vec<OutOfFold>> = if context.folds.has_few_rows() && !is_asked_for {
            parallel::side_by_side(folds.len(), refit).into_iter().collect()
        } else {
            (0..folds.len()).map(refit).collect()
        };
        Ok(Self {
            out_of_fold: parts?.into_iter().reduce(OutOfFold::joined).ok_or_else(too_few_rows)?,
            kind: context.folds.dependence.map_or(SplitKind::Rows, |dependence| dependence.kind.clone()),
            linear_errors: linear_errors(context, folds),
            refits: folds.len(),
        })
    }

    /// A few held-out rows can be easy ones by chance, but new rows are never easier than those trained on.
    /// So the `training_errors`, if they are known, are a floor.
    pub fn estimate(&self, context: &FitContext, training_errors: &[Option<f64>]) -> Estimate {
        let mut errors = self.out_of_fold.errors();
        for (error, floor) in errors.iter_mut().zip(training_errors) {
            if let (Some(error), Some(floor)) = (error, floor) {
                *error = error.max(*floor);
            }
        }
        Estimate {
            errors,
            linear: self.linear_errors.clone(),
            rows: self.out_of_fold.rows.count(),
            split: self.kind.clone(),
            refits: self.refits,
            on_levels: self.kind == SplitKind::Rows && context.folds.stay_on_levels(context.builder.schema),
            inherited: false,
        }
    }
}

fn asked_folds<'a>(context: &FitContext<'a>, count: usize) -> Result<Vec<FoldRows<'a>>> {
    let splitter = context.folds.splitter();
    let most = splitter.most_folds();
    if count > most {
        return Err(Error::option("folds", format!("these rows make at most {most} folds; ask for fewer")));
    }
    Ok((0..count).map(|fold| context.folds.subsets(splitter.split(fold, count))).collect())
}

/// All the folds of a few rows, or else just one.
pub fn needed_folds<'a>(context: &FitContext<'a>) -> Vec<FoldRows<'a>> {
    let splitter = context.folds.splitter();
    let count = context.policy().splits.folds.min(splitter.most_folds());
    let taken = if context.folds.has_few_rows() { count } else { count.min(1) };
    let splits = (0..taken).map(|fold| splitter.split(fold, count));
    splits.filter(|split| !split.has_an_empty_side()).map(|split| context.folds.subsets(split)).collect()
}
