//! Source code. A language is a template, and an entry here that says how it writes formulas and text.

use minijinja::value::Serde;
use serde_json::{Value, json};

use super::expression::{Expr, Syntax};
use super::formula::Formula;
use super::port::{Port, TRUTHS, gap_words_among_numbers};
use super::probe::{self, Probe, SINGLE_TOLERANCE};
use super::program::{Program, ProgramFeature};
use super::{Export, Format};
use crate::data::Tap;
use crate::error::Result;
use crate::model::Model;

/// Made-up rows that the C file tests itself on.
const CASES: usize = 3;
const NUMBERS_ON_A_LINE: usize = 4;
/// The share of an output's spread, and of its size, by which the self-test may miss in double precision.
const DOUBLE_TOLERANCE: f64 = 1e-9;
/// The keywords of MATLAB and Octave, and every function that the exported code calls or defines.
const MATLAB_WORDS: &str = "break case catch classdef continue do else elseif end endfor endfunction endif \
    endswitch endwhile for function global if otherwise parfor persistent return spmd switch try until while \
    Inf NaN abs any asinh char double error exp find iscell isempty islogical isnan isnumeric log max min \
    native2unicode number ones pick size sqrt str2double strcmp strtrim sum tanh uint8 zeros";

struct Language {
    template: &'static str,
    /// As [`Syntax`] has them. `@` is the ending of single precision.
    patterns: [&'static str; 11],
    /// How it writes an input, and a step.
    variables: [fn(usize) -> String; 2],
    /// What follows a number.
    ending: &'static str,
    nan: &'static str,
    /// In double precision, and in single.
    infinity: [&'static str; 2],
    string: fn(&str) -> String,
}

const C: Language = Language {
    template: include_str!("templates/model.c.jinja"),
    patterns: [
        "fmin@($0, $1)",
        "fmax@($0, $1)",
        "fabs@($0)",
        "sqrt@($0)",
        "exp@($0)",
        "log@($0)",
        "tanh@($0)",
        "asinh@($0)",
        "(isnan($0) ? $1 : $2)",
        "($0 == $1 ? $2 : $3)",
        "($0 < $1 ? $2 : $3)",
    ],
    variables: [|index| format!("inputs[{index}]"), |index| format!("s[{index}]")],
    ending: "@",
    nan: "NAN",
    infinity: ["HUGE_VAL", "HUGE_VALF"],
    string: |text| {
        format!("\"{}\"", escaped(text.bytes().map(char::from), |c| format!("\\{:03o}", c as u32)))
    },
};

const PYTHON: Language = Language {
    template: include_str!("templates/model.py.jinja"),
    patterns: [
        "np.minimum($0, $1)",
        "np.maximum($0, $1)",
        "np.abs($0)",
        "np.sqrt($0)",
        "np.exp($0)",
        "np.log($0)",
        "np.tanh($0)",
        "np.arcsinh($0)",
        "np.where(np.isnan($0), $1, $2)",
        "np.where($0 == $1, $2, $3)",
        "np.where($0 < $1, $2, $3)",
    ],
    variables: [|index| format!("x[{index}]"), |index| format!("s[{index}]")],
    ending: "",
    nan: "np.nan",
    infinity: ["np.inf"; 2],
    string: |text| format!("\"{}\"", escaped(text.chars(), |c| format!("\\U{:08x}", c as u32))),
};

const MATLAB: Language = Language {
    template: include_str!("templates/model.m.jinja"),
    patterns: [
        "min($0, $1)",
        "max($0, $1)",
        "abs($0)",
        "sqrt($0)",
        "exp($0)",
        "log($0)",
        "tanh($0)",
        "asinh($0)",
        "pick(isnan($0), $1, $2)",
        "pick($0 == $1, $2, $3)",
        "pick($0 < $1, $2, $3)",
    ],
    variables: [|index| format!("x(:, {})", index + 1), |index| format!("s(:, {})", index + 1)],
    ending: "",
    nan: "NaN",
    infinity: ["Inf"; 2],
    string: |text| match text.chars().all(|c| is_plain(c) || "?!\\".contains(c)) {
        true => format!("'{text}'"),
        false => format!("native2unicode(uint8({:?}), 'UTF-8')", text.as_bytes()),
    },
};

const RUST: Language = Language {
    template: include_str!("templates/model.rs.jinja"),
    patterns: [
        "Real::min($0, $1)",
        "Real::max($0, $1)",
        "Real::abs($0)",
        "Real::sqrt($0)",
        "Real::exp($0)",
        "Real::ln($0)",
        "Real::tanh($0)",
        "Real::asinh($0)",
        "pick($0.is_nan(), $1, $2)",
        "pick($0 == $1, $2, $3)",
        "pick($0 < $1, $2, $3)",
    ],
    variables: C.variables,
    ending: "",
    nan: "Real::NAN",
    infinity: ["Real::INFINITY"; 2],
    string: |text| format!("\"{}\"", text.escape_default()),
};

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

pub fn write(model: &Model, program: &Program, export: &Export) -> Result<String> {
    let language = match export.to {
        Format::C => C,
        Format::Python => PYTHON,
        Format::Matlab => MATLAB,
        _ => RUST,
    };
    let ending = if export.float { "f" } else { "" };
    let number = |number: f64| {
        let infinity = language.infinity[usize::from(export.float)];
        let stored = if export.float { f64::from(number as f32) } else { number };
        match stored {
            f64::INFINITY => infinity.to_owned(),
            f64::NEG_INFINITY => format!("-{infinity}"),
            _ if stored.is_nan() => language.nan.to_owned(),
            _ if export.float => format!("{:?}{}", number as f32, language.ending.replace('@', ending)),
            _ => format!("{number:?}"),
        }
    };
    let leaf = |expr: &Expr| match *expr {
        Expr::Number(own) => number(own),
        Expr::Input(index) => language.variables[0](index),
        Expr::Step(index) => language.variables[1](index),
        _ => "z".to_owned(),
    };
    let syntax = Syntax { patterns: language.patterns, leaf: &leaf };
    // MATLAB's formulas work on whole columns.
    let signs = |text: String| {
        if export.to == Format::Matlab { text.replace(" * ", " .* ").replace(" / ", " ./ ") } else { text }
    };
    let formula = |expr: &Expr| signs(syntax.write(expr).replace('@', ending));
    let list = |numbers: &[f64]| numbers.iter().map(|&own| number(own)).collect::<Vec<_>>().join(", ");
    let strings = |texts: &[String]| texts.iter().map(|text| (language.string)(text)).collect::<Vec<_>>();

    let input = |port: &Port| {
        json!({
            "remark": remark(&port.name),
            "name": (language.string)(&port.name),
            "about": about(port),
            "is_text": port.is_text,
            "texts": Value::from_iter(port.spellings.iter().map(|(text, _)| (language.string)(text))),
            "codes": Value::from_iter(port.spellings.iter().map(|&(_, code)| number(code))),
            "values": Value::from_iter(port.values().into_iter().map(|(value, code)| vec![number(value), number(code)])),
            "range": list(&port.range),
            "gaps": port.has_missing,
        })
    };
    let layer = |layer: &super::program::Dense| {
        let units =
            layer.units.iter().map(|unit| unit.chunks(NUMBERS_ON_A_LINE).map(list).collect::<Vec<_>>());
        json!({"inputs": layer.inputs, "units": units.collect::<Vec<_>>(), "activation": layer.activation})
    };
    let pair = |Formula { value, slope }: &Formula| json!({"value": formula(value), "slope": formula(slope)});
    let tap = |Tap { is_output, column, lag }| json!({"is_output": is_output, "column": column, "lag": lag});
    let context = json!({
        "name": export.name,
        "version": env!("CARGO_PKG_VERSION"),
        "float": export.float,
        "f": ending,
        "derivatives": export.derivatives,
        "cost": program.cost(export).to_string(),
        "inputs": Value::from_iter(program.inputs.iter().map(input)),
        "has_text": program.inputs.iter().any(|port| port.is_text),
        "gap_words": strings(&program.gap_words),
        "gap_numbers": list(&program.gap_numbers),
        "gap_words_among_numbers": strings(&gap_words_among_numbers()),
        "truths": Value::from_iter(TRUTHS.map(|(text, value)| vec![(language.string)(text), number(value)])),
        "steps": Value::from_iter(program.steps.iter().map(formula)),
        "fault": formula(&program.fault),
        "features": Value::from_iter(program.features.iter().map(|ProgramFeature { input, formula: Formula { value, slope } }| {
            json!({"value": formula(value), "input": input, "slope": formula(slope)})
        })),
        "activations": Value::from_iter(program.activations.iter().map(pair)),
        "networks": Value::from_iter(program.networks.iter().map(|(share, layers)| {
            json!({"share": number(*share), "layers": Value::from_iter(layers.iter().map(layer))})
        })),
        "width": program.width(),
        "outputs": Value::from_iter(program.outputs.iter().map(|output| {
            json!({"remark": remark(&output.name), "name": (language.string)(&output.name), "formula": pair(&output.formula)})
        })),
        "class": program.class.as_deref().map(remark),
        "cases": Value::from_iter(probe::probes(model, program, CASES)?.iter().map(|case| {
            vec![list(&case.inputs), list(&case.outputs), list(&tolerances(model, case, export))]
        })),
        "series": model.series().map(|series| json!({
            "inputs": Value::from_iter(series.input_names().into_iter().map(remark)),
            "depth": series.lags.depth(),
            "taps": Value::from_iter(series.taps().into_iter().map(tap)),
        })),
    });
    let mut templates = minijinja::Environment::new();
    let mut layout = minijinja::syntax::SyntaxConfig::builder();
    templates.set_syntax(
        layout
            .trim_blocks(true)
            .lstrip_blocks(true)
            .keep_trailing_newline(true)
            .build()
            .expect("the syntax is valid"),
    );
    Ok(templates.render_str(language.template, Serde(context)).expect("the templates are valid"))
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
fn tolerances(model: &Model, case: &Probe, export: &Export) -> Vec<f64> {
    let scales = probe::scales(model, &case.outputs).into_iter().zip(&case.outputs);
    let tolerance = |(scale, output): (f64, &f64)| {
        if export.float { 2.0 * SINGLE_TOLERANCE * scale } else { DOUBLE_TOLERANCE * (scale + output.abs()) }
    };
    scales.map(tolerance).collect()
}
