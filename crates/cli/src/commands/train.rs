//! `marquardt train`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use marquardt::front_end::Output;
use marquardt::{Cancel, Checkpoints, Dataset, Model, NARX, Options, Table, Trainer};

use crate::arguments::FitFlags;
use crate::lags::SeriesFlags;
use crate::output::{self, Destination};
use crate::progress::{Bar, cancel_on_interrupt};
use crate::render::training::Summary;
use crate::saving::ModelFile;
use crate::source::Source;
use crate::wording::in_flags;

/// Train a model on a table, and save it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  marquardt train beams.csv --target deflection
  marquardt train beams.csv --target stress,deflection --ignore notes --test new.csv -o beams.mq
  marquardt train log.csv --target level --lags auto --report level.html")]
pub struct Arguments {
    /// Where to save the model [default: a new file named after the table and target]
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// Also measure the errors on this file
    #[arg(long, value_name = "FILE")]
    test: Option<PathBuf>,
    /// Also write a page that shows the fit, on the test file if there is one
    #[arg(long, value_name = "PAGE.html")]
    report: Option<PathBuf>,
    /// Go on from this model's weights
    #[arg(long, value_name = "MODEL", conflicts_with = "lags")]
    resume: Option<PathBuf>,
    /// Seconds between saves of the best model so far, as MODEL.partial
    #[arg(long, value_name = "SECONDS", default_value_t = 5)]
    checkpoint: u64,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    /// Check the estimate by training afresh on this many folds; 0 never trains afresh for it
    #[arg(long, value_name = "K", help_heading = "Error on new data")]
    folds: Option<usize>,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    series: SeriesFlags,
    #[command(flatten)]
    fit: FitFlags,
}

/// What a run works on.
struct Task {
    data: Dataset<'static>,
    validation: Option<Dataset<'static>>,
    test: Option<Dataset<'static>>,
    options: Options,
    file: ModelFile,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let source = &arguments.source;
    let sequence = arguments.series.sequence.as_ref();
    let table = source.read(sequence)?;
    let options = Options { folds: arguments.folds, ..arguments.fit.options() };
    let (data, options) = source.dataset_and_options(&table, sequence, options)?;
    let task = Task {
        test: source.read_alike(arguments.test.as_ref(), &data)?,
        file: arguments.model_file(&data)?,
        validation: source.read_alike(arguments.fit.validation_file(), &data)?,
        data,
        options,
    };
    let (model, summary) = match arguments.series.narx() {
        Some(narx) => fit_series(arguments, narx, &task, &table)?,
        None => fit_table(arguments, &task)?,
    };
    if let Some(page) = &arguments.report {
        let shown = task.test.as_ref().unwrap_or(&task.data);
        Output::Other.write(page, model.report(shown)?.as_bytes())?;
    }
    summary.print(arguments.json)
}

/// Runs `fit` with a progress bar, checkpoints and Ctrl-C, and saves its model. `advice` says how to go on from one that
/// was interrupted.
fn fit_and_save(
    arguments: &Arguments,
    task: &Task,
    cancel: Cancel,
    advice: &str,
    fit: impl FnOnce(Trainer) -> marquardt::Result<Model>,
) -> Result<(Model, Summary)> {
    let bar = Bar::new();
    let started = Instant::now();
    let save = |model: &Model| {
        if let Err(error) = task.file.save_partial(model) {
            output::notice(format_args!("no checkpoint was saved: {error}"));
        }
    };
    let model = fit(Trainer {
        validation: task.validation.as_ref(),
        checked: task.test.as_ref(),
        announce: Some(&|overview| output::notice(overview.worded(in_flags))),
        checkpoints: Some(Checkpoints { interval: Duration::from_secs(arguments.checkpoint), save: &save }),
        observer: Some(&|progress| bar.show(progress)),
        cancel,
        ..Trainer::default()
    })?;
    let mut summary = Summary::new(&model, started);
    drop(bar);
    summary.path = task.file.save(&model, advice)?;
    Ok((model, summary))
}

fn fit_table(arguments: &Arguments, task: &Task) -> Result<(Model, Summary)> {
    let Task { data, validation, test, options, .. } = task;
    let start = arguments.resume.as_ref().map(Model::load).transpose()?;
    let cancel = cancel_on_interrupt()?;
    let fit = |trainer: Trainer| Trainer { start: start.as_ref(), ..trainer }.fit(data, options);
    let (model, mut summary) =
        fit_and_save(arguments, task, cancel.clone(), "--resume goes on from it", fit)?;
    for other in [test, validation].into_iter().flatten() {
        if let Some(unseen) = model.schema().first_unseen(&other.inputs) {
            output::notice(unseen);
        }
    }
    summary.add_influence(&model.influence(&data.inputs)?);
    summary.add_score("training", "Training error", Some(&model.score(data)?));

    // A fit to a goal does no more than that, but the summary is to have an estimate all the same.
    let mut estimate = model.summary().estimate.clone();
    if estimate.is_none() && arguments.folds.is_none() && options.max_time.is_none() && start.is_none() {
        estimate = Trainer { cancel, ..Trainer::default() }.estimate(data, options).ok();
    }
    summary.add_estimate(&model, estimate.as_ref());
    let test_score = test.as_ref().map(|data| model.score(data)).transpose()?;
    summary.add_score("test", "Test error", test_score.as_ref());
    Ok((model, summary))
}

/// `table` is the whole of the training file.
fn fit_series(arguments: &Arguments, narx: NARX, task: &Task, table: &Table) -> Result<(Model, Summary)> {
    for note in table.notes() {
        output::notice(note);
    }
    let narx = NARX { options: task.options.clone(), ..narx };
    let fit = |trainer: Trainer| trainer.fit_series(&task.data, &narx);
    let (model, mut summary) =
        fit_and_save(arguments, task, cancel_on_interrupt()?, "it can be used as it is", fit)?;
    summary.add_series("training", "Training error", &model, &model.runs(table)?.errors);
    if let Some(series) = model.series() {
        summary.add_series("estimate", "Error on held-out time", &model, &series.errors);
    }
    if let Some(test) = &task.test {
        summary.add_series("test", "Test error", &model, &model.runs(&test.inputs)?.errors);
    }
    Ok((model, summary))
}

impl Arguments {
    /// Where the model will go. All outputs are checked before training, so that no work is lost to a bad
    /// path.
    fn model_file(&self, data: &Dataset) -> Result<ModelFile> {
        let stem = self.source.file.file_stem().unwrap_or_default().to_string_lossy();
        let wanted = format!("{stem}-{}", data.targets.columns()[0].name);
        let inputs = [
            Some(self.source.file.as_path()),
            self.test.as_deref(),
            self.fit.validation_file().map(Path::new),
        ];
        let inputs: Vec<&Path> = inputs.into_iter().flatten().collect();
        let file = ModelFile::new(Destination::new(self.output.as_ref(), &wanted, "mq"), &inputs)?;
        if let Some(page) = &self.report {
            let path = file.destination.path();
            let models = [Some(path.as_path()), self.resume.as_deref()].into_iter().flatten();
            output::check_destination(page, Output::Other, inputs.into_iter().chain(models))?;
        }
        Ok(file)
    }
}
