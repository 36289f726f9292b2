//! A model, or a comparison, as one HTML page that loads nothing and runs no script.

mod chart;
mod classes;
mod comparison;
mod inputs;
mod quantities;
mod series;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use self::chart::{Chart, Mark};
use crate::data::Dataset;
use crate::describe;
use crate::error::Result;
use crate::message::Remedy;
use crate::model::{Model, ModelKind, Score};
use crate::text::{counted, listed};
use crate::tiles::Rows;

/// Rows that curves and shares are worked out from, and those that are drawn as dots.
const SAMPLE_ROWS: usize = 20_000;
const DOTS: usize = 1200;
/// Targets or classes that get a picture of their own.
const SHOWN: usize = 6;

/// Rows as the model takes them.
struct Sample<'a> {
    model: &'a Model,
    data: Dataset<'a>,
    rows: Rows,
}

impl Model {
    /// A page that shows what the model is, how it does on `data`, and what it has learned.
    pub fn report(&self, data: &Dataset) -> Result<String> {
        let body = match self.kind {
            ModelKind::Table(_) => self.table_sections(data)?,
            ModelKind::Series(_) => series::sections(self, &data.joined())?,
        };
        let mut facts = describe::facts(self, in_plain_words);
        facts.push(describe::held_out(self, in_plain_words));
        let training = html! { div.split { (fact_list(&facts)) (self.loss_chart()) } };
        let title = format!("A model of {}", listed(&self.schema.targets.names()));
        Ok(page(&title, &subtitle(data), html! { (body) (section("Training", training)) }))
    }

    fn table_sections(&self, given: &Dataset) -> Result<Markup> {
        let (data, rows) = self.schema.align(given)?;
        let sample = Sample { model: self, rows: rows.sample(SAMPLE_ROWS, 0), data };
        let errors = match self.score(given)? {
            Score::Quantities(scores) => quantities::sections(&sample, &scores)?,
            Score::Classes(score) => classes::sections(&sample, &score)?,
        };
        Ok(html! {
            @if let Some(warning) = describe::overlap(self.share_trained_on(given)?) { p.warning { (warning) } }
            @if let Some(curve) = inputs::fitted_curves(&sample)? { (curve) (errors) } @else {
                (errors)
                (inputs::sections(&sample, &self.influence(&given.inputs)?)?)
            }
        })
    }

    fn loss_chart(&self) -> Chart {
        let history = &self.training().history;
        let curve = |of: fn(&crate::optimize::Iteration) -> Option<f64>| {
            history.iter().filter_map(|state| Some([state.iteration as f64, of(state)?])).collect()
        };
        let fold_losses = history.iter().zip(&self.training().fold_losses);
        let held_out = fold_losses.map(|(state, &loss)| [state.iteration as f64, loss]).collect();
        let title = if self.networks().len() > 1 { "Loss of the best network" } else { "Loss" };
        Chart::new(title, "iteration", "loss")
            .logarithmic([false, true])
            .with(Mark::Line(curve(|state| Some(state.loss))), "training")
            .with(Mark::Line(curve(|state| state.validation_loss)), "validation")
            .with(Mark::Line(held_out), "held out")
    }
}

fn subtitle(data: &Dataset) -> String {
    let mut text = format!("Trained by Marquardt, and shown on {}", counted(data.inputs.rows(), "row"));
    let path = data.inputs.place(None, None).file;
    if let Some(name) = path.as_ref().and_then(|path| std::path::Path::new(path).file_name()?.to_str()) {
        text += &format!(" of {name}");
    }
    text
}

/// A page is read by people who use any interface, or none.
fn in_plain_words(remedy: &Remedy) -> String {
    match remedy {
        Remedy::CrossValidate => "cross-validate the fit".to_owned(),
        Remedy::RawInputs => "train with raw inputs".to_owned(),
        other => other.in_rust(),
    }
}

fn page(title: &str, subtitle: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body { main { header { h1 { (title) } p { (subtitle) } } (body) } }
        }
    };
    page.into_string()
}

fn section(title: &str, body: Markup) -> Markup {
    html! { section { h2 { (title) } (body) } }
}

fn charts(charts: impl IntoIterator<Item = Chart>) -> Markup {
    html! { div.charts { @for chart in charts { (chart) } } }
}

/// Headline figures, each with its label.
fn figures(figures: impl IntoIterator<Item = (&'static str, String)>) -> Markup {
    html! { div.figures { @for (label, figure) in figures { div { b { (figure) } span { (label) } } } } }
}

fn fact_list(facts: &[(&str, String)]) -> Markup {
    html! { dl { @for (label, fact) in facts { dt { (label) } dd { (fact) } } } }
}

/// A note that only the first `shown` of `count` things are.
fn cut_note(shown: usize, count: usize, what: &str) -> Markup {
    html! { @if shown < count { p.note { (shown) " of " (count) " " (what) " are shown." } } }
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}
