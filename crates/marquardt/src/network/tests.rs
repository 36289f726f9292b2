//! The tuned passes against a naive network, finite differences and an explicit JᵀJ.

mod lookups;

use faer::linalg::solvers::Solve;
use faer::{Col, Mat, Side};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::RngExt;

use super::dual::Dual;
use super::primal::Primal;
use super::*;
use crate::likelihood::{CutoffLoss, HuberLoss, LogisticLoss, SoftmaxLoss, SquaredLoss};
use crate::loss::{Criterion, Evaluate};
use crate::optimize::{DampingScale, GaussNewtonModel, Objective, Point};
use crate::parallel::Cancel;
use crate::random::{Stream, generator};
use crate::simd::Real;
use crate::simd::testing::on_every_level;
use crate::tiles::{Field, Rows, Source, TileRows, Tiles};

const DAMPING: f64 = 0.05;

/// The losses, which these tests have formulas of their own for.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Loss {
    Squared,
    Huber,
    Cutoff,
    Logistic,
    Softmax,
}

impl Loss {
    fn criterion(self, targets: usize) -> Criterion {
        match self {
            Self::Squared => Criterion::new(SquaredLoss, targets),
            Self::Huber => Criterion::new(HuberLoss, targets),
            Self::Cutoff => Criterion::new(CutoffLoss, targets),
            Self::Logistic => Criterion::new(LogisticLoss, targets),
            Self::Softmax => Criterion::new(SoftmaxLoss, targets),
        }
    }
}

#[derive(Debug)]
struct Row {
    inputs: Vec<f64>,
    targets: Vec<f64>,
    weight: f64,
}

#[derive(Debug)]
struct Case {
    shape: Shape,
    loss: Loss,
    criterion: Criterion,
    rows: Vec<Row>,
    decay: Vec<f64>,
    weights: Vec<f64>,
    direction: Vec<f64>,
}

struct Forward {
    outputs: Vec<f64>,
    /// The distance of the nearest ReLU or cutoff from its kink.
    margin: f64,
}

struct RowLoss {
    value: f64,
    /// Its second derivatives by the outputs.
    curvature: Mat<f64>,
}

impl Source for Case {
    fn inputs(&self) -> usize {
        self.shape.inputs()
    }

    fn targets(&self) -> usize {
        self.criterion.target_weights.len()
    }

    fn has_missing(&self) -> bool {
        self.rows.iter().flat_map(|row| &row.targets).any(|target| target.is_nan())
    }

    fn read(&self, field: Field, rows: &TileRows, out: &mut [f64]) {
        let TileRows::Run(rows) = rows else { unreachable!("cases use all their rows") };
        for (out, row) in out.iter_mut().zip(&self.rows[rows.clone()]) {
            *out = match field {
                Field::Input(index) => row.inputs[index],
                Field::Target(index) => row.targets[index],
                Field::Weight => row.weight,
                Field::Level(_) => unreachable!("cases have no lookups"),
            };
        }
    }
}

fn activate(activation: Option<Activation>, z: f64) -> f64 {
    match activation {
        None => z,
        Some(Activation::Tanh) => z.tanh(),
        Some(Activation::Logistic) => 1.0 / (1.0 + (-z).exp()),
        Some(Activation::HalfLogistic) => 1.0 / (1.0 + (-0.5 * z).exp()),
        Some(Activation::Relu) => z.max(0.0),
        Some(Activation::Softplus) => z.exp().ln_1p(),
        Some(Activation::Silu) => z / (1.0 + (-z).exp()),
    }
}

fn shifted(weights: &[f64], length: f64, direction: &[f64]) -> Vec<f64> {
    weights.iter().zip(direction).map(|(weight, slope)| weight + length * slope).collect()
}

impl Case {
    fn random(seed: u64) -> Self {
        let mut random = generator(seed, Stream::Example, 0);
        let loss = [Loss::Squared, Loss::Squared, Loss::Huber, Loss::Cutoff, Loss::Logistic, Loss::Softmax]
            [random.random_range(0..6)];
        let (outputs, targets) = match (loss, random.random_range(1..6)) {
            (Loss::Logistic, _) => (1, 1),
            (Loss::Softmax, count) => (count + 1, 1),
            (_, count) => (count, count),
        };
        let hidden: Vec<usize> = (0..random.random_range(0..4)).map(|_| random.random_range(1..10)).collect();
        let activation = Activation::ALL[random.random_range(0..Activation::ALL.len())];
        let mut shape = Shape::new(random.random_range(1..8), &hidden, outputs, activation);
        for layer in &mut shape.layers[1..] {
            layer.bias = random.random_bool(0.8);
        }
        shape.layers[hidden.len()].activation = random.random_bool(0.2).then_some(Activation::Logistic);
        let missing_share = if random.random_bool(0.5) { 0.2 } else { 0.0 };
        let most_rows = if random.random_bool(0.2) { 520 / outputs } else { 40 };
        let rows = (0..random.random_range(1..most_rows)).map(|index| Row {
            inputs: (0..shape.inputs()).map(|_| random.random_range(-2.0..2.0)).collect(),
            targets: (0..targets)
                .map(|_| match loss {
                    _ if index > 0 && random.random_bool(missing_share) => f64::NAN,
                    Loss::Logistic | Loss::Softmax => random.random_range(0..outputs.max(2)) as f64,
                    Loss::Cutoff => [0.3, 0.7][random.random_range(0..2)],
                    Loss::Squared | Loss::Huber => random.random_range(-2.0..2.0),
                })
                .collect(),
            weight: if index % 7 == 3 { 0.0 } else { random.random_range(0.2..3.0) },
        });
        let rows = rows.collect();
        let mut criterion = loss.criterion(targets);
        if loss != Loss::Softmax {
            criterion.target_weights.fill_with(|| random.random_range(0.5..2.0));
        }
        if loss == Loss::Huber {
            criterion.thresholds.fill_with(|| random.random_range(0.3..1.5));
        }
        let decay = shape.on_weights(if random.random_bool(0.5) { 0.02 } else { 0.0 });
        let mut vector = || (0..shape.weight_count()).map(|_| random.random_range(-0.8..0.8)).collect();
        Self { weights: vector(), direction: vector(), shape, loss, criterion, rows, decay }
    }

    fn forward(&self, weights: &[f64], row: &Row) -> Forward {
        let mut values = row.inputs.clone();
        let mut margin = f64::INFINITY;
        for (layer, span) in self.shape.spans() {
            let activations: Vec<f64> = layer.bias.then_some(1.0).into_iter().chain(values).collect();
            let sum = |j| {
                activations
                    .iter()
                    .enumerate()
                    .map(|(i, a)| a * weights[span.start + i * layer.units + j])
                    .sum()
            };
            let sums: Vec<f64> = (0..layer.units).map(sum).collect();
            if layer.activation == Some(Activation::Relu) {
                margin = sums.iter().filter(|&&z| z != 0.0).fold(margin, |margin, z| margin.min(z.abs()));
            }
            values = sums.into_iter().map(|z| activate(layer.activation, z)).collect();
        }
        if self.loss == Loss::Cutoff {
            // Its slope is continuous, so a narrower berth will do.
            margin = values
                .iter()
                .zip(&row.targets)
                .fold(margin, |margin, (a, b)| margin.min(20.0 * (a - b).abs()));
        }
        Forward { outputs: values, margin }
    }

    fn row_loss(&self, weights: &[f64], row: &Row) -> RowLoss {
        let outputs = self.forward(weights, row).outputs;
        let count = outputs.len();
        let mut total = 0.0;
        let mut curvature = Mat::zeros(count, count);
        for (k, &target) in row.targets.iter().enumerate().filter(|(_, target)| !target.is_nan()) {
            let factor = row.weight * self.criterion.target_weights[k];
            if self.loss == Loss::Softmax {
                let sum: f64 = outputs.iter().map(|z| z.exp()).sum();
                let p = |k: usize| outputs[k].exp() / sum;
                total -= factor * p(target as usize).ln();
                curvature = Mat::from_fn(count, count, |a, b| factor * p(a) * (f64::from(a == b) - p(b)));
                continue;
            }
            let p = 1.0 / (1.0 + (-outputs[k]).exp());
            let residual = outputs[k] - target;
            let (loss, second_derivative) = match self.loss {
                Loss::Logistic => (-(target * p + (1.0 - target) * (1.0 - p)).ln(), p * (1.0 - p)),
                Loss::Cutoff
                    if (target == 0.7 && outputs[k] > 0.7) || (target == 0.3 && outputs[k] < 0.3) =>
                {
                    (0.0, 0.0)
                }
                Loss::Huber if residual.abs() > self.criterion.thresholds[k] => {
                    let threshold = self.criterion.thresholds[k];
                    (threshold * (residual.abs() - 0.5 * threshold), threshold / residual.abs())
                }
                _ => (0.5 * residual * residual, 1.0),
            };
            total += factor * loss;
            curvature[(k, k)] = factor * second_derivative;
        }
        RowLoss { value: total, curvature }
    }

    fn total_weight(&self) -> f64 {
        self.rows.iter().map(|row| row.weight).sum()
    }

    fn value(&self, weights: &[f64]) -> f64 {
        let loss: f64 = self.rows.iter().map(|row| self.row_loss(weights, row).value).sum();
        loss / self.total_weight()
            + weights.iter().zip(&self.decay).map(|(w, d)| 0.5 * d * w * w).sum::<f64>()
    }

    fn nudged(&self, index: usize, length: f64) -> Vec<f64> {
        let mut weights = self.weights.clone();
        weights[index] += length;
        weights
    }

    /// The gradient, JᵀJ without decay, and Jᵀ times the outputs' second derivative along the direction.
    fn differences(&self) -> (Col<f64>, Mat<f64>, Col<f64>) {
        let count = self.weights.len();
        let small = 1e-6;
        let large = 1e-4;
        let nudged: Vec<_> = (0..count).map(|i| [self.nudged(i, small), self.nudged(i, -small)]).collect();
        let gradient =
            Col::from_fn(count, |i| (self.value(&nudged[i][0]) - self.value(&nudged[i][1])) / (2.0 * small));
        let mut matrix = Mat::<f64>::zeros(count, count);
        let mut second_order = Col::<f64>::zeros(count);
        for row in &self.rows {
            let at = |weights: &[f64]| Col::from_iter(self.forward(weights, row).outputs);
            let columns: Vec<_> =
                nudged.iter().map(|[up, down]| (at(up) - at(down)) / (2.0 * small)).collect();
            let jacobian = Mat::from_fn(self.shape.outputs(), count, |k, i| columns[i][k]);
            let curvature = self.row_loss(&self.weights, row).curvature / self.total_weight();
            let along = |length| at(&shifted(&self.weights, length, &self.direction));
            matrix += jacobian.transpose() * &curvature * &jacobian;
            second_order +=
                jacobian.transpose() * &curvature * (along(large) + along(-large) - 2.0 * along(0.0))
                    / large.powi(2);
        }
        (gradient, matrix, second_order)
    }

    /// The effective parameters of each source, from an explicit inverse.
    fn effective_parameters(&self) -> Vec<f64> {
        let count = self.weights.len();
        let (_, mut matrix, _) = self.differences();
        for i in 0..count {
            matrix[(i, i)] += self.decay[i];
        }
        let inverse = matrix.llt(Side::Lower).unwrap().solve(Mat::<f64>::identity(count, count));
        let of_weight = |i: usize| 1.0 - self.decay[i] * inverse[(i, i)];
        self.shape.source_spans().map(|(_, span)| span.map(of_weight).sum()).collect()
    }

    /// The same from the tuned passes, and whether they took the dual form.
    fn found_effective_parameters<T: Real>(&self) -> (Vec<f64>, bool)
    where
        Criterion: Evaluate<T>,
    {
        let tiles = Tiles::<T>::new(self, Rows::All(self.rows.len()));
        let cancel = Cancel::default();
        let objective = NetworkObjective::new(&self.shape, tiles, &self.criterion, &self.decay, &cancel);
        (objective.effective_parameters_exact(&self.weights).unwrap(), objective.is_wide())
    }

    /// The value, gradient, largest diagonal entry, step, a general solve and the acceleration.
    fn expected(&self) -> Vec<Vec<f64>> {
        let count = self.weights.len();
        let (gradient, mut matrix, second_order) = self.differences();
        let largest = (0..count).map(|i| matrix[(i, i)]).fold(0.0, f64::max);
        for i in 0..count {
            matrix[(i, i)] += self.decay[i] + DAMPING;
        }
        let factor = matrix.llt(Side::Lower).unwrap();
        let direction = Col::from_fn(count, |i| self.direction[i]);
        let solve = |right: Col<f64>| factor.solve(right).iter().copied().collect();
        let listed = gradient.iter().copied().collect();
        vec![
            vec![self.value(&self.weights)],
            listed,
            vec![largest],
            solve(-gradient),
            solve(direction),
            solve(-second_order),
        ]
    }

    fn found<T: Real>(&self, dual: bool) -> Vec<Vec<f64>>
    where
        Criterion: Evaluate<T>,
    {
        let tiles = Tiles::<T>::new(self, Rows::All(self.rows.len()));
        let objective =
            NetworkObjective::new(&self.shape, tiles, &self.criterion, &self.decay, &Cancel::default());
        let point = Point::new(&objective, &self.weights);
        assert_eq!(point.value, objective.value(&self.weights));
        let mut curvature: Box<dyn GaussNewtonModel> =
            if dual { Box::new(Dual::new(&objective)) } else { Box::new(Primal::new(&objective)) };
        // A first update elsewhere shows that nothing is left over from one to the next.
        curvature.update(&Point::new(&objective, &self.direction));
        curvature.update(&point);
        assert!(curvature.factor(DAMPING));
        let [mut step, mut solved, mut acceleration] = [(); 3].map(|()| self.direction.clone());
        curvature.step(&point, &mut step);
        curvature.solve(&mut solved);
        curvature.acceleration(&point, &self.direction, &mut acceleration);
        vec![
            vec![point.value.objective],
            point.gradient,
            vec![curvature.largest_diagonal()],
            step,
            solved,
            acceleration,
        ]
    }

    fn is_smooth(&self) -> bool {
        self.rows.iter().all(|row| self.forward(&self.weights, row).margin > 2e-3)
    }
}

fn assert_agree(found: &[Vec<f64>], expected: &[Vec<f64>], tolerance: f64) {
    let names = ["value", "gradient", "largest diagonal", "step", "solve", "acceleration"];
    for ((found, expected), name) in found.iter().zip(expected).zip(names) {
        let size = expected.iter().fold(1.0f64, |size, entry| size.max(entry.abs()));
        for (found, expected) in found.iter().zip(expected) {
            assert!((found - expected).abs() <= tolerance * size, "{name}: {found} is not {expected}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 150,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    fn derivatives_and_both_curvature_forms_match_finite_differences(seed: u64) {
        let case = Case::random(seed);
        prop_assume!(case.is_smooth());
        let expected = case.expected();
        for dual in [false, true] {
            assert_agree(&case.found::<f64>(dual), &expected, 3e-6);
            assert_agree(&case.found::<f32>(dual), &expected, 3e-3);
        }
    }

    #[test]
    fn single_rows_average_to_the_objective_and_its_scaled_curvature(seed: u64) {
        let case = Case::random(seed);
        prop_assume!(case.is_smooth());
        let count = case.weights.len();
        let share = 1.0 / case.rows.len() as f64;
        let tiles = || Tiles::<f64>::new(&case, Rows::All(case.rows.len()));
        let cancel = Cancel::default();
        let no_decay = vec![0.0; count];
        let objective = |decay| NetworkObjective::new(&case.shape, tiles(), &case.criterion, decay, &cancel);
        let decayed = objective(&case.decay);
        let plain = objective(&no_decay);

        let mut value = 0.0;
        let mut gradient = vec![0.0; count];
        let mut slopes = vec![0.0; count];
        decayed.terms().unwrap().sweep(&mut |term| {
            value += share * term.gradient(&case.weights, &mut slopes);
            gradient = shifted(&gradient, share, &slopes);
        });
        let point = Point::new(&decayed, &case.weights);
        assert_agree(&[vec![value], gradient], &[vec![point.value.objective], point.gradient.clone()], 1e-11);

        // The rows' curvature, damped by its own diagonal, takes Marquardt's step back to the gradient.
        let mut curvature = decayed.primal_gauss_newton_model(DampingScale::Diagonal).unwrap();
        let mut step = vec![0.0; count];
        curvature.update(&point);
        assert!(curvature.factor(DAMPING));
        curvature.step(&point, &mut step);
        let least = 1.0 / decayed.divisor();
        let mut undone: Vec<f64> = (0..count).map(|i| -(case.decay[i] + DAMPING * (case.decay[i] + least)) * step[i]).collect();
        plain.terms().unwrap().sweep(&mut |term| {
            term.curvature_roots(&case.weights, &mut |root| {
                let along = crate::simd::vectors::dot(root, &step);
                for i in 0..count {
                    undone[i] -= share * root[i] * (along + DAMPING * root[i] * step[i]);
                }
            });
        });
        assert_agree(&[vec![], undone], &[vec![], point.gradient], 1e-7);
    }

    #[test]
    fn every_vector_level_agrees_with_the_baseline(seed: u64, dual: bool) {
        let case = Case::random(seed);
        prop_assume!(case.is_smooth());
        let results = on_every_level(|| (case.found::<f64>(dual), case.found::<f32>(dual)));
        let (baseline_double, baseline_single) = &results[0];
        for (double, single) in &results[1..] {
            assert_agree(double, baseline_double, 1e-11);
            assert_agree(single, baseline_single, 3e-3);
        }
    }
}

#[test]
fn a_matrix_split_among_threads_matches_the_dual_form() {
    let mut case = (0..).map(Case::random).find(|case| case.rows.len() > 240).unwrap();
    case.shape = Shape::new(case.shape.inputs(), &[140, 3], case.shape.outputs(), Activation::Tanh);
    case.decay = case.shape.on_weights(0.01);
    case.weights = Initialization::NguyenWidrow.draw(&case.shape, &mut generator(1, Stream::Start, 0));
    case.direction = Initialization::NguyenWidrow.draw(&case.shape, &mut generator(2, Stream::Start, 0));
    let shared = crate::parallel::run(f64::INFINITY, || case.found::<f64>(false));
    assert_eq!(shared, case.found::<f64>(false));
    assert_agree(&shared, &case.found::<f64>(true), 1e-10);
}

#[test]
fn effective_parameters_match_an_explicit_inverse_in_both_forms() {
    let mut cases_by_form = [0, 0];
    for seed in 0..60 {
        let mut case = Case::random(seed);
        if !case.is_smooth() {
            continue;
        }
        // As under the evidence, each source has a decay of its own.
        for (index, (_, span)) in case.shape.source_spans().enumerate() {
            case.decay[span].fill([0.01, 0.3, 0.05][index % 3]);
        }
        let expected = case.effective_parameters();
        let (double, dual) = case.found_effective_parameters::<f64>();
        let (single, _) = case.found_effective_parameters::<f32>();
        for (found, tolerance) in [(double, 1e-6), (single, 1e-2)] {
            assert_eq!(found.len(), expected.len());
            for (found, expected) in found.iter().zip(&expected) {
                assert!((found - expected).abs() < tolerance, "seed {seed}: {found} is not {expected}");
            }
        }
        cases_by_form[usize::from(dual)] += 1;
    }
    assert!(cases_by_form.iter().all(|&count| count >= 10), "{cases_by_form:?}");
}
