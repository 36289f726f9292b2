//! The commands, and the training options that several of them share.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::num::NonZeroUsize;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use marquardt::{Activation, ClassWeight, ErrorLoss, Options, Solver, Task};

use crate::classic::{ClassicFlags, SolverFlags};
use crate::commands;

/// Fits small feedforward networks to tables: fast, accurately, and with no tuning.
#[derive(Parser)]
#[command(
    name = "marquardt",
    bin_name = "marquardt",
    version,
    max_term_width = 110,
    after_help = "\
Start here:
  marquardt example > throws.csv
  marquardt train throws.csv --target range_m -o throws.mq
  marquardt predict throws.mq throws.csv

Exit codes: 0 done, 1 failure, 2 wrong usage, 130 interrupted."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Use at most this many threads; results are the same for any number [default: all cores]
    #[arg(long, global = true, value_name = "N", display_order = 100)]
    pub threads: Option<NonZeroUsize>,
}

#[derive(Subcommand)]
pub enum Command {
    Train(Box<commands::train::Arguments>),
    Predict(commands::predict::Arguments),
    Test(commands::test::Arguments),
    Compare(Box<commands::compare::Arguments>),
    Show(commands::show::Arguments),
    Forecast(commands::forecast::Arguments),
    Export(commands::export::Arguments),
    Report(commands::report::Arguments),
    Example(commands::example::Arguments),
    Completions(commands::completions::Arguments),
    /// 1989: train the classifier that opt.daX describes on clas.daX, and save it as opt.oX
    Opt(commands::opt::Training),
    /// 1989: as opt, with no hidden layer
    #[command(name = "opt_l")]
    OptLinear(commands::opt::Training),
    Optest(commands::opt::Testing),
    Wread(commands::opt::Listing),
}

/// A value, or `auto` to leave the choice to the library.
#[derive(Clone)]
pub struct Auto<T>(pub Option<T>);

impl<T: FromStr> FromStr for Auto<T> {
    type Err = T::Err;

    fn from_str(text: &str) -> Result<Self, T::Err> {
        Ok(Self(if text == "auto" { None } else { Some(text.parse()?) }))
    }
}

/// The sizes of the hidden layers.
#[derive(Clone)]
pub struct Layers(pub Vec<usize>);

impl FromStr for Layers {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text == "none" {
            return Ok(Self(Vec::new()));
        }
        let sizes = text.split(',').map(|size| size.trim().parse());
        sizes.collect::<Result<_, _>>().map(Self).map_err(|_| "give sizes such as 30 or 30,30, or none")
    }
}

/// Reads `balanced` or `LABEL=WEIGHT,...`. The library checks the labels and the weights' range.
fn class_weight(text: &str) -> Result<ClassWeight, &'static str> {
    if text == "balanced" {
        return Ok(ClassWeight::Balanced);
    }
    let mut given = BTreeMap::new();
    for pair in text.split(',') {
        // From the right, since a label such as "<=50" may hold the sign too.
        let (label, weight) = pair
            .rsplit_once('=')
            .and_then(|(label, weight)| Some((label.trim(), weight.trim().parse().ok()?)))
            .ok_or("give balanced, or weights such as faulty=10,good=1")?;
        if given.insert(label.to_owned(), weight).is_some() {
            return Err("give each label once");
        }
    }
    Ok(ClassWeight::Given(given))
}

/// Accepts the names of `choices`, and lists them in the help.
pub fn one_of<T>(choices: impl IntoIterator<Item = impl Display>) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = marquardt::Error> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(choices.into_iter().map(|choice| choice.to_string()))
        .try_map(|name| name.parse::<T>())
}

/// Accepts a solver's name, or `auto`.
pub fn any_solver() -> impl TypedValueParser<Value = Auto<Solver>> {
    one_of(Solver::ALL.iter().map(|solver| solver.name()).chain(["auto"]))
}

/// Which network to train, and how.
#[derive(Args)]
#[command(next_help_heading = "Network")]
pub struct FitFlags {
    /// Units in each hidden layer, such as 30,30; none for a linear model
    #[arg(long, value_name = "SIZES", default_value = "auto")]
    hidden: Auto<Layers>,
    /// How many networks to average
    #[arg(long, value_name = "auto|N", default_value = "auto")]
    networks: Auto<usize>,
    /// Give the best single network that has at most this many weights
    #[arg(long, value_name = "N")]
    max_weights: Option<usize>,
    /// Give a model whose derivatives are continuous
    #[arg(long)]
    smooth: bool,
    /// Never take columns in logarithms unasked, or compress the inputs' extreme outliers
    #[arg(long)]
    raw_inputs: bool,
    /// The optimizer
    #[arg(long, value_name = "NAME", default_value = "auto", value_parser = any_solver())]
    solver: Auto<Solver>,
    #[command(flatten)]
    shared: SharedFitFlags,
}

/// The settings that hold for any size of network and any solver.
#[derive(Args)]
#[command(next_help_heading = "Network")]
pub struct SharedFitFlags {
    /// Predict numbers or classes [default: as the target suggests]
    #[arg(long, value_parser = one_of::<Task>(Task::ALL))]
    task: Option<Task>,
    /// The hidden units' activation
    #[arg(long, value_name = "NAME", default_value_t, value_parser = one_of::<Activation>(Activation::ALL))]
    activation: Activation,
    /// Fit the targets' logarithms, so that predictions are positive and errors relative
    #[arg(long)]
    log_target: bool,
    /// How errors in numbers are counted; huber resists outliers
    #[arg(long, value_name = "NAME", default_value_t, value_parser = one_of::<ErrorLoss>(ErrorLoss::ALL))]
    loss: ErrorLoss,
    /// Weight decay on the standardised data; auto sets it from the evidence
    #[arg(long, default_value = "auto", allow_negative_numbers = true)]
    alpha: Auto<f64>,
    /// Factors on the rows of each class; balanced makes all classes count alike
    #[arg(long, value_name = "balanced|LABEL=W,...", value_parser = class_weight, allow_hyphen_values = true)]
    class_weight: Option<ClassWeight>,
    /// The seed of the starting weights and of any split
    #[arg(long, value_name = "N", default_value_t)]
    seed: u64,
    /// Stop at this training loss: mean squared error in the target's units, or mean log-loss
    #[arg(long, value_name = "LOSS", help_heading = "Stopping", allow_negative_numbers = true)]
    goal: Option<f64>,
    /// Stop after this many iterations [default: by solver]
    #[arg(long, value_name = "N", help_heading = "Stopping")]
    max_iter: Option<usize>,
    /// Stop after this many seconds
    #[arg(long, value_name = "SECONDS", help_heading = "Stopping", allow_negative_numbers = true)]
    max_time: Option<f64>,
    /// Do this many times the usual work, for a better model or a quicker one
    #[arg(long, value_name = "FACTOR", help_heading = "Stopping", allow_negative_numbers = true)]
    effort: Option<f64>,
    /// Stop once ten iterations gain less than this share; 0 never does
    #[arg(long, value_name = "SHARE", help_heading = "Stopping", allow_negative_numbers = true)]
    tol: Option<f64>,
    /// Stop when the loss on a share of the rows, or on another file, no longer improves
    #[arg(long, value_name = "FRACTION|FILE", help_heading = "Stopping")]
    validation: Option<String>,
    /// Iterations to wait for a better validation loss [default: by solver]
    #[arg(long, value_name = "N", help_heading = "Stopping")]
    patience: Option<usize>,
    #[command(flatten)]
    settings: SolverFlags,
    #[command(flatten)]
    classic: ClassicFlags,
}

impl FitFlags {
    pub fn options(&self) -> Options {
        Options {
            hidden_layer_sizes: self.hidden.0.clone().map(|layers| layers.0),
            n_networks: self.networks.0,
            max_weights: self.max_weights,
            smooth: self.smooth,
            raw_inputs: self.raw_inputs,
            solver: self.solver.0,
            ..self.shared.options()
        }
    }

    pub fn validation_file(&self) -> Option<&str> {
        self.shared.validation_file()
    }
}

impl SharedFitFlags {
    pub fn options(&self) -> Options {
        Options {
            task: self.task,
            activation: self.activation,
            log_target: self.log_target,
            loss: self.loss,
            alpha: self.alpha.0,
            class_weight: self.class_weight.clone(),
            goal: self.goal,
            max_iter: self.max_iter,
            max_time: self.max_time,
            effort: self.effort,
            tol: self.tol,
            validation_fraction: self.validation.as_ref().and_then(|text| text.parse().ok()),
            patience: self.patience,
            seed: self.seed,
            settings: self.settings.settings(),
            classic: self.classic.classic(),
            ..Options::default()
        }
    }

    pub fn validation_file(&self) -> Option<&str> {
        self.validation.as_deref().filter(|text| text.parse::<f64>().is_err())
    }
}
