//! Runs networks on their own outputs, with exact sensitivities through time.
//!
//! Each segment starts from measured values, and segments fill the lanes of a tile. With ŷ(t) = f(x(t), w),
//! where x(t) holds earlier outputs, dŷ(t)/dw = ∂f/∂w + Σ ∂f/∂ŷ(t − lag)·dŷ(t − lag)/dw. The earlier
//! sensitivities are earlier rows of the Jacobian, so nothing else is stored.

use std::ops::Range;

use super::records::{Records, steps};
use crate::model::Tap;
use crate::network::{Order, Packed, Pass, Shape};
use crate::optimize::Residuals;
use crate::parallel;
use crate::simd::vectors::add_scaled;
use crate::simd::{Strip, TILE_ROWS};
use crate::tiles::Tile;

/// A standardised output past this has diverged, and is NaN from there on.
const DIVERGED: f64 = 100.0;
/// Segments that share a tile when they are long enough to be worth sharing out among threads.
const LANES: usize = 16;

/// Networks whose outputs, times their shares, sum to the next step. Their weights lie end to end.
#[derive(Clone)]
pub struct Dynamics {
    pub taps: Vec<Tap>,
    pub networks: Vec<(f64, Shape)>,
}

impl Dynamics {
    pub fn outputs(&self) -> usize {
        self.networks[0].1.outputs()
    }

    /// Each network with the place of its weights.
    pub fn spans(&self) -> impl Iterator<Item = (f64, &Shape, Range<usize>)> {
        self.networks.iter().scan(0, |start, (share, shape)| {
            *start += shape.weight_count();
            Some((*share, shape, *start - shape.weight_count()..*start))
        })
    }

    /// The outputs of each step of each segment in turn.
    pub fn simulate(&self, weights: &[f64], records: &Records, segments: &[Range<usize>]) -> Vec<f64> {
        let mut outputs = vec![0.0; steps(segments) * self.outputs()];
        self.run(weights, records, segments, &mut outputs, &mut []);
        outputs
    }

    /// Unless it is empty, `jacobian` gets a row for each of the `outputs`.
    fn run(
        &self,
        weights: &[f64],
        records: &Records,
        segments: &[Range<usize>],
        mut outputs: &mut [f64],
        mut jacobian: &mut [f64],
    ) {
        let packed: Vec<_> =
            self.spans().map(|(_, shape, span)| Packed::with_inputs(shape, &weights[span])).collect();
        let width = if jacobian.is_empty() { 0 } else { weights.len() };
        let lanes = if steps(segments) > LANES * segments.len() { LANES } else { TILE_ROWS };
        let part = |group| {
            let count = steps(group) * self.outputs();
            (
                group,
                outputs.split_off_mut(..count).unwrap_or_default(),
                jacobian.split_off_mut(..count * width).unwrap_or_default(),
            )
        };
        let mut parts: Vec<_> = segments.chunks(lanes).map(part).collect();
        parallel::for_each(&mut parts, |_, (group, outputs, jacobian)| {
            self.run_tile(&packed, records, group, outputs, jacobian)
        });
    }

    fn run_tile(
        &self,
        packed: &[Packed<f64>],
        records: &Records,
        segments: &[Range<usize>],
        outputs: &mut [f64],
        jacobian: &mut [f64],
    ) {
        let count = self.outputs();
        let width = jacobian.len() / outputs.len().max(1);
        let starts: Vec<usize> = segments
            .iter()
            .scan(0, |start, own| Some(std::mem::replace(start, *start + own.len() * count)))
            .collect();
        let mut tile = Tile { rows: segments.len(), ..Tile::sized(self.taps.len(), 0) };
        let mut passes: Vec<Pass<f64>> = self.networks.iter().map(|(_, shape)| Pass::new(shape)).collect();
        let [mut slopes, mut feedback] =
            [(); 2].map(|()| Strip::zeros(if width > 0 { self.taps.len() } else { 0 }));
        let mut running: Vec<usize> = (0..segments.len()).collect();
        for step in 0..segments.iter().map(Range::len).max().unwrap_or(0) {
            running.retain(|&lane| step < segments[lane].len());
            let lanes = || running.iter().copied();
            // Where a tap's value lies among the outputs, if it is one of the segment's own.
            let own = |lane: usize, tap: &Tap| {
                (tap.is_output && tap.lag <= step)
                    .then(|| starts[lane] + (step - tap.lag) * count + tap.column)
            };
            for (tap, strip) in self.taps.iter().zip(&mut tile.inputs[1..]) {
                lanes().for_each(|lane| {
                    strip[lane] = own(lane, tap)
                        .map_or_else(|| records.value(*tap, segments[lane].start + step), |at| outputs[at])
                });
            }
            let order = if width > 0 { Order::First } else { Order::Value };
            passes.iter_mut().zip(packed).for_each(|(pass, packed)| pass.forward(packed, &tile, order));
            for output in 0..count {
                let at = |lane: usize| starts[lane] + step * count + output;
                for lane in lanes() {
                    let sum: f64 = passes
                        .iter()
                        .zip(&self.networks)
                        .map(|(pass, (share, _))| share * pass.outputs()[output][lane])
                        .sum();
                    outputs[at(lane)] = if sum.abs() < DIVERGED { sum } else { f64::NAN };
                }
                if width == 0 {
                    continue;
                }
                feedback.iter_mut().for_each(|strip| strip[..tile.rows].fill(0.0));
                for ((pass, packed), (share, _, span)) in passes.iter_mut().zip(packed).zip(self.spans()) {
                    pass.input_slopes(packed, output, &mut slopes, tile.rows);
                    feedback.iter_mut().zip(&slopes).for_each(|(sum, own)| {
                        sum[..tile.rows].iter_mut().zip(own.iter()).for_each(|(sum, own)| *sum += share * own)
                    });
                    lanes().for_each(|lane| {
                        pass.weight_slopes(
                            &tile,
                            lane,
                            share,
                            &mut jacobian[at(lane) * width..][span.clone()],
                        )
                    });
                }
                for lane in lanes() {
                    let (earlier, row) = jacobian.split_at_mut(at(lane) * width);
                    for (source, slope) in self
                        .taps
                        .iter()
                        .zip(&feedback)
                        .filter_map(|(tap, slope)| Some((own(lane, tap)?, slope[lane])))
                    {
                        add_scaled(&mut row[..width], slope, &earlier[source * width..][..width]);
                    }
                }
            }
        }
    }
}

/// The measured outputs, in the order that [`Dynamics::simulate`] gives its own.
pub fn measured(records: &Records, segments: &[Range<usize>]) -> Vec<f64> {
    segments
        .iter()
        .flat_map(Range::clone)
        .flat_map(|row| records.outputs.iter().map(move |column| column[row]))
        .collect()
}

/// The errors of a simulation, and then each weight's distance from its anchor, times the root of its decay.
pub struct SimulationError<'a> {
    pub dynamics: &'a Dynamics,
    pub records: &'a Records,
    pub segments: &'a [Range<usize>],
    pub measured: Vec<f64>,
    pub anchors: Vec<f64>,
    pub decay_roots: Vec<f64>,
}

impl Residuals for SimulationError<'_> {
    fn count(&self) -> usize {
        self.measured.len() + self.dimension()
    }

    fn dimension(&self) -> usize {
        self.decay_roots.len()
    }

    fn residuals(&self, weights: &[f64], residuals: &mut [f64]) {
        let (errors, penalties) = residuals.split_at_mut(self.measured.len());
        self.dynamics.run(weights, self.records, self.segments, errors, &mut []);
        add_scaled(errors, -1.0, &self.measured);
        for (index, penalty) in penalties.iter_mut().enumerate() {
            *penalty = (weights[index] - self.anchors[index]) * self.decay_roots[index];
        }
    }

    fn jacobian(&self, weights: &[f64], jacobian: &mut [f64]) {
        let (errors, penalties) = jacobian.split_at_mut(self.measured.len() * weights.len());
        self.dynamics.run(weights, self.records, self.segments, &mut vec![0.0; self.measured.len()], errors);
        penalties.fill(0.0);
        penalties
            .iter_mut()
            .step_by(weights.len() + 1)
            .zip(&self.decay_roots)
            .for_each(|(slope, root)| *slope = *root);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use rand::RngExt;

    use super::*;
    use crate::model::Series;
    use crate::network::Activation;
    use crate::random::{Stream, generator};

    /// How far the Jacobian is from central differences, at worst.
    fn largest_gap(seed: u64, [outputs, inputs]: [usize; 2], hidden: &[usize], lags: Vec<usize>) -> f64 {
        let mut random = generator(seed, Stream::Start, 0);
        let mut draw =
            |count: usize| (0..count).map(|_| random.random_range(-0.4..0.4)).collect::<Vec<f64>>();
        let [own, given] = [outputs, inputs].map(|count| (0..count).map(|_| draw(40)).collect());
        let records = Records { outputs: own, inputs: given, spans: Vec::new(), step: None };
        let taps =
            Series { inputs: vec![String::new(); inputs], lags, input_lags: vec![0, 2], ..Series::default() }
                .taps(outputs);
        let shape = |hidden: &[usize]| Shape::new(taps.len(), hidden, outputs, Activation::Tanh);
        let dynamics = Dynamics { networks: vec![(1.0, shape(&[])), (0.5, shape(hidden))], taps };
        let segments = [4..19, 19..20, 24..40];
        let count = dynamics.spans().map(|own| own.2.len()).sum();
        let error = SimulationError {
            dynamics: &dynamics,
            records: &records,
            segments: &segments,
            measured: measured(&records, &segments),
            anchors: draw(count),
            decay_roots: draw(count),
        };
        let weights = draw(count);
        let mut jacobian = vec![1e9; error.count() * count];
        error.jacobian(&weights, &mut jacobian);
        let nudged = |index: usize, nudge: f64| {
            let mut weights = weights.clone();
            let mut residuals = vec![0.0; error.count()];
            weights[index] += nudge;
            error.residuals(&weights, &mut residuals);
            residuals
        };
        let gaps = (0..count).flat_map(|index| {
            let differences =
                nudged(index, 1e-6).into_iter().zip(nudged(index, -1e-6)).map(|(a, b)| (a - b) / 2e-6);
            differences
                .zip(jacobian[index..].iter().step_by(count))
                .map(|(near, exact)| (near - exact).abs() / (1.0 + near.abs()))
        });
        gaps.max_by(f64::total_cmp).unwrap()
    }

    fn config() -> ProptestConfig {
        ProptestConfig {
            cases: 24,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        }
    }

    proptest! {
        #![proptest_config(config())]

        #[test]
        fn sensitivities_match_finite_differences(
            seed: u64,
            outputs in 1..3usize,
            inputs in 0..3usize,
            hidden in prop::collection::vec(1..5usize, 1..3),
            lags in prop::sample::subsequence(vec![1, 2, 3, 4], 1..4)) {
            prop_assert!(largest_gap(seed, [outputs, inputs], &hidden, lags) < 1e-6);
        }
    }
}
