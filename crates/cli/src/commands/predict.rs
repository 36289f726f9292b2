//! `marquardt predict`.

use std::path::PathBuf;

use anyhow::Result;
use marquardt::front_end::{argmax, describe};
use marquardt::model::Flag;
use marquardt::{Model, Reader, Table};

use crate::output::{self, Csv};
use crate::source::{self, Reading};

/// Print a model's predictions as CSV: one row for each row of the file, in order
#[derive(clap::Args)]
pub struct Arguments {
    /// A model that `train` wrote
    model: PathBuf,
    /// A table with the model's input columns, in any order; other columns are ignored
    file: PathBuf,
    /// Copy these columns to the output, such as an identifier
    #[arg(long, value_name = "COLS")]
    keep: Vec<String>,
    /// For numbers, add the ends of an interval that holds the true value with this probability
    #[arg(long, value_name = "LEVEL", num_args = 0..=1, default_missing_value = "0.95")]
    interval: Option<f64>,
    /// For classes, add a column with each one's probability
    #[arg(long)]
    probabilities: bool,
    /// Add the derivative of each target, or each probability, by each numeric input
    #[arg(long)]
    derivatives: bool,
    /// Add a column that says why a row is not to be trusted: range, far, gap or empty
    #[arg(long)]
    flags: bool,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let model = Model::load(&arguments.model)?;
    let reader = Reader { verbatim: arguments.keep.clone(), ..arguments.reading.reader_for(&model) };
    let mut printer =
        Printer { arguments, model: &model, out: Csv::new(), rows: None, flags: [0; 4], unseen: None };
    match model.series() {
        // Each row is predicted from the rows above, so the file cannot be taken in batches.
        Some(_) => printer.print(&source::read(&reader, &arguments.file)?)?,
        None => source::stream(&reader, &arguments.file, |table| printer.print(&table))?,
    }
    printer.out.finish()?;
    printer.unseen.iter().for_each(output::notice);
    if let Some(flags) = describe::flags(printer.flags, printer.rows.unwrap_or(0)) {
        output::notice(flags + if arguments.flags { "" } else { "; --flags marks them" });
    }
    Ok(())
}

struct Printer<'a> {
    arguments: &'a Arguments,
    model: &'a Model,
    out: Csv,
    /// Printed so far; `None` before the header.
    rows: Option<usize>,
    flags: [usize; 4],
    /// A sentence on the first category that training never saw.
    unseen: Option<String>,
}

impl Printer<'_> {
    /// The indices of the inputs that have derivatives.
    fn numeric(&self) -> Vec<usize> {
        let inputs = &self.model.schema().inputs;
        (0..inputs.len())
            .filter(|&index| self.arguments.derivatives && inputs[index].numeric().is_some())
            .collect()
    }

    fn print_header(&mut self, table: &Table) -> Result<()> {
        table.notes().iter().for_each(output::notice);
        let schema = self.model.schema();
        let arguments = self.arguments;
        let targets: Vec<String> = schema.targets.names().into_iter().map(str::to_owned).collect();
        let probabilities: Vec<String> =
            schema.targets.labels().iter().map(|label| format!("P({label})")).collect();
        let shown = if arguments.probabilities { &probabilities[..] } else { &[] };
        self.out.header(table, self.model, shown, arguments.interval.is_some())?;
        let mut names = Vec::new();
        for output in if probabilities.is_empty() { &targets } else { &probabilities } {
            names.extend(
                self.numeric().iter().map(|&input| format!("d({output})/d({})", schema.inputs[input].name())),
            );
        }
        names.extend(arguments.flags.then(|| "flag".to_owned()));
        names.iter().try_for_each(|name| self.out.text(name))?;
        self.out.end_row()
    }

    fn print(&mut self, table: &Table) -> Result<()> {
        let arguments = self.arguments;
        let model = self.model;
        let numeric = self.numeric();
        let intervals = arguments.interval.map(|level| model.intervals(table, level)).transpose()?;
        let prediction =
            intervals.as_ref().map_or_else(|| model.assess(table), |own| Ok(own.prediction.clone()))?;
        let jacobian = arguments.derivatives.then(|| model.jacobian(table)).transpose()?;
        if self.unseen.is_none() && prediction.flags.contains(&Some(Flag::Missing)) {
            self.unseen = model.schema().first_unseen(table);
        }
        if self.rows.is_none() {
            self.print_header(table)?;
        }
        let out = &mut self.out;
        let labels = model.schema().targets.labels();
        for (row, (values, doubt)) in prediction.values.rows().into_iter().zip(&prediction.flags).enumerate()
        {
            let is_empty = *doubt == Some(Flag::Empty);
            table.verbatim().iter().try_for_each(|(_, cells)| out.text(&cells[row]))?;
            if !labels.is_empty() {
                out.text(if is_empty { "" } else { &labels[argmax(values)] })?;
            }
            if labels.is_empty() || arguments.probabilities {
                values.iter().try_for_each(|&value| out.number(value))?;
            }
            if let Some(own) = &intervals {
                out.ends(own.lower.row(row), own.upper.row(row))?;
            }
            for (slopes, output) in
                jacobian.iter().flat_map(|slopes| (0..values.len()).map(move |output| (slopes, output)))
            {
                numeric.iter().try_for_each(|&input| {
                    out.number(if is_empty { f64::NAN } else { slopes[[row, output, input]] })
                })?;
            }
            if arguments.flags {
                out.text(doubt.map_or("", Flag::name))?;
            }
            out.end_row()?;
        }
        self.rows = Some(self.rows.unwrap_or(0) + table.rows());
        self.flags.iter_mut().zip(prediction.flag_counts()).for_each(|(sum, count)| *sum += count);
        Ok(())
    }
}
