//! Arrow's typed arrays as cells.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType, downcast_integer_array, downcast_temporal_array};
use arrow_schema::{ArrowError, DataType, TimeUnit};

use crate::data::calendar::{write_duration, write_moment};
use crate::data::{ColumnBuilder, ColumnType};

pub fn column_type(data_type: &DataType) -> ColumnType {
    match data_type {
        DataType::Dictionary(_, values) => column_type(values),
        DataType::Interval(_) => ColumnType::Unreadable,
        DataType::Null | DataType::Boolean => ColumnType::Values,
        _ if data_type.is_numeric() => ColumnType::Values,
        _ if data_type.is_nested() => ColumnType::Unreadable,
        _ => ColumnType::Text,
    }
}

/// Adds the cells of an array whose type is readable.
pub fn append(array: &dyn Array, column: &mut ColumnBuilder) -> Result<(), ArrowError> {
    match array.data_type() {
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            return append(&arrow_select::take::take(dictionary.values(), dictionary.keys(), None)?, column);
        }
        DataType::Float64 => floats::<Float64Type>(array, column, f64::from),
        DataType::Float32 => floats::<Float32Type>(array, column, f64::from),
        DataType::Float16 => floats::<Float16Type>(array, column, f64::from),
        DataType::Decimal32(..) => decimals::<Decimal32Type>(array, column),
        DataType::Decimal64(..) => decimals::<Decimal64Type>(array, column),
        DataType::Decimal128(..) => decimals::<Decimal128Type>(array, column),
        DataType::Decimal256(..) => decimals::<Decimal256Type>(array, column),
        DataType::Boolean => each(array.as_boolean(), column, ColumnBuilder::push_truth),
        DataType::Utf8 => each(array.as_string::<i32>(), column, ColumnBuilder::push_label),
        DataType::LargeUtf8 => each(array.as_string::<i64>(), column, ColumnBuilder::push_label),
        DataType::Utf8View => each(array.as_string_view(), column, ColumnBuilder::push_label),
        DataType::Binary => each(array.as_binary::<i32>(), column, push_bytes),
        DataType::LargeBinary => each(array.as_binary::<i64>(), column, push_bytes),
        DataType::BinaryView => each(array.as_binary_view(), column, push_bytes),
        DataType::FixedSizeBinary(_) => each(array.as_fixed_size_binary(), column, push_bytes),
        data_type if data_type.is_integer() => downcast_integer_array!(
            array => each(array, column, |column, integer| column.push_integer(integer.into())),
            _ => unreachable!("the type is an integer's"),
        ),
        data_type if data_type.is_temporal() => {
            each(times(array), column, |column, time| column.push_verbatim(&time))
        }
        _ => {
            for _ in 0..array.len() {
                column.push_missing();
            }
        }
    }
    Ok(())
}

fn each<T>(
    cells: impl IntoIterator<Item = Option<T>>,
    column: &mut ColumnBuilder,
    push: impl Fn(&mut ColumnBuilder, T),
) {
    for cell in cells {
        match cell {
            Some(value) => push(column, value),
            None => column.push_missing(),
        }
    }
}

fn floats<T: ArrowPrimitiveType>(array: &dyn Array, column: &mut ColumnBuilder, widen: fn(T::Native) -> f64) {
    column.spelling.is_single = size_of::<T::Native>() < size_of::<f64>();
    each(array.as_primitive::<T>(), column, |column, number| column.push_number(widen(number)));
}

/// Through their digits, which are then rounded only once.
fn decimals<T: DecimalType>(array: &dyn Array, column: &mut ColumnBuilder) {
    let array = array.as_primitive::<T>();
    column.spelling.min_decimals = array.scale().max(0) as usize;
    let digits = (0..array.len()).map(|row| array.is_valid(row).then(|| array.value_as_string(row)));
    each(digits, column, |column, digits| column.push_number(digits.parse().unwrap_or(f64::NAN)));
}

/// Older programs store text as bytes. Any others are written in hexadecimal, and sixteen as a UUID.
fn push_bytes(column: &mut ColumnBuilder, bytes: &[u8]) {
    if let Ok(text) = str::from_utf8(bytes)
        && !text.contains(char::is_control)
    {
        return column.push_label(text);
    }
    let mut digits = String::new();
    for (index, byte) in bytes.iter().enumerate() {
        let dash = if bytes.len() == 16 && [4, 6, 8, 10].contains(&index) { "-" } else { "" };
        digits += &format!("{dash}{byte:02x}");
    }
    column.push_verbatim(&digits);
}

/// Dates and times as a text file has them. One with a zone is given in UTC.
fn times(array: &dyn Array) -> Vec<Option<String>> {
    let data_type = array.data_type();
    downcast_temporal_array!(
        array => {
            let written = |row| match data_type {
                _ if array.is_null(row) => None,
                DataType::Time32(_) | DataType::Time64(_) => array.value_as_time(row).map(|time| time.to_string()),
                DataType::Timestamp(_, Some(_)) => array.value_as_datetime(row).map(|moment| format!("{moment}Z")),
                _ => array.value_as_datetime(row).map(write_moment),
            };
            (0..array.len()).map(written).collect()
        }
        DataType::Duration(TimeUnit::Second) => durations::<DurationSecondType>(array),
        DataType::Duration(TimeUnit::Millisecond) => durations::<DurationMillisecondType>(array),
        DataType::Duration(TimeUnit::Microsecond) => durations::<DurationMicrosecondType>(array),
        DataType::Duration(TimeUnit::Nanosecond) => durations::<DurationNanosecondType>(array),
        _ => vec![None; array.len()],
    )
}

fn durations<T: ArrowTemporalType<Native = i64>>(array: &dyn Array) -> Vec<Option<String>> {
    let array = array.as_primitive::<T>();
    let written =
        |row| if array.is_null(row) { None } else { array.value_as_duration(row).map(write_duration) };
    (0..array.len()).map(written).collect()
}
