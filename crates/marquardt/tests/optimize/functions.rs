//! The batch solvers on functions whose minima are known.

use marquardt::optimize::Solver::{self, *};
use marquardt::optimize::{
    Driver, FiniteSum, LeastSquares, Limits, Objective, Outcome, Residuals, Settings, Term, Value,
};
use marquardt::{Error, Stop};

fn run(objective: &dyn Objective, solver: Solver, start: &[f64], max_iter: usize) -> Outcome {
    let limits = Limits { max_iter, tolerance: 0.0, ..Limits::default() };
    Driver::new(limits).minimize(objective, solver, start).unwrap()
}

fn batch_solvers() -> impl Iterator<Item = Solver> {
    Solver::ALL.iter().copied().filter(|solver| !matches!(solver, IncrementalDescent | IncrementalLevenberg))
}

/// Σ i²·xᵢ²/2, counting from 1.
struct Quadratic;

impl Objective for Quadratic {
    fn gradient(&self, x: &[f64], gradient: &mut [f64]) -> Value {
        for (i, slope) in gradient.iter_mut().enumerate() {
            *slope = (i + 1).pow(2) as f64 * x[i];
        }
        x.iter().zip(gradient).map(|(x, slope)| 0.5 * x * *slope).sum::<f64>().into()
    }
}

/// Rosenbrock's valley, with its second variable measured in units of this size.
struct Rosenbrock(f64);

impl Residuals for Rosenbrock {
    fn count(&self) -> usize {
        2
    }

    fn dimension(&self) -> usize {
        2
    }

    fn residuals(&self, x: &[f64], residuals: &mut [f64]) {
        residuals.copy_from_slice(&[10.0 * (self.0 * x[1] - x[0] * x[0]), 1.0 - x[0]]);
    }

    fn jacobian(&self, x: &[f64], jacobian: &mut [f64]) {
        jacobian.copy_from_slice(&[-20.0 * x[0], 10.0 * self.0, -1.0, 0.0]);
    }
}

#[test]
fn conjugate_gradients_finish_a_quadratic_in_as_many_steps_as_it_has_variables() {
    let left = |solver, steps| run(&Quadratic, solver, &[1.0; 8], steps).value.objective;
    for solver in [CgFletcherReeves, CgPolakRibiere, CgBealeSorenson, CgPerry, CgLe, CgPowell, Scg] {
        let before = left(solver, 7);
        let after = left(solver, 8);
        // The damping of `scg` shortens each step a little.
        let tolerance = if solver == Scg { 1e-5 } else { 1e-10 };
        assert!(before > 1e-3 && after < tolerance, "{solver}: {before}, then {after}");
    }
    assert!(left(SteepestDescent, 8) > 1e-3);
}

#[test]
fn every_batch_solver_reaches_the_bottom_of_rosenbrocks_valley() {
    for solver in batch_solvers() {
        let budget = if matches!(solver, SteepestDescent | Rprop) { 30_000 } else { 150 };
        let Outcome { weights, stop, .. } = run(&LeastSquares(Rosenbrock(1.0)), solver, &[-1.2, 1.0], budget);
        assert!(weights.iter().all(|x| (x - 1.0).abs() < 1e-6), "{solver}: {weights:?}, {stop}");
    }
}

#[test]
fn marquardts_steps_do_not_depend_on_units_but_levenbergs_do() {
    let difference = |solver, steps| {
        let reached =
            |unit: f64| run(&LeastSquares(Rosenbrock(unit)), solver, &[-1.2, 1.0 / unit], steps).weights;
        let plain = reached(1.0);
        let rescaled = reached(1e-3);
        (plain[0] - rescaled[0]).hypot(plain[1] - 1e-3 * rescaled[1])
    };
    for steps in 1..8 {
        assert!(difference(Marquardt, steps) < 1e-9);
        assert!(difference(Levenberg, steps) > 1e-3);
    }
}

#[test]
fn momentum_filters_the_step_that_the_search_finds() {
    let second_point = |momentum| {
        let driver = Driver::new(Limits { max_iter: 2, ..Limits::default() });
        let driver = driver.with_settings(Settings { momentum: Some(momentum), ..Settings::default() });
        driver.minimize(&Quadratic, SteepestDescent, &[1.0]).unwrap().weights[0]
    };
    // The search always finds the whole way to zero. With γ = 0.9 the steps are −0.1 and −0.09 − 0.09.
    assert!((second_point(0.9) - 0.72).abs() < 1e-5);
    assert!(second_point(0.0).abs() < 1e-5);
}

#[test]
fn incremental_descent_steps_after_every_row() {
    /// Two rows whose terms are both the quadratic.
    struct Twice;

    impl Objective for Twice {
        fn gradient(&self, x: &[f64], gradient: &mut [f64]) -> Value {
            Quadratic.gradient(x, gradient)
        }

        fn terms(&self) -> marquardt::Result<Box<dyn FiniteSum + '_>> {
            Ok(Box::new(Twice))
        }
    }

    impl FiniteSum for Twice {
        fn sweep(&mut self, visit: &mut dyn FnMut(&mut dyn Term)) {
            (0..2).for_each(|_| visit(self));
        }
    }

    impl Term for Twice {
        fn value(&mut self, x: &[f64]) -> f64 {
            Quadratic.value(x).objective
        }

        fn gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
            Quadratic.gradient(x, gradient).objective
        }

        fn curvature_roots(&mut self, _: &[f64], visit: &mut dyn FnMut(&[f64])) {
            visit(&[1.0]);
        }
    }

    // With γ = 0.5 and η = 0.1 the steps are −0.05 and −0.025 − 0.05·0.95.
    assert!((run(&Twice, IncrementalDescent, &[1.0], 1).weights[0] - 0.8775).abs() < 1e-15);
}

#[test]
fn a_step_out_of_the_domain_is_shortened() {
    /// x − ln(x)/100, which is lowest at 0.01 and undefined below zero.
    struct Barrier;

    impl Objective for Barrier {
        fn gradient(&self, x: &[f64], gradient: &mut [f64]) -> Value {
            gradient[0] = 1.0 - 0.01 / x[0];
            (x[0] - 0.01 * x[0].ln()).into()
        }
    }

    for solver in batch_solvers().filter(|solver| !solver.is_second_order()) {
        let Outcome { weights, stop, .. } = run(&Barrier, solver, &[0.5], 300);
        assert!((weights[0] - 0.01).abs() < 1e-6, "{solver}: {weights:?}, {stop}");
    }
}

#[test]
fn a_misleading_gradient_ends_the_run() {
    struct Plateau;

    impl Objective for Plateau {
        fn gradient(&self, _: &[f64], gradient: &mut [f64]) -> Value {
            gradient.fill(1.0);
            1.0.into()
        }
    }

    for solver in batch_solvers().filter(|solver| !solver.is_second_order()) {
        let Outcome { weights, stop, .. } =
            Driver::new(Limits::default()).minimize(&Plateau, solver, &[0.0; 2]).unwrap();
        assert!(matches!(stop, Stop::Stalled | Stop::SmallDecrease { .. }), "{solver}: {stop}");
        assert_eq!(weights, [0.0; 2]);
    }
}

#[test]
fn a_bad_setting_or_an_unsuitable_solver_is_named() {
    let none = Settings::default();
    for (expected, solver, settings) in [
        ("momentum", SteepestDescent, Settings { momentum: Some(1.0), ..none }),
        ("learning_rate", IncrementalDescent, Settings { learning_rate: Some(0.0), ..none }),
        ("p0", IncrementalLevenberg, Settings { p0: Some(f64::INFINITY), ..none }),
        ("forgetting_factor", IncrementalLevenberg, Settings { forgetting_factor: Some(1.1), ..none }),
        ("damping", Scg, Settings { damping: Some(f64::NAN), ..none }),
        ("solver", Marquardt, none),
        ("solver", IncrementalDescent, none),
    ] {
        let result =
            Driver::new(Limits::default()).with_settings(settings).minimize(&Quadratic, solver, &[1.0]);
        assert!(matches!(result, Err(Error::Option { name, .. }) if name == expected), "{result:?}");
    }
}
