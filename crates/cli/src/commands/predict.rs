//! `marquardt predict`.

use std::path::PathBuf;

use anyhow::Result;
use marquardt::front_end::{argmax, describe};
use marquardt::model::Flag;
use marquardt::ndarray::{ArrayView1, ArrayView2, Axis};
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
    let mut printer = Printer::new(arguments, &model);
    match model.series() {
        // Each row is predicted from the rows above, so the file cannot be taken in batches.
        Some(_) => printer.print(&source::read(&reader, &arguments.file)?)?,
        None => source::stream(&reader, &arguments.file, |table| printer.print(&table))?,
    }
    printer.finish()
}

struct Printer<'a> {
    arguments: &'a Arguments,
    model: &'a Model,
    out: Csv,
    /// The indices of the inputs that have derivatives.
    numeric_inputs: Vec<usize>,
    has_header: bool,
    /// The rows printed so far, and how many of them have each flag.
    rows: usize,
    flag_counts: [usize; 4],
    /// A sentence on the first category that training never saw.
    unseen: Option<String>,
}

impl<'a> Printer<'a> {
    fn new(arguments: &'a Arguments, model: &'a Model) -> Self {
        let inputs = &model.schema().inputs;
        let numeric_inputs = (0..inputs.len()).filter(|&index| inputs[index].numeric().is_some()).collect();
        Self {
            arguments,
            model,
            out: Csv::new(),
            numeric_inputs,
            has_header: false,
            rows: 0,
            flag_counts: [0; 4],
            unseen: None,
        }
    }

    fn print_header(&mut self, table: &Table) -> Result<()> {
        for note in table.notes() {
            output::notice(note);
        }
        let schema = self.model.schema();
        let arguments = self.arguments;
        let targets: Vec<String> = schema.targets.names().into_iter().map(str::to_owned).collect();
        let probabilities: Vec<String> =
            schema.targets.labels().iter().map(|label| format!("P({label})")).collect();
        let shown = if arguments.probabilities { &probabilities[..] } else { &[] };
        self.out.header(table, self.model, shown, arguments.interval.is_some())?;
        if arguments.derivatives {
            let outputs = if probabilities.is_empty() { &targets } else { &probabilities };
            for output in outputs {
                for &input in &self.numeric_inputs {
                    self.out.text(&format!("d({output})/d({})", schema.inputs[input].name()))?;
                }
            }
        }
        if arguments.flags {
            self.out.text("flag")?;
        }
        self.out.end_row()
    }

    /// Prints one batch of rows.
    fn print(&mut self, table: &Table) -> Result<()> {
        let arguments = self.arguments;
        let model = self.model;
        let intervals = arguments.interval.map(|level| model.intervals(table, level)).transpose()?;
        let prediction = match &intervals {
            Some(intervals) => intervals.prediction.clone(),
            None => model.assess(table)?,
        };
        let jacobian = if arguments.derivatives { Some(model.jacobian(table)?) } else { None };
        if self.unseen.is_none() && prediction.flags.contains(&Some(Flag::Missing)) {
            self.unseen = model.schema().first_unseen(table);
        }
        if !self.has_header {
            self.print_header(table)?;
            self.has_header = true;
        }
        for (row, (values, flag)) in prediction.values.rows().into_iter().zip(&prediction.flags).enumerate() {
            let is_empty = *flag == Some(Flag::Empty);
            for (_, cells) in table.verbatim() {
                self.out.text(&cells[row])?;
            }
            self.print_answer(values, is_empty)?;
            if let Some(intervals) = &intervals {
                self.out.ends(intervals.lower.row(row), intervals.upper.row(row))?;
            }
            if let Some(jacobian) = &jacobian {
                self.print_derivatives(jacobian.index_axis(Axis(0), row), is_empty)?;
            }
            if arguments.flags {
                self.out.text(flag.map_or("", Flag::name))?;
            }
            self.out.end_row()?;
        }
        self.rows += table.rows();
        for (total, count) in self.flag_counts.iter_mut().zip(prediction.flag_counts()) {
            *total += count;
        }
        Ok(())
    }

    /// A row's numbers; or its class, and the probabilities if they are asked for.
    fn print_answer(&mut self, values: ArrayView1<f64>, is_empty: bool) -> Result<()> {
        let labels = self.model.schema().targets.labels();
        if labels.is_empty() {
            return self.out.numbers(values);
        }
        self.out.text(if is_empty { "" } else { &labels[argmax(values)] })?;
        if self.arguments.probabilities {
            self.out.numbers(values)?;
        }
        Ok(())
    }

    /// `derivatives` are those of one row: outputs by inputs.
    fn print_derivatives(&mut self, derivatives: ArrayView2<f64>, is_empty: bool) -> Result<()> {
        for of_output in derivatives.rows() {
            for &input in &self.numeric_inputs {
                self.out.number(if is_empty { f64::NAN } else { of_output[input] })?;
            }
        }
        Ok(())
    }

    /// Ends the output, and tells of any rows that are not to be trusted.
    fn finish(self) -> Result<()> {
        self.out.finish()?;
        if let Some(unseen) = self.unseen {
            output::notice(unseen);
        }
        if let Some(sentence) = describe::flags(self.flag_counts, self.rows) {
            let hint = if self.arguments.flags { "" } else { "; --flags marks them" };
            output::notice(sentence + hint);
        }
        Ok(())
    }
}
