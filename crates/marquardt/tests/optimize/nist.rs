//! NIST's Statistical Reference Datasets for nonlinear regression, against their certified values.

use std::f64::consts::{PI, TAU};
use std::path::Path;

use faer::c64;
use marquardt::optimize::{Driver, LeastSquares, Limits, Residuals, Solver};

/// The imaginary part that gives derivatives exact to rounding: f′(b) = Im f(b + ih)/h.
const COMPLEX_STEP: f64 = 1e-40;

struct Problem {
    name: String,
    /// For each parameter: the two starts, the certified value and its deviation.
    parameters: Vec<Vec<f64>>,
    /// The response, then the predictors.
    rows: Vec<Vec<f64>>,
}

impl Problem {
    fn read(path: &Path) -> Self {
        let text = std::fs::read_to_string(path).unwrap();
        let (header, data) = text.rsplit_once("Data:").unwrap();
        let numbers =
            |line: &str| line.split_whitespace().map(|word| word.parse().ok()).collect::<Option<Vec<f64>>>();
        let parameters = header.lines().filter_map(|line| numbers(line.split_once('=')?.1));
        Self {
            name: path.file_stem().unwrap().to_str().unwrap().to_owned(),
            parameters: parameters.filter(|values| values.len() == 4).collect(),
            rows: data.lines().filter_map(numbers).filter(|row| !row.is_empty()).collect(),
        }
    }

    fn residual(&self, b: &[c64], row: &[f64]) -> c64 {
        let y = row[0];
        let x = row[1];
        let decay = |rate: c64| (-rate * x).exp();
        let peak = |centre: c64, width: c64| (-((x - centre) / width).powi(2)).exp();
        let cycle =
            |period: c64, b: &[c64]| b[0] * (TAU * x / period).cos() + b[1] * (TAU * x / period).sin();
        let polynomial = |b: &[c64]| b.iter().rfold(c64::ZERO, |sum, b| sum * x + b);
        // The complex arctangent would lose so small an imaginary part to rounding.
        let atan = |z: c64| c64::new(z.re.atan(), z.im / (1.0 + z.re * z.re));
        let model = match self.name.as_str() {
            "Bennett5" => b[0] * (b[1] + x).powc(-1.0 / b[2]),
            "BoxBOD" | "Misra1a" => b[0] * (1.0 - decay(b[1])),
            "Chwirut1" | "Chwirut2" => decay(b[0]) / (b[1] + b[2] * x),
            "DanWood" => b[0] * (b[1] * x.ln()).exp(),
            "ENSO" => b[0] + cycle(12.0.into(), &b[1..]) + cycle(b[3], &b[4..]) + cycle(b[6], &b[7..]),
            "Eckerle4" => b[0] / b[1] * peak(b[2], b[1] * 2f64.sqrt()),
            "Gauss1" | "Gauss2" | "Gauss3" => {
                b[0] * decay(b[1]) + b[2] * peak(b[3], b[4]) + b[5] * peak(b[6], b[7])
            }
            "Hahn1" | "Kirby2" | "Thurber" => {
                let (above, below) = b.split_at(b.len() / 2 + 1);
                polynomial(above) / (1.0 + x * polynomial(below))
            }
            "Lanczos1" | "Lanczos2" | "Lanczos3" => b.chunks(2).map(|b| b[0] * decay(b[1])).sum(),
            "MGH09" => b[0] * x * (x + b[1]) / (x * (x + b[2]) + b[3]),
            "MGH10" => b[0] * (b[1] / (x + b[2])).exp(),
            "MGH17" => b[0] + b[1] * decay(b[3]) + b[2] * decay(b[4]),
            "Misra1b" => b[0] * (1.0 - (1.0 + b[1] * x / 2.0).powi(-2)),
            "Misra1c" => b[0] * (1.0 - (1.0 + 2.0 * b[1] * x).powf(-0.5)),
            "Misra1d" => b[0] * b[1] * x / (1.0 + b[1] * x),
            "Nelson" => return b[0] - b[1] * x * (-b[2] * row[2]).exp() - y.ln(),
            "Rat42" => b[0] / (1.0 + (b[1] - b[2] * x).exp()),
            "Rat43" => b[0] / (1.0 + (b[1] - b[2] * x).exp()).powc(1.0 / b[3]),
            "Roszman1" => b[0] - b[1] * x - atan(b[2] / (x - b[3])) / PI,
            other => panic!("no model for {other}"),
        };
        model - y
    }
}

impl Residuals for Problem {
    fn count(&self) -> usize {
        self.rows.len()
    }

    fn dimension(&self) -> usize {
        self.parameters.len()
    }

    fn residuals(&self, x: &[f64], residuals: &mut [f64]) {
        let b: Vec<c64> = x.iter().map(c64::from).collect();
        for (residual, row) in residuals.iter_mut().zip(&self.rows) {
            *residual = self.residual(&b, row).re;
        }
    }

    fn jacobian(&self, x: &[f64], jacobian: &mut [f64]) {
        for j in 0..x.len() {
            let mut b: Vec<c64> = x.iter().map(c64::from).collect();
            b[j].im = COMPLEX_STEP;
            for (slopes, row) in jacobian.chunks_mut(x.len()).zip(&self.rows) {
                slopes[j] = self.residual(&b, row).im / COMPLEX_STEP;
            }
        }
    }
}

/// The digits in which the worst parameter agrees with its certified value.
fn digits(problem: &LeastSquares<Problem>, solver: Solver, start: usize) -> f64 {
    let parameters = &problem.0.parameters;
    let start: Vec<f64> = parameters.iter().map(|values| values[start]).collect();
    let limits = Limits { max_iter: 10_000, tolerance: 0.0, ..Limits::default() };
    let found = Driver::new(limits).minimize(problem, solver, &start).unwrap().weights;
    let errors = found.iter().zip(parameters).map(|(found, values)| (found / values[2] - 1.0).abs());
    -errors.fold(0.0, f64::max).log10()
}

#[test]
#[ignore = "needs the public data sets in MARQUARDT_DATA"]
fn lm_and_marquardt_reach_the_certified_values_to_six_digits() {
    let folder = Path::new(&std::env::var_os("MARQUARDT_DATA").unwrap()).join("nist");
    let read =
        |entry: std::io::Result<std::fs::DirEntry>| LeastSquares(Problem::read(&entry.unwrap().path()));
    let problems: Vec<_> = folder.read_dir().unwrap().map(read).collect();
    assert_eq!(problems.len(), 27);
    for solver in [Solver::Marquardt, Solver::Lm] {
        for (start, required) in [(0, 23), (1, 25)] {
            let results = problems.iter().map(|problem| (&problem.0.name, digits(problem, solver, start)));
            let missed: Vec<_> = results.filter(|&(_, digits)| digits < 6.0).collect();
            println!("{solver} from start {} misses {missed:.1?}", start + 1);
            assert!(problems.len() - missed.len() >= required);
        }
    }
}
