//! The linear model, as a family of its own, so that the number of the other networks cannot outvote it.
//!
//! It is trained however late it is, so that no time limit gives a worse model.

use super::candidate::{Candidate, CandidateSpec};
use super::context::FitContext;
use super::ensemble::Ensemble;
use super::family::Family;
use super::out_of_fold::OutOfFold;
use super::race;
use super::search_space::Architecture;
use crate::parallel;
use crate::train::Span;

pub struct LinearFamily<'a> {
    context: &'a FitContext<'a>,
    folds: Vec<OutOfFold<'a>>,
    /// That of the first fold.
    first: Option<Candidate<'a>>,
}

impl<'a> LinearFamily<'a> {
    pub fn new(context: &'a FitContext<'a>) -> Self {
        Self { context, folds: Vec::new(), first: None }
    }

    fn train(&self, fold: Option<usize>) -> Option<Candidate<'a>> {
        let context = self.context;
        let Architecture { shape, regularizer } = context.space.linear_family();
        let flops = context.space.baseline_flops();
        let number = race::numbers_taken(context) + fold.map_or(0, |fold| 1 + fold);
        let spec = CandidateSpec { number, shape, regularizer, flops, fold };
        let mut candidate = Candidate::new(context, spec, None).ok()?;
        candidate.time_share = None;
        // It is too quick to count in the fit's progress.
        candidate.train(flops, Span { from: 0.0, to: 0.0 }).ok()?;
        if context.clock.cancel.is_cancelled() { None } else { Some(candidate) }
    }
}

impl<'a> Family<'a> for LinearFamily<'a> {
    fn cross_validate(&mut self, folds: usize) -> Option<Vec<OutOfFold<'a>>> {
        let first = self.folds.len().min(folds);
        for candidate in parallel::side_by_side(folds - first, |index| self.train(Some(first + index))) {
            let candidate = candidate?;
            self.folds.push(candidate.out_of_fold());
            self.first.get_or_insert(candidate);
        }
        Some(self.folds[..folds].to_vec())
    }

    fn fit(&mut self) -> Option<Ensemble<'a>> {
        // Where a fold has decided when to stop, the evidence alone might go on to fit the noise. So that fold's model is
        // refitted, as the dense networks are.
        let was_stopped = |candidate: &mut Candidate| candidate.rows.early_stopping.is_some();
        let candidate = self.first.take_if(was_stopped).or_else(|| self.train(None))?;
        Some(Ensemble::of_dense(vec![candidate]))
    }
}
