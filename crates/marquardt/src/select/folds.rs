//! The rows of a fit, and those that each of its networks trains, stops and is evaluated on.

use std::sync::OnceLock;

use crate::data::{Column, Input, RowDependence, Schema, Split, SplitKind, Splitter};
use crate::error::Result;
use crate::policy::{RepeatPolicy, SplitPolicy};
use crate::recipe::Recipe;
use crate::train::Subset;

/// Two rows to learn from, and one to hold out.
const FEWEST_NESTED_ROWS: usize = 3;

pub struct Folds<'a> {
    pub training: Subset<'a>,
    /// The user's rows to stop on. They take the place of all folds.
    pub validation: Option<Subset<'a>>,
    pub dependence: Option<&'a RowDependence>,
    /// Whether held-out rows decide between networks.
    races: bool,
    /// Whether every input takes only a few values.
    has_few_levels: bool,
    seed: u64,
    policy: &'a SplitPolicy,
    repeats: &'a RepeatPolicy,
    /// A fit that holds nothing out never pays for them.
    splitters: OnceLock<Splitters>,
}

struct Splitters {
    random: Splitter,
    /// By groups or time, if there are at least two of those; or else at random, if folds are nested.
    outer: Option<Splitter>,
    is_dependent: bool,
}

/// One fold's rows.
pub struct FoldRows<'a> {
    pub training: Subset<'a>,
    pub held_out: Subset<'a>,
}

/// The rows of one network.
#[derive(Clone)]
pub struct NetworkRows<'a> {
    pub training: Subset<'a>,
    /// Those that decide when it stops.
    pub early_stopping: Option<Subset<'a>>,
    /// Those on which its error is measured.
    pub evaluation: Option<Subset<'a>>,
}

impl<'a> Folds<'a> {
    /// Without `validation` rows, any share that the recipe asks for is taken from `all` the rows.
    pub fn new(
        all: Subset<'a>,
        validation: Option<Subset<'a>>,
        dependence: Option<&'a RowDependence>,
        has_few_levels: bool,
        recipe: &'a Recipe,
    ) -> Result<Self> {
        let seed = recipe.training.seed;
        let policy = &recipe.policy.splits;
        let mut folds = Self {
            training: all,
            validation,
            dependence,
            races: recipe.selection.races(),
            has_few_levels,
            seed,
            policy,
            repeats: &recipe.policy.repeats,
            splitters: OnceLock::new(),
        };
        if folds.validation.is_none()
            && let Some(share) = recipe.holdout.validation_fraction
        {
            let split = folds.splitter().hold_out(share)?;
            folds.validation = Some(folds.training.with_rows(split.held_out));
            folds.training = folds.training.with_rows(split.training);
        }
        Ok(folds)
    }

    pub fn with_training(&self, training: Subset<'a>) -> Self {
        Self { training, validation: self.validation.clone(), splitters: OnceLock::new(), ..*self }
    }

    pub fn with_dependence(&self, dependence: &'a RowDependence) -> Self {
        Self { dependence: Some(dependence), ..self.with_training(self.training.clone()) }
    }

    /// Splits the training rows by their groups or time if they have those, and else at random.
    pub fn splitter(&self) -> Splitter {
        match self.dependence {
            Some(dependence) => Splitter::dependent(dependence, &self.training.rows, self.seed),
            None => self.random_splitter(self.seed),
        }
    }

    fn random_splitter(&self, seed: u64) -> Splitter {
        let Subset { encoded, rows, .. } = &self.training;
        let points_recur =
            |points| self.repeats.points_recur(rows.count() as f64, points, self.has_few_levels);
        Splitter::stratified(&encoded.data.inputs, rows, &|row| encoded.class(row), seed, points_recur)
    }

    /// Whether the inputs have only levels that stay in training when a row is held out, though they could lie between.
    pub fn stay_on_levels(&self, schema: &Schema) -> bool {
        let Subset { encoded, rows, .. } = &self.training;
        let has_no_between = |(input, column): (&Input, &Column)| {
            input.numeric().is_none() || rows.iter().all(|row| [0.0, 1.0].contains(&column.number(row)))
        };
        if !self.has_few_levels || schema.inputs.iter().zip(encoded.data.inputs.columns()).all(has_no_between)
        {
            return false;
        }
        // A lone input's level is a point, which is held out whole if there are enough.
        schema.inputs.len() > 1 || self.splitters().random.units == self.training.count()
    }

    fn splitters(&self) -> &Splitters {
        self.splitters.get_or_init(|| {
            let dependent = self.dependence.map(|_| self.splitter()).filter(|splitter| splitter.units > 1);
            let is_dependent = dependent.is_some();
            let random = self.random_splitter(self.seed);
            let outer = match dependent {
                // The complement of the seed deals the rows otherwise.
                None if self.races && self.are_few(&random) => Some(self.random_splitter(!self.seed)),
                dependent => dependent,
            };
            Splitters { random, outer, is_dependent }
        })
    }

    /// Whether networks race on so few rows that one fold could not both decide and judge. Every row is then held out
    /// in turn, from networks that neither train nor stop on it.
    pub fn are_nested(&self) -> bool {
        self.races && self.validation.is_none() && self.has_few_rows()
    }

    /// Whether there are so few rows that it takes all of them to judge a fit, yet enough to hold one out. Replicates
    /// count as one.
    pub fn has_few_rows(&self) -> bool {
        self.are_few(&self.splitters().random)
    }

    /// How many rows are held out together, on average, for being replicates.
    pub fn rows_per_point(&self) -> f64 {
        self.training.count() as f64 / self.splitters().random.units as f64
    }

    fn are_few(&self, random: &Splitter) -> bool {
        (FEWEST_NESTED_ROWS..=self.policy.few_rows).contains(&random.units)
    }

    /// Whether networks hold out folds of their own.
    pub fn are_used(&self) -> bool {
        self.are_nested() || (self.validation.is_none() && self.has_rows_to_stop_on())
    }

    fn has_rows_to_stop_on(&self) -> bool {
        self.training.count() >= self.policy.fewest_rows
    }

    /// How many *outer* folds there are, if networks are evaluated on other rows than they stop on.
    pub fn outer_count(&self) -> Option<usize> {
        if !self.are_used() {
            return None;
        }
        let Splitters { outer, is_dependent, .. } = self.splitters();
        let most = match self.dependence {
            Some(dependence) if *is_dependent && !dependence.has_groups() => self.policy.time_folds,
            _ => self.policy.folds,
        };
        Some(outer.as_ref()?.most_folds().min(most))
    }

    fn random_count(&self) -> usize {
        let sets_shares = self.races && self.outer_count().is_none();
        let fewest = if sets_shares { self.policy.folds } else { self.policy.stopping_folds };
        fewest.max(self.training.count() / self.policy.largest_fold)
    }

    /// How many different sets of rows there are to be evaluated on.
    pub fn count(&self) -> usize {
        self.outer_count().unwrap_or(self.random_count())
    }

    /// How many of those hold about so many `rows`; at least one.
    pub fn enough_for(&self, rows: usize) -> usize {
        if self.are_used() { (rows * self.count() / self.training.count()).clamp(1, self.count()) } else { 1 }
    }

    /// How the rows that networks are evaluated on are chosen.
    pub fn kind(&self) -> SplitKind {
        match self.dependence {
            _ if self.validation.is_some() => SplitKind::Validation,
            Some(dependence) if self.are_used() && self.splitters().is_dependent => dependence.kind.clone(),
            _ => SplitKind::Rows,
        }
    }

    /// The rows of a network that holds out no fold.
    pub fn without_fold(&self) -> NetworkRows<'a> {
        NetworkRows {
            training: self.training.clone(),
            early_stopping: self.validation.clone(),
            evaluation: self.validation.clone(),
        }
    }

    /// The rows that this fold is judged on, and all that may be learned from then; `None` if none are held out.
    pub fn judged_on(&self, fold: usize) -> Option<FoldRows<'a>> {
        if !self.are_used() {
            return Some(FoldRows { training: self.training.clone(), held_out: self.validation.clone()? });
        }
        let Splitters { random, outer, .. } = self.splitters();
        Some(self.subsets(outer.as_ref().unwrap_or(random).split(fold % self.count(), self.count())))
    }

    /// The same rows in up to `count` parts, each of which may also be learned from for the others. That is worth its
    /// cost only with few rows, and keeps their order only if they are independent.
    pub fn parts_of(&self, fold: usize, count: usize) -> Option<Vec<FoldRows<'a>>> {
        if !self.are_nested() || self.splitters().is_dependent {
            return Some(vec![self.judged_on(fold)?]);
        }
        let outer = self.splitters().outer.as_ref()?;
        let folds = self.count();
        let parts = (0..count).map(|part| outer.split(fold + part * folds, count * folds));
        Some(parts.filter(|split| !split.has_an_empty_side()).map(|split| self.subsets(split)).collect())
    }

    pub fn subsets(&self, Split { training, held_out }: Split) -> FoldRows<'a> {
        FoldRows { training: self.training.with_rows(training), held_out: self.training.with_rows(held_out) }
    }

    /// The rows of a network that holds out this fold, if folds are used.
    ///
    /// A few rows, a few groups or one block of time would flatter a network that had also stopped at its best there.
    /// So it is only evaluated on those, and if it `stops_early`, it does so on a random fold of the other rows.
    pub fn rows_of(&self, fold: usize, stops_early: bool) -> NetworkRows<'a> {
        let FoldRows { training, held_out } = match self.judged_on(fold) {
            Some(rows) if self.are_used() => rows,
            _ => return self.without_fold(),
        };
        if self.outer_count().is_none() {
            return NetworkRows {
                training,
                early_stopping: Some(held_out.clone()),
                evaluation: Some(held_out),
            };
        }
        let random = self.splitters().random.split(fold % self.random_count(), self.random_count());
        let inner = Split {
            training: random.training.filter(|row| training.rows.contains(row)),
            held_out: random.held_out.filter(|row| training.rows.contains(row)),
        };
        if !stops_early || !self.has_rows_to_stop_on() || inner.has_an_empty_side() {
            return NetworkRows { training, early_stopping: None, evaluation: Some(held_out) };
        }
        let inner = self.subsets(inner);
        NetworkRows {
            training: inner.training,
            early_stopping: Some(inner.held_out),
            evaluation: Some(held_out),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::{RowDependence, SplitKind};
    use crate::options::Options;
    use crate::recipe::Recipe;
    use crate::tiles::Rows;
    use crate::train::Subset;
    use crate::train::testing::Fixture;

    #[test]
    fn a_network_neither_trains_nor_stops_on_the_groups_that_it_is_evaluated_on() {
        let fixture = Fixture::new(200, |x, _| x[0]);
        let encoded = fixture.encoded();
        let recipe = Recipe::new(&Options::default()).unwrap();
        let keys = (0..200).map(|row| f64::from(row % 10)).collect();
        let groups = RowDependence { kind: SplitKind::Groups { column: "g".into() }, keys };
        let folds =
            Folds::new(Subset::new(&encoded, Rows::All(200)), None, Some(&groups), false, &recipe).unwrap();
        let mut evaluated = Vec::new();
        for fold in 0..folds.count() {
            let NetworkRows { training, early_stopping, evaluation } = folds.rows_of(fold, true);
            let early_stopping = early_stopping.unwrap().rows;
            let evaluation = evaluation.unwrap().rows;
            let is_of_another_group = |row: usize| evaluation.iter().all(|held| held % 10 != row % 10);
            assert!(training.rows.iter().chain(early_stopping.iter()).all(is_of_another_group));
            assert!(
                early_stopping.count() > 0 && early_stopping.iter().all(|row| !training.rows.contains(row))
            );
            evaluated.extend(evaluation.iter());
        }
        evaluated.sort_unstable();
        assert!(evaluated.into_iter().eq(0..200));
    }
}
