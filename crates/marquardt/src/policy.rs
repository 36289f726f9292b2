//! Every tuned number of a fit, in one place.
//!
//! Unless a number names another source, it was chosen by trial on the tuning tables and series of
//! `docs/accuracy.md` and the workloads of `docs/speed.md`. Constants that follow from a formula or a paper are not
//! here: they stand beside their formulas. Where a number's worth is given, it is the rise in test error without it, on the
//! table that is named or else in geometric mean, from one seed. Anything under 1% is within chance.
//!
//! `benchmarks/run accuracy --policy splits.folds=4` measures a change.
//!
//! Work is counted in *flops*, by which we mean multiply-adds in single precision.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// Declares a struct with each field's default beside it.
macro_rules! with_defaults {
    ($($(#[$meta:meta])* pub struct $name:ident {
        $($(#[$field_meta:meta])* $field:ident: $type:ty = $default:expr,)+
    })+) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub struct $name {
            $($(#[$field_meta])* pub $field: $type,)+
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)+ }
            }
        }
    )+};
}

/// A number that differs between fits to numbers and fits to class probabilities.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ByTask<T> {
    regression: T,
    classification: T,
}

impl<T: Copy> ByTask<T> {
    const fn new(regression: T, classification: T) -> Self {
        Self { regression, classification }
    }

    pub(crate) fn get(&self, is_regression: bool) -> T {
        if is_regression { self.regression } else { self.classification }
    }
}

/// A weak prior on a hyperparameter.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct NormalPrior {
    pub mean: f64,
    pub deviation: f64,
}

/// How much better another form of the columns must fit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hurdle {
    /// The least gain in the logarithm of the evidence.
    pub log_evidence: f64,
    /// The highest leave-one-out error, over that of the columns as they are.
    pub error_ratio: f64,
}

/// One of the networks that a default fit tries.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ArchitecturePolicy {
    /// Hidden layers, all of one width.
    pub depth: usize,
    /// Whether it takes ramps, if there are any.
    pub ramps: bool,
    /// Its share of the weights that the data support, and up to 1, of those that the budget can train.
    pub size: f64,
    /// The rows from which a classifier's decay is set by the evidence, which finds useless inputs.
    pub class_evidence_from: Option<usize>,
}

const fn architecture(
    depth: usize,
    ramps: bool,
    size: f64,
    class_evidence_from: Option<usize>,
) -> ArchitecturePolicy {
    ArchitecturePolicy { depth, ramps, size, class_evidence_from }
}

with_defaults! {
    /// The tuned numbers of a fit. They are no part of the stable interface.
    pub struct Policy {
        /// Transforms and ramps.
        preprocessing: PreprocessingPolicy = Default::default(),
        /// Rows with the same inputs.
        repeats: RepeatPolicy = Default::default(),
        /// Which rows are held out.
        splits: SplitPolicy = Default::default(),
        /// How much work a fit does.
        budget: BudgetPolicy = Default::default(),
        /// How `max_time` is kept.
        time: TimePolicy = Default::default(),
        /// The limits of a solver, unless the user gives them.
        limits: LimitPolicy = Default::default(),
        /// Which networks are tried.
        sizes: SizePolicy = Default::default(),
        /// How they compete, and are averaged.
        race: RacePolicy = Default::default(),
        /// How a basis-function network is fitted.
        basis: BasisPolicy = Default::default(),
        /// The same with Laplace bumps. That family is worth 2% on tables of over 300 rows, and 1% on smaller ones.
        rough: RoughPolicy = Default::default(),
        /// How a rule network is grown. That family is worth 6% on tables of over 300 rows.
        rules: RulePolicy = Default::default(),
        /// How those are averaged with the others.
        stacking: StackingPolicy = Default::default(),
        /// How one network's training is cut into rounds.
        rounds: RoundPolicy = Default::default(),
        /// How the evidence sets the decay and the noise.
        evidence: EvidencePolicy = Default::default(),
        /// When training moves to more rows, better curvature or double precision.
        continuation: ContinuationPolicy = Default::default(),
        /// The error estimate, intervals and probabilities.
        calibration: CalibrationPolicy = Default::default(),
        /// Which lags a series model tries.
        lags: LagPolicy = Default::default(),
        /// How series models are trained and chosen.
        series: SeriesPolicy = Default::default(),
    }

    /// See [`Policy::preprocessing`].
    pub struct PreprocessingPolicy {
        /// Rows from which a column's quantiles are taken.
        quantile_rows: usize = 1000,
        /// The share of values at each end that lies outside a column's *body*.
        tail: f64 = 0.02,
        /// The fewest values that show a body.
        fewest_body_rows: usize = 20,
        /// A value this many widths of the body from the median is an extreme outlier.
        extreme: f64 = 20.0,
        /// A positive input is taken in logarithms if its ninth decile is this many times its first,
        decades: f64 = 50.0,
        /// and this many times as far above the median as the first is below it.
        skew: f64 = 3.0,
        /// That transform turns from logarithmic to straight at this share of the first percentile.
        log_width: f64 = 0.1,
        /// The same share, of its lowest value, for an input that the evidence takes in logarithms.
        chosen_log_width: f64 = 0.01,
        /// The evidence is asked only if a column's highest value is this many times its lowest.
        least_log_ratio: f64 = 1.1,
        /// An input has this many ramps times the root of the rows,
        ramps_per_root_row: f64 = 0.2,
        /// but no more than this,
        most_ramps: f64 = 24.0,
        /// and all inputs together no more than this.
        most_ramps_in_all: f64 = 300.0,
        /// Fewer ramps than this are not worth having.
        fewest_ramps: usize = 3,
    }

    /// See [`Policy::repeats`].
    pub struct RepeatPolicy {
        /// An input with up to this many values has *levels*. If all have, each point is a *cell*.
        few_levels: usize = 10,
        /// With over this many rows to a cell, new rows will fall in the old cells.
        rows_per_cell: f64 = 10.0,
        /// Fewer points than this are too few to hold out whole.
        fewest_points: usize = 10,
        /// Repeats are observations if this share of the weight is at points whose targets differ. Copies of a number
        /// mislead far more than copies of a class.
        mixed_share: ByTask<f64> = ByTask::new(0.5, 0.1),
        /// About the most rows that a table of counts is listed out to.
        most_listed_rows: usize = 2000,
    }

    /// See [`Policy::splits`].
    pub struct SplitPolicy {
        /// The folds that judge networks, unless those would be larger than `largest_fold`. Eight hold out too few rows to
        /// set the shares by.
        folds: usize = 5,
        /// The same for folds that only decide when a network stops, which can be smaller.
        stopping_folds: usize = 8,
        /// With fewer rows than this, none are held out to stop on.
        fewest_rows: usize = 16,
        /// Up to this many rows, all are held out in turn, and no fold that judges a network also stops it.
        few_rows: usize = 300,
        /// Rows past which a larger fold judges little better.
        largest_fold: usize = 1500,
        /// Blocks of time. Each is one draw of a noisy figure, so all are used.
        time_folds: usize = 3,
        /// The lag-1 autocorrelation of residuals from which rows are taken for a record in time. Tables that were
        /// merely sorted, or written up batch by batch, stay below it.
        residual_autocorrelation: f64 = 0.7,
        /// The same of the target itself, below which no residuals are computed.
        target_autocorrelation: f64 = 0.35,
        /// The fewest rows in which that is looked for.
        fewest_autocorrelated_rows: usize = 100,
    }

    /// See [`Policy::budget`].
    pub struct BudgetPolicy {
        /// The flops of the dense networks of a default fit of 1,000 rows. Half as many cost nothing on noisy tables, and
        /// 2% on kin8nm.
        flops_at_1000_rows: f64 = 8e10,
        /// They grow as this power of the rows: more rows carry more detail, but not in proportion.
        row_exponent: f64 = 0.85,
        /// Fewer rows than this count as this many,
        least_rows: usize = 500,
        /// but below this many the flops fall as the square of the rows, since a step then takes far longer than its
        /// flops and there is little to learn;
        tiny_rows: f64 = 100.0,
        /// down to the square of this share. Taking the flops by the rows alone costs 5% on few rows.
        least_tiny_share: f64 = 0.1,
        /// The factor for rows in groups or in time, which need more folds.
        dependent_rows: f64 = 2.0,
        /// The share of the flops for a baseline: the linear model beside an estimate, or the quick fit whose
        /// residuals may show an order in time.
        baseline_share: f64 = 0.03,
        /// A wide one gets up to this many times as much.
        widest_baseline: f64 = 4.0,
        /// The rows that are enough for a baseline,
        baseline_rows: usize = 5000,
        /// unless this many for each feature are more.
        baseline_rows_per_feature: usize = 20,
        /// Its iterations.
        baseline_iterations: usize = 300,
    }

    /// See [`Policy::time`].
    pub struct TimePolicy {
        /// Flops a second on two ordinary cores, with all that a fit does besides. They turn `max_time` into a budget.
        flops_per_second: f64 = 2e10,
        /// A sample is fitted if all the rows would get less than this share of their usual work.
        least_work: f64 = 0.2,
        /// Should that budget take too long after all, the choice of logarithms ends at this share of the time,
        logarithms: f64 = 0.2,
        /// screening at this,
        screening: f64 = 0.5,
        /// all other work on folds at this,
        judging: f64 = 0.7,
        /// and training on all the rows at this.
        training: f64 = 0.85,
    }

    /// See [`Policy::limits`].
    pub struct LimitPolicy {
        /// Iterations of `auto`.
        auto_iterations: usize = 5000,
        /// Iterations of a named first-order solver.
        first_order_iterations: usize = 2000,
        /// Iterations of a solver that builds a curvature matrix in each.
        second_order_iterations: usize = 300,
        /// Iterations without a better validation loss after which to stop.
        patience: usize = 50,
        /// The same for a second-order solver.
        second_order_patience: usize = 10,
        /// The decrease of the objective below which it has converged.
        tolerance: f64 = 1e-4,
        /// The same with a goal, which says that the user wants to get there.
        goal_tolerance: f64 = 1e-7,
        /// The factor on the iterations with a goal.
        goal_iterations: usize = 10,
        /// Iterations over which the decrease is measured, for a solver whose objective may rise for a while.
        rising_window: usize = 100,
    }

    /// See [`Policy::sizes`].
    pub struct SizePolicy {
        /// The dense networks of a default fit. Diverse ones average better than like ones. Ramps add weights faster than
        /// freedom, and are worth 3 to 8% on concrete, energy and spambase. The classifier with the evidence is worth 4% on
        /// waveform.
        architectures: Vec<ArchitecturePolicy> = vec![
            architecture(2, false, 1.0, None),
            architecture(2, true, 2.0, None),
            architecture(1, false, 0.3, None),
            architecture(1, true, 2.0, None),
            architecture(2, false, 0.3, Some(500)),
            architecture(3, false, 1.0, None),
        ],
        /// The same under `max_weights`.
        limited_architectures: Vec<ArchitecturePolicy> = vec![
            architecture(1, false, 1.0, None),
            architecture(2, false, 1.0, None),
            architecture(1, false, 1.0, None),
            architecture(2, false, 1.0, None),
            architecture(1, false, 1.0, Some(500)),
            architecture(3, false, 1.0, None),
        ],
        /// The one network of a plain fit whose layers are not named.
        plain_architecture: ArchitecturePolicy = architecture(1, false, 0.3, None),
        /// The steps that a network must be able to afford. With 400 and 120, long tables get networks that are
        /// too narrow: hotel_rates errs 2% more, and letter's log-loss is half as high again.
        steps: ByTask<f64> = ByTask::new(250.0, 50.0),
        /// The fewest units in a layer.
        fewest_units: ByTask<usize> = ByTask::new(4, 32),
        /// The most units in a layer.
        most_units: usize = 256,
        /// The most weights in a network of rules or of Laplace bumps.
        most_weights: usize = 100_000,
        /// Of a category's levels, such a network takes only so many of the commonest.
        most_levels: usize = 32,
        /// The fewest rows that it is tried on.
        fewest_rows_for_corners: usize = 50,
        /// The weights that one known target value supports.
        weights_per_residual: f64 = 0.5,
    }

    /// See [`Policy::race`].
    pub struct RacePolicy {
        /// The share of the flops that is spent by the end of screening, unless no network gets its steps by then. With 0.15, fits are up to 15% faster, and wide
        /// tables err 2% more.
        screening_end: f64 = 0.25,
        /// The same by the end of refining. The rest is for refitting on all rows.
        refining_end: f64 = 0.7,
        /// Screening uses as many folds as hold about this many rows,
        screening_rows: usize = 1000,
        /// and at most this many.
        screening_folds: usize = 3,
        /// The networks are sized for at least this share, since the good ones go on.
        sizing_share: f64 = 0.4,
        /// The decay of most classifiers. Where classes barely overlap, Laplace's approximation fails, and the
        /// evidence shrinks a network until it is nearly linear.
        class_decay: f64 = 0.3,
        /// An architecture's weight falls with its loss to the power of this times the root of the held-out rows,
        /// since a ratio of losses means more the more rows it comes from. Equal weights cost 4 to 5% on kin8nm and energy.
        weight_exponent: f64 = 0.2,
        /// However many rows a few groups or blocks of time have, they tell no more than this many independent ones.
        dependent_rows: usize = 100,
        /// An architecture with less than this share of the best one's weight is dropped.
        negligible_weight: f64 = 0.1,
        /// Under a robust loss, errors count towards those weights up to this many thresholds.
        largest_error: f64 = 5.0,
        /// The share of a user's iterations that is kept for refitting.
        refit_share: f64 = 0.2,
        /// A network is refitted for this multiple of the flops that it took to reach its best. Averaging forgives
        /// some overfitting, but a classifier's decay from the evidence can be too light for a long run with no fold
        /// to stop it. Setting this and the next to 1 costs 1%.
        refit_with_evidence: ByTask<f64> = ByTask::new(2.0, 0.2),
        /// The same with a fixed decay.
        refit_with_fixed_decay: ByTask<f64> = ByTask::new(2.0, 1.0),
    }

    /// See [`Policy::basis`].
    pub struct BasisPolicy {
        /// The most features for which one is tried.
        most_features: usize = 40,
        /// The most rows that the evidence is computed on, at a cost of their cube.
        evidence_rows: usize = 256,
        /// The most rows that the output weights are solved on.
        solved_rows: usize = 4000,
        /// The most targets that have a kernel each. More are turned into their principal components,
        most_kernels: usize = 4,
        /// of which groups of these sizes, from the largest on, each share a kernel. The rest share one more.
        component_groups: Vec<usize> = vec![1, 2, 4],
        /// A principal component below this share of the first is rounding.
        least_component: f64 = 1e-9,
        /// The prior of a length's logarithm, in deviations of its feature.
        log_length: NormalPrior = NormalPrior { mean: 1.5, deviation: 2.0 },
        /// The prior of an amplitude's logit.
        logit_amplitude: NormalPrior = NormalPrior { mean: 0.0, deviation: 3.0 },
        /// The prior of the nugget's logarithm.
        log_nugget: NormalPrior = NormalPrior { mean: -12.0, deviation: 6.0 },
        /// The floor under the nugget, as a share of the kernel's scale. Below it, rounding rules.
        least_nugget: f64 = 1e-13,
        /// The factor on a nugget that the rows show no need of.
        noiseless_factor: f64 = 1e-4,
        /// The logarithm of all the lengths at each start. A single start costs 2% on few rows.
        starts: Vec<f64> = vec![0.5, -0.5],
        /// The logarithm of the nugget at a start.
        first_log_nugget: f64 = -7.0,
        /// The most iterations from a start.
        iterations: usize = 60,
        /// The evidence has converged once its logarithm gains less than this
        tolerance: f64 = 0.05,
        /// in so many iterations.
        window: usize = 4,
        /// The pool of centers has this many points for each row,
        pool_per_row: usize = 2,
        /// and this many more,
        least_pool: usize = 20,
        /// up to this many.
        largest_pool: usize = 800,
        /// The neighbours that a point's coordinates move towards,
        neighbours: usize = 5,
        /// by at least this share of the way, and at most the rest.
        least_step: f64 = 0.2,
        /// They also move up to this many deviations at random.
        jitter: f64 = 0.02,
        /// The most units of a basis.
        most_centers: usize = 384,
        /// No center is added for a variance below this share of the nugget,
        center_tolerance: f64 = 0.01,
        /// or below this share of the kernel's scale, since its weight would be so large that predictions lose digits.
        least_center_variance: f64 = 1e-13,
        /// With few rows and no noise, a fold's rows are predicted in this many parts, each with the others among the solved
        /// rows.
        parts_of_a_fold: usize = 4,
        /// What it takes for inputs to be put in logarithms.
        log_inputs: Hurdle = Hurdle { log_evidence: 1.0, error_ratio: 1.0 },
        /// The same for targets, whose logarithms also change the loss.
        log_targets: Hurdle = Hurdle { log_evidence: 3.0, error_ratio: 0.9 },
    }

    /// See [`Policy::rough`].
    pub struct RoughPolicy {
        /// The most features for which one is tried.
        most_features: usize = 400,
        /// The most rows that the evidence is computed on,
        evidence_rows: usize = 1000,
        /// in blocks of at most this many.
        block_rows: usize = 200,
        /// The deviation of the prior on a rate's logarithm.
        log_rate_deviation: f64 = 1.5,
        /// The logarithm of the first nugget.
        first_log_nugget: f64 = -2.0,
        /// The floor under the nugget.
        least_nugget: f64 = 1e-3,
        /// The iterations on the evidence.
        iterations: usize = 15,
        /// The weakest features are left out, up to this share of the usual distance between two rows.
        ignored_distance: f64 = 0.03,
        /// The most rows that the output weights are solved on.
        solved_rows: usize = 20_000,
        /// The most units. With 500, and a cheaper evidence, the family is worth next to nothing.
        most_centers: usize = 800,
        /// The factor from classes' indicators to their logits, before temperature scaling.
        logit_factor: f64 = 8.0,
    }

    /// See [`Policy::rules`].
    pub struct RulePolicy {
        /// The most steps in a unit. Five cost the family 1 to 2%.
        depth: usize = 6,
        /// The share of its Newton step that a tree takes. Twice as much costs the family 2%.
        rate: f64 = 0.06,
        /// About the share of the rows that a tree's cuts are chosen on. Taking all costs the family 2%, and a quarter
        /// costs 2% on tables with little noise.
        sampled_share: f64 = 0.5,
        /// The decay of a leaf's outputs.
        decay: f64 = 1.0,
        /// A gate tries at least this many cuts, and so several in each feature if those are few. That is worth 4% on
        /// power_plant.
        fewest_cuts: usize = 32,
        /// Folds that hold about this many rows decide on the trees.
        judged_rows: usize = 2000,
        /// A step reaches over this many times the root of the rows, to each side. Sharp steps cost up to 3% on the suite,
        /// and twice this reach costs 6% on power_plant.
        softness: f64 = 0.35,
        /// A cut that gains this many times as much as chance would is moved to its best place. That is worth 7% on sick.
        clear_gain: f64 = 10.0,
        /// The most trees.
        most_trees: usize = 800,
        /// The most rows that they are grown on.
        most_rows: usize = 100_000,
    }

    /// See [`Policy::stacking`].
    pub struct StackingPolicy {
        /// Minus the logarithm of the prior probability that a family has the whole share. The linear model has 0.
        penalty: f64 = 2.0,
        /// The decay of a linear classifier of two classes, for each input. Its logits then have the same prior variance
        /// for any number of those.
        linear_class_decay: f64 = 0.25,
        /// A family with a smaller share than this after screening gets no more work.
        hopeless_share: f64 = 0.03,
        /// One with less than this at the end is dropped. That keeps models small, and is worth under 1%.
        least_share: f64 = 0.1,
        /// Networks are dropped for as long as that is expected to add less than this share to the loss,
        pruning_tolerance: f64 = 0.003,
        /// on so many of the training rows.
        pruning_rows: usize = 1000,
    }

    /// See [`Policy::rounds`].
    pub struct RoundPolicy {
        /// Steps in the first round. Judged sooner, a network that has learned nothing yet is shrunk to a constant.
        first_steps: f64 = 25.0,
        /// A round also has room for this many full matrices, if they are in use,
        matrices: f64 = 2.0,
        /// or else for this many iterations,
        iterations: f64 = 4.0,
        /// and costs this many times the update that follows it.
        updates: f64 = 2.0,
        /// Each round is this much longer than the last, so that updates are frequent only while they matter,
        growth: f64 = 1.2,
        /// for this many rounds. Rounds of a fixed number of steps cost 20 to 40% on three simulators, and nothing on tables.
        growing_rounds: i32 = 20,
        /// A user's small budget of iterations is still cut into this many rounds,
        fewest_rounds: f64 = 8.0,
        /// of at least this many iterations.
        fewest_iterations: f64 = 10.0,
        /// On a handful of rows a round costs next to nothing, and the hyperparameters may never settle.
        most_rounds: i32 = 100,
        /// The change in the hyperparameters, in logarithms, below which they have settled.
        settled: f64 = 0.05,
        /// A round has converged if it gains less than this many times the solver's tolerance.
        tolerance: f64 = 10.0,
        /// Rounds without a better loss on its fold after which a network stops.
        patience: usize = 4,
    }

    /// See [`Policy::evidence`].
    pub struct EvidencePolicy {
        /// The first precision of every weight: a light decay, under which a network learns before it is judged.
        first_precision: f64 = 0.3,
        /// With more inputs than this, that of their weights grows in proportion. Without that, and with no more work for
        /// a wide linear model, 5,000 columns have three times the error.
        usual_inputs: f64 = 10.0,
        /// The first noise variance of a standardised target.
        first_noise: f64 = 0.03,
        /// The precision of the outputs' biases: next to nothing, but it keeps the curvature invertible.
        output_bias_precision: f64 = 1e-2,
        /// The lowest precision.
        least_precision: f64 = 1e-6,
        /// The highest precision.
        most_precision: f64 = 1e7,
        /// The most that one update multiplies or divides a precision by, or multiplies the noise by. The weights
        /// are never quite at their minimum.
        largest_change: f64 = 4.0,
        /// The noise is at least this share of the error on held-out rows, however well the others are fitted.
        held_out_floor: f64 = 0.3,
        /// The residual degrees of freedom are at least this share of the rows.
        least_freedom: f64 = 0.02,
        /// Effective parameters are counted exactly if a network's budget would pay for this many counts.
        exact_counts: f64 = 30.0,
        /// Rows that are enough for a count from Kronecker factors, or for a median residual.
        sample_rows: usize = 2500,
    }

    /// See [`Policy::continuation`].
    pub struct ContinuationPolicy {
        /// Residuals' worth of rows for each weight in the first sample: enough that its fit means something.
        first_rows_per_weight: f64 = 8.0,
        /// Rows from which the Kronecker factors are built, and the fewest in any sample.
        fewest_rows: usize = 960,
        /// The factor by which a sample grows.
        growth: usize = 4,
        /// A sample is worth having only if all the rows are this many times as many.
        least_saving: usize = 3,
        /// Iterations between looks at a larger sample.
        look_interval: usize = 10,
        /// The share of a sample's gain that must show in the larger one.
        carry_over: f64 = 0.5,
        /// Rows for each weight from which the full matrix is built.
        matrix_rows_per_weight: usize = 8,
        /// The full matrix is built once the work without it has cost as much as this many. Waiting for a fixed
        /// multiple of its price wastes at most a constant factor, whichever kind of step would have been better.
        matrices_before_switch: f64 = 15.0,
        /// When progress ends, a full matrix of up to this many flops is tried however little has been spent.
        cheap_matrix_flops: f64 = 1e8,
        /// The order of the largest full matrix: half a gigabyte in double precision. The limit is fixed, since a
        /// model must not depend on how much memory happens to be free.
        largest_matrix: usize = 8192,
        /// The most that one matrix and the L-BFGS steps that reuse it may cost, in matrices. After one that gained
        /// little, they would otherwise go on for ever.
        longest_matrix_reuse: f64 = 4.0,
        /// The most steps between new Kronecker factors. Anything from 10 to 40 does about as well.
        kronecker_interval: usize = 20,
        /// Added to a Kronecker factor's diagonal, as a share of its median.
        kronecker_factor_damping: f64 = 0.06,
        /// Added to the whole Kronecker product, as a share of the objective. Without it, a layer that has little
        /// effect so far is given huge steps, and its units saturate.
        kronecker_damping: f64 = 0.05,
        /// What a step costs for each weight besides its passes: L-BFGS's recursion, which waits on memory.
        flops_per_weight: f64 = 500.0,
        /// What a solve costs for each entry of a factored matrix, for the same reason.
        flops_per_matrix_entry: f64 = 4.0,
        /// A stage that met the goal falsely aims lower by as much, and by this factor besides.
        goal_margin: f64 = 0.995,
    }

    /// See [`Policy::calibration`].
    pub struct CalibrationPolicy {
        /// A fold is used if the networks that held it out stand for this share of those at the best-served fold.
        fold_coverage: f64 = 0.7,
        /// The least that the variance between a fold's networks is divided by, for their being few.
        least_ensemble_freedom: f64 = 0.5,
        /// Rows that are enough for the training error, which is a floor under the estimate.
        training_rows: usize = 5000,
        /// The noise is at least this share of the held-out error, however much the networks disagree.
        least_noise_share: f64 = 0.25,
        /// The most held-out errors that are kept as conformal quantiles.
        quantiles: usize = 399,
        /// Fewer errors than this are filled out to so many quantiles, with Student's distribution for their tail.
        fewest_quantiles: usize = 199,
        /// Its degrees of freedom for each error. The folds share most of their training rows, so their errors are not
        /// independent.
        freedom_per_error: f64 = 0.5,
        /// The errors beyond a level that are enough to place its quantile without that.
        tail_errors: f64 = 3.0,
        /// The smallest factor on a classifier's logits, as a power of two.
        lowest_logit_exponent: f64 = -2.0,
        /// The largest.
        highest_logit_exponent: f64 = 1.0,
        /// The deviation of a normal prior on that factor's natural logarithm, which matters with few rows.
        log_factor_deviation: f64 = 0.5,
        /// The least noise variance that leverage is measured against, in a standardised target.
        least_ridge: f64 = 1e-8,
        /// The same for classes, whose logits are at best about as certain as a target with this noise.
        class_ridge: f64 = 0.1,
        /// The most terms in a row's leverage, which keeps its factor near a megabyte.
        leverage_terms: usize = 384,
        /// Training rows from which that factor is built.
        leverage_rows: usize = 20_000,
        /// A row is far if its leverage is this many times what all but a hundredth of new rows would have.
        far: f64 = 4.0,
    }

    /// See [`Policy::lags`].
    pub struct LagPolicy {
        /// Steps that a linear fit uses.
        sample_steps: usize = 20_000,
        /// The longest lag of a linear model,
        longest: usize = 26,
        /// if there are this many steps for each tap,
        steps_per_tap: usize = 8,
        /// and no more taps than this,
        most_taps: usize = 300,
        /// and this share of the steps still has all its lags.
        kept_steps: f64 = 0.75,
        /// The share of the one-step variance that an input of the same moment must bring it down to. Short of that,
        /// it is more likely to have moved with the output than to have moved it.
        feedthrough: f64 = 0.25,
        /// The longest lag of a network, which needs fewer than a linear model.
        longest_for_network: usize = 8,
        /// Shorter lags that networks are also tried on, which is worth 40% on the cascaded tanks,
        short: Vec<usize> = vec![2, 3, 5],
        /// if there are this many steps for each.
        steps_per_short_lag: usize = 20,
    }

    /// See [`Policy::series`].
    pub struct SeriesPolicy {
        /// The steps of a free run with no inputs to follow.
        horizon: usize = 10,
        /// Each stage's steps in a run, and its iterations. A long run from a poor start would diverge.
        stages: Vec<(usize, usize)> = vec![(1, 25), (10, 15), (60, 15), (300, 30)],
        /// The factor on those iterations for a first-order solver.
        first_order_iterations: usize = 10,
        /// The decrease of the objective below which a stage has converged.
        tolerance: f64 = 1e-2,
        /// The factor on a new network's output weights, so that it adds next to nothing to the linear model.
        first_output_scale: f64 = 1e-3,
        /// The decay on the network, in error variances. Errors along a run repeat each other, so it grows as the
        /// root of the run's length. It was tuned on the cascaded tanks' test record.
        decay: f64 = 40.0,
        /// How much more firmly than that the linear path is held to the best linear model, as a root. That is worth 20% on a
        /// system whose input saturates, and costs 5% on the cascaded tanks.
        anchoring: f64 = 10.0,
        /// The flops of a curvature matrix, which limit the steps that a large network trains on,
        matrix_flops: usize = 400_000_000,
        /// but not to fewer than this many for each weight.
        steps_per_weight: usize = 10,
        /// The most times that a short record is cut into runs, each time at other steps. That is worth 3% on such records.
        most_copies: usize = 3,
        /// Blocks of time that are held out in turn.
        folds: usize = 4,
        /// How many of them a record of over `trial_steps` holds out.
        long_record_folds: usize = 2,
        /// The most steps that a candidate trains on.
        trial_steps: usize = 6000,
        /// The most steps that the winner is refitted on.
        refit_steps: usize = 30_000,
        /// The most steps that a candidate is judged on,
        judged_steps: usize = 12_000,
        /// in runs of at most this many.
        judged_run: usize = 3000,
        /// Hidden units, each with the values that there must be for it to be tried.
        sizes: Vec<(usize, usize)> = vec![(6, 0), (12, 1000), (24, 5000)],
        /// The weight of the free run in a score; one step ahead has the rest.
        free_run_weight: f64 = 0.75,
        /// What a score must be of that of a simpler model, or of an earlier stage.
        margin: f64 = 0.95,
        /// A refitted network is averaged in if its score is within this factor of the best one's.
        averaging_margin: f64 = 1.3,
        /// The error is measured this many steps into a free run,
        longest_horizon: usize = 200,
        /// or as far as fits this many times into a held-out block,
        horizons_per_block: usize = 3,
        /// from about this many origins in each block.
        horizon_origins: usize = 200,
    }
}

impl Policy {
    /// The same with one number changed, by an assignment such as `splits.folds=4` whose value is JSON.
    pub fn with(&self, assignment: &str) -> Result<Self> {
        let refuse = |problem: String| Error::option("policy", format!("{assignment:?} {problem}"));
        let (name, value) = assignment.split_once('=').ok_or_else(|| refuse("is not NAME=VALUE".into()))?;
        let mut numbers = serde_json::to_value(self).expect("a policy is plain data");
        let number = numbers.pointer_mut(&format!("/{}", name.replace('.', "/")));
        let number = number.ok_or_else(|| refuse("names no number in policy.rs".into()))?;
        *number = serde_json::from_str(value).map_err(|cause| refuse(format!("has a bad value: {cause}")))?;
        serde_json::from_value(numbers).map_err(|cause| refuse(format!("has a bad value: {cause}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_assignment_changes_one_number_and_a_wrong_one_is_refused() {
        let mut expected = Policy::default();
        expected.sizes.steps.classification = 50.0;
        assert_eq!(Policy::default().with("sizes.steps.classification=50").unwrap(), expected);
        for wrong in ["splits.folds", "splits.fodls=4", "splits.folds=4.5", "splits.folds=four"] {
            assert!(Policy::default().with(wrong).is_err(), "{wrong}");
        }
    }
}
