//! NumPy's `.npy` arrays: steps, steps × columns, or sequences × steps × columns.

use ndarray_npy::npy::header::Header;

use crate::source::check_width;
use crate::uea::padding_note;
use crate::{Column, Dataset, Error, Format, Result, Sequence};

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";

/// The header of a plain array takes 128 bytes.
const MAX_HEADER: usize = 4096;

/// How many rows are spread over the columns at a time, so that they stay in the cache.
const ROWS_AT_ONCE: usize = 256;

const PLAIN_ONLY: &str = "only arrays of real numbers are read; save array.astype(float)";

/// An array seen as sequences × steps × columns.
struct Array<'a> {
    bytes: &'a [u8],
    shape: [usize; 3],
    /// In bytes.
    strides: [usize; 3],
    element: Element,
}

/// Reads the number that some bytes start with.
type Element = fn(&[u8]) -> f64;

pub(crate) fn parse(bytes: &[u8]) -> Result<Dataset> {
    let array = Array::new(bytes)?;
    let [count, steps, width] = array.shape;
    let lengths: Vec<_> = (0..count)
        .map(|sequence| if count > 1 { array.unpadded_length(sequence) } else { steps })
        .collect();
    let rows = lengths.iter().sum();
    let mut columns: Vec<_> = (0..width).map(|_| Vec::with_capacity(rows)).collect();
    for (sequence, &length) in lengths.iter().enumerate() {
        for start in (0..length).step_by(ROWS_AT_ONCE) {
            for (column, values) in columns.iter_mut().enumerate() {
                values.extend(
                    (start..length.min(start + ROWS_AT_ONCE))
                        .map(|step| array.get([sequence, step, column])),
                );
            }
        }
    }
    let data = Dataset {
        format: Format::Npy,
        columns: (1_usize..)
            .zip(columns)
            .map(|(position, values)| Column::of_numbers(position.to_string(), values))
            .collect(),
        notes: Vec::from_iter(padding_note(
            lengths.iter().filter(|&&length| length < steps).count(),
        )),
        sequences: Sequence::from_lengths(lengths),
        ..Dataset::default()
    };
    for (at, column) in data.columns.iter().enumerate() {
        if let Some(row) =
            column.numbers().and_then(|values| values.iter().position(|value| value.is_infinite()))
        {
            return Err(data.error_at(
                row,
                Some(at),
                "the value is infinite; correct it, or write NaN if it is missing",
            ));
        }
    }
    Ok(data)
}

impl<'a> Array<'a> {
    fn new(mut bytes: &'a [u8]) -> Result<Self> {
        check_header(bytes)?;
        let header = Header::from_reader(&mut bytes).map_err(|error| {
            Error::new(format!("its header is damaged ({error}); save it again"))
        })?;
        let descriptor = header.type_descriptor.as_string().map_or("", String::as_str);
        let (size, element) = element(descriptor)
            .ok_or_else(|| Error::new(format!("its type is {descriptor:?}, and {PLAIN_ONLY}")))?;
        let shape = match header.shape[..] {
            [steps] => [1, steps, 1],
            [steps, width] => [1, steps, width],
            [count, steps, width] => [count, steps, width],
            _ => {
                return Err(Error::new(format!(
                    "its shape is {:?}; give steps, steps × columns, or sequences × steps × \
                     columns",
                    header.shape
                )));
            }
        };
        if shape.contains(&0) {
            return Err(Error::new("it holds no data"));
        }
        if shape.into_iter().try_fold(size, usize::checked_mul) != Some(bytes.len()) {
            let (shape, found) = (&header.shape, bytes.len());
            return Err(Error::new(format!(
                "the shape {shape:?} does not fit its {found} bytes of data; is the file cut short?"
            )));
        }
        let [count, steps, width] = shape;
        check_width(width)?;
        let strides = if header.layout.is_fortran() {
            [1, count, count * steps]
        } else {
            [steps * width, width, 1]
        };
        Ok(Self { bytes, shape, strides: strides.map(|stride| stride * size), element })
    }

    fn get(&self, [sequence, step, column]: [usize; 3]) -> f64 {
        (self.element)(
            &self.bytes
                [sequence * self.strides[0] + step * self.strides[1] + column * self.strides[2]..],
        )
    }

    /// The length without the wholly missing steps at the end, keeping at least one step.
    fn unpadded_length(&self, sequence: usize) -> usize {
        let is_seen =
            |step| (0..self.shape[2]).any(|column| !self.get([sequence, step, column]).is_nan());
        (0..self.shape[1]).rposition(is_seen).unwrap_or(0) + 1
    }
}

/// Keeps from the header's parser, which trusts its length and follows any nesting, what no plain
/// array has.
fn check_header(bytes: &[u8]) -> Result<()> {
    let text = match bytes.strip_prefix(MAGIC) {
        Some([1, _, a, b, rest @ ..]) => rest.get(..u16::from_le_bytes([*a, *b]).into()),
        Some([_, _, a, b, c, d, rest @ ..]) => {
            rest.get(..u32::from_le_bytes([*a, *b, *c, *d]) as usize)
        }
        Some(_) => None,
        None => return Err(Error::new("it is not a NumPy array; save it with numpy.save")),
    };
    let text =
        text.ok_or_else(|| Error::new("it ends inside its header; is the file cut short?"))?;
    if text.len() > MAX_HEADER || text.iter().filter(|byte| b"{([".contains(byte)).count() > 2 {
        return Err(Error::new(format!("it is an array of records, and {PLAIN_ONLY}")));
    }
    Ok(())
}

/// The size and the reader of a type such as `<f8`.
fn element(descriptor: &str) -> Option<(usize, Element)> {
    let (order, kind) = descriptor.split_at_checked(1)?;
    macro_rules! reader {
        ($type:ty, $widen:expr) => {{
            fn first(bytes: &[u8]) -> [u8; size_of::<$type>()] {
                *bytes.first_chunk().expect("the data's length was checked")
            }
            let big: Element = |bytes| $widen(<$type>::from_be_bytes(first(bytes)));
            let little: Element = |bytes| $widen(<$type>::from_le_bytes(first(bytes)));
            (size_of::<$type>(), if order == ">" { big } else { little })
        }};
    }
    Some(match kind {
        "f8" => reader!(f64, f64::from),
        "f4" => reader!(f32, f64::from),
        "f2" => reader!(half::f16, f64::from),
        "i8" => reader!(i64, |value| value as f64),
        "i4" => reader!(i32, f64::from),
        "i2" => reader!(i16, f64::from),
        "i1" => reader!(i8, f64::from),
        "u8" => reader!(u64, |value| value as f64),
        "u4" => reader!(u32, f64::from),
        "u2" => reader!(u16, f64::from),
        "u1" | "b1" => reader!(u8, f64::from),
        _ => return None,
    })
}
