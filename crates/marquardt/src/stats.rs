//! Small statistics that several layers use.

use std::f64::consts::FRAC_PI_2;

use ndarray::ArrayView1;

/// The middle value of at least one, or the upper of the two in the middle.
pub fn median(mut values: Vec<f64>) -> f64 {
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}

/// The arithmetic mean; NaN of no values.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut count = 0usize;
    let sum: f64 = values.into_iter().inspect(|_| count += 1).sum();
    sum / count as f64
}

/// The index of the first of the highest values.
pub fn argmax(values: ArrayView1<f64>) -> usize {
    let mut best = 0;
    for (index, value) in values.iter().enumerate() {
        if *value > values[best] {
            best = index;
        }
    }
    best
}

/// The correlation of each value with the next. Missing values are passed over.
pub fn lag1_autocorrelation(values: &[f64]) -> f64 {
    let values: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    let center = mean(values.iter().copied());
    let covariance: f64 = values.windows(2).map(|pair| (pair[0] - center) * (pair[1] - center)).sum();
    let variance: f64 = values.iter().map(|value| (value - center).powi(2)).sum();
    covariance / variance
}

/// Halves the interval from `low` to `high` so many times, and gives the highest point found that `is_too_low`.
pub fn bisect(mut low: f64, mut high: f64, halvings: usize, mut is_too_low: impl FnMut(f64) -> bool) -> f64 {
    for _ in 0..halvings {
        let middle = 0.5 * (low + high);
        if is_too_low(middle) {
            low = middle;
        } else {
            high = middle;
        }
    }
    low
}

/// The z for which a share `level` of a normal distribution lies within z deviations of its mean.
pub fn normal_quantile(level: f64) -> f64 {
    bisect(0.0, 10.0, 50, |z| libm::erf(z / std::f64::consts::SQRT_2) < level)
}

/// The same for Student's distribution with so many degrees of `freedom`.
pub fn student_quantile(level: f64, freedom: usize) -> f64 {
    // With t = √ν·tan θ, the probability within ±t is a finite series in cos θ (Abramowitz and Stegun, 26.7.3 and 4).
    let within = |angle: f64| {
        let is_odd = freedom % 2 == 1;
        let cosine = angle.cos();
        let mut term = if is_odd { cosine } else { 1.0 };
        let mut sum = 0.0;
        for power in (freedom % 2..freedom - 1).step_by(2) {
            sum += term;
            term *= cosine * cosine * (power + 1) as f64 / (power + 2) as f64;
        }
        if is_odd { (angle + angle.sin() * sum) / FRAC_PI_2 } else { angle.sin() * sum }
    };
    (freedom as f64).sqrt() * bisect(0.0, FRAC_PI_2, 40, |angle| within(angle) < level).tan()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normal_quantiles_match_the_tables() {
        for (level, z) in [(0.5, 0.674_489_750), (0.95, 1.959_963_985), (0.999, 3.290_526_731)] {
            assert!((normal_quantile(level) - z).abs() < 1e-8);
        }
    }

    #[test]
    fn students_quantiles_are_those_of_the_tables() {
        for (freedom, expected) in [(1, 12.7062), (2, 4.3027), (7, 2.3646), (30, 2.0423)] {
            assert!((student_quantile(0.95, freedom) - expected).abs() < 1e-4, "{freedom}");
        }
    }
}
