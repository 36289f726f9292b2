//! The options that make a table a time series.

use std::str::FromStr;

use crate::arguments::Auto;

#[derive(clap::Args)]
#[command(next_help_heading = "Time series")]
pub struct SeriesFlags {
    /// Predict the targets from their own past: the last N steps, or lags such as 1-3,12
    #[arg(long, value_name = "auto|N|LIST", conflicts_with_all = ["validation", "categorical"])]
    pub lags: Option<Auto<Lags>>,
    /// The same for the inputs, whose lags may include 0 [default: as --lags]
    #[arg(long, value_name = "auto|N|LIST", requires = "lags")]
    pub input_lags: Option<Auto<Lags>>,
    /// The column that tells separate records apart; no lag reaches from one into the next
    #[arg(long, value_name = "COL", requires = "lags", conflicts_with = "group")]
    pub sequence: Option<String>,
}

#[derive(Clone)]
pub struct Lags(pub Vec<usize>);

impl FromStr for Lags {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |text: &str| {
            text.trim()
                .parse::<u16>()
                .map(usize::from)
                .map_err(|_| "give a number of steps, or lags such as 1-3,12")
        };
        if let Ok(count) = number(text) {
            return Ok(Self((count.min(1)..=count).collect()));
        }
        let mut lags = Vec::new();
        for part in text.split(',') {
            let (first, last) = part.split_once('-').or(part.split_once("..")).unwrap_or((part, part));
            let range = number(first)?..=number(last)?;
            if range.is_empty() {
                return Err("a range runs from the shorter lag to the longer, as in 3-5");
            }
            lags.extend(range);
        }
        Ok(Self(lags))
    }
}

impl SeriesFlags {
    /// With default options; `None` if the table is no series.
    pub fn narx(&self) -> Option<marquardt::NARX> {
        let listed = |Auto(lags): &Auto<Lags>| lags.clone().map(|Lags(lags)| lags);
        let lags = listed(self.lags.as_ref()?);
        let input_lags = self.input_lags.as_ref().and_then(listed);
        Some(marquardt::NARX { lags, input_lags, ..Default::default() })
    }
}
