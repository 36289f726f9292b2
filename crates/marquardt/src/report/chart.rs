//! Charts as inline SVG. The style sheet gives them their colours, so that they follow a dark theme.

use std::fmt::Write;

use maud::{Markup, Render, html};

/// The drawing's size, and the edges of its plot: left, right, bottom, top.
const SIZE: [f64; 2] = [360.0, 250.0];
const EDGES: [[f64; 2]; 2] = [[54.0, 348.0], [210.0, 8.0]];
/// Points in a line past which it is thinned.
const LINE_POINTS: usize = 600;
const COLOURS: usize = 8;

pub type Points = Vec<[f64; 2]>;

pub enum Mark {
    /// Broken where a point is not finite.
    Line(Points),
    Dots(Points),
    /// A line with a dot at each point.
    Beads(Points),
    /// Between a lower and an upper line, in the first colour.
    Band(Points, Points),
    /// What the other marks are compared with.
    Guide(Points),
}

impl Mark {
    fn points(&self) -> impl Iterator<Item = &[f64; 2]> {
        let (first, second) = match self {
            Self::Line(own) | Self::Dots(own) | Self::Beads(own) | Self::Guide(own) => (own, &[][..]),
            Self::Band(lower, upper) => (lower, &upper[..]),
        };
        first.iter().chain(second)
    }
}

pub struct Chart {
    title: String,
    labels: [String; 2],
    logarithmic: [bool; 2],
    /// Each with its name in the legend, if it has one.
    marks: Vec<(Mark, String)>,
    /// The names of the whole numbers along the bottom, if those stand for categories.
    pub levels: Vec<String>,
    /// What the vertical axis must take in, besides the marks.
    pub span: Vec<f64>,
}

impl Chart {
    pub fn new(title: &str, across: &str, up: &str) -> Self {
        let labels = [across, up].map(|label| shortened(label, 36));
        Self {
            title: title.to_owned(),
            labels,
            logarithmic: [false; 2],
            marks: Vec::new(),
            levels: Vec::new(),
            span: Vec::new(),
        }
    }

    pub fn logarithmic(self, logarithmic: [bool; 2]) -> Self {
        Self { logarithmic, ..self }
    }

    /// Adds a mark, unless it is empty.
    pub fn with(mut self, mark: Mark, name: &str) -> Self {
        if mark.points().next().is_some() {
            self.marks.push((mark, name.to_owned()));
        }
        self
    }

    fn axis(&self, index: usize) -> Axis {
        let values = self.marks.iter().flat_map(|(mark, _)| mark.points().map(|point| point[index]));
        let span = self.span.iter().copied().filter(|_| index == 1);
        let room = [-0.4, self.levels.len() as f64 - 0.6]
            .into_iter()
            .filter(|_| index == 0 && !self.levels.is_empty());
        Axis::new(values.chain(span).chain(room), self.logarithmic[index], EDGES[index])
    }
}

fn shortened(text: &str, most: usize) -> String {
    if text.chars().count() > most {
        text.chars().take(most - 1).chain(['…']).collect()
    } else {
        text.to_owned()
    }
}

struct Axis {
    /// In decades, if it is logarithmic.
    range: [f64; 2],
    logarithmic: bool,
    edges: [f64; 2],
}

impl Axis {
    fn new(values: impl Iterator<Item = f64>, logarithmic: bool, edges: [f64; 2]) -> Self {
        let values = values
            .map(|value| if logarithmic { value.log10() } else { value })
            .filter(|value| value.abs() < 1e300);
        let [low, high] = values
            .map(|value| [value; 2])
            .reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
            .unwrap_or([0.0, 1.0]);
        let margin =
            if high - low > 1e-12 * high.abs() { 0.04 * (high - low) } else { 0.1 * high.abs().max(1e-9) };
        Self { range: [low - margin, high + margin], logarithmic, edges }
    }

    fn place(&self, value: f64) -> f64 {
        let value = if self.logarithmic { value.log10() } else { value };
        let share = (value - self.range[0]) / (self.range[1] - self.range[0]);
        (10.0 * (self.edges[0] + share * (self.edges[1] - self.edges[0]))).round() / 10.0
    }

    /// Round values, with their labels.
    fn ticks(&self) -> Vec<(f64, String)> {
        let in_decades = self.logarithmic && self.range[1] - self.range[0] > 0.9;
        let [low, high] =
            if self.logarithmic && !in_decades { self.range.map(|end| 10f64.powf(end)) } else { self.range };
        let rough = ((high - low) / 6.0).max(if in_decades { 1.0 } else { 0.0 });
        let unit = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0, 10.0]
            .map(|factor| factor * unit)
            .into_iter()
            .find(|&step| step >= rough)
            .unwrap_or(rough);
        let values = ((low / step).ceil() as i64..=(high / step).floor() as i64)
            .take(8)
            .map(|count| count as f64 * step);
        let values = values.flat_map(|value| {
            let factors: &[f64] = if !in_decades {
                &[0.0]
            } else if high - low < 2.2 {
                &[0.2, 0.5, 1.0, 2.0, 5.0]
            } else {
                &[1.0]
            };
            factors.iter().map(move |factor| if in_decades { factor * 10f64.powf(value) } else { value })
        });
        let label = |value: f64| {
            let round: f64 = format!("{value:.9e}").parse().unwrap_or(value);
            if round == 0.0 || (1e-4..1e6).contains(&round.abs()) {
                (round + 0.0).to_string()
            } else {
                format!("{round:e}")
            }
        };
        let is_inside =
            |value: &f64| (self.place(*value) - self.edges[0]) * (self.place(*value) - self.edges[1]) <= 0.0;
        let mut ticks: Vec<_> =
            values.filter(is_inside).map(|value| (self.place(value), label(value))).collect();
        ticks.sort_by(|a, b| a.0.total_cmp(&b.0));
        ticks.dedup_by(|a, b| a.1 == b.1);
        ticks
    }
}

/// The lowest and the highest point of each run, so that no peak is lost.
fn thinned(points: &[[f64; 2]]) -> Points {
    if points.len() <= LINE_POINTS {
        return points.to_vec();
    }
    let extremes = |run: &[[f64; 2]]| {
        let mut pair = [
            run.iter().min_by(|a, b| a[1].total_cmp(&b[1])),
            run.iter().max_by(|a, b| a[1].total_cmp(&b[1])),
        ]
        .map(|own| *own.unwrap_or(&run[0]));
        pair.sort_by(|a, b| a[0].total_cmp(&b[0]));
        pair
    };
    points.chunks((2 * points.len()).div_ceil(LINE_POINTS)).flat_map(extremes).collect()
}

impl Render for Chart {
    fn render(&self) -> Markup {
        let across = self.axis(0);
        let up = self.axis(1);
        // A dot is a line of no length with round ends, which keeps the page small.
        let path = |points: &[[f64; 2]], dots: bool| {
            let mut text = String::new();
            let mut is_down = false;
            for [x, y] in points.iter().map(|point| [across.place(point[0]), up.place(point[1])]) {
                if x.is_finite() && y.is_finite() {
                    let _ = write!(
                        text,
                        "{}{x} {y}{}",
                        if is_down { 'L' } else { 'M' },
                        if dots { "h0" } else { "" }
                    );
                }
                is_down = !dots && x.is_finite() && y.is_finite();
            }
            text
        };
        let draw = |mark: &Mark| match mark {
            Mark::Line(points) => html! { path.line d=(path(&thinned(points), false)) {} },
            // Dots of one path do not darken each other where they crowd.
            Mark::Dots(points) => html! {
                @for few in points.chunks(points.len().div_ceil(40)) { path.dots d=(path(few, true)) {} }
            },
            Mark::Beads(points) => html! {
                @if self.levels.is_empty() { path.line d=(path(points, false)) {} }
                path.beads d=(path(points, true)) {}
            },
            Mark::Band(lower, upper) => {
                let outline: Points = lower.iter().chain(upper.iter().rev()).copied().collect();
                html! { path.band.c0 d=(path(&outline, false)) {} }
            }
            Mark::Guide(points) => html! { path.guide d=(path(points, false)) {} },
        };
        let level = |(index, name): (usize, &String)| {
            (across.place(index as f64), shortened(name, (46 / self.levels.len()).max(3)))
        };
        let bottom = if self.levels.is_empty() {
            across.ticks()
        } else {
            self.levels.iter().enumerate().map(level).collect()
        };
        let coloured = |index: usize| {
            self.marks[..index]
                .iter()
                .filter(|(mark, name)| !name.is_empty() && !matches!(mark, Mark::Band(..) | Mark::Guide(_)))
                .count()
        };
        let class = |index: usize| {
            format!(
                "c{}{}",
                coloured(index) % COLOURS,
                if coloured(index) < COLOURS { "" } else { " dashed" }
            )
        };
        let named: Vec<usize> =
            (0..self.marks.len()).filter(|&index| !self.marks[index].1.is_empty()).collect();
        let [[left, right], [floor, top]] = EDGES;
        html! {
            figure {
                figcaption { (self.title) }
                svg viewBox={ "0 0 " (SIZE[0]) " " (SIZE[1]) } role="img" aria-label=(self.title) {
                    @for (y, label) in up.ticks() {
                        path.grid d={ "M" (left) " " (y) "H" (right) } {}
                        text.end x=(left - 6.0) y=(y + 3.5) { (label) }
                    }
                    @for (x, label) in bottom {
                        path.grid d={ "M" (x) " " (floor) "V" (top) } {}
                        text x=(x) y=(floor + 15.0) { (label) }
                    }
                    text.label x=(0.5 * (left + right)) y=(SIZE[1] - 6.0) { (self.labels[0]) }
                    text.label transform={ "translate(11 " (0.5 * (floor + top)) ") rotate(-90)" } {
                        (self.labels[1])
                    }
                    @for (index, (mark, _)) in self.marks.iter().enumerate() {
                        g class=(class(index)) { (draw(mark)) }
                    }
                }
                @if named.len() > 1 {
                    ul.legend {
                        @for index in named { li class=(class(index)) { span { (self.marks[index].1) } } }
                    }
                }
            }
        }
    }
}
