//! Looking levels up against spelling them out.

use std::ops::Range;

use rand::RngExt;

use crate::likelihood::SquaredLoss;
use crate::loss::Criterion;
use crate::network::{Activation, NetworkObjective, Shape};
use crate::optimize::Objective;
use crate::parallel::Cancel;
use crate::random::{Stream, generator};
use crate::tiles::{Field, Rows, Source, TileRows, Tiles};

/// Inputs 0 to 4 and 7 to 9 are the levels of two categories, which some rows lack. The others are numbers.
const CATEGORIES: [Range<usize>; 2] = [0..5, 7..10];
const INPUTS: usize = 11;

struct Table<'a> {
    lookups: &'a [Range<usize>],
}

impl Source for Table<'_> {
    fn inputs(&self) -> usize {
        INPUTS
    }

    fn targets(&self) -> usize {
        1
    }

    fn has_missing(&self) -> bool {
        false
    }

    fn lookups(&self) -> &[Range<usize>] {
        self.lookups
    }

    fn read(&self, field: Field, rows: &TileRows, out: &mut [f64]) {
        let TileRows::Run(rows) = rows else { unreachable!("all the rows are used") };
        for (out, row) in out.iter_mut().zip(rows.clone()) {
            let category_of = |input: usize| CATEGORIES.iter().find(|levels| levels.contains(&input));
            let level = |levels: &Range<usize>| (row % (levels.len() + 1)) as f64 - 1.0;
            *out = match field {
                Field::Input(input) => match category_of(input) {
                    Some(levels) => f64::from(level(levels) == (input - levels.start) as f64),
                    None => ((row * input) as f64).sin(),
                },
                Field::Level(first) => level(category_of(first).unwrap()),
                Field::Target(_) => (row as f64).cos(),
                Field::Weight => 1.0 + (row % 7) as f64,
            };
        }
    }
}

#[test]
fn lookups_give_the_same_value_gradient_and_diagonal_factor() {
    for (hidden, bias) in [(&[][..], true), (&[6, 3], true), (&[4], false)] {
        let mut shape = Shape::new(INPUTS, hidden, 1, Activation::Tanh);
        shape.layers[0].bias = bias;
        let mut random = generator(0, Stream::Start, 0);
        let weights = Vec::from_iter((0..shape.weight_count()).map(|_| random.random_range(-1.0..1.0)));
        let decay = vec![0.01; weights.len()];
        let criterion = Criterion::new(SquaredLoss, 1);
        let [spelled_out, looked_up] = [&[][..], &CATEGORIES].map(|lookups| {
            let table = Table { lookups };
            let tiles = Tiles::<f64>::new(&table, Rows::All(700));
            let objective = NetworkObjective::new(&shape, tiles, &criterion, &decay, &Cancel::default());
            let objective = objective.with_diagonal_input_factor(true);
            let mut gradient = weights.clone();
            let value = objective.gradient(&weights, &mut gradient).objective;
            [vec![value], gradient, objective.effective_parameters_kfac(&weights, 700.0).unwrap()].concat()
        });
        assert_eq!(spelled_out.len(), looked_up.len());
        assert!(spelled_out.iter().zip(looked_up).all(|(expected, found)| (expected - found).abs() < 1e-10));
    }
}
