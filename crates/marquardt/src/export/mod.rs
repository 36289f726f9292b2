//! A fitted model as code, ONNX or a workbook. Every format is written from the model's graph.

mod expression;
mod formula;
mod json;
mod onnx;
mod port;
mod probe;
mod program;
mod rounding;
mod source;
mod workbook;

#[doc(hidden)]
pub use self::json::layers_json;
use self::program::Program;
use crate::error::{Error, Result, require};
use crate::model::Model;
use crate::named::named_enum;

named_enum! {
    /// What a model can be written as.
    pub enum Format for "to" {
        /// One C99 file.
        C = "c",
        /// An ONNX graph.
        Onnx = "onnx",
        /// A Python module that needs only NumPy.
        Python = "python",
        /// A function for MATLAB and Octave.
        Matlab = "matlab",
        /// A Rust module with no dependencies.
        Rust = "rust",
        /// Plain weights, with the scaling folded in.
        Json = "json",
        /// A workbook with live formulas.
        Xlsx = "xlsx",
    }
}

impl Format {
    /// The usual ending of its files.
    pub fn extension(self) -> &'static str {
        match self {
            Self::C => "c",
            Self::Onnx => "onnx",
            Self::Python => "py",
            Self::Matlab => "m",
            Self::Rust => "rs",
            Self::Json => "json",
            Self::Xlsx => "xlsx",
        }
    }

    /// Whether its files are text.
    pub fn is_text(self) -> bool {
        !matches!(self, Self::Onnx | Self::Xlsx)
    }
}

/// How to export a model.
#[derive(Clone, Debug)]
pub struct Export {
    /// The format.
    pub to: Format,
    /// What C's names begin with, and the name of MATLAB's function.
    pub name: String,
    /// Work in single precision, in C, Rust and ONNX.
    pub float: bool,
    /// Add a function for the derivatives by the inputs, in C.
    pub derivatives: bool,
}

impl From<Format> for Export {
    fn from(to: Format) -> Self {
        Self { to, name: "model".to_owned(), float: false, derivatives: false }
    }
}

impl Export {
    /// The usual settings for writing to `path`: MATLAB calls a function by the name of its file.
    pub fn for_file(to: Format, path: Option<&std::path::Path>) -> Result<Self> {
        if to != Format::Matlab {
            return Ok(to.into());
        }
        let Some(stem) = path.and_then(|path| path.file_stem()) else {
            return Ok(to.into());
        };
        let name = stem.to_string_lossy().into_owned();
        if is_name(&name) && !source::is_taken_in_matlab(&name) {
            return Ok(Self { name, ..to.into() });
        }
        let problem = format!(
            "MATLAB calls a function by the name of its file, and cannot call one {name:?}; give the file \
             a name of letters, digits and underscores that MATLAB does not use itself, such as my_model.m"
        );
        Err(crate::error::Place::default().error(problem))
    }

    /// Refuses settings that the format has no use for.
    fn check(&self) -> Result<()> {
        let requirement = "a letter and then up to 40 letters, digits or underscores";
        require("name", Some(&self.name), requirement, |name| is_name(name))?;
        if self.to == Format::Matlab && source::is_taken_in_matlab(&self.name) {
            let problem = format!("MATLAB needs {:?} itself; choose another name", self.name);
            return Err(Error::option("name", problem));
        }
        if self.float && !matches!(self.to, Format::C | Format::Rust | Format::Onnx) {
            return Err(Error::option("float", "only c, rust and onnx have single precision; leave it out"));
        }
        if self.derivatives && self.to != Format::C {
            return Err(Error::option("derivatives", "only c has them; leave it out"));
        }
        Ok(())
    }
}

fn is_name(name: &str) -> bool {
    name.len() <= 41
        && name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// What one call of an exported model takes.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Cost {
    /// Bytes of constants.
    pub constants: usize,
    /// Bytes of working space, which C and Rust keep on the stack.
    pub stack: usize,
    /// Multiply-adds.
    pub multiply_adds: usize,
    /// Activations, each about a call of `tanh`.
    pub activations: usize,
    /// In single precision: the largest error that this adds on made-up rows, as a share of an output's scale.
    pub precision_loss: Option<f64>,
}

impl std::fmt::Display for Cost {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { constants, stack, multiply_adds, activations, precision_loss } = self;
        write!(out, "A call needs {constants} bytes of constants, about {stack} bytes of stack, ")?;
        write!(out, "{multiply_adds} multiply-adds and {activations} activations.")?;
        match precision_loss {
            Some(loss) => {
                write!(out, " Single precision changes predictions by up to {loss:.0e} of their spread.")
            }
            None => Ok(()),
        }
    }
}

impl Model {
    /// The contents of a file that takes raw inputs and gives what [`Model::predict`] gives, and what a
    /// call costs.
    pub fn export(&self, export: &Export) -> Result<(Vec<u8>, Cost)> {
        export.check()?;
        let mut program = Program::new(self);
        if export.float {
            program.refit_for_single_precision();
        }
        let code = |language| source::write(self, &program, export, language).map(String::into_bytes);
        let contents = match export.to {
            Format::Json => json::write(self),
            _ if !self.graph.link.has_formula() => {
                return Err(Error::option(
                    "to",
                    "the papers' class codings export only as json; train with logits",
                ));
            }
            Format::Onnx => onnx::write(&program, export.float),
            Format::Xlsx => workbook::write(&program)?,
            Format::C => code(&source::C)?,
            Format::Python => code(&source::PYTHON)?,
            Format::Matlab => code(&source::MATLAB)?,
            Format::Rust => code(&source::RUST)?,
        };
        let precision_loss =
            if export.float { Some(probe::single_precision_loss(self, &program)?) } else { None };
        Ok((contents, Cost { precision_loss, ..program.cost(export) }))
    }
}
