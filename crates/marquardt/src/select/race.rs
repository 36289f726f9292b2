//! Finds out which architectures suit the data, and spends the budget on those.
//!
//! 1. *Screening* trains every architecture on the same few folds, and drops the poor ones.
//! 2. *Refining* spends what is left on the others: on more steps if they were still gaining, as on noiseless or
//!    plentiful data, and otherwise on more folds.
//!
//! With few rows, screening has all the folds. Poor architectures then rest, but stay to the end, so that each fold can be
//! judged by shares that only the other folds have set.

use super::candidate::{Candidate, CandidateSpec, run_phase};
use super::context::FitContext;
use super::ensemble_weights::HeldOutLoss;
use super::out_of_fold::OutOfFold;
use super::search_space::Architecture;
use super::stacking::{cross_fit, joined};
use crate::error::{Error, Result};
use crate::parallel;
use crate::stats::{argmax, mean};
use crate::stop::Stop;
use crate::train::Span;

/// Which network of a race a candidate is.
#[derive(Clone, Copy)]
struct CandidateId {
    architecture: usize,
    fold: usize,
}

struct Entrant<'a> {
    id: CandidateId,
    candidate: Candidate<'a>,
}

impl<'a> AsMut<Candidate<'a>> for Entrant<'a> {
    fn as_mut(&mut self) -> &mut Candidate<'a> {
        &mut self.candidate
    }
}

/// The networks of one architecture. The nth of every team holds out the same rows.
type Team<'a> = Vec<Entrant<'a>>;

fn has_share(team: &Team) -> bool {
    team[0].candidate.share > 0.0
}

pub struct Race<'a> {
    context: &'a FitContext<'a>,
    architectures: Vec<Architecture>,
    /// What one network may spend in screening.
    screening_flops: f64,
    /// Whether only the best architecture goes on.
    keeps_one: bool,
    /// With their shares set, and the best first.
    teams: Vec<Team<'a>>,
    /// What screening has left for refining.
    flops_left: f64,
}

pub struct Winners<'a> {
    /// With their shares set, and the best architecture's first.
    pub candidates: Vec<Candidate<'a>>,
    /// Their mean on each fold that was held out.
    pub folds: Vec<OutOfFold<'a>>,
}

/// The best single network.
pub fn best<'a>(context: &'a FitContext<'a>) -> Result<Winners<'a>> {
    let mut race = Race::screen(context, true)?;
    race.refine(1.0)?;
    Ok(race.finish())
}

/// The networks of a race have numbers below this.
pub fn numbers_taken(context: &FitContext) -> usize {
    places(context) * context.folds.count().max(context.policy().splits.folds)
}

/// The numbers that each fold has for its networks. Their starting weights then do not depend on whether the linear
/// model, or a narrow one, was left out.
fn places(context: &FitContext) -> usize {
    let sizes = &context.policy().sizes;
    1 + sizes.architectures.len().max(sizes.limited_architectures.len())
}

/// How many folds every architecture is tried on.
pub fn screening_folds(context: &FitContext) -> usize {
    let FitContext { folds, .. } = context;
    let policy = &context.policy().race;
    if !folds.are_used() {
        return 1;
    }
    let most = if context.space.is_short_of_time { 1 } else { policy.screening_folds };
    folds.outer_count().unwrap_or(folds.enough_for(policy.screening_rows).min(most))
}

/// Each team's outputs on each of the folds that all have held out.
fn on_shared_folds<'a>(teams: &[Team<'a>]) -> Vec<Vec<OutOfFold<'a>>> {
    let shared = teams.iter().map(Vec::len).min().unwrap_or(0);
    parallel::side_by_side(teams.len(), |index| {
        teams[index][..shared].iter().map(|entrant| entrant.candidate.out_of_fold()).collect()
    })
}

impl<'a> Race<'a> {
    /// With `keeps_one`, it is for just the best single network, which may be the linear model.
    pub fn screen(context: &'a FitContext<'a>, keeps_one: bool) -> Result<Self> {
        let policy = &context.policy().race;
        let folds = screening_folds(context);
        let networks = context.policy().sizes.architectures.len() * folds;
        let sizing_flops = policy.sizing_share * context.space.flops / networks as f64;
        let nonlinear = context.space.architectures(sizing_flops)?;
        // On a wide table even the narrowest network needs more, and judged too soon it would get no share to go on with.
        let needs = nonlinear.iter().map(|architecture| context.space.needed_flops(&architecture.shape));
        let needed_share = needs.fold(f64::INFINITY, f64::min) * networks as f64 / context.space.flops;
        let end = needed_share.max(policy.screening_end).min(policy.refining_end);
        let screening_flops = end * context.space.flops / networks as f64;
        let linear = if keeps_one { context.space.linear_rival() } else { None };
        let mut race = Self {
            context,
            architectures: linear.into_iter().chain(nonlinear).collect(),
            screening_flops,
            keeps_one,
            teams: Vec::new(),
            flops_left: 0.0,
        };
        let mut entrants = Vec::new();
        for fold in 0..folds {
            for architecture in 0..race.architectures.len() {
                entrants.push(race.enter(CandidateId { architecture, fold })?);
            }
        }
        race.train(&mut entrants, 0.0, context.policy().time.screening, Span { from: 0.0, to: end })?;
        race.form_teams(entrants);
        if race.teams.is_empty() {
            return Err(Error::Cancelled);
        }
        let spent: f64 = race.candidates().map(Candidate::flops).sum();
        race.flops_left = policy.refining_end * context.space.flops - spent;
        race.set_shares();
        Ok(race)
    }

    /// Spends the flops that screening has left, but only as far as the dense networks have a `share` of the prediction.
    pub fn refine(&mut self, share: f64) -> Result<()> {
        if self.flops_left * share <= 0.0 || self.context.is_past(self.context.policy().time.judging) {
            return Ok(());
        }
        let policy = &self.context.policy().race;
        let left = std::mem::take(&mut self.flops_left) * share;
        let (teams, poor): (Vec<Team>, Vec<Team>) = self.teams.drain(..).partition(has_share);
        let nonlinear = teams.iter().filter(|team| !team[0].candidate.shape().is_linear()).count();
        let for_each_team = left / nonlinear.max(1) as f64;
        let mut training = Vec::new();
        let mut resting = Vec::from_iter(poor.into_iter().flatten());
        // All that are still gaining go on equally far, so that their losses can still be compared.
        let mut further_flops = 0.0f64;
        for team in teams {
            let gaining = team.iter().filter(|entrant| entrant.candidate.is_still_gaining()).count();
            if 2 * gaining > team.len() {
                further_flops = further_flops.max(for_each_team / team.len() as f64);
                training.extend(team);
                continue;
            }
            if self.context.folds.are_used() {
                let flops_per_fold = mean(team.iter().map(|entrant| entrant.candidate.flops()));
                let affordable = (for_each_team / flops_per_fold) as usize;
                let folds = team.len().saturating_add(affordable).min(self.context.policy().splits.folds);
                for fold in team.len()..folds {
                    training.push(self.enter(CandidateId { fold, ..team[0].id })?);
                }
            }
            resting.extend(team);
        }
        let span = Span { from: policy.screening_end, to: policy.refining_end };
        self.train(&mut training, further_flops, self.context.policy().time.judging, span)?;
        resting.extend(training);
        self.form_teams(resting);
        self.set_shares();
        Ok(())
    }

    pub fn finish(mut self) -> Winners<'a> {
        let cross_fitted = if self.context.folds.are_nested() { Some(self.cross_fit()) } else { None };
        self.teams.retain(has_share);
        let mut candidates: Vec<Candidate> =
            self.teams.into_iter().flatten().map(|entrant| entrant.candidate).collect();
        if self.keeps_one {
            candidates.sort_by(|a, b| a.learner.state.loss.total_cmp(&b.learner.state.loss));
            candidates.truncate(1);
        }
        let folds = cross_fitted.unwrap_or_else(|| OutOfFold::of_folds(&candidates, self.context));
        Winners { candidates, folds }
    }

    /// The mean of its networks so far, on each fold that they hold out.
    pub fn out_of_fold(&self) -> Vec<OutOfFold<'a>> {
        OutOfFold::of_folds(self.candidates(), self.context)
    }

    pub fn loss(&self) -> HeldOutLoss<'a> {
        HeldOutLoss::new(self.context, self.candidates())
    }

    fn candidates(&self) -> impl Iterator<Item = &Candidate<'a>> {
        self.teams.iter().flatten().map(|entrant| &entrant.candidate)
    }

    fn enter(&self, id: CandidateId) -> Result<Entrant<'a>> {
        let Architecture { shape, regularizer } = self.architectures[id.architecture].clone();
        let number = id.fold * places(self.context) + id.architecture;
        let spec =
            CandidateSpec { number, shape, regularizer, flops: self.screening_flops, fold: Some(id.fold) };
        Ok(Entrant { id, candidate: Candidate::new(self.context, spec, None)? })
    }

    /// Those that have begun get `further_flops`. All stop by that `time_share` of `max_time`.
    fn train(
        &self,
        entrants: &mut Vec<Entrant<'a>>,
        further_flops: f64,
        time_share: f64,
        span: Span,
    ) -> Result<()> {
        run_phase(entrants, span, |candidate, span| {
            candidate.time_share = Some(time_share);
            // The first network is trained however late it is, so that there is a model.
            if candidate.is_late() && candidate.number > 0 {
                return Ok(());
            }
            candidate.train(if candidate.flops() > 0.0 { further_flops } else { self.screening_flops }, span)
        })
    }

    /// Sorts entrants by architecture, each team with its folds from the first on.
    fn form_teams(&mut self, mut entrants: Vec<Entrant<'a>>) {
        entrants.sort_by_key(|entrant| entrant.id.fold);
        let mut teams: Vec<Team> = self.architectures.iter().map(|_| Vec::new()).collect();
        for entrant in entrants {
            let Entrant { id, candidate } = &entrant;
            let was_interrupted = matches!(candidate.stop, Some(Stop::Cancelled | Stop::MaxTime { .. }));
            // A network that was cut short would drag down the others of its team.
            let is_cut_short = was_interrupted && candidate.flops() <= self.screening_flops;
            let team = &mut teams[id.architecture];
            // Teams are compared fold by fold, so the folds after a missing one are of no use.
            let is_next_fold = team.len() == id.fold;
            if is_next_fold && (team.is_empty() || !is_cut_short) {
                team.push(entrant);
            }
        }
        teams.retain(|team| !team.is_empty());
        self.teams = teams;
    }

    /// Each team's weight in the ensemble, from its outputs on the same rows.
    fn weights(&self, loss: &HeldOutLoss, teams: &[OutOfFold]) -> Vec<f64> {
        let weights = loss.weights(teams);
        if !self.keeps_one {
            return weights;
        }
        let best = argmax(weights[..].into());
        (0..weights.len()).map(|team| f64::from(team == best)).collect()
    }

    /// The ensemble's outputs on each fold, as the other folds would weigh its teams.
    fn cross_fit(&self) -> Vec<OutOfFold<'a>> {
        let loss = self.loss();
        cross_fit(
            &on_shared_folds(&self.teams),
            self.context.policy().calibration.least_ensemble_freedom,
            |teams| self.weights(&loss, teams),
        )
        .folds
    }

    /// Sets the networks' shares, and drops the teams that have none unless they are still to be judged.
    fn set_shares(&mut self) {
        let weights = self.weights(&self.loss(), &joined(&on_shared_folds(&self.teams), None));
        let mut ranked: Vec<(Team, f64)> = self.teams.drain(..).zip(weights).collect();
        ranked.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        for (team, weight) in &mut ranked {
            let networks = team.len() as f64;
            for Entrant { candidate, .. } in team {
                candidate.share = *weight / networks;
                candidate.architecture_share = *weight;
            }
        }
        self.teams = ranked.into_iter().map(|(team, _)| team).collect();
        if !self.context.folds.are_nested() {
            self.teams.retain(has_share);
        }
    }
}
