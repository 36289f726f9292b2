//! The flags for the papers' solvers and programs.

use clap::Args;
use marquardt::optimize::Settings;
use marquardt::{Activation, Classic, Coding};

use crate::arguments::one_of;

#[derive(Args)]
#[command(next_help_heading = "Particular solvers")]
pub struct SolverFlags {
    /// The share of the last step that steepest-descent and incremental-descent repeat
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true)]
    momentum: Option<f64>,
    /// The step length of incremental-descent
    #[arg(long, value_name = "RATE", allow_negative_numbers = true)]
    learning_rate: Option<f64>,
    /// The multiple of the identity from which incremental-levenberg's inverse starts
    #[arg(long, value_name = "FACTOR", allow_negative_numbers = true)]
    p0: Option<f64>,
    /// The first forgetting factor of incremental-levenberg
    #[arg(long, value_name = "FACTOR", allow_negative_numbers = true)]
    forgetting_factor: Option<f64>,
    /// The first damping of the Levenberg and Marquardt solvers, and of scg
    #[arg(long, value_name = "LAMBDA", allow_negative_numbers = true)]
    damping: Option<f64>,
}

impl SolverFlags {
    pub fn settings(&self) -> Settings {
        let Self { momentum, learning_rate, p0, forgetting_factor, damping } = *self;
        Settings { momentum, learning_rate, p0, forgetting_factor, damping }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Classic networks")]
pub struct ClassicFlags {
    /// Make the outputs logistic, and map each target's range onto 0.2 to 0.8
    #[arg(long, value_name = "NAME")]
    #[arg(value_parser = one_of::<Activation>([Activation::Logistic, Activation::HalfLogistic]))]
    output_activation: Option<Activation>,
    /// How the outputs stand for classes; one-output is scored by the 40-20-40 rule
    #[arg(long, value_name = "NAME", default_value_t, value_parser = one_of::<Coding>(Coding::ALL))]
    class_coding: Coding,
    /// Give the network its inputs and target quantities as they are
    #[arg(long)]
    unscaled: bool,
    /// Leave out the biases of every layer but the first
    #[arg(long)]
    first_biases_only: bool,
    /// Start every weight uniformly within ± this
    #[arg(long, value_name = "RANGE", allow_negative_numbers = true)]
    start_range: Option<f64>,
    /// Divide that range by √n for a unit with n incoming weights
    #[arg(long)]
    start_by_fan_in: bool,
    /// Stop once every training row is classified correctly
    #[arg(long)]
    until_correct: bool,
    /// Stop once the gradient, summed over the rows, has at most this norm
    #[arg(long, value_name = "NORM", allow_negative_numbers = true)]
    gradient_tol: Option<f64>,
    /// Compare the gradient at the start with finite differences
    #[arg(long)]
    check_gradient: bool,
}

impl ClassicFlags {
    pub fn classic(&self) -> Classic {
        Classic {
            output_activation: self.output_activation,
            class_coding: self.class_coding,
            unscaled: self.unscaled,
            first_biases_only: self.first_biases_only,
            start_range: self.start_range,
            start_by_fan_in: self.start_by_fan_in,
            until_correct: self.until_correct,
            gradient_tol: self.gradient_tol,
            check_gradient: self.check_gradient,
        }
    }
}
