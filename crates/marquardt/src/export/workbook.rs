//! A workbook in which the user types inputs and live formulas give the outputs.
//!
//! "Model" has the inputs and outputs, "Steps" the scaling and features, and "Networks" each layer as a
//! block: its sources down the first column, and beside them a column of weights for each unit.
//! "Labels" lists the texts that may be typed.

use rust_xlsxwriter::utility::row_col_to_cell_absolute as cell;
use rust_xlsxwriter::{DataValidation, Format, Formula, Workbook, Worksheet, XlsxError};

use super::expression::{Expr, Patterns, Syntax};
use super::formula;
use super::port::{Port, missing_words_among_numbers};
use super::program::{Dense, Program, ProgramOutput};
use crate::error::{Error, Result};
use crate::network::{Basis, Rule, rules};

/// Excel's limit on a formula's characters.
const LONGEST_FORMULA: usize = 8192;
/// The row of the first input on "Model".
const FIRST_INPUT: u32 = 3;
const PATTERNS: Patterns = Patterns {
    min: "MIN($0,$1)",
    max: "MAX($0,$1)",
    abs: "ABS($0)",
    sqrt: "SQRT($0)",
    exp: "EXP($0)",
    log: "LN($0)",
    tanh: "TANH($0)",
    asinh: "ASINH($0)",
    if_nan: "IF($0=\"\",$1,$2)",
    if_equal: "IF($0=$1,$2,$3)",
    if_less: "IF($0<$1,$2,$3)",
};

type Written<T = ()> = Result<T, XlsxError>;

pub fn write(program: &Program) -> Result<Vec<u8>> {
    Sheets { program }.workbook().map_err(|cause| {
        Error::option("to", format!("this model does not fit in a workbook ({cause}); choose another format"))
    })
}

struct Sheets<'a> {
    program: &'a Program,
}

fn sheet(name: &str) -> Written<Worksheet> {
    let mut sheet = Worksheet::new();
    // With no stored result, every program works the formulas out when it opens the file.
    sheet.set_name(name)?.set_formula_result_default("").set_column_width(0, 28)?;
    Ok(sheet)
}

fn put(sheet: &mut Worksheet, row: usize, column: usize, formula: String) -> Written {
    if formula.len() > LONGEST_FORMULA {
        return Err(XlsxError::ParameterError("a formula is too long".to_owned()));
    }
    sheet.write_formula(row as u32, column_number(column)?, Formula::new(formula)).map(drop)
}

fn column_number(column: usize) -> Written<u16> {
    column.try_into().map_err(|_| XlsxError::RowColumnLimitError)
}

/// The row of "Labels" that has an input's texts. Their codes are in the next.
fn texts_row(input: usize) -> u32 {
    1 + 2 * input as u32
}

/// The range of the first `count` entries in a row of "Labels".
fn labels_range(row: u32, count: usize) -> String {
    format!("Labels!{}:{}", cell(row, 1), cell(row, count as u16))
}

/// Writes a row for each rule from row `first` on, with its step and its two gates. Gives the cell of each unit.
fn write_rules(
    sheet: &mut Worksheet,
    first: usize,
    all: &[Rule],
    feature_cell: impl Fn(usize) -> String,
) -> Written<Vec<String>> {
    let mut units = Vec::new();
    for tree in rules::trees(all) {
        let mut gates = vec!["1".to_owned()];
        for rule in tree {
            let row = first + units.len();
            let [from, to, below, above] = [1, 2, 3, 4].map(|column| cell(row as u32, column));
            let step = format!("MIN(MAX(({}-{from})/({to}-{from}),0),1)", feature_cell(rule.feature));
            sheet.write_row(row as u32, 1, [rule.from, rule.to])?;
            put(sheet, row, 3, format!("{}-{above}", gates[rule.gate]))?;
            put(sheet, row, 4, format!("{}*{step}", gates[rule.gate]))?;
            gates.extend([below, above.clone()]);
            units.push(above);
        }
    }
    Ok(units)
}

impl Sheets<'_> {
    fn workbook(&self) -> Written<Vec<u8>> {
        let mut workbook = Workbook::new();
        let (networks, sums_row) = self.networks()?;
        for sheet in [self.front(sums_row)?, self.steps()?, networks, self.labels()?] {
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
            Expr::Step(index) => format!("{prefix}B{}", self.program.inputs.len() + index + 1),
            _ => argument.to_owned(),
        };
        Syntax { patterns: &PATTERNS, leaf: &leaf }.write(expr).replace(' ', "")
    }

    fn feature_row(&self, feature: usize) -> usize {
        self.program.inputs.len() + self.program.steps.len() + feature
    }

    /// The first row of "Labels" has the words for a missing value. Two rows follow for each input: the texts
    /// that stand for its levels, and their codes.
    fn labels(&self) -> Written<Worksheet> {
        let mut sheet = sheet("Labels")?;
        sheet.write_string(0, 0, "Gaps")?;
        sheet.write_row(0, 1, self.program.missing_words.iter().chain(&missing_words_among_numbers()))?;
        for (input, port) in self.program.inputs.iter().enumerate() {
            if !port.is_text {
                continue;
            }
            let row = texts_row(input);
            sheet.write_string(row, 0, &port.name)?;
            sheet.write_row(row, 1, port.spellings.iter().map(|(text, _)| text))?;
            sheet.write_row(row + 1, 1, port.spellings.iter().map(|&(_, code)| code))?;
        }
        Ok(sheet)
    }

    /// The formula for what was typed, as a number, or as empty text for a missing value.
    fn as_number(&self, input: usize, port: &Port) -> String {
        let typed = format!("Model!B{}", FIRST_INPUT as usize + input + 1);
        let words = self.program.missing_words.len()
            + if port.is_text { 0 } else { missing_words_among_numbers().len() };
        let is_missing = format!("SUMPRODUCT(EXACT({typed},Labels!$B$1:{})*1)>0", cell(0, words as u16));
        if !port.is_text {
            return format!("IF({is_missing},\"\",{typed}+0)");
        }
        let texts = labels_range(texts_row(input), port.spellings.len());
        let codes = labels_range(texts_row(input) + 1, port.spellings.len());
        let matches = format!("EXACT({typed},{texts})");
        format!("IF(SUMPRODUCT({matches}*1)>0,SUMPRODUCT({matches}*{codes}),IF({is_missing},\"\",-1))")
    }

    fn steps(&self) -> Written<Worksheet> {
        let mut sheet = sheet("Steps")?;
        let program = self.program;
        for (row, port) in program.inputs.iter().enumerate() {
            put(&mut sheet, row, 1, self.as_number(row, port))?;
            sheet.write_string(row as u32, 0, &port.name)?;
        }
        let missing_labels = program.inputs.iter().map(|port| format!("gap in {}", port.name));
        let scaled_labels = program.inputs.iter().map(|port| format!("scaled or unknown: {}", port.name));
        let mut rows: Vec<(String, &Expr)> =
            missing_labels.chain(scaled_labels).zip(&program.steps).collect();
        for feature in &program.features {
            rows.push((format!("feature of {}", program.inputs[feature.input].name), &feature.formula.value));
        }
        rows.push(("no answer".to_owned(), &program.fault));
        for ((label, expr), row) in rows.into_iter().zip(program.inputs.len()..) {
            sheet.write_string(row as u32, 0, label)?;
            put(&mut sheet, row, 1, self.formula(expr, "", ""))?;
        }
        Ok(sheet)
    }

    /// With the sheet comes the row that has the sums over the networks.
    fn networks(&self) -> Written<(Worksheet, usize)> {
        let mut sheet = sheet("Networks")?;
        let mut row = 0;
        let mut sums = vec![Vec::new(); self.program.outputs.len()];
        let feature_cell = |feature: usize| format!("Steps!B{}", self.feature_row(feature) + 1);
        let mut all_sources = Vec::from_iter((0..self.program.features.len()).map(feature_cell));
        for (index, basis) in self.program.bases.iter().enumerate() {
            sheet.write_string(row as u32, 0, format!("Basis {}", index + 1))?;
            let features = basis.features.iter().copied().map(feature_cell).collect();
            all_sources.extend(self.write_basis(&mut sheet, row + 1, basis, features)?);
            // The heading, the features, the lengths, the amplitudes, the units and an empty row.
            row += basis.units().len() + 5;
        }
        if !self.program.rules.is_empty() {
            sheet.write_row(row as u32, 0, ["Rules", "From", "To", "Below", "Above"])?;
            all_sources.extend(write_rules(&mut sheet, row + 1, &self.program.rules, feature_cell)?);
            row += self.program.rules.len() + 2;
        }
        for (number, network) in self.program.networks.iter().enumerate() {
            let mut sources = all_sources[network.sources()].to_vec();
            for (index, layer) in network.layers.iter().enumerate() {
                sheet.write_string(row as u32, 0, format!("Network {}, layer {}", number + 1, index + 1))?;
                sources = self.write_layer(&mut sheet, row, layer, sources)?;
                // The sums, the biases, the weights and an empty row.
                row += layer.inputs + 3;
            }
            for (terms, output) in sums.iter_mut().zip(sources) {
                terms.push(format!("{:E}*({output})", network.share));
            }
        }
        sheet.write_string(row as u32, 0, "All networks, by their shares")?;
        for (output, terms) in sums.iter().enumerate() {
            put(&mut sheet, row, output + 1, terms.join("+"))?;
        }
        Ok((sheet, row))
    }

    /// Writes a basis's block from row `first` on, and gives the cell that has each unit's value.
    ///
    /// The `features`, lengths and amplitudes have a row each. Then each unit has one, with its center, and beside that its
    /// value after each feature in turn.
    fn write_basis(
        &self,
        sheet: &mut Worksheet,
        first: usize,
        basis: &Basis,
        features: Vec<String>,
    ) -> Written<Vec<String>> {
        let top = first as u32;
        sheet.write_column(top, 0, ["Features", "Lengths", "Amplitudes"])?;
        for (index, feature) in features.into_iter().enumerate() {
            put(sheet, first, 1 + index, feature)?;
        }
        sheet.write_row(top + 1, 1, basis.lengths.iter().copied())?;
        sheet.write_row(top + 2, 1, basis.amplitudes.iter().copied())?;
        let fall = formula::Formula::of_bump(basis.bump).value;
        let mut values = Vec::new();
        for (center, row) in basis.units().zip(top + 3..) {
            sheet.write_row(row, 1, center.iter().copied())?;
            let mut value = "0".to_owned();
            for index in 1..=basis.inputs() {
                let [feature, length, amplitude, coordinate] =
                    [top, top + 1, top + 2, row].map(|row| cell(row, index as u16));
                let fall = self.formula(&fall, "", &format!("((({feature}-{coordinate})/{length})^2)"));
                let column = basis.inputs() + index;
                put(sheet, row as usize, column, format!("{value}-{amplitude}*({fall})*(1+{value})"))?;
                value = cell(row, column_number(column)?);
            }
            values.push(value);
        }
        Ok(values)
    }

    /// Writes a layer's block with its sums in `row`, and gives a formula for each unit's output.
    fn write_layer(
        &self,
        sheet: &mut Worksheet,
        row: usize,
        layer: &Dense,
        sources: Vec<String>,
    ) -> Written<Vec<String>> {
        let bias_row = row + 1;
        put(sheet, bias_row, 0, "1".to_owned())?;
        for (source, source_row) in sources.into_iter().zip(bias_row + 1..) {
            put(sheet, source_row, 0, source)?;
        }
        let first = bias_row as u32;
        let last = (bias_row + layer.inputs) as u32;
        let span = |column| format!("{}:{}", cell(first, column), cell(last, column));
        let activation = &self.program.activations[layer.activation].value;
        let mut outputs = Vec::new();
        for (unit, weights) in layer.units.iter().enumerate() {
            let column = column_number(unit + 1)?;
            sheet.write_column(first, column, weights.iter().copied())?;
            put(sheet, row, unit + 1, format!("SUMPRODUCT({},{})", span(0), span(column)))?;
            outputs.push(self.formula(activation, "", &cell(row as u32, column)));
        }
        Ok(outputs)
    }

    /// The sheet "Model". `sums_row` is the row of "Networks" that has the sums over the networks.
    fn front(&self, sums_row: usize) -> Written<Worksheet> {
        let mut sheet = sheet("Model")?;
        sheet.set_column_range_width(1, 4, 16)?;
        sheet.write_string(0, 0, "Type the inputs in the yellow cells. An empty cell is a gap.")?;
        self.write_inputs(&mut sheet)?;
        self.write_outputs(&mut sheet, sums_row as u32)?;
        Ok(sheet)
    }

    fn write_inputs(&self, sheet: &mut Worksheet) -> Written {
        let bold = Format::new().set_bold();
        let entry = Format::new().set_background_color("#FFF6D6");
        sheet.write_row_with_format(FIRST_INPUT - 1, 0, ["Input", "Value", "Lowest", "Highest"], &bold)?;
        for (index, port) in self.program.inputs.iter().enumerate() {
            let row = FIRST_INPUT + index as u32;
            sheet.write_string(row, 0, &port.name)?;
            if port.is_text {
                let levels = labels_range(texts_row(index), port.levels.len());
                let choices = DataValidation::new().allow_list_formula(Formula::new(levels));
                sheet.write_string_with_format(
                    row,
                    1,
                    &port.levels[0],
                    &entry.clone().set_num_format("@"),
                )?;
                sheet.add_data_validation(row, 1, row, 1, &choices)?;
            } else {
                sheet.write_number_with_format(row, 1, port.usual, &entry)?;
                sheet.write_row(row, 2, port.range)?;
                let value = self.formula(&Expr::Input(index), "Steps!", "");
                let is_missing = self.formula(&Expr::Step(index), "Steps!", "");
                let is_outside = format!("OR({value}<C{0},{value}>D{0})", row + 1);
                let warning =
                    format!("IF({is_missing}=1,\"\",IF({is_outside},\"outside the training range\",\"\"))");
                put(sheet, row as usize, 4, warning)?;
            }
        }
        Ok(())
    }

    fn write_outputs(&self, sheet: &mut Worksheet, sums_row: u32) -> Written {
        let program = self.program;
        let bold = Format::new().set_bold();
        let first = FIRST_INPUT as usize + program.inputs.len() + 2;
        let count = program.outputs.len();
        let headings = if program.class.is_some() { ["Class", "Probability"] } else { ["Output", "Value"] };
        sheet.write_row_with_format(first as u32 - 1, 0, headings, &bold)?;
        let all = format!("Networks!{}:{}", cell(sums_row, 1), cell(sums_row, count as u16));
        let fault = format!("Steps!B{}", self.feature_row(program.features.len()) + 1);
        for (index, ProgramOutput { name, formula }) in program.outputs.iter().enumerate() {
            let sum = format!("Networks!{}", cell(sums_row, index as u16 + 1));
            let value = if program.class.is_some() {
                format!("EXP({sum}-MAX({all}))/SUMPRODUCT(EXP({all}-MAX({all})))")
            } else {
                self.formula(&formula.value, "Steps!", &sum)
            };
            sheet.write_string((first + index) as u32, 0, name)?;
            put(sheet, first + index, 1, format!("IF({fault}=0,{value},NA())"))?;
        }
        if let Some(class) = &program.class {
            let row = first + count + 1;
            let span = |column: char| format!("{column}{}:{column}{}", first + 1, first + count);
            sheet.write_string_with_format(row as u32, 0, class, &bold)?;
            put(sheet, row, 1, format!("INDEX({},MATCH(MAX({1}),{1},0))", span('A'), span('B')))?;
        }
        Ok(())
    }
}
