//! A model in words, as summaries and reports give it. A fact is a label and some lines.

use crate::compare::{Comparison, Trial};
use crate::data::{Input, NumericColumn, Targets, Task, Transform};
use crate::message::{Remedy, Wording};
use crate::model::{Estimate, Flag, Model, Network, PermutationImportance, Series, SeriesErrors};
use crate::text::{counted, figure, listed, printable, rounded};

/// What a model is, and how it was trained.
pub fn facts(model: &Model, wording: Wording) -> Vec<(&'static str, String)> {
    let schema = model.schema();
    let summary = model.summary();
    let training = model.training();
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
    let mut facts = vec![("Data", format!("{rows}, {} → {targets}", counted(schema.inputs.len(), "input")))];
    facts.extend(model.series().map(|series| ("Lags", lags(model, series))));
    let left_out: Vec<String> =
        schema.left_out.iter().map(|(name, reason)| format!("{name} ({reason})")).collect();
    facts.extend((!left_out.is_empty()).then(|| ("Left out", listed(&left_out))));
    facts.extend(transforms(model, wording).map(|text| ("Inputs", text)));
    let solver = format!("{}, {}", training.solver, counted(training.iterations(), "iteration"));
    match model.networks() {
        [only] => {
            let alpha = rounded(training.alpha, 2);
            facts.extend([
                ("Network", format!("{}, alpha {alpha}", network(model, only))),
                ("Solver", solver),
            ]);
        }
        [first, others @ ..] if model.series().is_some() => {
            let networks =
                format!("the mean of {} × {}, plus a linear path", others.len(), network(model, first));
            facts.extend([("Networks", networks), ("Solver", solver + " in the last stage")]);
        }
        _ => {
            let line = |Group { first, count, share }: &Group| {
                format!("{count} × {}, share {}%", network(model, first), rounded(100.0 * share, 2))
            };
            facts.push(("Networks", groups(model).iter().map(line).collect::<Vec<_>>().join("\n")));
            facts.push(("Solver", solver + " for the best network"));
        }
    }
    facts.push(("Stopped", training.stop.to_string()));
    facts.extend(noise(model).map(|text| ("Noise", text)));
    let effective = |count| ("Effective weights", rounded(count, 3));
    facts.extend(model.effective_weights().map(effective));
    let checked =
        |error| ("Gradient", format!("within {error:.1e} of finite differences, relative to its size"));
    facts.extend(training.gradient_error.map(checked));
    facts
}

fn network(model: &Model, network: &Network) -> String {
    let activation = network.shape.layers[0].activation.map_or("linear", |activation| activation.name());
    let ramps = if has_ramps(model, network) { " with ramps" } else { "" };
    format!("{} {activation}{ramps}, {}", network.shape, counted(network.weights.len(), "weight"))
}

/// Whether one of its networks takes ramps.
pub fn has_ramps(model: &Model, network: &Network) -> bool {
    network.shape.inputs() > model.schema().plain_width()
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
        match groups.iter_mut().find(|group| group.first.shape == network.shape) {
            Some(group) => (group.count, group.share) = (group.count + 1, group.share + network.share),
            None => groups.push(Group { first: network, count: 1, share: network.share }),
        }
    }
    groups.sort_by(|a, b| b.share.total_cmp(&a.share));
    groups
}

/// The inputs that are taken in logarithms, and those whose outliers are compressed.
pub fn transformed_inputs(model: &Model) -> [Vec<&str>; 2] {
    let (logged, wild): (Vec<&NumericColumn>, _) = numeric_inputs(model)
        .filter(|input| input.transform.is_some())
        // A column with wild values can have a median of zero too, but is then not all positive.
        .partition(|input| {
            matches!(input.transform, Some(Transform::Asinh { center: 0.0, .. })) && input.lowest > 0.0
        });
    [logged, wild].map(|inputs| inputs.iter().map(|input| input.name.as_str()).collect())
}

fn transforms(model: &Model, wording: Wording) -> Option<String> {
    let line = |(what, names): (&str, Vec<&str>)| format!("{what}: {}\n", listed(&names));
    let kinds = ["in logarithms", "with outliers compressed"].into_iter().zip(transformed_inputs(model));
    let lines: String = kinds.filter(|(_, names)| !names.is_empty()).map(line).collect();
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
        Some(Transform::Log) => format!("{}% of {}", rounded(100.0 * noise, 2), printable(&target.name)),
        _ => format!("{} in {}", rounded(noise, 2), printable(&target.name)),
    };
    let lines: Vec<String> =
        model.schema().targets.quantities().iter().zip(model.noise()).map(line).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

/// The error to expect on new data, and how that was found.
pub fn estimate(model: &Model, estimate: Option<&Estimate>, wording: Wording) -> (&'static str, String) {
    let targets = &model.schema().targets;
    let error = |error: &Option<f64>| match error {
        Some(share) if targets.quantities().is_empty() => format!("{:.2}% wrong", 100.0 * share),
        Some(rmse) => format!("RMSE {}", figure(*rmse)),
        None => "unknown".to_owned(),
    };
    let lines = |estimate: &Estimate| {
        let figures = targets.names().into_iter().zip(&estimate.errors).zip(&estimate.linear);
        let line = |((name, own), linear)| {
            format!("{}: {} (a linear model: {})\n", printable(name), error(own), error(linear))
        };
        figures.map(line).collect::<String>() + &estimate.to_string()
    };
    let unknown = || {
        format!("unknown, since no rows were held out; to measure it, {}", wording(&Remedy::CrossValidate))
    };
    ("Error on new data", estimate.map_or_else(unknown, lines))
}

/// The model's own errors on what it held out.
pub fn held_out(model: &Model, wording: Wording) -> (&'static str, String) {
    let of_series = |series: &Series| ("Error on held-out time", series_errors(model, &series.errors));
    model.series().map_or_else(|| estimate(model, model.summary().estimate.as_ref(), wording), of_series)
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
        format!("{} depend exactly on each other, so only their joint influence counts", listed(set))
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
    let inputs = (!series.inputs.is_empty())
        .then(|| format!("; {}", line(&series.lags.inputs, listed(&series.input_names()))));
    line(&series.lags.outputs, listed(&model.schema().targets.names())) + &inputs.unwrap_or_default()
}

/// A series model's errors one step ahead and running free, beside the naive forecast's.
pub fn series_errors(model: &Model, errors: &[SeriesErrors]) -> String {
    let horizon = model.series().and_then(|series| series.horizon);
    let run = horizon.map_or("running free".to_owned(), |steps| format!("running free for {steps} steps"));
    let line = |(name, errors): (&str, &SeriesErrors)| {
        let [one, free, naive_one, naive_free] =
            [errors.one_step, errors.free_run, errors.naive_one_step, errors.naive_free_run]
                .map(|error| error.map_or("without bound".to_owned(), figure));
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

/// A comparison as a header and a row for each trial. A column with nothing in it is left out.
pub fn comparison(Comparison { trials, .. }: &Comparison) -> Vec<Vec<String>> {
    let mut columns =
        columns(trials.iter().flat_map(|trial| &trial.runs).any(|run| run.task == Task::Classify));
    columns.retain(|(_, value, _)| trials.iter().any(|trial| value(trial).is_some()));
    let header =
        ["Solver", "Hidden"].into_iter().chain(columns.iter().map(|column| column.0)).map(str::to_owned);
    let row = |trial: &Trial| {
        let cells = columns.iter().map(|(_, value, write)| value(trial).map_or("-".to_owned(), write));
        [trial.solver.to_owned(), hidden(trial)].into_iter().chain(cells).collect()
    };
    [header.collect()].into_iter().chain(trials.iter().map(row)).collect()
}

/// Its solver and network.
pub fn trial(trial: &Trial) -> String {
    format!("{}, hidden {}", trial.solver, hidden(trial))
}

/// A heading, a trial's figure, and how to write it.
type Column = (&'static str, fn(&Trial) -> Option<f64>, fn(f64) -> String);

fn columns(classifies: bool) -> Vec<Column> {
    let (training, test, score): (_, _, fn(f64) -> String) = if classifies {
        ("Training accuracy", "Test accuracy", |share| format!("{:.2}%", 100.0 * share))
    } else {
        ("Training RMSE", "Test RMSE", figure)
    };
    vec![
        ("Seconds", |trial| trial.seconds, |seconds| format!("{seconds:.4}")),
        ("Iterations", |trial| trial.iterations, |count| format!("{count:.0}")),
        ("Evaluations", |trial| trial.evaluations, |count| format!("{count:.0}")),
        ("Reached", |trial| trial.reached, |share| format!("{:.0}%", 100.0 * share)),
        (training, |trial| trial.training_score, score),
        (test, |trial| trial.test_score, score),
        ("Speed", |trial| trial.speed, |speed| rounded(speed, 2)),
    ]
}

/// A trial's layers, as `--hidden` takes them.
pub fn hidden(trial: &Trial) -> String {
    let sizes: Vec<String> = trial.hidden_layer_sizes.iter().map(usize::to_string).collect();
    if sizes.is_empty() { "none".to_owned() } else { sizes.join(",") }
}
