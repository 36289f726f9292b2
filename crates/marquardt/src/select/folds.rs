//! The rows of a fit, and those that each of its networks trains, stops and is evaluated on.

use std::sync::OnceLock;

use crate::data::{RowDependence, SplitKind, Splitter};
use crate::error::Result;
use crate::policy::SplitPolicy;
use crate::recipe::Recipe;
use crate::train::Subset;

pub struct Folds<'a> {
    pub training: Subset<'a>,
    /// The user's rows to stop on. They take the place of all folds.
    pub validation: Option<Subset<'a>>,
    pub dependence: Option<&'a RowDependence>,
    seed: u64,
    policy: &'a SplitPolicy,
    /// A fit that holds nothing out never pays for them.
    splitters: OnceLock<Splitters>,
}

struct Splitters {
    random: Splitter,
    /// By groups or time, if there are at least two of those.
    dependent: Option<Splitter>,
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
        recipe: &'a Recipe,
    ) -> Result<Self> {
        let seed = recipe.training.seed;
        let policy = &recipe.policy.splits;
        let mut folds =
            Self { training: all, validation, dependence, seed, policy, splitters: OnceLock::new() };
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
            None => self.random_splitter(),
        }
    }

    fn random_splitter(&self) -> Splitter {
        let Subset { encoded, rows, .. } = &self.training;
        Splitter::stratified(&encoded.data.inputs, rows, &|row| encoded.class(row), self.seed, self.policy)
    }

    fn splitters(&self) -> &Splitters {
        self.splitters.get_or_init(|| {
            let dependent = self.dependence.map(|_| self.splitter()).filter(|splitter| splitter.units > 1);
            Splitters { random: self.random_splitter(), dependent }
        })
    }

    /// Whether networks hold out folds of their own.
    pub fn are_used(&self) -> bool {
        self.validation.is_none() && self.training.count() >= self.policy.fewest_rows
    }

    /// How many folds there are of groups or of time, if networks are evaluated on those.
    pub fn dependent_count(&self) -> Option<usize> {
        let most =
            if self.dependence?.has_groups() { self.policy.group_folds } else { self.policy.time_folds };
        if !self.are_used() {
            return None;
        }
        Some(self.splitters().dependent.as_ref()?.most_folds().min(most))
    }

    fn random_count(&self) -> usize {
        self.policy.fewest_folds.max(self.training.count() / self.policy.largest_fold)
    }

    /// How many different sets of rows there are to be evaluated on.
    pub fn count(&self) -> usize {
        self.dependent_count().unwrap_or(self.random_count())
    }

    /// How the rows that networks are evaluated on are chosen.
    pub fn kind(&self) -> SplitKind {
        match self.dependence {
            _ if self.validation.is_some() => SplitKind::Validation,
            Some(dependence) if self.dependent_count().is_some() => dependence.kind.clone(),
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

    /// The rows of a network that holds out this fold, if folds are used.
    ///
    /// A few groups, or one block of time, would flatter a network that had also stopped at its best there.
    /// So it is only evaluated on those, and stops on a random fold of the other rows.
    pub fn rows_of(&self, fold: usize) -> NetworkRows<'a> {
        if !self.are_used() {
            return self.without_fold();
        }
        let Splitters { random, dependent } = self.splitters();
        let mut inner = random.split(fold % self.random_count(), self.random_count());
        let mut evaluation = inner.held_out.clone();
        if let (Some(splitter), Some(count)) = (dependent, self.dependent_count()) {
            let outer = splitter.split(fold % count, count);
            evaluation = outer.held_out.clone();
            inner.training = inner.training.filter(|row| outer.training.contains(row));
            inner.held_out = inner.held_out.filter(|row| outer.training.contains(row));
            if inner.has_an_empty_side() {
                inner = outer;
            }
        }
        NetworkRows {
            training: self.training.with_rows(inner.training),
            early_stopping: Some(self.training.with_rows(inner.held_out)),
            evaluation: Some(self.training.with_rows(evaluation)),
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
        let folds = Folds::new(Subset::new(&encoded, Rows::All(200)), None, Some(&groups), &recipe).unwrap();
        let mut evaluated = Vec::new();
        for fold in 0..folds.count() {
            let NetworkRows { training, early_stopping, evaluation } = folds.rows_of(fold);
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
