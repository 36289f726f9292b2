//! Parquet types that pyarrow, which the Python tests use, cannot write.

use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, IntervalYearMonthArray, RecordBatch};
use marquardt::{Options, Reader};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;

#[test]
fn a_column_of_intervals_is_left_out() {
    let numbers = |scale: f64| (0..30).map(|row| scale * f64::from(row)).collect::<Float64Array>();
    let columns: [(&str, ArrayRef); 3] = [
        ("x", Arc::new(numbers(0.3))),
        ("age", Arc::new(IntervalYearMonthArray::from_iter_values(0..30))),
        ("y", Arc::new(numbers(0.7))),
    ];
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    // Without Arrow's own description, as DuckDB writes it.
    let options = ArrowWriterOptions::new().with_skip_arrow_metadata(true);
    let mut writer = ArrowWriter::try_new_with_options(Vec::new(), batch.schema(), options).unwrap();
    writer.write(&batch).unwrap();

    let table = Reader::default().read_bytes(&writer.into_inner().unwrap(), "t.parquet").unwrap();
    let options = Options { max_iter: Some(1), ..Options::default() };
    let model = marquardt::fit(&table.with_targets(&["y"]).unwrap(), &options).unwrap();
    assert_eq!(Vec::from_iter(model.schema().inputs.iter().map(|input| input.name())), ["x"]);
}
