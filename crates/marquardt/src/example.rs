//! A table to try things on.

use std::f64::consts::PI;
use std::fmt::Write;

use rand::RngExt;

use crate::random::{Stream, generator};

/// CSV text of a made-up experiment: the range of a ball thrown through air, found by simulation.
/// The target is `range_m`.
pub fn example_csv(rows: usize, seed: u64) -> String {
    let mut random = generator(seed, Stream::Example, 0);
    let mut text = "speed_m_s,angle_deg,height_m,mass_kg,wind_m_s,range_m\n".to_owned();
    for _ in 0..rows {
        let ranges = [5.0..45.0, 5.0..80.0, 0.5..10.0, 0.05..0.5, -8.0..8.0];
        let inputs = ranges.map(|range| (1e3f64 * random.random_range::<f64, _>(range)).round() / 1e3);
        let [speed, angle, height, mass, wind] = inputs;
        writeln!(text, "{speed},{angle},{height},{mass},{wind},{:.4}", throw(inputs)).expect("strings grow");
    }
    text
}

/// Steps a ball of 7 cm across, with drag proportional to the square of its airspeed, until it lands.
fn throw([speed, angle, height, mass, wind]: [f64; 5]) -> f64 {
    const GRAVITY: f64 = 9.81;
    const TIME_STEP: f64 = 1e-3;
    let drag = 0.5 * 1.2 * 0.47 * PI * 0.035 * 0.035 / mass;
    let mut x = 0.0;
    let mut y = height;
    let mut along = speed * angle.to_radians().cos();
    let mut up = speed * angle.to_radians().sin();
    while y > 0.0 {
        let slowing = drag * (along - wind).hypot(up) * TIME_STEP;
        along -= slowing * (along - wind);
        up -= slowing * up + GRAVITY * TIME_STEP;
        x += along * TIME_STEP;
        y += up * TIME_STEP;
    }
    x - y * along / up
}

/// CSV text of a made-up record: the level of a tank that a pump fills and a hole drains, read every
/// second by a noisy sensor. The target is `level_m`.
pub fn example_series_csv(rows: usize, seed: u64) -> String {
    let mut random = generator(seed, Stream::Example, 1);
    let mut text = "time_s,pump_v,level_m\n".to_owned();
    let mut pump = 0.0;
    let mut flow = 0.0;
    let mut level = 0.5f64;
    for second in 0..rows {
        if second % 25 == 0 {
            pump = random.random_range(1.0..10.0);
        }
        writeln!(text, "{second},{pump:.2},{:.4}", level + random.random_range(-0.005..0.005))
            .expect("strings grow");
        flow += 0.3 * (0.012 * pump - flow);
        level = (level + flow - 0.1 * level.sqrt()).max(0.0);
    }
    text
}
