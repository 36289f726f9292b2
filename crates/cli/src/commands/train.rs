//! `marquardt train`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, bail};
use marquardt::{Dataset, Model, Stop, Trainer};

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
    #[command(flatten)]
    source: Source,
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
    let data = arguments.source.read()?;
    let validation = arguments.recipe.validation_file().map(|path| data.read_alike(path)).transpose()?;
    let test = arguments.test.as_ref().map(|path| data.read_alike(path)).transpose()?;
    let start = arguments.resume.as_ref().map(Model::load).transpose()?;
    let path = arguments.destination(&data)?;

    let (bar, started) = (Bar::new(), Instant::now());
    let trainer = Trainer {
        validation: validation.as_ref(),
        start: start.as_ref(),
        observer: Some(&|progress| bar.show(progress)),
        cancel: cancel_on_interrupt()?,
    };
    let model = trainer.fit(&data, &arguments.recipe.options())?;
    let seconds = started.elapsed().as_secs_f64();
    drop(bar);
    save(&model, &path, "--resume goes on from it")?;

    let training = model.score(&data)?;
    let test = test.map(|data| model.score(&data)).transpose()?;
    if arguments.json {
        let mut json = render::model::json(&model);
        json["model"] = path.display().to_string().into();
        json["seconds"] = seconds.into();
        json["training"] = render::score::json(&training);
        json["test"] = test.as_ref().map(render::score::json).into();
        return output::print_json(&json);
    }
    let mut facts = render::model::facts(&model);
    facts.push(("Time", format!("{} s", render::rounded(seconds, 2))));
    facts.push(("Training error", render::score::brief(&training)));
    facts.extend(test.map(|score| ("Test error", render::score::brief(&score))));
    facts.push(("Saved", path.display().to_string()));
    output::print(render::facts(&facts))
}

/// Saves a model; an interrupted one goes beside `path`, so that it never replaces a finished one.
/// `advice` says how to go on from there.
pub fn save(model: &Model, path: &Path, advice: &str) -> Result<()> {
    if model.training().stop == Stop::Cancelled {
        let partial = path.with_added_extension("partial");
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
        if inputs.into_iter().flatten().any(|input| same_file::is_same_file(input, &path).unwrap_or(false)) {
            bail!(
                "{} is one of the input files, and the model would replace it; give -o another name",
                path.display()
            );
        }
        marquardt::check_writable(&path)?;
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
