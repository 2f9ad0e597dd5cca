//! From text to JSON's objects, with faults placed at their line.

use std::collections::HashSet;

use hmm_io::{Error, Result};
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

/// The fields of a text that is one object.
pub fn object(text: &str) -> Result<Map<String, Value>> {
    if !text.trim_start().starts_with('{') {
        return Err(Error::new("it is not a model file, which is JSON and begins with `{`"));
    }
    serde_json::from_str(text).and_then(|Distinct| serde_json::from_str(text)).map_err(|error| {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        let reason = if error.is_eof() {
            "the JSON ends too soon: the file is cut short, or a bracket is not closed".into()
        } else if error.is_data() {
            cause.into()
        } else {
            format!("it is not valid JSON: {cause} at character {}", error.column())
        };
        Error::new(reason).at_line(error.line())
    })
}

/// Any JSON in which no object has a field twice. Otherwise the last would silently win.
struct Distinct;

impl<'de> Deserialize<'de> for Distinct {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($visit:ident($($value:ty)?)),*) => {
        $(fn $visit<E>(self $(, _: $value)?) -> Result<Self, E> {
            Ok(self)
        })*
    };
}

impl<'de> Visitor<'de> for Distinct {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("JSON")
    }

    accept!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while let Some(Self) = items.next_element()? {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self, A::Error> {
        let mut seen = HashSet::new();
        while let Some(name) = fields.next_key::<String>()? {
            if let Some(name) = seen.replace(name) {
                return Err(de::Error::custom(format!("`{name}` is given twice")));
            }
            fields.next_value::<Self>()?;
        }
        Ok(self)
    }
}
