//! The programs of 1989: `opt`, `opt_l`, `optest` and `wread`. Their files are in the current folder.

use anyhow::Result;
use clap::builder::TypedValueParser;
use clap::{ArgAction, Args, value_parser};
use marquardt::front_end::Output;
use marquardt::opt::{Specification, Trained};
use marquardt::{Progress, Score, Trainer};

use crate::output::Destination;
use crate::progress::cancel_on_interrupt;
use crate::saving::ModelFile;
use crate::{output, render};

/// The names that the command also answers to.
pub const PROGRAMS: [&str; 4] = ["opt", "opt_l", "optest", "wread"];

#[derive(Args)]
pub struct Training {
    /// The number in the files' names, from 0 to 99
    #[arg(value_parser = label())]
    x: u8,
    /// 1 to go on from opt.oX, 0 to start from random weights
    #[arg(value_name = "CONTINUE", value_parser = switch(), action = ArgAction::Set)]
    resume: bool,
    /// 1 to print the criterion after each iteration, else 0
    #[arg(value_parser = switch(), action = ArgAction::Set)]
    print: bool,
}

/// 1989: test opt.oX on clas.daY, and write the results to test.Y
#[derive(Args)]
pub struct Testing {
    /// The number of the network
    #[arg(value_parser = label())]
    x: u8,
    /// The number of the samples
    #[arg(value_parser = label())]
    y: u8,
}

/// 1989: write the weights of opt.oX as text to wread.oX
#[derive(Args)]
pub struct Listing {
    /// The number of the network
    #[arg(value_parser = label())]
    x: u8,
}

fn label() -> impl TypedValueParser<Value = u8> {
    value_parser!(u8).range(0..=99)
}

fn switch() -> impl TypedValueParser<Value = bool> {
    value_parser!(u8).range(0..=1).map(|digit| digit == 1)
}

pub fn train(&Training { x, resume, print }: &Training, linear: bool) -> Result<()> {
    let specification = Specification::read(&format!("opt.da{x}"), linear)?;
    let samples = specification.samples(&format!("clas.da{x}"))?;
    let path = format!("opt.o{x}");
    let start = if resume {
        let Trained(model) = Trained::load(&path)?;
        specification.check_start(&model)?;
        Some(model)
    } else {
        None
    };
    let file = ModelFile::new(Destination::Given(path.clone().into()), &[])?;
    let report = |Progress { state, .. }: &Progress| {
        if print && state.iteration > 0 {
            // The weights are worth having even if nobody reads these to the end.
            let criterion = specification.criterion(state.loss, samples.inputs.rows());
            let _ = output::print(format_args!("{criterion:.4}\n"));
        }
    };
    let trainer = Trainer {
        start: start.as_ref(),
        observer: Some(&report),
        cancel: cancel_on_interrupt()?,
        ..Trainer::default()
    };
    let advice = format!("to go on from it, rename it to {path} and give 1 for CONTINUE");
    let model = trainer.fit(&samples, &specification.options())?;
    file.save(&model, &advice)?;
    Ok(())
}

pub fn test(&Testing { x, y }: &Testing) -> Result<()> {
    let trained = Trained::load(&format!("opt.o{x}"))?;
    let samples = trained.samples(&format!("clas.da{y}"))?;
    let Trained(model) = trained;
    let Score::Classes(score) = model.score(&samples)? else {
        anyhow::bail!("opt.o{x} is not a classifier; train it again");
    };
    write(&format!("test.{y}"), render::opt::results(&score, model.training().iterations()))
}

pub fn list(&Listing { x }: &Listing) -> Result<()> {
    let trained = Trained::load(&format!("opt.o{x}"))?;
    write(&format!("wread.o{x}"), render::opt::weights(&trained))
}

fn write(path: &str, text: String) -> Result<()> {
    Ok(Output::Other.write(path, text.as_bytes())?)
}
