//! Refits the winner's restarts on all the steps, and averages the good ones.

use super::architecture::SeriesArchitecture;
use super::context::SeriesContext;
use super::selection::{REFITTING, SeriesCandidate};
use super::trainer::{SeriesTrainer, Trained};
use crate::error::Result;
use crate::model::{Network, Training, sum_of};
use crate::network::NetworkSum;
use crate::parallel;
use crate::simd::vectors::add_scaled;
use crate::stop::Stop;

/// A restart after its refit, with its score on all the steps.
struct Refitted {
    trained: Trained,
    score: f64,
}

/// The model's networks, the linear path last.
pub fn refit(context: &SeriesContext, winner: &SeriesCandidate) -> Result<Vec<Network>> {
    let architecture = &winner.architecture;
    if context.recipe.networks.is_none() && context.skip_if_late(context.recipe.stages[0].limits.max_time) {
        return Ok(average(context, architecture, &[winner.best_restart()]));
    }
    let trainer = SeriesTrainer::new(context, architecture, &context.all, context.policy().refit_steps);
    let score =
        |networks: &NetworkSum| context.score(&context.errors(&architecture.taps, networks, &context.all));
    let count = if architecture.network.is_some() { winner.restarts.len() } else { 1 };
    let refitted = parallel::side_by_side(count, |restart| -> Result<Refitted> {
        // The best linear model of one step is known outright.
        let is_least_squares = count == 1 && winner.stage == Some(0);
        let start = if is_least_squares {
            trainer.starting_weights(0)
        } else {
            winner.restarts[restart].trained.weights.clone()
        };
        let trained = match winner.stage {
            Some(stage) => trainer.train(
                &start,
                &context.recipe.stages[stage],
                restart,
                REFITTING.part(restart, count),
            )?,
            None => None,
        };
        let trained = trained.unwrap_or(Trained::as_given(start));
        Ok(Refitted { score: score(&architecture.with_weights(&trained.weights)), trained })
    });
    let mut refitted: Vec<Refitted> = refitted.into_iter().collect::<Result<_>>()?;
    refitted.sort_by(|a, b| a.score.total_cmp(&b.score));

    let ranked: Vec<&Trained> = refitted.iter().map(|refitted| &refitted.trained).collect();
    if let Some(wanted) = context.recipe.networks {
        return Ok(average(context, architecture, &ranked[..wanted.min(count)]));
    }
    let worst_good_score = context.policy().averaging_margin * refitted[0].score;
    let good = refitted.iter().filter(|refitted| refitted.score <= worst_good_score).count();
    // A mean of good dynamics need not be good itself.
    for averaged in (2..=good).rev() {
        let networks = average(context, architecture, &ranked[..averaged]);
        if score(&sum_of(&networks)) <= worst_good_score {
            return Ok(networks);
        }
    }
    Ok(average(context, architecture, &ranked[..1]))
}

/// Each restart's network with an equal share, and then the mean of their linear paths.
pub fn average(
    context: &SeriesContext,
    architecture: &SeriesArchitecture,
    restarts: &[&Trained],
) -> Vec<Network> {
    let share = 1.0 / restarts.len() as f64;
    let mut networks = Vec::new();
    let mut linear_path = vec![0.0; architecture.linear.weight_count()];
    for trained in restarts {
        let (of_linear, of_network) = architecture.split(&trained.weights);
        add_scaled(&mut linear_path, share, of_linear);
        if let Some(shape) = &architecture.network {
            networks.push(Network {
                bases: Vec::new(),
                rules: Vec::new(),
                shape: shape.clone(),
                weights: of_network.to_vec(),
                share,
                training: record(context, trained),
            });
        }
    }
    let shape = architecture.linear.clone();
    networks.push(Network {
        bases: Vec::new(),
        rules: Vec::new(),
        shape,
        weights: linear_path,
        share: 1.0,
        training: record(context, restarts[0]),
    });
    networks
}

fn record(context: &SeriesContext, trained: &Trained) -> Training {
    let SeriesContext { recipe, monitor, .. } = context;
    let stop = match trained.stop {
        _ if monitor.clock.cancel.is_cancelled() => Stop::Cancelled,
        _ if context.was_cut_short() => Stop::MaxTime { seconds: recipe.max_time.unwrap_or_default() },
        // The policy's iterations are its budget of work, and no limit that the user could raise.
        Stop::MaxIter { .. } if !recipe.has_max_iter => Stop::Effort,
        stop => stop,
    };
    Training {
        solver: recipe.solver.to_string(),
        alpha: recipe.alpha.unwrap_or(0.0),
        evidence: None,
        stop,
        history: trained.history.iter().map(|&state| context.in_units(state)).collect(),
        fold_losses: Vec::new(),
        gradient_error: None,
    }
}
