//! Chooses the lags of a linear model by Schwarz's criterion (BIC), and the sets of lags that networks are tried on.

use std::ops::Range;

use super::linear::Products;
use crate::data::{Lags, Records, Tap, step_count};
use crate::parallel::Cancel;
use crate::policy::LagPolicy;
use crate::recipe::SeriesRecipe;

pub struct LagSets {
    pub linear: Lags,
    /// At least one set, all different.
    pub networks: Vec<Lags>,
}

/// Consecutive lags.
#[derive(Clone, Copy)]
struct Orders {
    /// The outputs' longest lag.
    outputs: usize,
    /// The inputs' shortest lag, and their longest.
    first_input: usize,
    last_input: usize,
}

impl LagSets {
    /// Whatever lags the recipe names are used in all of them.
    pub fn choose(records: &Records, recipe: &SeriesRecipe) -> Self {
        let policy = &recipe.policy.lags;
        let shortest_record = records.spans.iter().map(Range::len).min().unwrap_or(0);
        let best = best_orders(records, policy).up_to(shortest_record - 1);
        let is_supported = |&&lag: &&usize| {
            lag < shortest_record && policy.steps_per_short_lag * lag < step_count(&records.spans)
        };
        let short = policy.short.iter().filter(is_supported).map(|&lag| Orders {
            outputs: lag,
            last_input: lag,
            ..best
        });
        let mut networks = Vec::new();
        for orders in [best.up_to(policy.longest_for_network)].into_iter().chain(short) {
            let lags = orders.lags(records, recipe);
            if !networks.contains(&lags) {
                networks.push(lags);
            }
        }
        Self { linear: best.lags(records, recipe), networks }
    }

    /// The longest lag in any.
    pub fn depth(&self) -> usize {
        self.networks.iter().map(Lags::depth).fold(self.linear.depth(), usize::max)
    }
}

impl Orders {
    fn up_to(self, longest: usize) -> Self {
        Self { outputs: self.outputs.min(longest), last_input: self.last_input.min(longest), ..self }
    }

    fn includes(self, tap: &Tap) -> bool {
        if tap.is_output {
            tap.lag <= self.outputs
        } else {
            (self.first_input..=self.last_input).contains(&tap.lag)
        }
    }

    /// The inputs' lags follow any that the recipe names for the outputs.
    fn lags(self, records: &Records, recipe: &SeriesRecipe) -> Lags {
        let outputs = recipe.lags.clone().unwrap_or_else(|| (1..=self.outputs).collect());
        if records.inputs.is_empty() {
            return Lags { outputs, inputs: Vec::new() };
        }
        let last_input = recipe.lags.iter().flatten().copied().max().unwrap_or(self.last_input);
        let inputs = recipe.input_lags.clone().unwrap_or_else(|| (self.first_input..=last_input).collect());
        Lags { outputs, inputs }
    }
}

/// Searches first one order for both, then that of the inputs, and then that of the outputs.
fn best_orders(records: &Records, policy: &LagPolicy) -> Orders {
    let outputs = records.outputs.len();
    let inputs = records.inputs.len();
    let longest = longest_lag(records, policy);
    let all = Lags { outputs: (1..=longest).collect(), inputs: (0..=longest).collect() };
    let stretches = records.stretches(longest);
    let products =
        Products::new(records, &records.taps(&all), &stretches, policy.sample_steps, &Cancel::default());
    let log_variance = |orders: Orders| products.fit(|tap| orders.includes(tap)).log_variance;

    let [with_feedthrough, without] =
        [0, 1].map(|first_input| log_variance(Orders { outputs: longest, first_input, last_input: longest }));
    let needs_no_feedthrough = with_feedthrough - without > outputs as f64 * policy.feedthrough.ln();
    let first_input = usize::from(needs_no_feedthrough);

    // n·ln σ² + k·ln n, for k weights.
    let criterion = |orders: Orders| {
        let weights = outputs * (orders.outputs * outputs + orders.last_input * inputs);
        products.steps * log_variance(orders) + weights as f64 * products.steps.ln()
    };
    let best = |with_lag: &dyn Fn(usize) -> Orders| {
        let scored = (1..=longest).map(with_lag).map(|orders| (criterion(orders), orders));
        let (_, orders) =
            scored.min_by(|(a, _), (b, _)| a.total_cmp(b)).expect("the longest lag is at least 1");
        orders
    };
    let orders = best(&|lag| Orders { outputs: lag, first_input, last_input: lag });
    let orders = best(&|lag| Orders { last_input: lag, ..orders });
    best(&|lag| Orders { outputs: lag, ..orders })
}

/// The longest lag that the records have the steps for.
fn longest_lag(records: &Records, policy: &LagPolicy) -> usize {
    let columns = records.outputs.len() + records.inputs.len();
    let most_steps = step_count(&records.stretches(1));
    let is_supported = |&lag: &usize| {
        let steps = step_count(&records.stretches(lag));
        let taps = lag * columns;
        taps <= policy.most_taps
            && steps >= policy.steps_per_tap * taps
            && steps as f64 >= policy.kept_steps * most_steps as f64
    };
    (2..=policy.longest).take_while(is_supported).last().unwrap_or(1)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::data::Records;
    use crate::policy::LagPolicy;
    use crate::random::{Stream, generator};

    fn orders(step: impl Fn(&[f64], &[f64], usize) -> f64) -> [usize; 3] {
        let mut random = generator(0, Stream::Example, 0);
        let u: Vec<f64> = (0..3000).map(|_| random.random_range(-1.0..1.0)).collect();
        let mut y = vec![0.0; u.len()];
        for t in 5..y.len() {
            y[t] = step(&y, &u, t) + random.random_range(-0.05..0.05);
        }
        let spans = std::iter::once(0..y.len()).collect();
        let found = best_orders(
            &Records { outputs: vec![y], inputs: vec![u], spans, step: None },
            &LagPolicy::default(),
        );
        [found.outputs, found.first_input, found.last_input]
    }

    #[test]
    fn a_linear_systems_orders_are_found() {
        assert_eq!(orders(|y, u, t| 0.9 * y[t - 1] - 0.4 * y[t - 2] + u[t - 4]), [2, 1, 4]);
        assert_eq!(orders(|y, u, t| 0.5 * y[t - 3] + u[t] + u[t - 1]), [3, 0, 1]);
    }
}
