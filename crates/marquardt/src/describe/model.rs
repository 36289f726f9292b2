//! A model in words. A fact is a label and some lines.

use crate::data::{Input, NumericColumn, Targets, Transform};
use crate::message::{Remedy, Wording};
use crate::model::{Estimate, Flag, Model, Network, PermutationImportance, Series, SeriesErrors};
use crate::text::{counted, figure, listed, printable, rounded};

/// What a model is, and how it was trained.
pub fn facts(model: &Model, wording: Wording) -> Vec<(&'static str, String)> {
    let training = model.training();
    let mut facts = vec![("Data", data(model))];
    if let Some(series) = model.series() {
        facts.push(("Lags", lags(model, series)));
    }
    let left_out: Vec<String> =
        model.schema().left_out.iter().map(|(name, reason)| format!("{name} ({reason})")).collect();
    if !left_out.is_empty() {
        facts.push(("Left out", listed(&left_out)));
    }
    if let Some(transforms) = transforms(model, wording) {
        facts.push(("Inputs", transforms));
    }
    facts.extend(networks_and_solver(model));
    facts.push(("Stopped", training.stop.to_string()));
    if let Some(noise) = noise(model) {
        facts.push(("Noise", noise));
    }
    if let Some(count) = model.effective_weights() {
        facts.push(("Effective weights", rounded(count, 3)));
    }
    if let Some(error) = training.gradient_error {
        facts.push(("Gradient", format!("within {error:.1e} of finite differences, relative to its size")));
    }
    facts
}

/// The rows, inputs and targets that it was trained on.
fn data(model: &Model) -> String {
    let schema = model.schema();
    let summary = model.summary();
    let mut targets = printable(&schema.targets.names().join(", "));
    if let Targets::Classes(classes) = &schema.targets {
        targets += &format!(" ({} classes)", classes.labels.len());
    }
    let mut rows = counted(summary.rows + summary.copies, "row");
    if summary.copies > 0 {
        rows += &format!(" ({} distinct)", summary.rows);
    }
    if summary.validation_rows > 0 {
        rows += &format!(" and {} for validation", summary.validation_rows);
    }
    format!("{rows}, {} → {targets}", counted(schema.inputs.len(), "input"))
}

fn networks_and_solver(model: &Model) -> [(&'static str, String); 2] {
    let training = model.training();
    let solver = format!("{}, {}", training.solver, counted(training.iterations(), "iteration"));
    match model.networks() {
        [only] => {
            let alpha = rounded(training.alpha, 2);
            [("Network", format!("{}, alpha {alpha}", network(model, only))), ("Solver", solver)]
        }
        [first, others @ ..] if model.series().is_some() => {
            let networks =
                format!("the mean of {} × {}, plus a linear path", others.len(), network(model, first));
            [("Networks", networks), ("Solver", solver + " in the last stage")]
        }
        _ => {
            let line = |Group { first, count, share }: &Group| {
                format!("{count} × {}, share {}%", network(model, first), rounded(100.0 * share, 2))
            };
            let lines: Vec<String> = groups(model).iter().map(line).collect();
            [("Networks", lines.join("\n")), ("Solver", solver + " for the best network")]
        }
    }
}

fn network(model: &Model, network: &Network) -> String {
    let activation = match network.shape.layers[0].activation {
        Some(activation) => activation.name(),
        None if network.is_dense() => "linear",
        None if network.bases.is_empty() => "rules",
        None => "basis functions",
    };
    let ramps = if has_ramps(model, network) { " with ramps" } else { "" };
    format!("{} {activation}{ramps}, {}", network.sizes(), counted(network.weight_count(), "weight"))
}

/// Whether one of its networks takes ramps.
pub fn has_ramps(model: &Model, network: &Network) -> bool {
    network.feature_count() > model.schema().plain_width()
}

/// The networks of one shape.
pub struct Group<'a> {
    /// The best of them.
    pub first: &'a Network,
    /// How many there are.
    pub count: usize,
    /// Their share of the prediction.
    pub share: f64,
}

/// A model's networks by shape, the largest share first.
pub fn groups(model: &Model) -> Vec<Group<'_>> {
    let mut groups: Vec<Group> = Vec::new();
    for network in model.networks() {
        match groups
            .iter_mut()
            .find(|group| network.is_dense() && group.first.is_dense() && group.first.shape == network.shape)
        {
            Some(group) => {
                group.count += 1;
                group.share += network.share;
            }
            None => groups.push(Group { first: network, count: 1, share: network.share }),
        }
    }
    groups.sort_by(|a, b| b.share.total_cmp(&a.share));
    groups
}

/// The inputs that are taken in logarithms, and those whose outliers are compressed.
pub fn transformed_inputs(model: &Model) -> [Vec<&str>; 2] {
    let mut logged = Vec::new();
    let mut compressed = Vec::new();
    for input in numeric_inputs(model) {
        match input.transform {
            // A column with outliers can have a median of zero too, but is then not all positive.
            Some(Transform::Asinh { center: 0.0, .. }) if input.lowest > 0.0 => {
                logged.push(input.name.as_str())
            }
            Some(_) => compressed.push(input.name.as_str()),
            None => {}
        }
    }
    [logged, compressed]
}

fn transforms(model: &Model, wording: Wording) -> Option<String> {
    let [logged, compressed] = transformed_inputs(model);
    let mut lines = String::new();
    if !logged.is_empty() {
        lines += &format!("in logarithms: {}\n", listed(&logged));
    }
    if model.chose_log_targets() {
        lines += &format!("target in logarithms: {}\n", listed(&model.schema().targets.names()));
    }
    if !compressed.is_empty() {
        lines += &format!("with outliers compressed: {}\n", listed(&compressed));
    }
    if lines.is_empty() {
        return None;
    }
    Some(format!("{lines}to undo this, {}", wording(&Remedy::RawInputs)))
}

fn numeric_inputs(model: &Model) -> impl Iterator<Item = &NumericColumn> {
    model.schema().inputs.iter().filter_map(Input::numeric)
}

fn noise(model: &Model) -> Option<String> {
    let line = |(target, noise): (&NumericColumn, f64)| match target.transform {
        Some(Transform::Log) if !model.chose_log_targets() => {
            format!("{}% of {}", rounded(100.0 * noise, 2), printable(&target.name))
        }
        _ => format!("{} in {}", rounded(noise, 2), printable(&target.name)),
    };
    let lines: Vec<String> =
        model.schema().targets.quantities().iter().zip(model.noise()).map(line).collect();
    if lines.is_empty() { None } else { Some(lines.join("\n")) }
}

/// The error to expect on new data, and how that was found.
pub fn estimate(model: &Model, estimate: Option<&Estimate>, wording: Wording) -> (&'static str, String) {
    const LABEL: &str = "Error on new data";
    let Some(estimate) = estimate else {
        let remedy = wording(&Remedy::CrossValidate);
        return (LABEL, format!("unknown, since no rows were held out; to measure it, {remedy}"));
    };
    let targets = &model.schema().targets;
    let written = |error: &Option<f64>| match error {
        Some(share) if targets.quantities().is_empty() => format!("{:.2}% wrong", 100.0 * share),
        Some(rmse) => format!("RMSE {}", figure(*rmse)),
        None => "unknown".to_owned(),
    };
    let mut text = String::new();
    for ((name, error), linear) in targets.names().into_iter().zip(&estimate.errors).zip(&estimate.linear) {
        text += &format!("{}: {} (a linear model: {})\n", printable(name), written(error), written(linear));
    }
    (LABEL, text + &estimate.to_string())
}

/// The model's own errors on what it held out.
pub fn held_out(model: &Model, wording: Wording) -> (&'static str, String) {
    match model.series() {
        Some(series) => ("Error on held-out time", series_errors(model, &series.errors)),
        None => estimate(model, model.summary().estimate.as_ref(), wording),
    }
}

/// A sentence on how many of `rows` have each flag, by `counts` in the order of [`Flag::ALL`]; `None` if none has any.
pub fn flags(counts: [usize; 4], rows: usize) -> Option<String> {
    let mut parts = Vec::new();
    for (flag, count) in Flag::ALL.into_iter().zip(counts) {
        let reason = match flag {
            Flag::Far => "far from the training rows",
            Flag::Range => "outside the training range",
            Flag::Missing => "with a new category, or a gap where training had none",
            Flag::Empty => "with no inputs",
        };
        if count > 0 {
            parts.push(format!("{count} {reason}"));
        }
    }
    if parts.is_empty() {
        return None;
    }
    let flagged: usize = counts.iter().sum();
    Some(format!("{flagged} of {} cannot be trusted: {}", counted(rows, "prediction"), parts.join(", ")))
}

/// A warning for errors on rows of which this `share` was trained on.
pub fn overlap(share: f64) -> Option<String> {
    match share {
        0.9.. => Some(
            "Training error: the model was trained on these rows, and will do worse on new ones.".to_owned(),
        ),
        0.05.. => Some(format!(
            "Partly training error: the model was trained on about {:.0}% of these rows.",
            100.0 * share
        )),
        _ => None,
    }
}

/// A sentence for each of the first few sets of inputs that depend on each other.
pub fn dependences(influence: &PermutationImportance) -> impl Iterator<Item = String> {
    let sentence = |set: &Vec<String>| {
        format!(
            "{} depend on each other exactly or nearly, so only their joint influence counts",
            listed(set)
        )
    };
    influence.dependent.iter().take(5).map(sentence)
}

fn lags(model: &Model, series: &Series) -> String {
    let line = |lags: &[usize], names: String| match lags {
        [first, _, .., last] if lags.windows(2).all(|pair| pair[0] + 1 == pair[1]) => {
            format!("{first} to {last} of {names}")
        }
        _ => format!("{} of {names}", lags.iter().map(usize::to_string).collect::<Vec<_>>().join(", ")),
    };
    let outputs = line(&series.lags.outputs, listed(&model.schema().targets.names()));
    if series.inputs.is_empty() {
        return outputs;
    }
    let inputs = line(&series.lags.inputs, listed(&series.input_names()));
    format!("{outputs}; {inputs}")
}

/// A series model's errors one step ahead and running free, beside the naive forecast's.
pub fn series_errors(model: &Model, errors: &[SeriesErrors]) -> String {
    let horizon = model.series().and_then(|series| series.horizon);
    let run = horizon.map_or("running free".to_owned(), |steps| format!("running free for {steps} steps"));
    let line = |(name, errors): (&str, &SeriesErrors)| {
        let written = |error: Option<f64>| error.map_or("without bound".to_owned(), figure);
        let one = written(errors.one_step);
        let free = written(errors.free_run);
        let naive_one = written(errors.naive_one_step);
        let naive_free = written(errors.naive_free_run);
        let verdict = match errors.skill() {
            _ if errors.free_run.is_none() => "\nthe free run diverges",
            [true, true] => "",
            [true, false] => "\nno skill running free: it is no better there than repeating the last value",
            [false, true] => "\nno skill one step ahead: it is no better there than repeating the last value",
            [false, false] => "\nno skill: it is no better than repeating the last value",
        };
        format!(
            "{}: RMSE {one} one step ahead (naive: {naive_one}), {free} {run} (naive: {naive_free}){verdict}",
            printable(name)
        )
    };
    model.schema().targets.names().into_iter().zip(errors).map(line).collect::<Vec<_>>().join("\n")
}
