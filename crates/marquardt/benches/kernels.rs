//! The rates of the training kernels, beside faer's matrix products on the same machine.
//!
//! Run with `cargo bench --bench kernels`. Each time is the best of many, on one thread unless stated.

use std::hint::black_box;
use std::time::Instant;

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, Mat, Par};
use marquardt::internals::{
    Criterion, Evaluate, Field, NetworkObjective, Real, Rows, SoftmaxLoss, Source, SquaredLoss, TileRows,
    Tiles, run,
};
use marquardt::model::Shape;
use marquardt::optimize::{Objective, Point};
use marquardt::{Activation, Cancel, with_threads};

/// A scattered number in [−1, 1).
fn scattered(a: usize, b: usize) -> f64 {
    (((a * 7919 + b * 104_729 + a * b) % 2003) as f64) / 1001.5 - 1.0
}

struct Workload {
    shape: Shape,
    criterion: Criterion,
    rows: usize,
}

impl Source for Workload {
    fn inputs(&self) -> usize {
        self.shape.inputs()
    }

    fn targets(&self) -> usize {
        self.criterion.target_weights.len()
    }

    fn has_missing(&self) -> bool {
        false
    }

    fn read(&self, field: Field, rows: &TileRows, out: &mut [f64]) {
        let TileRows::Run(rows) = rows else { unreachable!("workloads use all their rows") };
        for (out, row) in out.iter_mut().zip(rows.clone()) {
            *out = match field {
                Field::Input(index) => scattered(row, index),
                Field::Target(_) => (row % self.shape.outputs()) as f64,
                Field::Weight => 1.0,
                Field::Level(_) => unreachable!("there are no lookups"),
            };
        }
    }
}

enum Loss {
    Squared,
    Softmax,
}

#[derive(Clone, Copy)]
enum Kernel {
    Gradient,
    Matrix,
    Factorisation,
}

impl Workload {
    fn new(sizes: &[usize], loss: Loss, rows: usize) -> Self {
        let [inputs, ref hidden @ .., outputs] = *sizes else { unreachable!("a network has two ends") };
        let criterion = match loss {
            Loss::Squared => Criterion::new(SquaredLoss, outputs),
            Loss::Softmax => Criterion::new(SoftmaxLoss, 1),
        };
        Self { shape: Shape::new(inputs, hidden, outputs, Activation::Tanh), criterion, rows }
    }

    fn seconds<T: Real>(&self, kernel: Kernel, threads: usize) -> f64
    where
        Criterion: Evaluate<T>,
    {
        let time = || {
            let tiles = Tiles::<T>::new(self, Rows::All(self.rows));
            let decay = self.shape.on_weights(0.0);
            let objective =
                NetworkObjective::new(&self.shape, tiles, &self.criterion, &decay, &Cancel::default());
            let weights: Vec<f64> = (0..decay.len()).map(|index| 0.3 * scattered(index, 5)).collect();
            let mut point = Point::new(&objective, &weights);
            if let Kernel::Gradient = kernel {
                return best_time(|| point.value = objective.gradient(&weights, &mut point.gradient));
            }
            let mut curvature = objective.gauss_newton_model().unwrap();
            curvature.update(&point);
            match kernel {
                Kernel::Matrix => best_time(|| curvature.update(&point)),
                _ => best_time(|| assert!(curvature.factor(0.1))),
            }
        };
        with_threads(Some(threads), || run(f64::INFINITY, time))
    }

    /// JᵀJ from a Jacobian that is already there, in panels of 1,024 rows.
    fn syrk_seconds<T: Real>(&self) -> f64 {
        let weights = self.shape.weight_count();
        let panel = Mat::<T>::from_fn(weights, 1024, |a, b| T::of(scattered(a, b)));
        let mut matrix = Mat::<T>::zeros(weights, weights);
        let full = BlockStructure::Rectangular;
        let lower = BlockStructure::TriangularLower;
        let once = best_time(|| {
            triangular::matmul(
                &mut matrix,
                lower,
                Accum::Add,
                &panel,
                full,
                panel.transpose(),
                full,
                T::of(1.0),
                Par::Seq,
            );
        });
        once * (self.rows * self.shape.outputs()) as f64 / 1024.0
    }
}

fn best_time(mut job: impl FnMut()) -> f64 {
    let begun = Instant::now();
    let mut best = f64::INFINITY;
    while begun.elapsed().as_secs_f64() < 0.4 {
        let start = Instant::now();
        job();
        best = best.min(start.elapsed().as_secs_f64());
    }
    best
}

fn gemm_rate<T: Real>() -> f64 {
    let factor = Mat::<T>::from_fn(768, 768, |a, b| T::of(scattered(a, b)));
    let mut product = factor.clone();
    let seconds =
        best_time(|| matmul(black_box(&mut product), Accum::Replace, &factor, &factor, T::of(1.0), Par::Seq));
    2.0 * 768f64.powi(3) / seconds
}

fn report<T: Real>()
where
    Criterion: Evaluate<T>,
{
    let gemm = gemm_rate::<T>();
    println!("\n{}: faer's GEMM runs at {:.1} GFLOP/s\n", std::any::type_name::<T>(), gemm / 1e9);
    println!(
        "| Kernel | Network | Rows | ms | Share of GEMM rate | Against SYRK | Two threads |\n|---|---|---|---|---|---|---|"
    );
    let cases = [
        (Kernel::Gradient, Workload::new(&[16, 50, 26], Loss::Softmax, 20_000)),
        (Kernel::Gradient, Workload::new(&[8, 30, 1], Loss::Squared, 1030)),
        (Kernel::Gradient, Workload::new(&[784, 100, 10], Loss::Softmax, 10_000)),
        (Kernel::Matrix, Workload::new(&[21, 40, 1], Loss::Squared, 8192)),
        (Kernel::Matrix, Workload::new(&[21, 40, 7], Loss::Squared, 8192)),
        (Kernel::Matrix, Workload::new(&[2, 20, 20, 1], Loss::Squared, 2048)),
        (Kernel::Factorisation, Workload::new(&[2, 20, 20, 1], Loss::Squared, 2048)),
        (Kernel::Factorisation, Workload::new(&[100, 10, 100], Loss::Squared, 240)),
    ];
    for (kernel, workload) in cases {
        let one = workload.seconds::<T>(kernel, 1);
        let two = workload.seconds::<T>(kernel, 2);
        let Workload { shape, rows, .. } = &workload;
        let weights = workload.shape.weight_count() as f64;
        // Only the multiply-adds of the matrix products count as work done.
        let (name, flops) = match kernel {
            Kernel::Gradient => {
                ("gradient", *rows as f64 * (6.0 * weights - 2.0 * shape.layers[0].weight_count() as f64))
            }
            Kernel::Matrix => {
                ("Gauss-Newton matrix", 2.0 * *rows as f64 * marquardt::internals::pair_count(shape, true))
            }
            Kernel::Factorisation => ("factorisation", weights.powi(3) / 3.0),
        };
        let syrk =
            matches!(kernel, Kernel::Matrix).then(|| format!("{:.2}×", workload.syrk_seconds::<T>() / one));
        let share = 100.0 * flops / one / gemm;
        let syrk = syrk.unwrap_or_default();
        println!(
            "| {name} | {shape} | {rows} | {:.3} | {share:.0}% | {syrk} | {:.2}× |",
            1e3 * one,
            one / two
        );
    }
}

fn main() {
    report::<f64>();
    report::<f32>();
}
