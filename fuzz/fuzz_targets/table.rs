//! Any bytes as a table: text, Parquet, MATLAB's and NumPy's files, and old workbooks.

#![no_main]

mod common;

libfuzzer_sys::fuzz_target!(init: common::allow_caught_panics(), |bytes: &[u8]| common::read_and_understand(bytes));
