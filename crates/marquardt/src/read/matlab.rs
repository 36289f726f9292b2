//! MATLAB's `.mat` files up to version 7, as MathWorks' "MAT-File Format" describes them.

use matrw::{MatVariable, MatlabType, NumericArray};

use super::variables::Variables;
use super::{Reader, damaged, guarded};
use crate::data::{ColumnBuilder, ColumnType, Table};
use crate::{Place, Result};

/// The bytes before the first variable: free text, an offset, the version, and `IM` in the file's byte order.
pub const HEADER: usize = 128;
/// The only text that matrw accepts there. SciPy and other programs write their own.
const TEXT: &[u8] = b"MATLAB 5.0 MAT-file, ";
/// The type of an element that is compressed, and so is not padded to eight bytes.
const COMPRESSED: u32 = 15;

pub fn is_matlab(start: &[u8]) -> bool {
    matches!(start.get(124..), Some([0, 1 | 2, b'I', b'M'] | [1 | 2, 0, b'M', b'I']))
        || Level4::at(start).is_some()
}

pub fn read(bytes: &[u8], file: &str, reader: &Reader) -> Result<Table<'static>> {
    let found = match bytes.get(124..HEADER) {
        Some([0, 2, b'I', b'M'] | [2, 0, b'M', b'I']) => {
            return Err(Place::of(file).error(
                "it is a MATLAB file of version 7.3, which is HDF5; load it in MATLAB and save it again with \
                 save('data.mat', '-v7')",
            ));
        }
        Some([0, 1, b'I', b'M']) => level_5(bytes, u32::from_le_bytes, file)?,
        Some([1, 0, b'M', b'I']) => level_5(bytes, u32::from_be_bytes, file)?,
        _ => level_4(bytes).ok_or_else(|| damaged(file, "a matrix has fewer values than its size says"))?,
    };
    let mut variables = Variables::default();
    match &found[..] {
        // The fields of a lone structure go by their own names.
        [(_, only @ (MatVariable::Structure(_) | MatVariable::StructureArray(_)))]
            if reader.sheet.is_none() =>
        {
            add(&mut variables, "", only)
        }
        _ => found.iter().for_each(|(name, variable)| add(&mut variables, name, variable)),
    }
    guarded(file, || variables.into_table(file, true, reader))
}

/// The variables of versions 5 to 7. matrw is given one at a time, since it would take a file that is cut short
/// for a whole one, and give up on all for one of a kind that it does not know.
fn level_5(bytes: &[u8], word: fn([u8; 4]) -> u32, file: &str) -> Result<Vec<(String, MatVariable)>> {
    let (header, mut rest) = bytes.split_at(HEADER);
    let mut found = Vec::new();
    while !rest.is_empty() {
        let cut_short = || damaged(file, "its last variable is not whole");
        let [kind, length, ..] = rest.as_chunks().0[..] else { return Err(cut_short()) };
        let length = 8 + word(length) as usize;
        let element = rest.get(..length).ok_or_else(cut_short)?;
        let padded = if word(kind) == COMPRESSED { length } else { length.next_multiple_of(8) };
        rest = rest.get(padded..).unwrap_or_default();
        let alone = [TEXT, &header[TEXT.len()..], element, &[0; 7][..padded - length]].concat();
        let before = found.len();
        found.extend(guarded(file, || Ok(matrw::load_matfile_from_u8(&alone).unwrap_or_default()))?);
        if found.len() == before {
            found.push((format!("variable {}", before + 1), MatVariable::Unsupported));
        }
    }
    // The data of objects such as tables follow the variables, with no name.
    found.retain(|(name, _)| !name.is_empty());
    Ok(found)
}

/// The five whole numbers before each matrix of version 4, which simulators still write and matrw does not read.
struct Level4 {
    is_big_endian: bool,
    /// The decimal digits of the first: the type of the values, and whether they are numbers, text or sparse.
    precision: u32,
    kind: u32,
    shape: [usize; 2],
    is_complex: bool,
    name_length: usize,
}

impl Level4 {
    fn at(bytes: &[u8]) -> Option<Self> {
        let words: &[[u8; 4]; 5] = bytes.as_chunks().0.first_chunk()?;
        let is_big_endian = u32::from_be_bytes(words[0]) / 100 == 10;
        let [code, rows, columns, imaginary, name_length] =
            words.map(if is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes });
        let code = if is_big_endian { code - 1000 } else { code };
        if code > 52 || code % 10 > 2 || imaginary > 1 || !(2..=64).contains(&name_length) {
            return None;
        }
        Some(Self {
            is_big_endian,
            precision: code / 10,
            kind: code % 10,
            shape: [rows as usize, columns as usize],
            is_complex: imaginary == 1,
            name_length: name_length as usize,
        })
    }

    /// Takes the real or the imaginary parts from the start of `rest`.
    fn take_values(&self, rest: &mut &[u8]) -> Option<Vec<f64>> {
        fn take<const N: usize>(
            rest: &mut &[u8],
            matrix: &Level4,
            read: fn([u8; N]) -> f64,
        ) -> Option<Vec<f64>> {
            let length = matrix.shape[0].checked_mul(matrix.shape[1])?.checked_mul(N)?;
            let mut values = rest.split_off(..length)?.as_chunks::<N>().0.to_vec();
            if matrix.is_big_endian {
                values.iter_mut().for_each(|bytes| bytes.reverse());
            }
            Some(values.into_iter().map(read).collect())
        }
        match self.precision {
            0 => take(rest, self, f64::from_le_bytes),
            1 => take(rest, self, |bytes| f32::from_le_bytes(bytes).into()),
            2 => take(rest, self, |bytes| i32::from_le_bytes(bytes).into()),
            3 => take(rest, self, |bytes| i16::from_le_bytes(bytes).into()),
            4 => take(rest, self, |bytes| u16::from_le_bytes(bytes).into()),
            _ => take(rest, self, |[byte]| byte.into()),
        }
    }
}

fn level_4(mut rest: &[u8]) -> Option<Vec<(String, MatVariable)>> {
    let mut found = Vec::new();
    while !rest.is_empty() {
        let matrix = Level4::at(rest.split_off(..20)?)?;
        let name = String::from_utf8_lossy(rest.split_off(..matrix.name_length)?).replace('\0', "");
        let real = matrix.take_values(&mut rest)?;
        let value_cmp =
            if matrix.is_complex { Some(MatlabType::F64(matrix.take_values(&mut rest)?)) } else { None };
        let array =
            |value| MatVariable::NumericArray(NumericArray { dim: matrix.shape.to_vec(), value, value_cmp });
        let variable = match matrix.kind {
            0 => array(MatlabType::F64(real)),
            1 => array(MatlabType::UTF8(real.into_iter().map(|code| char::from(code as u8)).collect())),
            _ => MatVariable::Unsupported,
        };
        found.push((name, variable));
    }
    Some(found)
}

/// Each dimension's size and stride. MATLAB stores column after column.
fn dimensions(sizes: &[usize]) -> Vec<(usize, usize)> {
    let with_stride = |stride: &mut usize, &size: &usize| {
        Some((size, std::mem::replace(stride, stride.saturating_mul(size))))
    };
    sizes.iter().scan(1, with_stride).collect()
}

fn add<'a>(variables: &mut Variables<'a>, name: &str, variable: &'a MatVariable) {
    let field_name = |field: &str| if name.is_empty() { field.to_owned() } else { format!("{name}.{field}") };
    match variable {
        MatVariable::NumericArray(array) => add_array(variables, name, array),
        MatVariable::Compressed(inner) => add(variables, name, &inner.value),
        MatVariable::CellArray(cells) => add_cells(variables, name, &cells.dim, cells.value.iter().collect()),
        MatVariable::Structure(fields) => {
            fields.value.iter().for_each(|(field, value)| add(variables, &field_name(field), value))
        }
        MatVariable::StructureArray(records) => {
            for field in records.value.first().and_then(MatVariable::fieldnames).unwrap_or_default() {
                let cells = records.value.iter().map(|record| &record[field.as_str()]).collect();
                add_cells(variables, &field_name(&field), &records.dim, cells);
            }
        }
        MatVariable::SparseArray(_) => variables.pass_over(name, "sparse; full converts it"),
        MatVariable::Null | MatVariable::Unsupported => {
            variables.pass_over(name, "an object; writetable or table2struct converts a table")
        }
    }
}

fn add_array<'a>(variables: &mut Variables<'a>, name: &str, array: &'a NumericArray) {
    let mut add_numbers = |name: &str, values: &'a MatlabType| {
        let push = Box::new(move |index, column: &mut ColumnBuilder| push_number(values, index, column));
        variables.add(name, &dimensions(&array.dim), ColumnType::Values, push);
    };
    match (text_of(array), &array.value_cmp) {
        (None, None) => add_numbers(name, &array.value),
        (None, Some(imaginary)) => {
            add_numbers(&format!("{name}_real"), &array.value);
            add_numbers(&format!("{name}_imag"), imaginary);
        }
        // A matrix of characters has a text in each row.
        (Some(characters), _) => {
            let rows = array.dim.first().copied().unwrap_or(0).min(characters.len());
            let text = move |row: usize| characters.iter().skip(row).step_by(rows).collect::<String>();
            variables.add(
                name,
                &[(rows, 1)],
                ColumnType::Text,
                Box::new(move |row, column| column.push_label(&text(row))),
            );
        }
    }
}

/// Adds cells that each hold one number, one text or nothing.
fn add_cells<'a>(variables: &mut Variables<'a>, name: &str, sizes: &[usize], cells: Vec<&'a MatVariable>) {
    let single = |cell: &'a MatVariable| match cell {
        MatVariable::NumericArray(array) if text_of(array).is_some() && array.dim.first() <= Some(&1) => {
            Some(array)
        }
        MatVariable::NumericArray(array) if array.value.len() <= 1 && array.value_cmp.is_none() => {
            Some(array)
        }
        _ => None,
    };
    let Some(cells) = cells.into_iter().map(single).collect::<Option<Vec<_>>>() else {
        return variables.pass_over(name, "cells that hold arrays");
    };
    let is_text = cells.iter().all(|cell| text_of(cell).is_some() || cell.value.is_empty());
    let push = move |index: usize, column: &mut ColumnBuilder| match text_of(cells[index]) {
        Some(characters) => column.push_label(&characters.iter().collect::<String>()),
        None if cells[index].value.is_empty() => column.push_gap(),
        None => push_number(&cells[index].value, 0, column),
    };
    let column_type = if is_text { ColumnType::Text } else { ColumnType::Values };
    variables.add(name, &dimensions(sizes), column_type, Box::new(push));
}

fn text_of(array: &NumericArray) -> Option<&[char]> {
    match &array.value {
        MatlabType::UTF8(characters) | MatlabType::UTF16(characters) => Some(characters),
        _ => None,
    }
}

fn push_number(values: &MatlabType, index: usize, column: &mut ColumnBuilder) {
    match values {
        MatlabType::F64(values) => column.push_number(values[index]),
        MatlabType::F32(values) => {
            column.spelling.is_single = true;
            column.push_number(values[index].into());
        }
        MatlabType::U8(values) => column.push_integer(values[index].into()),
        MatlabType::I8(values) => column.push_integer(values[index].into()),
        MatlabType::U16(values) => column.push_integer(values[index].into()),
        MatlabType::I16(values) => column.push_integer(values[index].into()),
        MatlabType::U32(values) => column.push_integer(values[index].into()),
        MatlabType::I32(values) => column.push_integer(values[index].into()),
        MatlabType::U64(values) => column.push_integer(values[index].into()),
        MatlabType::I64(values) => column.push_integer(values[index].into()),
        MatlabType::BOOL(values) => column.push_truth(values[index]),
        MatlabType::UTF8(_) | MatlabType::UTF16(_) => column.push_gap(),
    }
}
