//! FASTA records of DNA, RNA or protein.
//!
//! Letter case means nothing. Ambiguity codes and gaps are missing values, so that each row is a
//! position in the record.

use crate::column::make_room;
use crate::error::{counted, quoted};
use crate::source::{is_fence, numbered_lines};
use crate::{Column, Dataset, Error, Format, Result, Sequence, Symbols};

const AMINO_ACIDS: &str = "ACDEFGHIKLMNPQRSTVWY";
const GAPS: &str = "-.*?";

/// In the table of letters' codes, one that the alphabet does not have.
const FOREIGN: u32 = Symbols::MISSING - 1;

/// Whether a line could be part of a record.
pub(crate) fn is_residues(line: &str) -> bool {
    line.chars().all(|c| c.is_ascii_alphabetic() || GAPS.contains(c))
}

pub(crate) fn parse(text: &str) -> Result<Dataset> {
    let (mut letters, mut data) =
        (Vec::new(), Dataset { format: Format::Fasta, ..Dataset::default() });
    make_room(&mut letters, text.len());
    make_room(&mut data.lines, text.len());
    for (number, line) in numbered_lines(text).map(|(number, line)| (number, line.trim())) {
        if let Some(title) = line.strip_prefix('>') {
            let id = title.split_whitespace().next().map(str::to_owned);
            data.sequences.push(Sequence {
                rows: letters.len()..letters.len(),
                id,
                ..Sequence::default()
            });
        } else if !line.is_empty() && !line.starts_with([';', '#']) && !is_fence(line) {
            if data.sequences.is_empty() {
                data.sequences.push(Sequence::default());
            }
            if let Some(character) = line.chars().find(|c| !c.is_ascii()) {
                return Err(foreign(character, number));
            }
            // Copies from a database have positions and spaces.
            letters.extend(
                line.bytes().filter(|byte| !byte.is_ascii_digit() && !byte.is_ascii_whitespace()),
            );
            data.lines.resize(letters.len(), number as u32);
            data.sequences.last_mut().expect("a record was begun").rows.end = letters.len();
        }
    }
    letters.make_ascii_uppercase();
    let symbols = encode(&letters);
    if let Some(row) = symbols.codes.iter().position(|&code| code == FOREIGN) {
        return Err(foreign(letters[row].into(), data.lines[row] as usize));
    }
    let records = data.sequences.len();
    data.sequences.retain(|sequence| !sequence.rows.is_empty());
    if data.sequences.len() < records {
        data.notes.push(format!(
            "passed over {}",
            counted(records - data.sequences.len(), "empty record")
        ));
    }
    Ok(Dataset {
        columns: vec![Column::of_symbols("symbol", symbols)],
        id_column: Some("id".into()),
        ..data
    })
}

fn foreign(character: char, line: usize) -> Error {
    let character = quoted(&character.to_string());
    Error::new(format!(
        "{character} is not in the alphabet of the rest; correct it, or write X if it is unknown"
    ))
    .at_line(line)
}

/// The whole alphabet gives the names, in its usual order, whichever letters occur.
fn encode(letters: &[u8]) -> Symbols {
    let mut counts = [0_usize; 256];
    letters.iter().for_each(|&letter| counts[usize::from(letter)] += 1);
    let count = |set: &str| set.bytes().map(|letter| counts[usize::from(letter)]).sum::<usize>();
    let (bases, residues) = (count("ACGTUN"), letters.len() - count(GAPS));
    let is_nucleic = 10 * bases >= 9 * residues || 2 * bases >= residues && count("EFIJLOPQZ") == 0;
    let (alphabet, ambiguous) = if is_nucleic {
        (String::from(if count("U") > count("T") { "ACGU" } else { "ACGT" }), "NRYSWKMBDHVX")
    } else {
        (
            ["O", "U"]
                .into_iter()
                .filter(|rare| count(rare) > 0)
                .fold(AMINO_ACIDS.to_owned(), |all, rare| all + rare),
            "XBZJ",
        )
    };
    let mut codes = [FOREIGN; 256];
    ambiguous
        .bytes()
        .chain(GAPS.bytes())
        .for_each(|letter| codes[usize::from(letter)] = Symbols::MISSING);
    (0..).zip(alphabet.bytes()).for_each(|(code, letter)| codes[usize::from(letter)] = code);
    if is_nucleic {
        // T and U are the same base, the last of either alphabet.
        codes[usize::from(b'T')..=usize::from(b'U')].fill(alphabet.len() as u32 - 1);
    }
    let mut rows = Vec::new();
    make_room(&mut rows, letters.len());
    rows.extend(letters.iter().map(|&letter| codes[usize::from(letter)]));
    Symbols { names: alphabet.chars().map(String::from).collect(), codes: rows }
}
