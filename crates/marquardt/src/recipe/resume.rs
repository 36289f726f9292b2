//! Refuses options that ask for another model than the one to go on from.

use super::ClassicLayout;
use crate::data::Input;
use crate::error::{Error, Result};
use crate::model::{Model, Network};
use crate::options::Options;

pub fn check_resumable(model: &Model, options: &Options) -> Result<()> {
    if model.series().is_some() {
        return Err(Error::option("resume", "a series model cannot be trained further; train it afresh"));
    }
    match first_conflict(model, options) {
        Some((name, kept)) => {
            let problem = format!("the model to go on from has {kept}; ask for the same, or start afresh");
            Err(Error::option(name, problem))
        }
        None => Ok(()),
    }
}

/// The option's name, and what the model has in its place.
fn first_conflict(model: &Model, options: &Options) -> Option<(&'static str, String)> {
    let kept = model.options();
    let schema = model.schema();
    let first = &model.networks()[0];
    let count = model.networks().len();
    if options.hidden_layer_sizes.as_ref().is_some_and(|asked| *asked != first.hidden_sizes()) {
        return Some(("hidden_layer_sizes", first.sizes()));
    }
    if options.activation != kept.activation {
        return Some(("activation", kept.activation.to_string()));
    }
    if options.task.is_some_and(|asked| asked != schema.targets.task()) {
        return Some(("task", schema.targets.task().to_string()));
    }
    if options.n_networks.is_some_and(|asked| asked != count) {
        return Some(("n_networks", count.to_string()));
    }
    if options.max_weights.is_some_and(|most| count > 1 || most < first.weight_count()) {
        return Some((
            "max_weights",
            kept.max_weights.map_or("no limit".to_owned(), |most| most.to_string()),
        ));
    }
    if options.smooth && schema.has_ramps() {
        return Some(("smooth", "ramps, which have corners".to_owned()));
    }
    if options.smooth && model.networks().iter().any(Network::has_corners) {
        return Some(("smooth", "units with corners".to_owned()));
    }
    let has_transforms =
        schema.inputs.iter().filter_map(Input::numeric).any(|input| input.transform.is_some());
    if options.raw_inputs && has_transforms {
        return Some(("raw_inputs", "transformed inputs".to_owned()));
    }
    if options.log_target != kept.log_target {
        return Some(("log_target", kept.log_target.to_string()));
    }
    let asked = ClassicLayout::of(&options.classic).structure();
    ClassicLayout::of(&kept.classic).structure().into_iter().find(|setting| !asked.contains(setting))
}
