use ndarray::array;

use super::*;
use crate::Result;

const MACROS: &str = r#"~o <StreamInfo> 1 2 <VecSize> 2<nullD><MFCC_D_0><DiagC>
~v "varFloor1" <Variance> 2 0.01 0.02
~v wide <Variance> 2 4 9
~u "zero" <Mean> 2 0 0
~m "pool1" ~u "zero" ~v "wide" <GConst> 7.26
~m "pool2" <Mean> 2 1 1 <InvCovar> 2 2 -0.5 3
~m "pool3" <Mean> 2 -1 1 ~v "wide"
~s "quiet" <NumMixes> 3 <Mixture> 3 0.25 ~m "pool2" <Mixture> 1 0.75 ~m "pool1"
~t "tee" <TransP> 3 0 0.3 0.7 0 0.9 0.1 0 0 0
"#;
const MODELS: &str = r#"~o <MFCC_0_D>
~h "sp" <BeginHMM> <NumStates> 3 <State> 2 ~s "quiet" ~t "tee" <EndHMM>
~h "caf\303\251 \"2\""
<BEGINHMM><NUMSTATES>4
<STATE> 3 <NUMMIXES> 3 <TMIX> pool 0.2 0.4*2
<STATE> 2 ~s "quiet"
<TRANSP> 4 0 1 0 0  0 .5 .5 0  0 0 6e-1 4E-1  0 0 0 0
<ENDHMM>"#;

fn parse(files: &[(&str, &str)]) -> Result<ModelSet> {
    let sources: Vec<_> =
        files.iter().map(|&(path, text)| Source { path: path.as_ref(), text }).collect();
    let mut set = ModelSet::parse(&sources)?;
    set.models.iter_mut().for_each(|model| model.place = None);
    Ok(set)
}

#[test]
fn macros_are_shared_whichever_file_comes_first() {
    let set = parse(&[("hmmdefs", MODELS), ("macros", MACROS)]).unwrap();
    let [pause, word] = &set.models[..] else { panic!("two models") };
    assert_eq!(
        (word.name.as_str(), set.variance_floor.as_deref()),
        ("café \"2\"", Some(&[0.01, 0.02][..]))
    );
    assert!(Arc::ptr_eq(&pause.states[0].value, &word.states[0].value));
    assert_eq!(pause.transitions.value[[0, 2]], 0.7);
    let weights =
        |state: &Part<State>| state.value.iter().map(|(weight, _)| *weight).collect::<Vec<_>>();
    assert_eq!(
        (weights(&word.states[0]), weights(&word.states[1])),
        (vec![0.75, 0.25], vec![0.2, 0.4, 0.4])
    );
    let inverse = Covariance::Inverse(array![[2.0, -0.5], [-0.5, 3.0]].into());
    assert_eq!(word.states[1].value[1].1.value.covariance, inverse);
}

#[test]
fn what_is_written_reads_back_the_same() {
    let list = "sp\n\npause sp\r\n'caf\\303\\251 \"2\"'";
    let set = parse(&[("macros", MACROS), ("hmmdefs", MODELS), ("list", list)]).unwrap();
    assert_eq!(set.aliases, [("pause".to_owned(), 0)]);
    assert_eq!(parse(&[("all", &set.definitions()), ("list", &set.list())]).unwrap(), set);
    let only = parse(&[("all", &set.definitions()), ("list", "gap sp")]).unwrap().without_aliases();
    assert_eq!(
        only.models.iter().map(|model| model.name.as_str()).collect::<Vec<_>>(),
        ["sp", "gap"]
    );
}

#[test]
fn faults_name_their_place_and_cause() {
    let message = |from: &str, to: &str| {
        parse(&[("macros", MACROS), ("hmmdefs", &MODELS.replace(from, to))])
            .unwrap_err()
            .to_string()
    };
    assert!(
        message("\"tee\"", "\"T\"")
            .starts_with("hmmdefs, line 2: the macro ~t \"T\" is not defined")
    );
    assert!(
        message("6e-1", "0,6").starts_with("hmmdefs, line 7: expected a number, but found \"0,6\"")
    );
    assert!(message("<STATE> 2", "<STATE> 3").contains("line 6: expected a state from 2 to 3"));
    assert!(message("<MFCC_0_D>", "<PLP>").contains("these features are PLP"));
    assert!(message("<MFCC_0_D>", "<VecSize> 3").contains("vector size, 2"));
    assert!(message("<MFCC_0_D>", "<StreamInfo> 2 1 1").contains("several streams"));
    assert!(message("<BeginHMM>", ":\0:\u{3}").contains("binary"));
    assert!(parse(&[("macros", MACROS)]).unwrap_err().to_string().contains("defines no model"));
}

#[test]
fn a_file_cut_anywhere_inside_a_model_is_refused() {
    for end in MODELS.find("~h \"caf").unwrap() + 1..MODELS.len() - 1 {
        assert!(parse(&[("macros", MACROS), ("hmmdefs", &MODELS[..end])]).is_err(), "{end}");
    }
}
