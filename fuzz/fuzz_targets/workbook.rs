//! The parts of a zipped workbook. A change to the archive itself would only fail its checksums, so the input
//! is each part's name and contents, all separated by zero bytes.

#![no_main]

mod common;

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;

fn zipped(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    let mut pieces = bytes.split(|&byte| byte == 0);
    while let Some((name, contents)) = pieces.next().zip(pieces.next()) {
        archive.start_file(String::from_utf8_lossy(name), options).ok()?;
        archive.write_all(contents).ok()?;
    }
    Some(archive.finish().ok()?.into_inner())
}

libfuzzer_sys::fuzz_target!(init: common::allow_caught_panics(), |bytes: &[u8]| {
    if let Some(workbook) = zipped(bytes) {
        common::read_and_understand(&workbook);
    }
});
