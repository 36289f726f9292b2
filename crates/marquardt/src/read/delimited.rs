//! Text tables, read in blocks that threads parse side by side.

use std::io::Read;

use csv::ByteRecord;

use super::dialect::{Dialect, unquoted};
use super::free_format::Numbers;
use super::gather::{Gathered, Plan, Planned};
use super::heading::Heading;
use super::notation::Notation;
use super::plain::plain_row;
use super::rows::{Row, is_comment};
use super::{Format, Opened, Reader, patterns, unreadable};
use crate::data::Decimal;
use crate::error::{Place, Result};
use crate::message::{Message, Remedy};
use crate::parallel;
use crate::simd::vectorized;
use crate::text::quoted;

/// Bytes from which the file's form is found.
const HEAD: usize = 1 << 20;
/// Bytes that one thread parses at a time. With their numbers, they stay in its cache.
const BLOCK: usize = 1 << 18;
/// Blocks that are read together.
const BLOCKS: usize = 8;
/// The header and the decimal mark are found from about this many cells, in a number of rows between these bounds.
const SAMPLE_CELLS: usize = 30_000;
const MIN_SAMPLE_ROWS: usize = 30;
const MAX_SAMPLE_ROWS: usize = 1000;
/// Lines that the head must hold however wide they are, so that a header and a few rows are in sight.
const MIN_HEAD_LINES: usize = 21;
/// The multiply-adds that take as long as parsing one byte.
const WORK_PER_BYTE: usize = 20;
/// The most bytes in a cell, and in a row.
const MAX_CELL: usize = 1 << 20;
const MAX_ROW: usize = 16 << 20;

/// UTF-8 text, as it arrives.
struct Text<'a> {
    source: Box<dyn Read + Send + 'a>,
    file: String,
    /// Read and not yet handed on.
    buffer: Vec<u8>,
    ended: bool,
    /// The line at the start of the buffer.
    line: usize,
    /// Whether it was decoded from another encoding, which leaves a replacement character for bad bytes.
    is_transcoded: bool,
}

/// Whole records, and their first line.
#[derive(Clone, Default)]
struct Block {
    text: Vec<u8>,
    line: usize,
}

impl Text<'_> {
    fn read_more(&mut self, count: usize) -> Result<()> {
        let from = self.buffer.len().saturating_sub(1);
        self.buffer.reserve(count);
        let read = self.source.by_ref().take(count as u64).read_to_end(&mut self.buffer);
        self.ended = read.map_err(unreadable(&self.file))? < count;
        if self.is_transcoded
            && let Some(at) = memchr::memmem::find(&self.buffer, "\u{fffd}".as_bytes())
        {
            let line = self.line + memchr::memchr_iter(b'\n', &self.buffer[..at]).count();
            let problem =
                "this is not text in the encoding that was named; name another, or save the table as UTF-8";
            return Err(Place::at(&self.file, line).error(problem));
        }
        // Old Macs end a line with a carriage return alone.
        let fresh = &mut self.buffer[from..];
        let lone: Vec<usize> = memchr::memchr_iter(b'\r', fresh)
            .filter(|at| fresh.get(at + 1).is_some_and(|&next| next != b'\n' && next != b'\r'))
            .collect();
        for at in lone {
            fresh[at] = b'\n';
        }
        Ok(())
    }

    fn has_lines(&self, count: usize) -> bool {
        memchr::memchr_iter(b'\n', &self.buffer).take(count).count() == count
    }

    /// Reads on until the buffer holds a block that begins with whole records, and gives their length.
    fn fill(&mut self, dialect: Dialect) -> Result<usize> {
        let mut wanted = BLOCK;
        loop {
            if !self.ended && self.buffer.len() < wanted {
                self.read_more(wanted - self.buffer.len())?;
            }
            if self.ended {
                return Ok(self.buffer.len());
            }
            let length = dialect.whole_records(&self.buffer);
            if length > 0 {
                return Ok(length);
            }
            if wanted >= MAX_ROW {
                let problem = format!(
                    "this row is over {} MB long; check for a quote that is never closed",
                    MAX_ROW >> 20
                );
                return Err(Place::at(&self.file, self.line).error(problem));
            }
            wanted *= 2;
        }
    }

    /// Refills `blocks`; with none at the end of the text.
    fn read_blocks(&mut self, dialect: Dialect, blocks: &mut Vec<Block>) -> Result<()> {
        blocks.resize(BLOCKS, Block::default());
        for index in 0..BLOCKS {
            match self.fill(dialect)? {
                0 => blocks.truncate(index),
                length => self.take(length, &mut blocks[index]),
            }
        }
        Ok(())
    }

    /// Moves the first `length` bytes into `block`, whose room it takes in exchange.
    fn take(&mut self, length: usize, block: &mut Block) {
        block.text.clear();
        block.text.extend(self.buffer.drain(length..));
        std::mem::swap(&mut self.buffer, &mut block.text);
        block.line = self.line;
        self.line += memchr::memchr_iter(b'\n', &block.text).count();
    }
}

fn decoded<'t>(text: &'t [u8], file: &str, first_line: usize) -> Result<&'t str> {
    str::from_utf8(text).map_err(|error| {
        let line = first_line + memchr::memchr_iter(b'\n', &text[..error.valid_up_to()]).count();
        Place::at(file, line).error(not_text())
    })
}

fn not_text() -> Message {
    Message::from("this is not UTF-8 text; save the table as CSV in UTF-8, or ") + Remedy::GiveEncoding
}

pub(super) fn open<'a>(
    source: Box<dyn Read + Send + 'a>,
    is_transcoded: bool,
    file: &str,
    reader: &Reader,
) -> Result<Opened<'a>> {
    let mut text =
        Text { source, file: file.to_owned(), buffer: Vec::new(), ended: false, line: 1, is_transcoded };
    text.read_more(HEAD)?;
    let mut length = text.fill(Dialect::Aligned)?;
    while !text.ended && length < MAX_ROW && !text.has_lines(MIN_HEAD_LINES) {
        text.read_more(text.buffer.len())?;
        length = text.fill(Dialect::Aligned)?;
    }
    if text.buffer.iter().take(4).any(|&byte| byte == 0) {
        return Err(Place::at(file, 1).error(not_text()));
    }
    let head = decoded(&text.buffer[..length], file, 1)?;
    // Its variables would pass for one table with comments between its rows.
    if head.starts_with("# Created by Octave") && head.matches("\n# name: ").count() > 1 {
        return Err(Place::of(file).error(super::matlab::OCTAVES_OWN));
    }
    if reader.header.is_none()
        && let Some(claim) = patterns::Claim::of(head)
    {
        while !text.ended {
            text.read_more(text.buffer.len())?;
        }
        if claim.holds_for(&text.buffer) {
            // Only its name tells a sample file of 1989, which has the class first, from a TEST.IN.
            let stem = std::path::Path::new(file).file_stem();
            let of_1989 = claim.counts == 1 && stem.is_some_and(|stem| stem.eq_ignore_ascii_case("clas"));
            let numbers = Numbers::new(&text.buffer, file)?;
            return patterns::read(numbers, claim.counts, reader.layout.as_ref(), of_1989).map(Opened::Whole);
        }
    }
    let head = decoded(&text.buffer[..length], file, 1)?;
    let declared = declared_separator(head);
    let dialect = match reader.separator.or(declared) {
        Some(separator) => Dialect::of(separator),
        None => Dialect::guess(head.as_bytes()),
    };
    let mut rows = sample_rows(head, dialect);
    if declared.is_some() {
        rows.retain(|row| row.line > 1);
    }
    let heading = Heading::find(&rows, dialect == Dialect::Aligned, reader);
    let data = &rows[heading.first_row..];
    let lines_above_data = data.first().map_or(usize::MAX, |row| row.line - 1);
    let bytes_above_data = head.split_inclusive('\n').take(lines_above_data).map(str::len).sum();
    let unseen = match dialect {
        Dialect::Separated(b',') => Notation::Unseen { point_is_usual: true },
        _ if reader.expects_decimal_comma => Notation::Known(Decimal::Comma),
        _ => Notation::Unseen { point_is_usual: dialect != Dialect::Separated(b';') },
    };
    let plan = Plan::new(file, heading, data, 0, unseen, reader)?;
    text.take(bytes_above_data, &mut Block::default());
    let parts = (0..BLOCKS).map(|_| Gathered::new(&plan)).collect();
    let delimited = Delimited { text, dialect, plan, blocks: Vec::new(), next_blocks: Vec::new(), parts };
    Ok(Opened::Rows(Box::new(delimited)))
}

/// Excel lets the first line name the separator, as in `sep=;`.
fn declared_separator(head: &str) -> Option<u8> {
    let first_line = head.lines().next()?.trim_matches('"');
    first_line.strip_prefix("sep=")?.bytes().next()
}

fn sample_rows(head: &str, dialect: Dialect) -> Vec<Row> {
    let first_rows = dialect.sample(head.as_bytes(), MIN_SAMPLE_ROWS);
    let width = first_rows.into_iter().map(|row| row.cells.len()).max().unwrap_or(1);
    let count = (SAMPLE_CELLS / width).clamp(MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS);
    dialect.sample(head.as_bytes(), count)
}

/// A block for one thread to parse into its part of the table.
struct Job<'a> {
    block: &'a Block,
    part: &'a mut Gathered,
    result: Result<()>,
}

struct Delimited<'a> {
    text: Text<'a>,
    dialect: Dialect,
    plan: Plan,
    /// Those being parsed, and those being read meanwhile. They and the parts are used again and again, since
    /// fresh memory costs as much as parsing does.
    blocks: Vec<Block>,
    next_blocks: Vec<Block>,
    parts: Vec<Gathered>,
}

impl Format for Delimited<'_> {
    fn plan(&self) -> &Plan {
        &self.plan
    }

    fn read_into(&mut self, gathered: &mut Gathered) -> Result<bool> {
        let Self { text, dialect, plan, blocks, next_blocks, parts } = self;
        if blocks.is_empty() {
            text.read_blocks(*dialect, blocks)?;
        }
        let operations = (blocks.len().saturating_sub(1) * WORK_PER_BYTE * BLOCK) as f64;
        parallel::run(operations, || {
            let new_job = |(block, part)| Job { block, part, result: Ok(()) };
            let mut jobs: Vec<Job> = blocks.iter().zip(parts.iter_mut()).map(new_job).collect();
            let parse_block = |_, job: &mut Job| job.result = parse(job.part, plan, *dialect, job.block);
            let (read, ()) = parallel::join(
                || text.read_blocks(*dialect, next_blocks),
                || parallel::for_each(&mut jobs, parse_block),
            );
            for job in jobs {
                job.result?;
            }
            gathered.append(&plan.file, parts)?;
            read
        })?;
        std::mem::swap(blocks, next_blocks);
        Ok(!blocks.is_empty())
    }
}

fn parse(gathered: &mut Gathered, plan: &Plan, dialect: Dialect, block: &Block) -> Result<()> {
    let mut rest = &block.text[..];
    let mut line = block.line;
    let is_plain = |(index, column): (usize, &Planned)| {
        let has_commas = column.notation.mark() == Some(Decimal::Comma);
        let is_clear = column.notation.has_points() || (has_commas && dialect != Dialect::Separated(b','));
        column.place == index && is_clear
    };
    if let Dialect::Separated(separator) = dialect
        && plan.verbatim.is_empty()
        && plan.columns.iter().enumerate().all(is_plain)
    {
        let mut row = vec![0.0; plan.columns.len()];
        let mut unusual = Vec::new();
        vectorized!(simd => loop {
            let found = plain_row(simd, rest, separator, &gathered.columns, &mut row, &mut unusual);
            let Some(after) = found else { break };
            gathered.begin_row(line);
            for (column, &number) in gathered.columns.iter_mut().zip(&row) {
                column.push_number(number);
            }
            for (index, text) in unusual.drain(..) {
                gathered.columns[index].spell_last(text);
            }
            rest = after;
            line += 1;
        });
    }
    decoded(rest, &plan.file, line)?;
    dialect.split(rest, line, |record, line, _| add_record(gathered, plan, record, line))
}

fn add_record(gathered: &mut Gathered, plan: &Plan, record: &ByteRecord, line: usize) -> Result<()> {
    let cell = |place: usize| unquoted(record.get(place).unwrap_or_default());
    let text = |place: usize| str::from_utf8(cell(place)).unwrap_or_default();
    if (0..record.len()).all(|place| cell(place).is_empty()) {
        // A row of bare separators is a row of the spreadsheet that wrote it; a blank line is none.
        if record.len() >= plan.width {
            gathered.add_empty_row(line);
        }
        return Ok(());
    }
    if record.len() != plan.width && is_comment(text(0)) {
        return Ok(());
    }
    plan.check(line, record.len(), cell)?;
    if record.len() < plan.width {
        return Err(plan.place(line, None).error(format!(
            "{} begins a line with {} of the {} cells that a row needs. If it is a row, check its separators and \
             quotes; if it gives a value for the rows below, move that to a column of its own; if it is only a \
             note, begin it with #",
            quoted(text(0)),
            record.len(),
            plan.width
        )));
    }
    gathered.begin_row(line);
    for (index, (planned, column)) in plan.columns.iter().zip(&mut gathered.columns).enumerate() {
        let Planned { place, notation, .. } = *planned;
        match notation.plain_number(cell(place)) {
            Some(number) if column.can_forget(cell(place)) => column.push_number(number),
            _ => {
                let text = text(place);
                let at_cell = |problem: Message| plan.place(line, Some(index)).error(problem);
                check_text(text, plan.width).map_err(at_cell)?;
                let parsed = notation.parse(text).map_err(at_cell)?;
                column.push_parsed(parsed, text);
            }
        }
    }
    Ok(())
}

/// Refuses a cell that is too long, or that has swallowed rows of `width` cells.
fn check_text(text: &str, width: usize) -> Result<(), Message> {
    if text.contains('\n') && continues_with_rows(text, width) {
        let problem =
            "a quote here is not closed, so the rows below became part of this cell; close or remove it";
        return Err(problem.into());
    }
    if text.len() > MAX_CELL {
        let problem =
            format!("this cell is over {} MB long; shorten it, or check its quotes", MAX_CELL >> 20);
        return Err(problem.into());
    }
    Ok(())
}

/// Whether the lines after the first look like rows of `width` cells, with some digits among them.
fn continues_with_rows(text: &str, width: usize) -> bool {
    let is_row =
        |line: &str| [',', ';', '\t', '|'].iter().any(|&separator| line.split(separator).count() == width);
    let has_digit = |line: &str| line.contains(|c: char| c.is_ascii_digit());
    let later_lines = || text.lines().skip(1).filter(|line| !line.is_empty());
    later_lines().all(is_row) && later_lines().any(has_digit)
}
