//! JSGF grammars, against the sentences that they should allow.

use markova::speech::{Ctc, Grammar, Language, ScoreDecoder};

fn read(text: &str) -> markova::Result<Grammar> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let language = Language::File(file.path().into());
    let letters = Ctc::new(["-", "a", "b", "c"].map(String::from).to_vec(), 0)?;
    Ok(ScoreDecoder::over_tokens(letters)?.with_language(&language)?.words().grammar(&language)?.0)
}

/// Every sentence of up to three words that a grammar allows, without spaces.
fn sentences(rules: &str) -> String {
    let grammar =
        read(&format!("#JSGF V1.0 UTF-8 en;\r\n/** Doc. */ grammar my.g; // note\r\n{rules}"))
            .unwrap();
    let sentence = |(length, code): (u32, u32)| {
        (0..length)
            .rev()
            .map(|at| ["a", "b", "c"][(code / 3u32.pow(at) % 3) as usize])
            .collect::<Vec<_>>()
    };
    let all = (1..=3)
        .flat_map(|length| (0..3u32.pow(length)).map(move |code| (length, code)))
        .map(sentence);
    all.filter(|own| grammar.log_probability(own).is_finite())
        .map(|own| own.concat())
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn each_construct_allows_just_its_sentences() {
    for (rules, allowed) in [
        ("public <s> = a b | c {t\\}g};", "c ab"),
        ("public <s> = [a] (b|c);", "b c ab ac"),
        ("public <s> = a* b | c;", "b c ab aab"),
        ("public <s> = [a+] b+;", "b ab bb aab abb bbb"),
        ("public <s> = <x> <my.g.x>; <x> = a | b <NULL> | c <VOID>;", "aa ab ba bb"),
        ("public <s> = a <s> | b; public <t> = \"c c\";", "b ab cc aab"),
        ("public <s> = /2/ a | /0/ b | /1.0f/ c;", "a c"),
    ] {
        assert_eq!(sentences(rules), allowed, "{rules}");
    }
    let weighted = read("public <s> = /4/ a | /1/ b;").unwrap();
    let odds = (weighted.log_probability(&["a"]) - weighted.log_probability(&["b"])).exp();
    assert!((odds - 4.0).abs() < 1e-5);
}

#[test]
fn faults_are_named_with_their_lines() {
    let doubling: String = (0..40).map(|at| format!("<r{at}> = <r{0}> <r{0}>;", at + 1)).collect();
    for (rules, phrase) in [
        ("public <s> = a\n<t> = b;", "line 3: expected \";\""),
        ("public <s> = <t>;", "line 2: the rule <t> is not defined"),
        ("public <s> = <s> a | b;", "last part"),
        ("<s> = a;", "no rule is public"),
        ("import <other.*>;", "imports"),
        ("public <s> = a {tag;", "never closed"),
        (&format!("public <s> = {} a;", "(".repeat(10_000)), "too deeply"),
        (&format!("public {doubling} <r40> = a;"), "links"),
    ] {
        let message = read(&format!("#JSGF V1.0;\n{rules}")).unwrap_err().to_string();
        assert!(message.contains(phrase), "{message}");
    }
}
