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
        match self {
            Self::Line(points) | Self::Dots(points) | Self::Beads(points) | Self::Guide(points) => {
                points.iter().chain([].as_slice())
            }
            Self::Band(lower, upper) => lower.iter().chain(upper.as_slice()),
        }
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

    /// One coordinate of every point.
    fn coordinates(&self, axis: usize) -> impl Iterator<Item = f64> {
        self.marks.iter().flat_map(move |(mark, _)| mark.points().map(move |point| point[axis]))
    }

    fn horizontal_axis(&self) -> Axis {
        // Leaves room beside the first level and the last.
        let room =
            if self.levels.is_empty() { Vec::new() } else { vec![-0.4, self.levels.len() as f64 - 0.6] };
        Axis::new(self.coordinates(0).chain(room), self.logarithmic[0], EDGES[0])
    }

    fn vertical_axis(&self) -> Axis {
        Axis::new(self.coordinates(1).chain(self.span.iter().copied()), self.logarithmic[1], EDGES[1])
    }

    /// The places and labels along the bottom.
    fn bottom_ticks(&self, across: &Axis) -> Vec<(f64, String)> {
        if self.levels.is_empty() {
            return across.ticks();
        }
        let longest = (46 / self.levels.len()).max(3);
        let tick = |(index, name): (usize, &String)| (across.place(index as f64), shortened(name, longest));
        self.levels.iter().enumerate().map(tick).collect()
    }

    /// The style of a mark. Each named one takes the next colour, and once those run out, dashes too.
    fn class(&self, index: usize) -> String {
        let takes_colour = |(mark, name): &&(Mark, String)| {
            !name.is_empty() && !matches!(mark, Mark::Band(..) | Mark::Guide(_))
        };
        let taken = self.marks[..index].iter().filter(takes_colour).count();
        let dashes = if taken < COLOURS { "" } else { " dashed" };
        format!("c{}{dashes}", taken % COLOURS)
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

    /// The places of round values, with their labels.
    fn ticks(&self) -> Vec<(f64, String)> {
        let mut ticks = Vec::new();
        for value in self.round_values() {
            let place = self.place(value);
            let is_inside = (place - self.edges[0]) * (place - self.edges[1]) <= 0.0;
            if is_inside {
                ticks.push((place, tick_label(value)));
            }
        }
        ticks.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        ticks.dedup_by(|(_, a), (_, b)| a == b);
        ticks
    }

    /// Candidates for ticks. Some may repeat, or lie outside the range.
    fn round_values(&self) -> Vec<f64> {
        let [low, high] = self.range;
        if !self.logarithmic {
            return round_multiples(low, high, 0.0);
        }
        let decades = high - low;
        if decades <= 0.9 {
            return round_multiples(10f64.powf(low), 10f64.powf(high), 0.0);
        }
        let factors: &[f64] = if decades < 2.2 { &[0.2, 0.5, 1.0, 2.0, 5.0] } else { &[1.0] };
        let mut values = Vec::new();
        for exponent in round_multiples(low, high, 1.0) {
            values.extend(factors.iter().map(|factor| factor * 10f64.powf(exponent)));
        }
        values
    }
}

/// A few values from `low` to `high`, in steps of 1, 2 or 5 times a power of ten.
fn round_multiples(low: f64, high: f64, shortest_step: f64) -> Vec<f64> {
    let rough = ((high - low) / 6.0).max(shortest_step);
    let unit = 10f64.powf(rough.log10().floor());
    let steps = [1.0, 2.0, 5.0, 10.0].map(|factor| factor * unit);
    let step = steps.into_iter().find(|&step| step >= rough).unwrap_or(rough);
    let first = (low / step).ceil() as i64;
    let last = (high / step).floor() as i64;
    (first..=last).take(8).map(|count| count as f64 * step).collect()
}

fn tick_label(value: f64) -> String {
    let round: f64 = format!("{value:.9e}").parse().unwrap_or(value);
    if round == 0.0 || (1e-4..1e6).contains(&round.abs()) {
        // Adding zero turns −0 into 0.
        (round + 0.0).to_string()
    } else {
        format!("{round:e}")
    }
}

/// The lowest and the highest point of each run, so that no peak is lost.
fn thinned(points: &[[f64; 2]]) -> Points {
    if points.len() <= LINE_POINTS {
        return points.to_vec();
    }
    let extremes = |run: &[[f64; 2]]| {
        let lowest = run.iter().min_by(|a, b| a[1].total_cmp(&b[1])).unwrap_or(&run[0]);
        let highest = run.iter().max_by(|a, b| a[1].total_cmp(&b[1])).unwrap_or(&run[0]);
        let mut pair = [*lowest, *highest];
        pair.sort_by(|a, b| a[0].total_cmp(&b[0]));
        pair
    };
    points.chunks((2 * points.len()).div_ceil(LINE_POINTS)).flat_map(extremes).collect()
}

impl Render for Chart {
    fn render(&self) -> Markup {
        let across = self.horizontal_axis();
        let up = self.vertical_axis();
        // A dot is a line of no length with round ends, which keeps the page small.
        let path = |points: &[[f64; 2]], dots: bool| {
            let mut text = String::new();
            let mut is_down = false;
            for [x, y] in points.iter().map(|point| [across.place(point[0]), up.place(point[1])]) {
                let is_finite = x.is_finite() && y.is_finite();
                if is_finite {
                    let command = if is_down { 'L' } else { 'M' };
                    let dot = if dots { "h0" } else { "" };
                    let _ = write!(text, "{command}{x} {y}{dot}");
                }
                is_down = is_finite && !dots;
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
                    @for (x, label) in self.bottom_ticks(&across) {
                        path.grid d={ "M" (x) " " (floor) "V" (top) } {}
                        text x=(x) y=(floor + 15.0) { (label) }
                    }
                    text.label x=(0.5 * (left + right)) y=(SIZE[1] - 6.0) { (self.labels[0]) }
                    text.label transform={ "translate(11 " (0.5 * (floor + top)) ") rotate(-90)" } {
                        (self.labels[1])
                    }
                    @for (index, (mark, _)) in self.marks.iter().enumerate() {
                        g class=(self.class(index)) { (draw(mark)) }
                    }
                }
                @if named.len() > 1 {
                    ul.legend {
                        @for index in named { li class=(self.class(index)) { span { (self.marks[index].1) } } }
                    }
                }
            }
        }
    }
}
