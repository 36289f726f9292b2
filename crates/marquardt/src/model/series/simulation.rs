//! Runs networks on their own outputs, with exact sensitivities through time.
//!
//! Each segment starts from measured values, and segments fill the lanes of a tile. With ŷ(t) = f(x(t), w),
//! where x(t) holds earlier outputs, dŷ(t)/dw = ∂f/∂w + Σ ∂f/∂ŷ(t − lag)·dŷ(t − lag)/dw. The earlier
//! sensitivities are earlier rows of the Jacobian, so nothing else is stored.

use std::ops::Range;

use crate::data::{Records, Tap, step_count};
use crate::network::{NetworkSum, Order};
use crate::parallel::{self, Cancel};
use crate::simd::vectors::add_scaled;
use crate::simd::{Strip, TILE_ROWS};
use crate::tiles::Tile;

/// A standardised output past this has diverged, and is NaN from there on.
const DIVERGED: f64 = 100.0;
/// Segments that share a tile when they are long enough to be worth sharing out among threads.
const LANES: usize = 16;

/// Networks whose sum is the next step, and the earlier values that they take. All values are standardised.
pub struct Simulation<'a> {
    pub taps: &'a [Tap],
    pub networks: &'a NetworkSum,
}

/// Segments that share a tile, one to a lane, and their parts of the results.
struct Lanes<'a> {
    segments: &'a [Range<usize>],
    /// Where each segment's outputs begin.
    starts: Vec<usize>,
    outputs: &'a mut [f64],
    /// A row for each of the `outputs`; empty if it is not wanted.
    jacobian: &'a mut [f64],
}

impl Simulation<'_> {
    /// The outputs of each step of each segment in turn.
    pub fn run(&self, records: &Records, segments: &[Range<usize>]) -> Vec<f64> {
        let mut outputs = vec![0.0; step_count(segments) * self.networks.outputs()];
        self.run_into(records, segments, &mut outputs, &mut [], &Cancel::default());
        outputs
    }

    /// Writes those outputs. Unless it is empty, `jacobian` gets a row for each, with its derivatives by the networks'
    /// weights. After cancellation, both hold NaN.
    pub fn run_into(
        &self,
        records: &Records,
        segments: &[Range<usize>],
        mut outputs: &mut [f64],
        mut jacobian: &mut [f64],
        cancel: &Cancel,
    ) {
        let weights = if jacobian.is_empty() { 0 } else { self.networks.weight_count() };
        let are_long = step_count(segments) > LANES * segments.len();
        let mut tiles = Vec::new();
        for segments in segments.chunks(if are_long { LANES } else { TILE_ROWS }) {
            let mut starts = Vec::with_capacity(segments.len());
            let mut count = 0;
            for segment in segments {
                starts.push(count);
                count += segment.len() * self.networks.outputs();
            }
            tiles.push(Lanes {
                segments,
                starts,
                outputs: outputs.split_off_mut(..count).expect("there is room for each output"),
                jacobian: jacobian
                    .split_off_mut(..count * weights)
                    .expect("there is room for each derivative"),
            });
        }
        parallel::for_each(&mut tiles, |_, lanes| self.run_lanes(records, lanes, cancel));
    }

    fn run_lanes(&self, records: &Records, lanes: &mut Lanes, cancel: &Cancel) {
        let order = if lanes.jacobian.is_empty() { Order::Value } else { Order::First };
        let mut tile = Tile { rows: lanes.segments.len(), ..Tile::sized(self.taps.len(), 0) };
        let mut pass = self.networks.pass();
        let mut tap_slopes = Strip::zeros(if order == Order::First { self.taps.len() } else { 0 });
        let mut running: Vec<usize> = (0..lanes.segments.len()).collect();
        for step in 0..lanes.segments.iter().map(Range::len).max().unwrap_or(0) {
            if cancel.is_cancelled() {
                lanes.outputs.fill(f64::NAN);
                if let Some(first) = lanes.jacobian.first_mut() {
                    *first = f64::NAN;
                }
                return;
            }
            running.retain(|&lane| step < lanes.segments[lane].len());
            for (&tap, strip) in self.taps.iter().zip(&mut tile.inputs[1..]) {
                for &lane in &running {
                    strip[lane] = match self.fed_back(lanes.starts[lane], step, tap) {
                        Some(at) => lanes.outputs[at],
                        None => records.value(tap, lanes.segments[lane].start + step),
                    };
                }
            }
            pass.forward(&tile, order);
            for output in 0..self.networks.outputs() {
                if order == Order::First {
                    pass.input_slopes(&tile, output, &mut tap_slopes);
                }
                for &lane in &running {
                    let start = lanes.starts[lane];
                    let at = start + step * self.networks.outputs() + output;
                    let value = pass.outputs()[output][lane];
                    lanes.outputs[at] = if value.abs() < DIVERGED { value } else { f64::NAN };
                    if order == Order::First {
                        let width = self.networks.weight_count();
                        let (earlier, rest) = lanes.jacobian.split_at_mut(at * width);
                        let row = &mut rest[..width];
                        pass.weight_slopes(&tile, lane, row);
                        for (&tap, slopes) in self.taps.iter().zip(&tap_slopes) {
                            if let Some(source) = self.fed_back(start, step, tap) {
                                add_scaled(row, slopes[lane], &earlier[source * width..][..width]);
                            }
                        }
                    }
                }
            }
        }
    }

    /// Where a tap's value lies among the outputs, if the segment that begins at `start` has simulated it.
    fn fed_back(&self, start: usize, step: usize, tap: Tap) -> Option<usize> {
        if !tap.is_output || tap.lag > step {
            return None;
        }
        Some(start + (step - tap.lag) * self.networks.outputs() + tap.column)
    }
}
