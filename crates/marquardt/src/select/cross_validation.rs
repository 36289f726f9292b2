//! The error to expect on new data, from rows that were held out.

use super::baseline::linear_errors;
use super::context::FitContext;
use super::ensemble::Ensemble;
use super::out_of_fold::OutOfFold;
use crate::data::{Split, SplitKind};
use crate::error::{Error, Result};
use crate::model::Estimate;
use crate::train::Subset;

/// Held-out rows with a fit's outputs, and a linear model's errors on the same.
pub struct CrossValidation<'a> {
    pub out_of_fold: OutOfFold<'a>,
    pub kind: SplitKind,
    linear_errors: Vec<Option<f64>>,
    refits: usize,
}

/// One fold's rows.
pub struct FoldRows<'a> {
    pub training: Subset<'a>,
    pub held_out: Subset<'a>,
}

impl<'a> CrossValidation<'a> {
    /// From refits if the recipe asks for those, and else from what the fit's own networks held out; `None` if they
    /// held nothing out.
    pub fn of_fit(context: &FitContext<'a>, out_of_fold: Option<OutOfFold<'a>>) -> Result<Option<Self>> {
        if let Some(count) = context.recipe.holdout.refit_folds {
            match Self::of_refits(context, count, count) {
                // The model itself is whole.
                Err(Error::Cancelled) => {}
                refits => return refits.map(Some),
            }
        }
        Ok(out_of_fold.map(|out_of_fold| Self::of_own_folds(context, out_of_fold)))
    }

    fn of_own_folds(context: &FitContext<'a>, out_of_fold: OutOfFold<'a>) -> Self {
        let rows_of = |&fold: &usize| {
            let rows = context.folds.rows_of(fold);
            Some(FoldRows { training: rows.training, held_out: rows.evaluation? })
        };
        let folds: Vec<FoldRows> = out_of_fold.folds.iter().filter_map(rows_of).collect();
        Self {
            out_of_fold,
            kind: context.folds.kind(),
            linear_errors: linear_errors(context, &folds),
            refits: 0,
        }
    }

    /// From the whole fit, done afresh without each of the first `refits` of `count` folds.
    pub fn of_refits(context: &FitContext<'a>, refits: usize, count: usize) -> Result<Self> {
        let splitter = context.folds.splitter();
        let most = splitter.most_folds();
        if count > most {
            return Err(Error::option(
                "folds",
                format!("these rows make at most {most} folds; ask for fewer"),
            ));
        }
        let all = &context.folds.training;
        let rows_of = |Split { training, held_out }| FoldRows {
            training: all.with_rows(training),
            held_out: all.with_rows(held_out),
        };
        let folds: Vec<FoldRows> = (0..refits).map(|fold| rows_of(splitter.split(fold, count))).collect();
        let mut parts = Vec::new();
        for fold in &folds {
            let refit = context.for_refit(fold.training.clone());
            let (ensemble, _) = Ensemble::train(&refit, None)?;
            if context.clock.cancel.is_cancelled() {
                return Err(Error::Cancelled);
            }
            parts.push(ensemble.evaluate(fold.held_out.clone(), context));
        }
        Ok(Self {
            out_of_fold: parts.into_iter().reduce(OutOfFold::joined).ok_or(Error::Cancelled)?,
            kind: context.folds.dependence.map_or(SplitKind::Rows, |dependence| dependence.kind.clone()),
            linear_errors: linear_errors(context, &folds),
            refits,
        })
    }

    /// A few held-out rows can be easy ones by chance, but new rows are never easier than those trained on.
    /// So the `training_errors`, if they are known, are a floor.
    pub fn estimate(&self, training_errors: &[Option<f64>]) -> Estimate {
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
            inherited: false,
        }
    }
}
