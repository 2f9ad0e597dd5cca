//! Readers and writers for sequence data and other tools' models.
//!
//! [`read`] turns a file of any known [`Format`] into a [`Dataset`]: named columns whose rows are
//! grouped into sequences.
//!
//! ```
//! let file = b"@classLabel true up down\n@data\n1,2,3:up\n3,?:down\n";
//! let data = hmm_io::parse("strokes.ts", file, &hmm_io::Options::default())?;
//! assert_eq!(data.lengths(), [3, 2]);
//! assert_eq!(data.labels(), Some(vec!["up", "down"]));
//! assert!(data.matrix()?[[4, 0]].is_nan());
//! # Ok::<(), hmm_io::Error>(())
//! ```

mod atomic;
mod column;
mod dataset;
mod date;
mod error;
mod fasta;
mod format;
pub mod htk;
mod npy;
mod number;
mod options;
mod source;
pub mod speech;
mod symbols;
mod table;
mod tagged;
mod uea;
mod write;

pub use atomic::{check_writable, write_atomically};
pub use column::{Column, Symbols, Values};
pub use dataset::{Dataset, Sequence};
pub use error::{Error, Result};
pub use format::{Format, parse, read};
pub use options::{ColumnRoles, DateOrder, DecimalMark, Options};
pub use source::{MAX_BYTES, MAX_COLUMNS, decode, read_bytes, read_text};
pub use table::MAX_ROW_BYTES;
pub use write::{Cell, Segment, segments, write_bed, write_csv};
