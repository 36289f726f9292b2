//! A workbook in which the user types inputs and live formulas give the outputs.
//!
//! "Model" has the inputs and outputs, "Steps" the scaling and features, and "Networks" each layer as a
//! block: its sources down the first column, and beside them a column of weights for each unit.
//! "Labels" lists the texts that may be typed.

use rust_xlsxwriter::utility::row_col_to_cell_absolute as cell;
use rust_xlsxwriter::{DataValidation, Format, Formula, Workbook, Worksheet, XlsxError};

use super::expression::{Expr, Syntax};
use super::port::{Port, gap_words_among_numbers};
use super::program::{Program, ProgramOutput};
use crate::error::{Error, Result};

/// Excel's limit on a formula's characters.
const LONGEST_FORMULA: usize = 8192;
/// The row of the first input on "Model".
const FIRST_INPUT: u32 = 3;
const PATTERNS: [&str; 11] = [
    "MIN($0,$1)",
    "MAX($0,$1)",
    "ABS($0)",
    "SQRT($0)",
    "EXP($0)",
    "LN($0)",
    "TANH($0)",
    "ASINH($0)",
    "IF($0=\"\",$1,$2)",
    "IF($0=$1,$2,$3)",
    "IF($0<$1,$2,$3)",
];

type Written<T = ()> = Result<T, XlsxError>;

pub fn write(program: &Program) -> Result<Vec<u8>> {
    Sheets(program).workbook().map_err(|cause| {
        Error::option("to", format!("this model does not fit in a workbook ({cause}); choose another format"))
    })
}

struct Sheets<'a>(&'a Program);

fn sheet(name: &str) -> Written<Worksheet> {
    let mut sheet = Worksheet::new();
    // With no stored result, every program works the formulas out when it opens the file.
    sheet.set_name(name)?.set_formula_result_default("").set_column_width(0, 28)?;
    Ok(sheet)
}

fn put(sheet: &mut Worksheet, (row, column): (usize, usize), formula: String) -> Written {
    if formula.len() > LONGEST_FORMULA {
        return Err(XlsxError::ParameterError("a formula is too long".to_owned()));
    }
    sheet.write_formula(row as u32, column_number(column)?, Formula::new(formula)).map(drop)
}

fn column_number(column: usize) -> Written<u16> {
    column.try_into().map_err(|_| XlsxError::RowColumnLimitError)
}

impl Sheets<'_> {
    fn workbook(&self) -> Written<Vec<u8>> {
        let mut workbook = Workbook::new();
        let (networks, sums) = self.networks()?;
        for sheet in [self.front(sums)?, self.steps()?, networks, self.labels()?] {
            workbook.push_worksheet(sheet);
        }
        workbook.save_to_buffer()
    }

    /// Column B of "Steps" holds the inputs as numbers, the steps, the features and the fault, in that order.
    fn formula(&self, expr: &Expr, prefix: &str, argument: &str) -> String {
        let leaf = |expr: &Expr| match *expr {
            // No cell holds an infinity, and none is equal to this text.
            Expr::Number(number) if number.is_infinite() => format!("\"{number}\""),
            Expr::Number(number) => format!("{number:?}").to_uppercase(),
            Expr::Input(index) => format!("{prefix}B{}", index + 1),
            Expr::Step(index) => format!("{prefix}B{}", self.0.inputs.len() + index + 1),
            _ => argument.to_owned(),
        };
        Syntax { patterns: PATTERNS, leaf: &leaf }.write(expr).replace(' ', "")
    }

    fn feature_row(&self, feature: usize) -> usize {
        self.0.inputs.len() + self.0.steps.len() + feature
    }

    /// The first row of "Labels" has the words for a gap. Two rows follow for each input: the texts that stand
    /// for its levels, and their codes.
    fn labels(&self) -> Written<Worksheet> {
        let mut sheet = sheet("Labels")?;
        sheet.write_string(0, 0, "Gaps")?.write_row(
            0,
            1,
            self.0.gap_words.iter().chain(&gap_words_among_numbers()),
        )?;
        for (port, row) in self.0.inputs.iter().zip((1..).step_by(2)).filter(|(port, _)| port.is_text) {
            sheet.write_string(row, 0, &port.name)?.write_row(
                row,
                1,
                port.spellings.iter().map(|(text, _)| text),
            )?;
            sheet.write_row(row + 1, 1, port.spellings.iter().map(|&(_, code)| code))?;
        }
        Ok(sheet)
    }

    /// The range of an input's first `count` texts, or with `down` 1, of their codes.
    fn spellings(&self, input: usize, count: usize, down: u32) -> String {
        let row = 1 + 2 * input as u32 + down;
        format!("Labels!{}:{}", cell(row, 1), cell(row, count as u16))
    }

    /// The formula for what was typed, as a number, or as empty text for a gap.
    fn as_number(&self, input: usize, port: &Port) -> String {
        let typed = format!("Model!B{}", FIRST_INPUT as usize + input + 1);
        let words = self.0.gap_words.len() + if port.is_text { 0 } else { gap_words_among_numbers().len() };
        let is_missing = format!("SUMPRODUCT(EXACT({typed},Labels!$B$1:{})*1)>0", cell(0, words as u16));
        if !port.is_text {
            return format!("IF({is_missing},\"\",{typed}+0)");
        }
        let [texts, codes] = [0, 1].map(|down| self.spellings(input, port.spellings.len(), down));
        let matches = format!("EXACT({typed},{texts})");
        format!("IF(SUMPRODUCT({matches}*1)>0,SUMPRODUCT({matches}*{codes}),IF({is_missing},\"\",-1))")
    }

    fn steps(&self) -> Written<Worksheet> {
        let mut sheet = sheet("Steps")?;
        let program = self.0;
        for (row, port) in program.inputs.iter().enumerate() {
            put(&mut sheet, (row, 1), self.as_number(row, port))?;
            sheet.write_string(row as u32, 0, &port.name)?;
        }
        let kinds = ["gap in ", "scaled or unknown: "]
            .into_iter()
            .flat_map(|kind| program.inputs.iter().map(move |port| format!("{kind}{}", port.name)));
        let features = program.features.iter().map(|feature| {
            (format!("feature of {}", program.inputs[feature.input].name), &feature.formula.value)
        });
        let rows =
            kinds.zip(&program.steps).chain(features).chain([("no answer".to_owned(), &program.fault)]);
        for ((label, expr), row) in rows.zip(program.inputs.len()..) {
            sheet.write_string(row as u32, 0, label)?;
            put(&mut sheet, (row, 1), self.formula(expr, "", ""))?;
        }
        Ok(sheet)
    }

    /// With the sheet comes the row that has the sums over the networks.
    fn networks(&self) -> Written<(Worksheet, usize)> {
        let mut sheet = sheet("Networks")?;
        let mut row = 0;
        let mut sums = vec![Vec::new(); self.0.outputs.len()];
        for (number, (share, layers)) in self.0.networks.iter().enumerate() {
            let mut sources: Vec<String> = (0..layers[0].inputs)
                .map(|feature| format!("Steps!B{}", self.feature_row(feature) + 1))
                .collect();
            for (index, layer) in layers.iter().enumerate() {
                sheet.write_string(row as u32, 0, format!("Network {}, layer {}", number + 1, index + 1))?;
                let first = row as u32 + 1;
                let last = (row + 1 + layer.inputs) as u32;
                for (source, place) in ["1".to_owned()].into_iter().chain(sources.drain(..)).zip(row + 1..) {
                    put(&mut sheet, (place, 0), source)?;
                }
                for (unit, weights) in layer.units.iter().enumerate() {
                    let column = column_number(unit + 1)?;
                    sheet.write_column(first, column, weights.iter().copied())?;
                    let span = |column| format!("{}:{}", cell(first, column), cell(last, column));
                    put(&mut sheet, (row, unit + 1), format!("SUMPRODUCT({},{})", span(0), span(column)))?;
                    sources.push(self.formula(
                        &self.0.activations[layer.activation].value,
                        "",
                        &cell(row as u32, column),
                    ));
                }
                row = last as usize + 2;
            }
            sums.iter_mut()
                .zip(sources)
                .for_each(|(terms, output)| terms.push(format!("{share:E}*({output})")));
        }
        sheet.write_string(row as u32, 0, "All networks, by their shares")?;
        sums.into_iter()
            .enumerate()
            .try_for_each(|(output, terms)| put(&mut sheet, (row, output + 1), terms.join("+")))?;
        Ok((sheet, row))
    }

    fn front(&self, sums: usize) -> Written<Worksheet> {
        let mut sheet = sheet("Model")?;
        let program = self.0;
        let bold = Format::new().set_bold();
        let entry = Format::new().set_background_color("#FFF6D6");
        sheet.set_column_range_width(1, 4, 16)?.write_string(
            0,
            0,
            "Type the inputs in the yellow cells. An empty cell is a gap.",
        )?;
        sheet.write_row_with_format(FIRST_INPUT - 1, 0, ["Input", "Value", "Lowest", "Highest"], &bold)?;
        for (index, port) in program.inputs.iter().enumerate() {
            let row = FIRST_INPUT + index as u32;
            sheet.write_string(row, 0, &port.name)?;
            if port.is_text {
                let choices = DataValidation::new().allow_list_formula(Formula::new(self.spellings(
                    index,
                    port.levels.len(),
                    0,
                )));
                sheet
                    .write_string_with_format(row, 1, &port.levels[0], &entry.clone().set_num_format("@"))?
                    .add_data_validation(row, 1, row, 1, &choices)?;
            } else {
                sheet.write_number_with_format(row, 1, port.usual, &entry)?.write_row(row, 2, port.range)?;
                let [value, gap] =
                    [Expr::Input(index), Expr::Step(index)].map(|expr| self.formula(&expr, "Steps!", ""));
                let outside = format!(
                    "IF({gap}=1,\"\",IF(OR({value}<C{0},{value}>D{0}),\"outside the training range\",\"\"))",
                    row + 1
                );
                put(&mut sheet, (row as usize, 4), outside)?;
            }
        }
        let first = FIRST_INPUT as usize + program.inputs.len() + 2;
        let count = program.outputs.len();
        sheet.write_row_with_format(
            first as u32 - 1,
            0,
            if program.class.is_some() { ["Class", "Probability"] } else { ["Output", "Value"] },
            &bold,
        )?;
        let all = format!("Networks!{}:{}", cell(sums as u32, 1), cell(sums as u32, count as u16));
        for (index, ProgramOutput { name, formula }) in program.outputs.iter().enumerate() {
            let value = &formula.value;
            let sum = format!("Networks!{}", cell(sums as u32, index as u16 + 1));
            let share = || format!("EXP({sum}-MAX({all}))/SUMPRODUCT(EXP({all}-MAX({all})))");
            let value = if program.class.is_some() { share() } else { self.formula(value, "Steps!", &sum) };
            sheet.write_string((first + index) as u32, 0, name)?;
            put(
                &mut sheet,
                (first + index, 1),
                format!("IF(Steps!B{}=0,{value},NA())", self.feature_row(program.features.len()) + 1),
            )?;
        }
        if let Some(class) = &program.class {
            let span = |column: char| format!("{column}{}:{column}{}", first + 1, first + count);
            sheet.write_string_with_format((first + count + 1) as u32, 0, class, &bold)?;
            put(
                &mut sheet,
                (first + count + 1, 1),
                format!("INDEX({},MATCH(MAX({1}),{1},0))", span('A'), span('B')),
            )?;
        }
        Ok(sheet)
    }
}
