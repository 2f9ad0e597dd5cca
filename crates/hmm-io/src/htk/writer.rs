//! A set as text. Numbers keep all their digits.

use std::collections::HashMap;
use std::f64::consts::TAU;
use std::sync::Arc;

use super::options::is_kind;
use super::{Covariance, Gaussian, Model, ModelSet, Part, State, VARIANCE_FLOOR};

impl ModelSet {
    /// All macros and models, as one master macro file.
    pub fn definitions(&self) -> String {
        let (columns, kind) =
            (self.columns(), self.kind.as_deref().filter(|kind| is_kind(kind)).unwrap_or("USER"));
        let mut components =
            self.models.iter().flat_map(|model| &model.states).flat_map(|state| &*state.value);
        let is_full = components
            .any(|(_, gaussian)| matches!(gaussian.value.covariance, Covariance::Inverse(_)));
        let covariance = if is_full { "FULLC" } else { "DIAGC" };
        let mut writer = Writer {
            macros: format!(
                "~o\n<STREAMINFO> 1 {columns}\n<VECSIZE> {columns}<NULLD><{kind}><{covariance}>\n"
            ),
            defined: HashMap::new(),
        };
        if let Some(floor) = &self.variance_floor {
            writer.shared('v', Some(&VARIANCE_FLOOR.into()), vector("VARIANCE", floor));
        }
        let models: String = self.models.iter().map(|model| writer.model(model)).collect();
        writer.macros + &models
    }

    /// The list of models, with a line `logical physical` for each alias.
    pub fn list(&self) -> String {
        let physical = self.models.iter().map(|model| format!("{}\n", escaped(&model.name)));
        let line = |(name, model): &(String, usize)| {
            format!("{} {}\n", escaped(name), escaped(&self.models[*model].name))
        };
        physical.chain(self.aliases.iter().map(line)).collect()
    }
}

struct Writer {
    macros: String,
    defined: HashMap<(char, Arc<str>), String>,
}

impl Writer {
    /// The use of a macro, which is defined when first met. A part that has no name, or differs
    /// from the macro of its name, is written out.
    fn shared(&mut self, letter: char, name: Option<&Arc<str>>, body: String) -> String {
        let Some(name) = name else { return body };
        let used = format!("~{letter} \"{}\"\n", escaped(name));
        let defined = self.defined.entry((letter, name.clone())).or_insert_with(|| {
            self.macros.extend([used.as_str(), &body]);
            body.clone()
        });
        if *defined == body { used } else { body }
    }

    fn model(&mut self, model: &Model) -> String {
        let size = model.states.len() + 2;
        let mut text = format!("~h \"{}\"\n<BEGINHMM>\n<NUMSTATES> {size}\n", escaped(&model.name));
        for (number, state) in (2..).zip(&model.states) {
            text += &format!("<STATE> {number}\n{}", self.state(state));
        }
        let rows: String = model.transitions.value.outer_iter().map(line).collect();
        text + &self.shared(
            't',
            model.transitions.name.as_ref(),
            format!("<TRANSP> {size}\n{rows}"),
        ) + "<ENDHMM>\n"
    }

    fn state(&mut self, state: &Part<State>) -> String {
        let body = match &state.value[..] {
            [(1.0, only)] => self.gaussian(only),
            components => {
                let mut text = format!("<NUMMIXES> {}\n", components.len());
                for (number, (weight, gaussian)) in (1..).zip(components) {
                    text += &format!("<MIXTURE> {number} {weight:e}\n{}", self.gaussian(gaussian));
                }
                text
            }
        };
        self.shared('s', state.name.as_ref(), body)
    }

    fn gaussian(&mut self, gaussian: &Part<Gaussian>) -> String {
        let Gaussian { mean, covariance } = &*gaussian.value;
        let mean = self.shared('u', mean.name.as_ref(), vector("MEAN", &mean.value));
        let covariance = match covariance {
            Covariance::Variances(Part { name, value }) => {
                let constant: f64 = value.iter().map(|variance| (TAU * variance).ln()).sum();
                self.shared('v', name.as_ref(), vector("VARIANCE", value))
                    + &format!("<GCONST> {constant:e}\n")
            }
            Covariance::Inverse(Part { name, value }) => {
                let rows: String = value
                    .outer_iter()
                    .enumerate()
                    .map(|(at, row)| line(row.iter().skip(at)))
                    .collect();
                self.shared('i', name.as_ref(), format!("<INVCOVAR> {}\n{rows}", value.nrows()))
            }
        };
        self.shared('m', gaussian.name.as_ref(), mean + &covariance)
    }
}

fn vector(keyword: &str, values: &[f64]) -> String {
    format!("<{keyword}> {}\n{}", values.len(), line(values))
}

fn line<'a>(values: impl IntoIterator<Item = &'a f64>) -> String {
    values.into_iter().map(|value| format!(" {value:e}")).chain(["\n".into()]).collect()
}

/// A name that reads back the same, with or without quotes around it.
fn escaped(name: &str) -> String {
    let spelled = |byte: u8| match byte {
        b'\\' | b'"' | b'\'' | b'<' | b'~' => format!("\\{}", char::from(byte)),
        _ if byte.is_ascii_graphic() => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    };
    name.bytes().map(spelled).collect()
}
