//! The `.ts` format of the UEA and UCR archives.
//!
//! After `@data` each line is a sequence: values between commas, dimensions between colons, and the
//! label last. With `@timeStamps true` a value is `(time,value)`, and dimensions are matched by
//! time.

use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;

use crate::error::{counted, quoted};
use crate::source::{check_width, is_fence, numbered_lines};
use crate::{Column, Dataset, DecimalMark, Error, Format, Result, Sequence, number};

const CUT_SHORT: &str = "is the file cut short?";

/// Matching dimensions by time adds missing values, up to this many for each byte of the line.
const MAX_VALUES_PER_BYTE: usize = 16;

#[derive(Default)]
struct Header<'a> {
    stamped: bool,
    labelled: bool,
    /// The declared labels in lower case; empty if any is allowed.
    labels: HashSet<String>,
    dimensions: Option<usize>,
    equal_length: bool,
    length: Option<&'a str>,
}

/// One line of data.
struct Case<'a> {
    line: usize,
    dimensions: Vec<Vec<f64>>,
    stamps: Vec<&'a str>,
    label: Option<&'a str>,
}

impl Case<'_> {
    fn length(&self) -> usize {
        self.dimensions[0].len()
    }

    /// The length without the wholly missing steps at the end, keeping at least one step.
    fn unpadded_length(&self) -> usize {
        let last = |values: &Vec<f64>| values.iter().rposition(|value| !value.is_nan());
        self.dimensions.iter().filter_map(last).max().unwrap_or(0) + 1
    }
}

pub(crate) fn parse(text: &str) -> Result<Dataset> {
    let mut lines = numbered_lines(text)
        .map(|(number, line)| (number, line.trim()))
        .filter(|(_, line)| !line.is_empty() && !line.starts_with(['#', '%']) && !is_fence(line));
    let header = header(&mut lines)?;
    let lines: Vec<_> = lines.collect();
    let cases: Vec<_> = lines
        .par_iter()
        .map(|&(line, text)| case(line, text, &header).map_err(|error| error.at_line(line)))
        .collect();
    let cases = cases.into_iter().collect::<Result<Vec<_>>>()?;
    check_shapes(&cases, &header)?;
    Ok(assemble(&cases, &header))
}

fn header<'a>(lines: &mut impl Iterator<Item = (usize, &'a str)>) -> Result<Header<'a>> {
    let mut header = Header::default();
    for (number, line) in lines {
        let fault = |reason: &str| Error::new(format!("{} {reason}", quoted(line))).at_line(number);
        let mut words = line.split_whitespace();
        let (tag, value) = (words.next().unwrap_or("").to_lowercase(), words.next().unwrap_or(""));
        let flag = || value.to_lowercase().parse().map_err(|_| fault("needs true or false"));
        match tag.as_str() {
            "@data" => return Ok(header),
            "@timestamps" => header.stamped = flag()?,
            "@equallength" => header.equal_length = flag()?,
            "@serieslength" => header.length = Some(value),
            "@targetlabel" => header.labelled |= flag()?,
            "@classlabel" => {
                header.labelled |= flag()?;
                header.labels = words.map(str::to_lowercase).collect();
            }
            "@dimension" | "@dimensions" => {
                header.dimensions = Some(value.parse().map_err(|_| fault("needs a whole number"))?);
            }
            _ if tag.starts_with('@') => {}
            _ => return Err(fault("comes before the @data line; put @data above the sequences")),
        }
    }
    Err(Error::new(format!("there is no @data line; {CUT_SHORT}")))
}

fn case<'a>(line: usize, text: &'a str, header: &Header) -> Result<Case<'a>> {
    let (series, label) = if header.labelled {
        split_label(text, header).map(|(series, label)| (series, Some(label)))?
    } else {
        (text.trim_end_matches(':'), None)
    };
    let (dimensions, stamps) =
        if header.stamped { stamped(series)? } else { (plain(series)?, Vec::new()) };
    Ok(Case { line, dimensions, stamps, label })
}

fn split_label<'a>(text: &'a str, header: &Header) -> Result<(&'a str, &'a str)> {
    let (series, label) = text.rsplit_once(':').unwrap_or((text, ""));
    let label = label.trim();
    if label.is_empty() || label.contains(',') {
        return Err(Error::new(format!("the line ends without its label; {CUT_SHORT}")));
    }
    if label != "?" && !header.labels.is_empty() && !header.labels.contains(&label.to_lowercase()) {
        let label = quoted(label);
        return Err(Error::new(format!(
            "@classLabel does not list {label}; add it, or {CUT_SHORT}"
        )));
    }
    Ok((series, label))
}

fn value(text: &str) -> Result<f64> {
    let text = text.trim_ascii();
    match text.parse::<f64>() {
        Ok(number) if !number.is_infinite() => Ok(number),
        _ if text == "?" => Ok(f64::NAN),
        _ if text.is_empty() => {
            Err(Error::new(format!("a value is empty; write ?, or {CUT_SHORT}")))
        }
        _ => {
            Err(Error::new(format!("{} is not a finite number; write ? if missing", quoted(text))))
        }
    }
}

fn plain(series: &str) -> Result<Vec<Vec<f64>>> {
    let mut dimensions: Vec<Vec<f64>> = Vec::new();
    for text in series.split(':') {
        check_width(dimensions.len() + 1)?;
        let values = values(text, dimensions.last().map_or(0, Vec::len));
        dimensions
            .push(values.map_err(|error| error.in_column(&(dimensions.len() + 1).to_string()))?);
    }
    Ok(dimensions)
}

/// The values between commas, of which there should be `expected`.
fn values(mut text: &str, expected: usize) -> Result<Vec<f64>> {
    let mut values = Vec::with_capacity(expected);
    loop {
        let ends_there =
            |&(_, end): &(f64, usize)| matches!(text.as_bytes().get(end), None | Some(b','));
        let (number, end) =
            match number::leading(text.as_bytes(), DecimalMark::Point).filter(ends_there) {
                Some(found) => found,
                None => {
                    let end = text.find(',').unwrap_or(text.len());
                    (value(&text[..end])?, end)
                }
            };
        values.push(number);
        let Some(rest) = text.get(end + 1..) else { return Ok(values) };
        text = rest;
    }
}

/// The dimensions on the union of their time stamps, and those stamps.
fn stamped(series: &str) -> Result<(Vec<Vec<f64>>, Vec<&str>)> {
    let malformed = || Error::new(format!("expected (time,value) pairs; {CUT_SHORT}"));
    // Whole numbers sort by value; other stamps are ISO dates, which sort as text.
    let mut steps = BTreeMap::<(Option<i64>, &str), Vec<(usize, f64)>>::new();
    let mut dimension = 0;
    for piece in series.trim_end().strip_suffix(')').ok_or_else(malformed)?.split(')') {
        let (before, pair) = piece.split_once('(').ok_or_else(malformed)?;
        let (stamp, number) = pair.rsplit_once(',').ok_or_else(malformed)?;
        dimension += before.matches(':').count();
        let step = steps.entry((stamp.trim().parse().ok(), stamp.trim())).or_default();
        if step.last().is_some_and(|&(last, _)| last == dimension) {
            return Err(Error::new(format!("a dimension has the time {} twice", quoted(stamp))));
        }
        step.push((dimension, value(number)?));
    }
    check_width(dimension + 1)?;
    if (dimension + 1) * steps.len() > MAX_VALUES_PER_BYTE * series.len() {
        return Err(Error::new("its dimensions share almost no time stamps; resample them"));
    }
    let mut dimensions = vec![vec![f64::NAN; steps.len()]; dimension + 1];
    for (step, values) in steps.values().enumerate() {
        values.iter().for_each(|&(dimension, value)| dimensions[dimension][step] = value);
    }
    Ok((dimensions, steps.into_keys().map(|(_, stamp)| stamp).collect()))
}

fn check_shapes(cases: &[Case], header: &Header) -> Result<()> {
    let first =
        cases.first().ok_or_else(|| Error::new(format!("nothing follows @data; {CUT_SHORT}")))?;
    let width = header.dimensions.unwrap_or(first.dimensions.len());
    let declared = header.length.and_then(|length| length.parse().ok());
    let fixed =
        (header.equal_length && !header.stamped).then(|| declared.unwrap_or(first.length()));
    for case in cases {
        let fault = |what| Err(Error::new(format!("{what}; {CUT_SHORT}")).at_line(case.line));
        let (found, length) = (case.dimensions.len(), fixed.unwrap_or(case.length()));
        if found != width {
            return fault(format!("it has {found} dimensions instead of {width}"));
        }
        if let Some(at) = case.dimensions.iter().position(|values| values.len() != length) {
            let found = case.dimensions[at].len();
            return fault(format!("dimension {} has {found} values instead of {length}", at + 1));
        }
    }
    Ok(())
}

fn assemble(cases: &[Case], header: &Header) -> Dataset {
    // The archives pad sequences to one length with missing values, which are no part of them.
    let padded = cases.len() > 1 && cases.iter().all(|case| case.length() == cases[0].length());
    let length = |case: &Case| if padded { case.unpadded_length() } else { case.length() };
    let mut sequences = Sequence::from_lengths(cases.iter().map(length));
    for (sequence, case) in sequences.iter_mut().zip(cases) {
        sequence.label = case.label.filter(|&label| label != "?").map(str::to_owned);
    }
    let kept = || cases.iter().zip(sequences.iter().map(|sequence| sequence.rows.len()));
    let column = |at: usize| {
        let parts: Vec<_> = kept().map(|(case, length)| &case.dimensions[at][..length]).collect();
        Column::of_numbers((at + 1).to_string(), parts.concat())
    };
    let stamps = kept().flat_map(|(case, length)| case.stamps.iter().take(length).map(Some));
    let shortened = kept().filter(|(case, length)| *length < case.length()).count();
    Dataset {
        format: Format::Uea,
        columns: (0..cases[0].dimensions.len()).into_par_iter().map(column).collect(),
        dates: header.stamped.then(|| Column::of_symbols("time", stamps.collect())),
        lines: kept().flat_map(|(case, n)| std::iter::repeat_n(case.line as u32, n)).collect(),
        notes: Vec::from_iter(padding_note(shortened)),
        sequences,
        ..Dataset::default()
    }
}

/// The note on sequences that were padded to the length of the longest.
pub(crate) fn padding_note(shortened: usize) -> Option<String> {
    let sequences = counted(shortened, "sequence");
    (shortened > 0).then(|| format!("dropped the padding of missing values that ends {sequences}"))
}
