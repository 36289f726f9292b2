//! What all the networks of a fit share: its rows, the folds among them, and its clock.

use std::sync::OnceLock;
use std::time::Instant;

use super::Trainer;
use super::checkpoint::Keeper;
use super::folding::Folding;
use super::prepare::Part;
use super::structure::Structure;
use crate::model::SplitKind;
use crate::optimize::Limits;

/// The fewest folds, so that a network trains on at least seven eighths of the rows.
const FEWEST_FOLDS: usize = 8;
/// Rows past which a larger fold judges little better.
const LARGEST_FOLD: usize = 1500;
/// With fewer rows than this, none can be spared.
const FEWEST_ROWS: usize = 2 * FEWEST_FOLDS;
/// Folds of groups, and of time. Each is one draw of a noisy figure, so all are used.
const GROUP_FOLDS: usize = 5;
const TIME_FOLDS: usize = 3;

pub struct Setting<'a> {
    pub trainer: &'a Trainer<'a>,
    pub training: Part<'a>,
    /// The user's own.
    pub validation: Option<Part<'a>>,
    pub structure: Option<&'a Structure>,
    pub keeper: Option<&'a Keeper<'a>>,
    /// Rows that were merged with those that they copy.
    pub copies: usize,
    pub seed: u64,
    pub started: Instant,
    /// At random, and by the structure. A fit that holds nothing out never pays for them.
    pub foldings: OnceLock<(Folding, Option<Folding>)>,
}

/// The rows of one network.
pub struct Parts<'a> {
    pub training: Part<'a>,
    /// Those that decide when it stops.
    pub watched: Option<Part<'a>>,
    /// Those on which its error is measured.
    pub judged: Option<Part<'a>>,
}

impl<'a> Setting<'a> {
    /// The same for other rows, with no checkpoints.
    pub fn on(&self, training: Part<'a>) -> Self {
        Self {
            training,
            validation: self.validation.clone(),
            keeper: None,
            foldings: OnceLock::new(),
            ..*self
        }
    }

    fn foldings(&self) -> &(Folding, Option<Folding>) {
        self.foldings.get_or_init(|| {
            let structured =
                self.structure.map(|own| Folding::of_structure(own, &self.training.rows, self.seed));
            (self.training.folding(None, self.seed), structured.filter(|folding| folding.units > 1))
        })
    }

    /// How many folds there are of groups or of time, if rows are judged by those.
    pub fn structured_folds(&self) -> Option<usize> {
        let most =
            if let SplitKind::Groups { .. } = self.structure?.split { GROUP_FOLDS } else { TIME_FOLDS };
        self.has_folds().then(|| Some(self.foldings().1.as_ref()?.most_folds().min(most)))?
    }

    fn random_folds(&self) -> usize {
        FEWEST_FOLDS.max(self.training.rows.count() / LARGEST_FOLD)
    }

    /// How many different sets of rows there are to be judged on.
    pub fn fold_count(&self) -> usize {
        self.structured_folds().unwrap_or(self.random_folds())
    }

    /// Whether networks hold out folds of their own.
    pub fn has_folds(&self) -> bool {
        self.validation.is_none() && self.training.rows.count() >= FEWEST_ROWS
    }

    /// The rows of a network that holds out this fold, if there are folds.
    ///
    /// A few groups, or one block of time, would flatter a network that had also stopped at its best there.
    /// So those only judge it, and it stops on a random fold of the other rows.
    pub fn parts(&self, fold: Option<usize>) -> Parts<'a> {
        let all = &self.training;
        let Some(fold) = fold.filter(|_| self.has_folds()) else {
            return Parts {
                training: all.clone(),
                watched: self.validation.clone(),
                judged: self.validation.clone(),
            };
        };
        let (random, structured) = self.foldings();
        let count = self.random_folds();
        let (mut kept, mut watched) = random.split(fold % count, count);
        let mut judged = watched.clone();
        if let Some((folding, count)) = structured.as_ref().zip(self.structured_folds()) {
            let (others, held) = folding.split(fold % count, count);
            (kept, watched) =
                (kept.filter(|row| others.contains(row)), watched.filter(|row| others.contains(row)));
            if kept.count().min(watched.count()) == 0 {
                (kept, watched) = (others, held.clone());
            }
            judged = held;
        }
        Parts {
            training: all.with_rows(kept),
            watched: Some(all.with_rows(watched)),
            judged: Some(all.with_rows(judged)),
        }
    }

    /// Whether the fit is cancelled or out of time.
    pub fn is_over(&self, limits: &Limits) -> bool {
        let late = limits.max_time.is_some_and(|seconds| self.started.elapsed().as_secs_f64() >= seconds);
        late || self.trainer.cancel.is_cancelled()
    }
}
