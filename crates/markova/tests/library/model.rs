//! The model file.

use markova::emissions::{Equation, Family, Independent, Regime, Regression, StudentT};
use markova::{Automaton, Hmm, Model, Notes, Role};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

const WEATHER: &str = r#"{
  "format": "markova",
  "version": 1,
  "columns": ["sky", "calls"],
  "state_names": ["dry", "wet"],
  "start": [0.6, 0.4],
  "transitions": [
    [0.9, 0.1],
    [0.3, 0.7]
  ],
  "emission": {
    "kind": "mixed",
    "parts": [
      {
        "kind": "categorical",
        "symbols": ["clear", "grey"],
        "probabilities": [
          [0.8, 0.2],
          [0.1, 0.9]
        ]
      },
      {
        "kind": "negative-binomial",
        "states": [
          {"mean": [2.5], "size": [4.0]},
          {"mean": [9.0], "size": [1.5]}
        ]
      }
    ]
  }
}
"#;

fn parse(text: &str) -> markova::Result<Model> {
    Model::parse("weather.json", text)
}

#[test]
fn a_readable_file_is_written_back_as_it_was() {
    let model = parse(WEATHER).unwrap();
    assert_eq!(model.state_names(), ["dry", "wet"]);
    assert_eq!(model.to_json().unwrap(), WEATHER);
}

#[test]
fn every_number_and_note_survives_saving() {
    let mut rng = StdRng::seed_from_u64(0);
    let mut any = || f64::from_bits(rng.random_range(1..f64::INFINITY.to_bits()));
    let values: Vec<_> = (0..40).map(|_| [-any(), any(), any()]).collect();
    let emission = Family::from(Independent::<StudentT>::from_values(&values).unwrap());
    let hmm = Hmm::new(Automaton::left_right(40, 1, 1.0 / 3.0).unwrap(), emission).unwrap();
    let notes = Notes {
        description: Some("a \"quoted\"\nline".into()),
        columns: vec!["цена".into()],
        returns: vec!["цена".into()],
        sequence_column: Some("id".into()),
        date_column: Some("day".into()),
        label_column: Some("regime".into()),
        fit: [("log_likelihood".to_owned(), (-0.1 - 0.2).into())].into(),
        ..Notes::default()
    };
    let (model, folder) = (Model { hmm, notes }, tempfile::tempdir().unwrap());
    let path = folder.path().join("model.json");
    model.save(&path).unwrap();
    assert_eq!(Model::load(&path).unwrap(), model);
}

#[test]
fn a_file_may_have_a_byte_order_mark_and_windows_lines() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("weather.json");
    std::fs::write(&path, format!("\u{feff}{}", WEATHER.replace('\n', "\r\n"))).unwrap();
    assert_eq!(Model::load(&path).unwrap(), parse(WEATHER).unwrap());
}

#[test]
fn a_failed_save_leaves_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut model) = (folder.path().join("weather.json"), parse(WEATHER).unwrap());
    model.save(&path).unwrap();
    model.notes.state_names.pop();
    assert!(model.save(&path).unwrap_err().to_string().contains("1 names for 2 states"));
    assert_eq!(std::fs::read_to_string(&path).unwrap(), WEATHER);
}

#[test]
fn columns_have_roles() {
    let equation = Equation { regressors: 1, ..Equation::default() };
    let regimes = vec![Regime::univariate(0.0, &[], &[1.0], 1.0); 2];
    let emission = Family::from(Regression::new(equation, regimes).unwrap());
    let hmm = Hmm::new(Automaton::ergodic(2, 0.9).unwrap(), emission).unwrap();
    let model = Model::from(hmm.with_covariates(vec![0.0]).unwrap());
    assert_eq!(model.roles(), [Role::Observed, Role::Regressor, Role::Covariate]);
    assert_eq!(model.state_names(), ["0", "1"]);
    assert_eq!(parse(&model.to_json().unwrap()).unwrap(), model);
}

#[test]
fn a_fault_is_named_with_its_place() {
    for (right, wrong, cause) in [
        ("{\n  \"format", "sky,calls\n\"format", "not a model file"),
        ("[0.6, 0.4],", "[0.6, 0.4]", "line 7: it is not valid JSON"),
        ("  }\n}\n", "", "cut short"),
        ("\"format\": \"markova\",", "", "it has no `format`"),
        ("\"markova\"", "\"htk\"", "its `format` is \"htk\""),
        ("\"version\": 1", "\"version\": 2", "update markova"),
        ("\"version\": 1", "\"version\": \"1\"", "no valid `version`"),
        ("\"start\"", "\"ends\": [0, 0], \"start\"", "unknown field `ends`"),
        ("\"start\"", "\"start\": [1, 0], \"start\"", "line 6: `start` is given twice"),
        ("\"size\": [4.0]", "\"mean\": [4.0]", "`mean` is given twice"),
        ("[0.3, 0.7]", "[0.3, \"x\"]", "`transitions[1][1]`: invalid type"),
        ("[0.3, 0.7]", "[0.3, 0.8]", "state 1"),
        ("[0.3, 0.7]", "[1]", "the transitions of state 1 are 1 numbers"),
        ("[0.1, 0.9]", "[-0.1, 0.9]", "symbol probabilities of state 1"),
        ("[9.0]", "[0]", "`mean` of state 1 is 0"),
        ("\"mixed\"", "\"mix\"", "unknown variant `mix`"),
        ("\"kind\": \"mixed\",", "", "missing field `kind`"),
        ("\"sky\", ", "", "`columns` has 1 names for 2 columns"),
        ("\"wet\"", "\"dry\"", "two states are named \"dry\""),
        ("\"start\"", "\"returns\": [\"price\"], \"start\"", "not among `columns`"),
        ("\"start\"", "\"unseen_symbol\": \"?\", \"start\"", "not among the symbols"),
    ] {
        let message = parse(&WEATHER.replacen(right, wrong, 1)).unwrap_err().to_string();
        assert!(message.starts_with("weather.json") && message.contains(cause), "{message}");
    }
    for end in 0..WEATHER.trim_end().len() {
        assert!(parse(&WEATHER[..end]).is_err());
    }
}

#[test]
fn the_examples_in_the_manual_load() {
    let manual = include_str!("../../../../docs/model-files.md");
    let blocks: Vec<_> =
        manual.split("```json\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert!(blocks.len() > 5);
    for block in blocks {
        if block.contains("\"format\"") {
            parse(block).unwrap();
        } else {
            serde_json::from_str::<Family>(block).unwrap();
        }
    }
}
