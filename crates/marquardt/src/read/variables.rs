//! Named arrays, as MATLAB and NumPy save them, side by side as a table.

use std::collections::BTreeMap;

use super::Reader;
use super::gather::{Gathered, Plan};
use crate::data::{ColumnBuilder, ColumnType, Names, Table, numbered_name};
use crate::error::{Error, Place, Result};
use crate::text::listed;

/// Adds the element with this index in a variable's storage to a column.
pub type Push<'a> = Box<dyn Fn(usize, &mut ColumnBuilder) + 'a>;

/// A vector or a matrix.
pub struct Variable<'a> {
    pub name: String,
    /// Its rows and columns, and the distance in its storage from one of each to the next.
    shape: [usize; 2],
    strides: [usize; 2],
    column_type: ColumnType,
    push: Push<'a>,
}

/// What a file holds.
#[derive(Default)]
pub struct Variables<'a> {
    usable: Vec<Variable<'a>>,
    /// The names of the others, each with the reason.
    unusable: Vec<String>,
}

impl<'a> Variables<'a> {
    /// Adds an array with a size and a stride for each dimension. A single value is a setting, and no column.
    pub fn add(
        &mut self,
        name: &str,
        dimensions: &[(usize, usize)],
        column_type: ColumnType,
        push: Push<'a>,
    ) {
        if dimensions.iter().any(|&(size, _)| size == 0) {
            return self.pass_over(name, "empty");
        }
        let long: Vec<(usize, usize)> = dimensions.iter().copied().filter(|&(size, _)| size != 1).collect();
        let (shape, strides) = match long[..] {
            [] => ([1, 1], [0, 0]),
            [(length, stride)] => ([length, 1], [stride, 0]),
            [(rows, row_stride), (columns, column_stride)] => ([rows, columns], [row_stride, column_stride]),
            _ => return self.pass_over(name, "more than two dimensions"),
        };
        self.usable.push(Variable { name: name.to_owned(), shape, strides, column_type, push });
    }

    pub fn pass_over(&mut self, name: &str, reason: &str) {
        self.unusable.push(format!("{name} ({reason})"));
    }

    /// The variables of one length as columns.
    pub fn into_table(self, file: &str, reader: &Reader) -> Result<Table<'static>> {
        let Self { usable: mut variables, mut unusable } = self;
        if variables.is_empty() {
            let found =
                if unusable.is_empty() { String::new() } else { format!(", only {}", listed(&unusable)) };
            return Err(Place::of(file).error(format!(
                "it has no vector or matrix that can be read{found}; save plain arrays of numbers or text, \
                 or write the table as CSV"
            )));
        }
        if let Some(list) = &reader.sheet {
            variables = chosen(variables, list, file)?;
        }
        stand_up(&mut variables);
        let mut by_length: BTreeMap<usize, Vec<Variable>> = BTreeMap::new();
        for variable in variables {
            by_length.entry(variable.shape[0]).or_default().push(variable);
        }
        let rows = table_length(&by_length, file, reader)?;
        let mut variables = by_length.remove(&rows).unwrap_or_default();
        unusable.extend(by_length.values().flatten().map(|other| format!("{} (another length)", other.name)));
        if let [only] = &mut variables[..] {
            only.lay_down_for(reader);
        }
        side_by_side(&variables, &unusable, file, reader)
    }
}

impl Variable<'_> {
    fn transpose(&mut self) {
        self.shape.reverse();
        self.strides.reverse();
    }

    /// Alone in a file, a vector with a value for each of a model's inputs is one row. A matrix with a row for
    /// each of them has its cases in its columns.
    fn lay_down_for(&mut self, reader: &Reader) {
        let Some(layout) = &reader.layout else { return };
        let widths = [layout.inputs.len(), layout.inputs.len() + layout.targets.len()];
        if widths.contains(&self.shape[0]) && !widths.contains(&self.shape[1]) {
            self.transpose();
        }
    }

    fn column_name(&self, column: usize) -> String {
        if self.shape[1] == 1 { self.name.clone() } else { format!("{}_{}", self.name, column + 1) }
    }
}

/// The variables that the user has listed, in that order.
fn chosen<'a>(variables: Vec<Variable<'a>>, list: &str, file: &str) -> Result<Vec<Variable<'a>>> {
    let names: Vec<&str> = variables.iter().map(|variable| variable.name.as_str()).collect();
    let absent =
        |_| Error::option("sheet", format!("{file} has no variable {list:?}, only {}", listed(&names)));
    let index = Names::new(names.clone(), Place::of(file));
    // A structure's name stands for its fields.
    let picked = index.pick(&[list]).or_else(|_| index.pick(&[format!("{list}.*")])).map_err(absent)?;
    let mut variables: Vec<_> = variables.into_iter().map(Some).collect();
    let mut chosen: Vec<_> = picked.into_iter().filter_map(|index| variables[index].take()).collect();
    for variable in &mut chosen {
        variable.name = variable.name.strip_prefix(&format!("{list}.")).unwrap_or(&variable.name).to_owned();
    }
    Ok(chosen)
}

/// MATLAB's toolboxes keep a case in each column. Such a matrix is wide, and its width is another variable's
/// length, while its height is no vector's.
fn stand_up(variables: &mut [Variable]) {
    let shapes: Vec<[usize; 2]> = variables.iter().map(|variable| variable.shape).collect();
    let numeric: Vec<bool> =
        variables.iter().map(|variable| variable.column_type == ColumnType::Values).collect();
    for (index, variable) in variables.iter_mut().enumerate() {
        let [rows, columns] = variable.shape;
        let others = || shapes.iter().enumerate().filter(|&(other, _)| other != index);
        let fits_width = others().any(|(_, shape)| shape.contains(&columns));
        let fits_height = others().any(|(other, &shape)| shape == [rows, 1] && numeric[other]);
        if columns > rows && fits_width && !fits_height {
            variable.transpose();
        }
    }
}

/// The length of the variables that make a table. A lone vector beside them is a list of settings.
fn table_length(by_length: &BTreeMap<usize, Vec<Variable>>, file: &str, reader: &Reader) -> Result<usize> {
    let width = |variables: &[Variable]| variables.iter().map(|variable| variable.shape[1]).sum::<usize>();
    let long: Vec<_> = by_length.iter().filter(|&(&length, _)| length > 1 || by_length.len() == 1).collect();
    let tables: Vec<_> = long.iter().filter(|(_, variables)| width(variables) > 1).collect();
    if let [(length, _)] = long[..] {
        return Ok(*length);
    }
    if let [(length, _)] = tables[..]
        && reader.sheet.is_none()
    {
        return Ok(**length);
    }
    let choice = |(length, variables): &(&usize, &Vec<Variable>)| {
        let names: Vec<&str> = variables.iter().map(|variable| variable.name.as_str()).collect();
        format!("{} ({length} rows)", names.join(","))
    };
    let choices: Vec<String> = long.iter().rev().map(choice).collect();
    let problem =
        format!("{file} has variables of several lengths: {}; list those of one length", listed(&choices));
    Err(Error::option("sheet", problem))
}

fn side_by_side(
    variables: &[Variable],
    unusable: &[String],
    file: &str,
    reader: &Reader,
) -> Result<Table<'static>> {
    let rows = variables[0].shape[0];
    super::gather::check_width(file, variables.iter().map(|variable| variable.shape[1]).sum())?;
    let columns: Vec<(&Variable, usize)> = variables
        .iter()
        .flat_map(|variable| (0..variable.shape[1]).map(move |column| (variable, column)))
        .collect();
    let is_named = variables.len() > 1 || (columns.len() == 1 && !variables[0].name.is_empty());
    let heading = |&(variable, column): &(&Variable, usize)| {
        let name = if is_named { variable.column_name(column) } else { numbered_name(column + 1) };
        (name, variable.column_type)
    };
    let mut plan = Plan::typed(file, columns.iter().map(heading).collect(), reader)?;
    plan.is_named = is_named;
    if !unusable.is_empty() {
        plan.notes.push(format!("These variables are passed over: {}.", listed(unusable)));
    }
    if !is_named {
        plan.notes.push("There is one array, so columns go by number.".to_owned());
    }
    let mut gathered = Gathered::new(&plan);
    gathered.reserve(file, rows, 0..columns.len())?;
    for row in 0..rows {
        gathered.begin_row(row + 1);
        for (builder, &(variable, column)) in gathered.columns.iter_mut().zip(&columns) {
            (variable.push)(row * variable.strides[0] + column * variable.strides[1], builder);
        }
    }
    gathered.take_table(&plan)
}
