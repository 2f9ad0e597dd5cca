//! What HTK says that a file's features are.

use std::fmt;
use std::str::FromStr;

/// In the order of their codes.
pub(crate) const BASES: [&str; 12] = [
    "WAVEFORM",
    "LPC",
    "LPREFC",
    "LPCEPSTRA",
    "LPDELCEP",
    "IREFC",
    "MFCC",
    "FBANK",
    "MELSPEC",
    "USER",
    "DISCRETE",
    "PLP",
];

/// The low bits of a code are its base.
const BASE_BITS: u16 = 0o77;

/// Each qualifier and its bit, in the order in which they are usually written.
const QUALIFIERS: [(&str, u16); 10] = [
    ("E", 0o100),
    ("0", 0o20000),
    ("D", 0o400),
    ("N", 0o200),
    ("A", 0o1000),
    ("T", 0o100000),
    ("Z", 0o4000),
    ("C", COMPRESSED),
    ("K", CHECKSUM),
    ("V", QUANTISED),
];

pub(super) const COMPRESSED: u16 = 0o2000;
pub(super) const CHECKSUM: u16 = 0o10000;
pub(super) const QUANTISED: u16 = 0o40000;

/// A name such as `MFCC_0_D_A`: a base and its qualifiers. `_C` and `_K` say that the file is
/// compressed and has a checksum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ParameterKind(pub(super) u16);

impl ParameterKind {
    /// Features of which HTK knows nothing.
    pub const USER: Self = Self(9);

    pub(super) fn from_code(code: u16) -> Option<Self> {
        (usize::from(code & BASE_BITS) < BASES.len()).then_some(Self(code))
    }

    /// The name without its qualifiers.
    pub fn base(self) -> &'static str {
        BASES[usize::from(self.0 & BASE_BITS)]
    }

    /// The same features, stored compressed and with a checksum, as HTK's tools do.
    pub fn compressed(self) -> Self {
        Self(self.0 | COMPRESSED | CHECKSUM)
    }

    /// The same features, stored as plain floats.
    pub fn plain(self) -> Self {
        Self(self.0 & !(COMPRESSED | CHECKSUM))
    }

    pub(super) fn has(self, qualifier: u16) -> bool {
        self.0 & qualifier != 0
    }

    /// For the bases that are stored as 16-bit integers, the integer that stands for 1.
    pub(super) fn integer_unit(self) -> Option<f64> {
        match self.base() {
            "WAVEFORM" | "DISCRETE" => Some(1.0),
            "IREFC" => Some(i16::MAX.into()),
            _ => None,
        }
    }
}

impl fmt::Display for ParameterKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.base())?;
        let mut present = QUALIFIERS.iter().filter(|&&(_, bit)| self.has(bit));
        present.try_for_each(|(name, _)| write!(f, "_{name}"))
    }
}

impl FromStr for ParameterKind {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let upper = name.to_uppercase();
        let mut parts = upper.split('_');
        let base = parts.next().and_then(|base| BASES.iter().position(|&known| known == base));
        let add = |code: u16, part| Some(code | QUALIFIERS.iter().find(|known| known.0 == part)?.1);
        let code = base.and_then(|base| parts.try_fold(base as u16, add));
        code.map(Self).ok_or_else(|| format!("{name:?} is not a kind such as MFCC_0_D_A or USER"))
    }
}
