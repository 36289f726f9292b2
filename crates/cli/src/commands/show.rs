//! `marquardt show`.

use std::path::PathBuf;

use marquardt::Model;
use marquardt::export::layers_json;
use marquardt::front_end::describe;

use crate::output;
use crate::render::model as render;
use crate::wording::in_flags;

/// Describe a model: its columns, its networks and how they were trained
#[derive(clap::Args)]
pub struct Arguments {
    /// A model that `train` wrote
    model: PathBuf,
    /// Also list the weights, in the units of the raw columns
    #[arg(long)]
    weights: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let model = Model::load(&arguments.model)?;
    if arguments.json {
        let mut json = render::json(&model);
        // These three are shown as the file has them.
        let mut description: serde_json::Value = serde_json::from_str(&model.description())?;
        json["columns"] = description["schema"].take();
        json["options"] = description["options"].take();
        json["history"] = description["networks"][0]["training"]["history"].take();
        if arguments.weights {
            json["weights"] = model.networks().iter().map(|network| layers_json(&model, network)).collect();
        }
        return output::print_json(&json);
    }
    let weights = if arguments.weights { render::weights(&model) } else { String::new() };
    let mut facts = describe::facts(&model, in_flags);
    facts.push(describe::held_out(&model, in_flags));
    output::print(format_args!("{}\n{}{weights}", crate::render::facts(&facts), render::columns(&model)))
}
