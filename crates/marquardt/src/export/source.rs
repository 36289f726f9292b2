//! Source code. A language is a template, and an entry here that says how it writes formulas and text.

use minijinja::value::Serde;
use serde_json::{Value, json};

use super::expression::{Expr, Patterns, Syntax};
use super::formula::Formula;
use super::port::{Port, TRUTHS, missing_words_among_numbers};
use super::probe::{self, Probe};
use super::program::{Dense, Program, ProgramFeature, ProgramNetwork, ProgramOutput};
use super::{Export, Format};
use crate::data::Tap;
use crate::error::Result;
use crate::model::{Model, Series};
use crate::network::{Basis, Rule, rules};

/// Made-up rows that the C file tests itself on.
const CASES: usize = 3;
const NUMBERS_ON_A_LINE: usize = 4;
/// The share of an output's scale, and of its size, by which the self-test may miss in double precision.
const DOUBLE_TOLERANCE: f64 = 1e-9;
/// It may also miss by this many times the usual rounding error of a basis-function network.
const ROUNDINGS: f64 = 30.0;
/// The keywords of MATLAB and Octave, and every function that the exported code calls or defines.
const MATLAB_WORDS: &str = "break case catch classdef continue do else elseif end endfor endfunction endif \
    endswitch endwhile for function global if otherwise parfor persistent return spmd switch try until while \
    Inf NaN abs any asinh basis char double error exp find iscell isempty islogical isnan isnumeric log max min \
    native2unicode number ones pick rules size sqrt str2double strcmp strtrim sum tanh uint8 zeros";

pub struct Language {
    template: &'static str,
    /// `@` stands for the ending of single precision.
    patterns: Patterns,
    input: fn(usize) -> String,
    step: fn(usize) -> String,
    /// What follows a number in single precision.
    single_ending: &'static str,
    nan: &'static str,
    infinity: &'static str,
    single_infinity: &'static str,
    string: fn(&str) -> String,
}

pub const C: Language = Language {
    template: include_str!("templates/model.c.jinja"),
    patterns: Patterns {
        min: "fmin@($0, $1)",
        max: "fmax@($0, $1)",
        abs: "fabs@($0)",
        sqrt: "sqrt@($0)",
        exp: "exp@($0)",
        log: "log@($0)",
        tanh: "tanh@($0)",
        asinh: "asinh@($0)",
        if_nan: "(isnan($0) ? $1 : $2)",
        if_equal: "($0 == $1 ? $2 : $3)",
        if_less: "($0 < $1 ? $2 : $3)",
    },
    input: |index| format!("inputs[{index}]"),
    step: |index| format!("s[{index}]"),
    single_ending: "f",
    nan: "NAN",
    infinity: "HUGE_VAL",
    single_infinity: "HUGE_VALF",
    string: |text| {
        format!("\"{}\"", escaped(text.bytes().map(char::from), |c| format!("\\{:03o}", c as u32)))
    },
};

pub const PYTHON: Language = Language {
    template: include_str!("templates/model.py.jinja"),
    patterns: Patterns {
        min: "np.minimum($0, $1)",
        max: "np.maximum($0, $1)",
        abs: "np.abs($0)",
        sqrt: "np.sqrt($0)",
        exp: "np.exp($0)",
        log: "np.log($0)",
        tanh: "np.tanh($0)",
        asinh: "np.arcsinh($0)",
        if_nan: "np.where(np.isnan($0), $1, $2)",
        if_equal: "np.where($0 == $1, $2, $3)",
        if_less: "np.where($0 < $1, $2, $3)",
    },
    input: |index| format!("x[{index}]"),
    step: |index| format!("s[{index}]"),
    single_ending: "",
    nan: "np.nan",
    infinity: "np.inf",
    single_infinity: "np.inf",
    string: |text| format!("\"{}\"", escaped(text.chars(), |c| format!("\\U{:08x}", c as u32))),
};

pub const MATLAB: Language = Language {
    template: include_str!("templates/model.m.jinja"),
    patterns: Patterns {
        min: "min($0, $1)",
        max: "max($0, $1)",
        abs: "abs($0)",
        sqrt: "sqrt($0)",
        exp: "exp($0)",
        log: "log($0)",
        tanh: "tanh($0)",
        asinh: "asinh($0)",
        if_nan: "pick(isnan($0), $1, $2)",
        if_equal: "pick($0 == $1, $2, $3)",
        if_less: "pick($0 < $1, $2, $3)",
    },
    input: |index| format!("x(:, {})", index + 1),
    step: |index| format!("s(:, {})", index + 1),
    single_ending: "",
    nan: "NaN",
    infinity: "Inf",
    single_infinity: "Inf",
    string: matlab_string,
};

pub const RUST: Language = Language {
    template: include_str!("templates/model.rs.jinja"),
    patterns: Patterns {
        min: "Real::min($0, $1)",
        max: "Real::max($0, $1)",
        abs: "Real::abs($0)",
        sqrt: "Real::sqrt($0)",
        exp: "Real::exp($0)",
        log: "Real::ln($0)",
        tanh: "Real::tanh($0)",
        asinh: "Real::asinh($0)",
        if_nan: "pick($0.is_nan(), $1, $2)",
        if_equal: "pick($0 == $1, $2, $3)",
        if_less: "pick($0 < $1, $2, $3)",
    },
    input: C.input,
    step: C.step,
    single_ending: "",
    nan: "Real::NAN",
    infinity: "Real::INFINITY",
    single_infinity: "Real::INFINITY",
    string: |text| format!("\"{}\"", text.escape_default()),
};

fn matlab_string(text: &str) -> String {
    if text.chars().all(|c| is_plain(c) || "?!\\".contains(c)) {
        format!("'{text}'")
    } else {
        format!("native2unicode(uint8({:?}), 'UTF-8')", text.as_bytes())
    }
}

/// Whether a character means nothing in a string or a comment of any of the languages.
fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || " _-+.,:;=()[]<>/#%&".contains(c)
}

fn escaped(text: impl Iterator<Item = char>, escape: fn(char) -> String) -> String {
    text.map(|c| if is_plain(c) { c.to_string() } else { escape(c) }).collect()
}

/// A user's name as it may stand in a comment.
fn remark(text: &str) -> String {
    text.chars().take(80).map(|c| if is_plain(c) || c.is_alphanumeric() { c } else { '_' }).collect()
}

/// Whether a MATLAB function of this name would be a keyword, or hide a function that its own code calls.
pub fn is_taken_in_matlab(name: &str) -> bool {
    MATLAB_WORDS.split(' ').any(|word| word == name)
}

pub fn write(model: &Model, program: &Program, export: &Export, language: &Language) -> Result<String> {
    let context = Writer { language, export }.context(model, program)?;
    let mut layout = minijinja::syntax::SyntaxConfig::builder();
    let syntax = layout.trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true).build();
    let mut templates = minijinja::Environment::new();
    templates.set_syntax(syntax.expect("the syntax is valid"));
    Ok(templates.render_str(language.template, Serde(context)).expect("the templates are valid"))
}

/// Writes the parts of a program in one language and precision.
struct Writer<'a> {
    language: &'a Language,
    export: &'a Export,
}

impl Writer<'_> {
    /// All that a template is given.
    fn context(&self, model: &Model, program: &Program) -> Result<Value> {
        let cases = probe::probes(model, program, CASES)?;
        let magnifications = program.magnifications();
        let truths = TRUTHS.map(|(text, value)| vec![self.string(text), self.number(value)]);
        Ok(json!({
            "name": self.export.name,
            "version": env!("CARGO_PKG_VERSION"),
            "float": self.export.float,
            "f": self.function_ending(),
            "derivatives": self.export.derivatives,
            "cost": program.cost(self.export).to_string(),
            "inputs": Value::from_iter(program.inputs.iter().map(|port| self.input(port))),
            "has_text": program.inputs.iter().any(|port| port.is_text),
            "gap_words": self.strings(&program.missing_words),
            "gap_numbers": self.list(&program.missing_numbers),
            "gap_words_among_numbers": self.strings(&missing_words_among_numbers()),
            "truths": Value::from_iter(truths),
            "steps": Value::from_iter(program.steps.iter().map(|step| self.expression(step))),
            "fault": self.expression(&program.fault),
            "features": Value::from_iter(program.features.iter().map(|feature| self.feature(feature))),
            "activations": Value::from_iter(program.activations.iter().map(|formula| self.formula(formula))),
            "networks": Value::from_iter(program.networks.iter().map(|network| self.network(network))),
            "width": program.width(),
            "bases": Value::from_iter(program.bases.iter().map(|basis| self.basis(basis))),
            "rules": Value::from_iter(program.rules.iter().map(|rule| self.rule(rule))),
            "gates": rules::gate_count(&program.rules),
            "sources": program.source_count(),
            "outputs": Value::from_iter(program.outputs.iter().map(|output| self.output(output))),
            "class": program.class.as_deref().map(remark),
            "cases": Value::from_iter(cases.iter().map(|case| self.case(model, case, &magnifications))),
            "series": model.series().map(series),
        }))
    }

    fn input(&self, port: &Port) -> Value {
        let texts = port.spellings.iter().map(|(text, _)| self.string(text));
        let codes = port.spellings.iter().map(|&(_, code)| self.number(code));
        let values =
            port.values().into_iter().map(|(value, code)| vec![self.number(value), self.number(code)]);
        json!({
            "remark": remark(&port.name),
            "name": self.string(&port.name),
            "about": about(port),
            "is_text": port.is_text,
            "texts": Value::from_iter(texts),
            "codes": Value::from_iter(codes),
            "values": Value::from_iter(values),
            "range": self.list(&port.range),
            "gaps": port.has_missing,
        })
    }

    fn feature(&self, feature: &ProgramFeature) -> Value {
        let Formula { value, slope } = &feature.formula;
        json!({"value": self.expression(value), "input": feature.input, "slope": self.expression(slope)})
    }

    fn network(&self, network: &ProgramNetwork) -> Value {
        let layers = Value::from_iter(network.layers.iter().map(|layer| self.layer(layer)));
        json!({"share": self.number(network.share), "first": network.first_source, "layers": layers})
    }

    /// Its gate, its feature, and where its step begins and how wide that is.
    fn rule(&self, &Rule { gate, feature, from, to }: &Rule) -> String {
        format!("{gate}, {feature}, {}", self.list(&[from, to - from]))
    }

    fn basis(&self, basis: &Basis) -> Value {
        json!({
            "features": basis.features,
            "fall": self.formula(&Formula::of_bump(basis.bump)),
            "lengths": self.lines(&basis.lengths),
            "amplitudes": self.lines(&basis.amplitudes),
            "centers": Value::from_iter(basis.units().map(|center| self.lines(center))),
        })
    }

    fn lines(&self, numbers: &[f64]) -> Vec<String> {
        numbers.chunks(NUMBERS_ON_A_LINE).map(|line| self.list(line)).collect()
    }

    fn layer(&self, layer: &Dense) -> Value {
        let units: Vec<Vec<String>> = layer.units.iter().map(|unit| self.lines(unit)).collect();
        json!({"inputs": layer.inputs, "units": units, "activation": layer.activation})
    }

    fn output(&self, ProgramOutput { name, formula }: &ProgramOutput) -> Value {
        json!({"remark": remark(name), "name": self.string(name), "formula": self.formula(formula)})
    }

    /// A row of the self-test: its inputs, outputs and tolerances.
    fn case(&self, model: &Model, case: &Probe, magnifications: &[f64]) -> Vec<String> {
        let tolerances = tolerances(model, case, magnifications, self.export);
        vec![self.list(&case.inputs), self.list(&case.outputs), self.list(&tolerances)]
    }

    fn formula(&self, Formula { value, slope }: &Formula) -> Value {
        json!({"value": self.expression(value), "slope": self.expression(slope)})
    }

    fn expression(&self, expr: &Expr) -> String {
        let leaf = |expr: &Expr| match *expr {
            Expr::Number(number) => self.number(number),
            Expr::Input(index) => (self.language.input)(index),
            Expr::Step(index) => (self.language.step)(index),
            _ => "z".to_owned(),
        };
        let syntax = Syntax { patterns: &self.language.patterns, leaf: &leaf };
        let text = syntax.write(expr).replace('@', self.function_ending());
        if self.export.to == Format::Matlab {
            // MATLAB's formulas work on whole columns.
            return text.replace(" * ", " .* ").replace(" / ", " ./ ");
        }
        text
    }

    /// What C's functions end in, as `expf` does.
    fn function_ending(&self) -> &'static str {
        if self.export.float { "f" } else { "" }
    }

    fn number(&self, number: f64) -> String {
        let language = self.language;
        let is_single = self.export.float;
        let infinity = if is_single { language.single_infinity } else { language.infinity };
        let stored = if is_single { f64::from(number as f32) } else { number };
        match stored {
            f64::INFINITY => infinity.to_owned(),
            f64::NEG_INFINITY => format!("-{infinity}"),
            _ if stored.is_nan() => language.nan.to_owned(),
            _ if is_single => format!("{:?}{}", number as f32, language.single_ending),
            _ => format!("{number:?}"),
        }
    }

    fn list(&self, numbers: &[f64]) -> String {
        numbers.iter().map(|&number| self.number(number)).collect::<Vec<_>>().join(", ")
    }

    fn string(&self, text: &str) -> String {
        (self.language.string)(text)
    }

    fn strings(&self, texts: &[String]) -> Vec<String> {
        texts.iter().map(|text| self.string(text)).collect()
    }
}

fn series(series: &Series) -> Value {
    let tap = |Tap { is_output, column, lag }| json!({"is_output": is_output, "column": column, "lag": lag});
    json!({
        "inputs": Value::from_iter(series.input_names().into_iter().map(remark)),
        "depth": series.lags.depth(),
        "taps": Value::from_iter(series.taps().into_iter().map(tap)),
    })
}

fn about(port: &Port) -> String {
    let level = |(level, code): (&String, &f64)| {
        if port.is_text { format!("{code} = {}", remark(level)) } else { code.to_string() }
    };
    match &port.levels[..] {
        [] => format!("{:?} to {:?}", port.range[0], port.range[1]),
        levels => {
            format!("one of {}", levels.iter().zip(&port.codes).map(level).collect::<Vec<_>>().join(", "))
        }
    }
}

/// By how much each output of the self-test may miss. Other compilers round otherwise, so in single precision
/// it is allowed twice what the export was.
fn tolerances(model: &Model, case: &Probe, magnifications: &[f64], export: &Export) -> Vec<f64> {
    if export.float {
        return probe::single_tolerances(model, &case.outputs).iter().map(|allowed| 2.0 * allowed).collect();
    }
    let scales = probe::scales(model, &case.outputs).into_iter().zip(&case.outputs).zip(magnifications);
    let tolerance = |((scale, output), magnification): ((f64, &f64), &f64)| {
        DOUBLE_TOLERANCE * (scale + output.abs()) + ROUNDINGS * f64::EPSILON * magnification * scale
    };
    scales.map(tolerance).collect()
}
