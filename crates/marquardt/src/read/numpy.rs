//! NumPy's `.npy` arrays and `.npz` archives. Pickled objects are never opened.

use std::io::Cursor;

use bytes::Bytes;
use chrono::{DateTime, TimeDelta};
use npyz::half::f16;
use npyz::{DType, Deserialize, NpyHeader, TimeUnits, TypeChar, TypeRead};
use zip::ZipArchive;

use super::variables::{Push, Variables};
use super::{Reader, damaged, guarded, read_all};
use crate::data::calendar::{write_duration, write_moment};
use crate::data::{ColumnBuilder, ColumnType, Table};
use crate::error::Result;

/// NumPy's sentinel for a missing date or duration.
const NOT_A_TIME: i64 = i64::MIN;

pub fn is_archive(bytes: &[u8]) -> bool {
    let has_arrays =
        |archive: ZipArchive<_>| archive.file_names().flatten().any(|name| name.ends_with(".npy"));
    ZipArchive::new(Cursor::new(bytes)).is_ok_and(has_arrays)
}

pub fn read_array(bytes: Vec<u8>, file: &str, reader: &Reader) -> Result<Table<'static>> {
    let mut variables = Variables::default();
    add_array(&mut variables, "", bytes.into(), file)?;
    variables.into_table(file, reader)
}

pub fn read_archive(bytes: &[u8], file: &str, reader: &Reader) -> Result<Table<'static>> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(|cause| damaged(file, cause))?;
    let mut variables = Variables::default();
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index).map_err(|cause| damaged(file, cause))?;
        let name = entry.name().map_err(|cause| damaged(file, cause))?.into_owned();
        if let Some(name) = name.strip_suffix(".npy") {
            add_array(&mut variables, name, read_all(&mut entry, file)?.into(), file)?;
        }
    }
    variables.into_table(file, reader)
}

/// Adds an array; or, if it has named fields, each of those.
fn add_array(variables: &mut Variables, name: &str, bytes: Bytes, file: &str) -> Result<()> {
    let mut rest = &bytes[..];
    let header = guarded(file, || NpyHeader::from_reader(&mut rest).map_err(|cause| damaged(file, cause)))?;
    let data = bytes.slice(bytes.len() - rest.len()..);
    let Some(size) = header.dtype().num_bytes().filter(|&size| size > 0) else {
        variables.pass_over(if name.is_empty() { "an array" } else { name }, "pickled objects");
        return Ok(());
    };
    let needed = header.shape().iter().try_fold(size as u64, |product, &length| product.checked_mul(length));
    if needed.is_none_or(|needed| needed > data.len() as u64) {
        return Err(damaged(file, "an array has fewer values than its shape says"));
    }
    let dimensions: Vec<(usize, usize)> = header
        .shape()
        .iter()
        .zip(header.strides())
        .map(|(&length, &stride)| (length as usize, stride as usize))
        .collect();
    let fields = match header.dtype() {
        DType::Record(fields) => fields.into_iter().map(|field| (field.name, field.dtype)).collect(),
        dtype => vec![(name.to_owned(), dtype)],
    };
    let mut offset = 0;
    for (name, dtype) in fields {
        let elements = Elements { data: data.clone(), offset, size, dtype: &dtype };
        match elements.cells() {
            Some((column_type, push)) => variables.add(&name, &dimensions, column_type, push),
            None => variables.pass_over(&name, &format!("of type {}", dtype.descr())),
        }
        offset += dtype.num_bytes().unwrap_or(0);
    }
    Ok(())
}

/// Values of one type, which lie `size` bytes apart.
struct Elements<'d> {
    data: Bytes,
    offset: usize,
    size: usize,
    dtype: &'d DType,
}

impl Elements<'_> {
    /// `None` for a type that is neither real number nor text.
    fn cells(&self) -> Option<(ColumnType, Push<'static>)> {
        let DType::Plain(plain) = self.dtype else { return None };
        let single = |column: &mut ColumnBuilder, number: f64| {
            column.spelling.is_single = true;
            column.push_number(number);
        };
        let values = match (plain.type_char(), plain.size_field()) {
            (TypeChar::Float, 8) => self.each(ColumnBuilder::push_number),
            (TypeChar::Float, 4) => self.each(move |column, number: f32| single(column, number.into())),
            (TypeChar::Float, 2) => self.each(move |column, number: f16| single(column, number.into())),
            (TypeChar::Int, 1) => self.integers::<i8>(),
            (TypeChar::Int, 2) => self.integers::<i16>(),
            (TypeChar::Int, 4) => self.integers::<i32>(),
            (TypeChar::Int, 8) => self.integers::<i64>(),
            (TypeChar::Uint, 1) => self.integers::<u8>(),
            (TypeChar::Uint, 2) => self.integers::<u16>(),
            (TypeChar::Uint, 4) => self.integers::<u32>(),
            (TypeChar::Uint, 8) => self.integers::<u64>(),
            (TypeChar::Bool, _) => self.each(ColumnBuilder::push_truth),
            (TypeChar::DateTime | TypeChar::TimeDelta, _) => {
                let is_moment = plain.type_char() == TypeChar::DateTime;
                return Some((ColumnType::Text, self.times(plain.time_units()?, is_moment)?));
            }
            _ => {
                return Some((ColumnType::Text, self.each(|column, text: String| column.push_label(&text))?));
            }
        };
        Some((ColumnType::Values, values?))
    }

    fn each<T: Deserialize + 'static>(
        &self,
        push: impl Fn(&mut ColumnBuilder, T) + 'static,
    ) -> Option<Push<'static>> {
        let reader = T::reader(self.dtype).ok()?;
        let data = self.data.clone();
        let offset = self.offset;
        let size = self.size;
        Some(Box::new(move |index, column| match reader.read_one(&data[index * size + offset..]) {
            Ok(value) => push(column, value),
            // Only text can fail to decode, and its bytes still tell one label from another.
            Err(_) => {
                column.push_verbatim(&data[index * size..(index + 1) * size].escape_ascii().to_string())
            }
        }))
    }

    fn integers<T: Deserialize + Into<i128> + 'static>(&self) -> Option<Push<'static>> {
        self.each(|column, integer: T| column.push_integer(integer.into()))
    }

    fn times(&self, unit: TimeUnits, is_moment: bool) -> Option<Push<'static>> {
        let length: fn(i64) -> Option<TimeDelta> = match unit {
            TimeUnits::Day => TimeDelta::try_days,
            TimeUnits::Hour => TimeDelta::try_hours,
            TimeUnits::Minute => TimeDelta::try_minutes,
            TimeUnits::Second => TimeDelta::try_seconds,
            TimeUnits::Millisecond => TimeDelta::try_milliseconds,
            TimeUnits::Microsecond => |count| Some(TimeDelta::microseconds(count)),
            TimeUnits::Nanosecond => |count| Some(TimeDelta::nanoseconds(count)),
            _ => return None,
        };
        let written = move |count: i64| {
            if count == NOT_A_TIME {
                return None;
            }
            let length = length(count)?;
            if is_moment {
                DateTime::UNIX_EPOCH.naive_utc().checked_add_signed(length).map(write_moment)
            } else {
                Some(write_duration(length))
            }
        };
        self.each(move |column, count: i64| column.push_label(&written(count).unwrap_or_default()))
    }
}
