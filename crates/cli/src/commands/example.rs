//! `marquardt example`.

use crate::output;

/// Print a made-up table to try things on: the range of a thrown ball
#[derive(clap::Args)]
pub struct Arguments {
    /// How many rows
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
    rows: u32,
    /// Another seed gives other rows, such as for a test
    #[arg(long, value_name = "N", default_value_t)]
    seed: u64,
    /// Print a time series instead: the level of a tank that a pump fills
    #[arg(long)]
    series: bool,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let write = if arguments.series {
        marquardt::front_end::example_series_csv
    } else {
        marquardt::front_end::example_csv
    };
    output::print(write(arguments.rows as usize, arguments.seed))
}
