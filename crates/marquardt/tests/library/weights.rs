//! Row weights, class weights and repeated rows when the evidence sets the decay.

use marquardt::ndarray::{Array2, Axis, concatenate};
use marquardt::{ClassWeight, Column, Dataset, Options};

use crate::common::{assert_close, error, fit, noise, predict, surface, uniform};

#[test]
fn listing_every_row_twice_changes_nothing() {
    let (x, y) = surface(60, 0.0);
    let y = y + 0.1 * noise(60, 1);
    let once = fit(&x, &y, &Options::default());
    let twice = fit(&concatenate![Axis(0), x, x], &concatenate![Axis(0), y, y], &Options::default());
    assert_eq!((predict(&twice, &x), twice.noise()), (predict(&once, &x), once.noise()));
    assert!((once.noise()[0] / 0.1 - 1.0).abs() < 0.3, "{:?}", once.noise());
}

#[test]
fn a_weight_repeats_its_row_and_zero_drops_it_under_the_evidence() {
    let (x, mut y) = surface(80, 0.1);
    y[[0, 0]] = 1e9;
    let weights = Column::numbers("weight", (0..80).map(|row| (row % 4) as f64).collect());
    let weighted = Dataset { weights: Some(weights), ..Dataset::new(x.view(), y.view()) };
    let rows: Vec<usize> = (0..80).flat_map(|row| vec![row; row % 4]).collect();
    let options = Options { max_iter: Some(40), ..Options::default() };
    let repeated = fit(&x.select(Axis(0), &rows), &y.select(Axis(0), &rows), &options);
    assert_close(&predict(&marquardt::fit(&weighted, &options).unwrap(), &x), &predict(&repeated, &x), 1e-9);
}

#[test]
fn repeats_among_few_values_are_observations() {
    let x = uniform(800, 3, 2).round();
    let chance =
        Array2::from_shape_fn((800, 1), |(row, _)| if x[[row, 0]] == x[[row, 1]] { 0.8 } else { 0.2 });
    let y = (&chance - uniform(800, 1, 3)).mapv(|margin| f64::from(margin > 0.0));
    let model = fit(&x, &y, &Options { max_iter: Some(60), ..Options::default() });
    assert_eq!(model.summary().rows, 800);
    let distance = error(&model, &(x, concatenate![Axis(1), 1.0 - &chance, chance]));
    assert!(distance < 0.06, "{distance}");
}

/// Two rare classes, each 2% of the rows, that overlap the common one.
fn rare_classes(rows: usize, seed: u64) -> (Array2<f64>, Array2<f64>) {
    let class = |row: usize| if row % 50 < 2 { 1 + row % 50 } else { 0 };
    let mut x = concatenate![Axis(1), noise(rows, seed), noise(rows, seed + 1)];
    (0..rows).filter(|&row| class(row) > 0).for_each(|row| x[[row, class(row) - 1]] += 2.0);
    (x, Array2::from_shape_fn((rows, 1), |(row, _)| class(row) as f64))
}

#[test]
fn balanced_weights_raise_the_recall_of_rare_classes() {
    let (x, y) = rare_classes(800, 4);
    let (new_x, new_y) = rare_classes(5000, 6);
    let [plain, balanced] = [None, Some(ClassWeight::Balanced)].map(|class_weight| {
        let options = Options { task: Some(marquardt::Task::Classify), class_weight, ..Options::default() };
        let answers = fit(&x, &y, &options).classify(&new_x.view().into()).unwrap();
        let found = answers
            .iter()
            .zip(&new_y)
            .filter(|&(&answer, &class)| class > 0.0 && answer == Some(class as usize));
        found.count() as f64 / 200.0
    });
    assert!(balanced > 0.6 && balanced > plain + 0.25, "{balanced} against {plain}");
}
