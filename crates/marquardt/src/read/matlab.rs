//! MATLAB's variables as columns.

use super::mat_file::{self, Array, Contents, Element, Number, Version};
use super::variables::Variables;
use super::{Reader, damaged};
use crate::data::{ColumnBuilder, ColumnType, Table};
use crate::error::{Place, Result};

pub const OCTAVES_OWN: &str = "it is in Octave's own format, which is not read; save it again with save -v7";

pub fn read(bytes: Vec<u8>, version: Version, file: &str, reader: &Reader) -> Result<Table<'static>> {
    if version == Version::Hdf5 {
        return Err(Place::of(file).error(
            "it is a MATLAB file of version 7.3, which is HDF5; load it in MATLAB and save it again with \
             save('data.mat', '-v7')",
        ));
    }
    let arrays =
        mat_file::variables(bytes.into(), version).ok_or_else(|| damaged(file, "a variable is not whole"))?;
    let mut variables = Variables::default();
    for array in &arrays {
        // The fields of a lone structure go by their own names.
        let is_lone_structure = arrays.len() == 1 && matches!(array.contents, Contents::Structure { .. });
        let is_named = reader.sheet.as_ref() == Some(&array.name);
        let name = if is_lone_structure && !is_named { "" } else { &array.name };
        add(&mut variables, name, array);
    }
    variables.into_table(file, reader)
}

/// Each dimension's size and stride.
fn dimensions(sizes: &[usize]) -> Vec<(usize, usize)> {
    let mut stride = 1usize;
    let mut dimensions = Vec::new();
    for &size in sizes {
        dimensions.push((size, stride));
        stride = stride.saturating_mul(size);
    }
    dimensions
}

fn add<'a>(variables: &mut Variables<'a>, name: &str, array: &'a Array) {
    match &array.contents {
        Contents::Numbers { real, imaginary, .. } => {
            let parts = match imaginary {
                Some(imaginary) => vec![(format!("{name}_real"), real), (format!("{name}_imag"), imaginary)],
                None => vec![(name.to_owned(), real)],
            };
            for (name, values) in parts {
                let push = Box::new(move |index, column: &mut ColumnBuilder| {
                    push_number(array, values, index, column)
                });
                variables.add(&name, &dimensions(&array.sizes), ColumnType::Values, push);
            }
        }
        // A matrix of characters has a text in each row.
        Contents::Text(units) => {
            let rows = array.sizes.first().copied().unwrap_or(0).min(units.len());
            let push = move |row: usize, column: &mut ColumnBuilder| {
                let row_units: Vec<u16> = units[row..].iter().copied().step_by(rows).collect();
                column.push_label(&String::from_utf16_lossy(&row_units));
            };
            variables.add(name, &[(rows, 1)], ColumnType::Text, Box::new(push));
        }
        Contents::Cells(cells) => add_cells(variables, name, &array.sizes, cells.iter().collect()),
        Contents::Structure { fields, values } => {
            for (index, field) in fields.iter().enumerate() {
                let name = if name.is_empty() { field.clone() } else { format!("{name}.{field}") };
                let cells: Vec<&Array> = values.iter().skip(index).step_by(fields.len()).collect();
                match cells[..] {
                    [only] => add(variables, &name, only),
                    _ => add_cells(variables, &name, &array.sizes, cells),
                }
            }
        }
        Contents::Sparse => variables.pass_over(name, "sparse, which full converts"),
        Contents::Object => variables.pass_over(name, "an object such as a table, which writetable saves"),
    }
}

/// Adds cells that each hold one number, one text or nothing.
fn add_cells<'a>(variables: &mut Variables<'a>, name: &str, sizes: &[usize], cells: Vec<&'a Array>) {
    let is_empty = |cell: &Array| cell.sizes.contains(&0);
    let is_text = |cell: &Array| matches!(cell.contents, Contents::Text(_)) && cell.sizes.first() == Some(&1);
    let is_number = |cell: &Array| {
        matches!(cell.contents, Contents::Numbers { imaginary: None, .. })
            && cell.sizes.iter().all(|&size| size == 1)
    };
    if !cells.iter().all(|cell| is_empty(cell) || is_text(cell) || is_number(cell)) {
        return variables.pass_over(name, "cells that hold arrays");
    }
    let column_type =
        if cells.iter().any(|cell| is_number(cell)) { ColumnType::Values } else { ColumnType::Text };
    let push = move |index: usize, column: &mut ColumnBuilder| match &cells[index].contents {
        Contents::Text(units) => column.push_label(&String::from_utf16_lossy(units)),
        Contents::Numbers { real, .. } if !is_empty(cells[index]) => {
            push_number(cells[index], real, 0, column)
        }
        _ => column.push_missing(),
    };
    variables.add(name, &dimensions(sizes), column_type, Box::new(push));
}

/// Adds one of the `values` of an array of numbers.
fn push_number(array: &Array, values: &Element, index: usize, column: &mut ColumnBuilder) {
    column.spelling.is_single = matches!(array.contents, Contents::Numbers { is_single: true, .. });
    let is_logical = matches!(array.contents, Contents::Numbers { is_logical: true, .. });
    match values.number(index) {
        Number::Integer(integer) if is_logical => column.push_truth(integer != 0),
        Number::Integer(integer) => column.push_integer(integer),
        Number::Float(number) => column.push_number(number),
    }
}
