//! `marquardt train`.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use marquardt::{Checkpoints, Dataset, Model, Options, Stop, Trainer};

use crate::arguments::Recipe;
use crate::progress::{Bar, cancel_on_interrupt};
use crate::source::Source;
use crate::{output, render};

/// Train a model on a table, and save it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  marquardt train beams.csv --target deflection
  marquardt train beams.csv --target stress,deflection --hidden 20,20 --test new.csv -o beams.mq")]
pub struct Arguments {
    /// Where to save the model [default: a new file named after the table and target]
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// Also measure the errors on this file
    #[arg(long, value_name = "FILE")]
    test: Option<PathBuf>,
    /// Go on from this model's weights
    #[arg(long, value_name = "MODEL")]
    resume: Option<PathBuf>,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    /// Seconds between saves of the best model so far, as MODEL.partial
    #[arg(long, value_name = "SECONDS", default_value_t = 10)]
    checkpoint: u64,
    /// Check the estimate by training afresh on this many folds; 0 never trains afresh for it
    #[arg(long, value_name = "K", help_heading = "Error on new data")]
    folds: Option<usize>,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    recipe: Recipe,
}

/// Training was stopped by Ctrl-C.
#[derive(Debug)]
pub struct Interrupted {
    partial: PathBuf,
    advice: String,
}

impl std::fmt::Display for Interrupted {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "interrupted; the best model so far is in {}; {}", self.partial.display(), self.advice)
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let source = &arguments.source;
    let folds = arguments.folds.filter(|&folds| folds > 0);
    let (data, options) = source.read(Options { folds, ..arguments.recipe.options() })?;
    let validation = source.read_alike(arguments.recipe.validation_file(), &data)?;
    let test = source.read_alike(arguments.test.as_ref(), &data)?;
    let start = arguments.resume.as_ref().map(Model::load).transpose()?;
    let path = arguments.destination(&data)?;

    let (bar, started, checkpointed) = (Bar::new(), Instant::now(), AtomicBool::new(false));
    let checkpoint = |model: &Model| match model.save(partial(&path)) {
        Ok(()) => checkpointed.store(true, Ordering::Relaxed),
        Err(error) => output::notice(format_args!("no checkpoint was saved: {error}")),
    };
    let trainer = Trainer {
        validation: validation.as_ref(),
        start: start.as_ref(),
        checked: test.as_ref(),
        announce: Some(&|overview| output::notice(overview)),
        checkpoints: Some(Checkpoints {
            interval: Duration::from_secs(arguments.checkpoint),
            save: &checkpoint,
        }),
        observer: Some(&|progress| bar.show(progress)),
        cancel: cancel_on_interrupt()?,
    };
    let model = trainer.fit(&data, &options)?;
    let (seconds, cancel) = (started.elapsed().as_secs_f64(), trainer.cancel);
    drop(bar);
    save(&model, &path, "--resume goes on from it")?;
    if checkpointed.load(Ordering::Relaxed) {
        std::fs::remove_file(partial(&path))?;
    }

    // A fit that held nothing out is done once more, unless that would break its limit or tell nothing.
    let may_refit = arguments.folds.is_none() && options.max_time.is_none() && start.is_none();
    let refit = || Trainer { cancel, ..Trainer::default() }.estimate(&data, &options).ok();
    let outcome = render::training::Outcome {
        estimate: model.summary().estimate.clone().or_else(|| may_refit.then(refit)?),
        training: model.score(&data)?,
        test: test.as_ref().map(|data| model.score(data)).transpose()?,
        influence: model.influence(&data.inputs.clone().unknown_as_missing(true))?,
        model: &model,
        path: &path,
        seconds,
    };
    if arguments.json { output::print_json(&outcome.json()) } else { output::print(outcome.text()) }
}

fn partial(path: &Path) -> PathBuf {
    path.with_added_extension("partial")
}

/// Saves a model; an interrupted one goes beside `path`, so that it never replaces a finished one.
/// `advice` says how to go on from there.
pub fn save(model: &Model, path: &Path, advice: &str) -> Result<()> {
    if model.training().stop == Stop::Cancelled {
        let partial = partial(path);
        model.save(&partial)?;
        bail!(Interrupted { partial, advice: advice.to_owned() });
    }
    Ok(model.save(path)?)
}

impl Arguments {
    /// Where the model will go: checked before training, so that no work is lost to a bad path.
    fn destination(&self, data: &Dataset) -> Result<PathBuf> {
        let path = self
            .output
            .clone()
            .unwrap_or_else(|| fresh_name(&self.source.file, &data.targets.columns()[0].name));
        let inputs = [
            Some(self.source.file.as_path()),
            self.test.as_deref(),
            self.recipe.validation_file().map(Path::new),
        ];
        for path in [&path, &partial(&path)] {
            output::check_destination(path, inputs.into_iter().flatten())?;
        }
        Ok(path)
    }
}

/// `FILE-TARGET.mq` in the current folder, numbered if that exists.
fn fresh_name(file: &Path, target: &str) -> PathBuf {
    let wanted = format!("{}-{target}", file.file_stem().unwrap_or_default().to_string_lossy());
    let words: Vec<&str> =
        wanted.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect();
    let stem: String = words.join("-").chars().take(60).collect();
    let name = |number| {
        PathBuf::from(if number == 1 { format!("{stem}.mq") } else { format!("{stem}-{number}.mq") })
    };
    (1..).map(name).find(|path| path.symlink_metadata().is_err()).expect("some number is free")
}
