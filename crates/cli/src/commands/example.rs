//! `marquardt example`.

use crate::output;

/// Print a made-up table to try things on: the range of a thrown ball
#[derive(clap::Args)]
pub struct Arguments {
    /// How many rows
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
    rows: u32,
    /// Another seed gives other throws, such as for a test
    #[arg(long, value_name = "N", default_value_t)]
    seed: u64,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    output::print(marquardt::example_csv(arguments.rows as usize, arguments.seed))
}
