//! Grammars and lexicons.

use std::f64::consts::LN_10;

use approx::assert_abs_diff_eq;
use hmm_speech::{Grammar, Lexicon, Link, NGramCounts, NGrams, Rewrite, WordId};

#[test]
fn an_n_gram_backs_off_by_the_arpa_rule() {
    let words = ["<s>", "</s>", "a", "b"].map(String::from).into();
    let orders = [
        NGrams {
            words: &[0, 1, 2, 3],
            log10_probabilities: &[-99.0, -1.0, -0.3, -0.6],
            log10_backoffs: &[-0.1, 0.0, -0.2],
        },
        NGrams {
            words: &[0, 2, 2, 3],
            log10_probabilities: &[-0.05, -2.0],
            log10_backoffs: &[-0.4],
        },
        // The bigram that the second of these extends is not listed.
        NGrams {
            words: &[0, 2, 2, 3, 3, 1],
            log10_probabilities: &[-0.7, -0.01],
            log10_backoffs: &[],
        },
    ];
    let grammar = Grammar::n_gram(words, &orders).unwrap();
    for (sentence, log10) in [
        (&[][..], -0.1 - 1.0),
        (&["a", "b"], -0.05 + (-0.4 - 2.0) - 1.0),
        (&["a", "a"], -0.05 - 0.7 + (-0.2 - 1.0)),
        (&["b", "b"], (-0.1 - 0.6) - 0.6 - 0.01),
    ] {
        assert_abs_diff_eq!(grammar.log_probability(sentence), log10 * LN_10, epsilon = 1e-5);
    }
}

#[test]
fn an_estimated_n_gram_adds_up_to_1_over_sentences() {
    let mut lexicon = Lexicon::default();
    let [a, b, _] = ["a", "b", "unseen"].map(|word| lexicon.add(word, [word], 1.0).unwrap());
    let sentences: [&[WordId]; 6] = [&[a], &[a], &[b], &[a, b], &[], &[a]];
    let grammar = NGramCounts::new(sentences, 3).grammar(&lexicon).unwrap();
    fn total(grammar: &Grammar, words: &[&str]) -> f64 {
        let longer = ["a", "b", "unseen"].into_iter().filter(|_| words.len() < 8);
        grammar.log_probability(words).exp()
            + longer.map(|word| total(grammar, &[words, &[word]].concat())).sum::<f64>()
    }
    assert_abs_diff_eq!(total(&grammar, &[]), 1.0, epsilon = 1e-3);
    assert!(grammar.log_probability(&["unseen"]).is_finite());
}

#[test]
fn a_network_may_have_cycles_without_words() {
    let link = |from, to, word, log_probability| Link { from, to, word, log_probability };
    let links = [
        link(0, 1, None, -1.0),
        link(1, 0, None, 0.0),
        link(1, 2, Some("go"), -2.0),
        link(2, 3, None, -0.5),
    ];
    let grammar = Grammar::network(&links, 0, 3).unwrap();
    assert_eq!(grammar.log_probability(&["go"]), -3.5);
    assert_eq!(grammar.log_probability(&["go", "go"]), f64::NEG_INFINITY);
}

#[test]
fn words_match_in_any_case_but_phones_do_not() {
    let mut lexicon = Lexicon::default();
    let us = lexicon.add("us", ["a", "s"], 1.0).unwrap();
    let ship = lexicon.add("SHIP", ["S", "i", "p"], 1.0).unwrap();
    let states = lexicon.add("US", ["j", "u", "e", "s"], 1.0).unwrap();
    assert_eq!(["Ship", "US", "Us"].map(|name| lexicon.find(name).unwrap()), [ship, states, us]);
    assert_ne!(lexicon.phone("s"), lexicon.phone("S"));
}

#[test]
fn rules_add_variants_where_they_fit() {
    let mut lexicon = Lexicon::default();
    let word = lexicon.add("latest", "L EY T AH S T".split(' '), 1.0).unwrap();
    for rule in ["T -> DX / EY _ AH", "T -> / S _ # L", "L -> AH / S _"] {
        lexicon.rewrite(&rule.parse().unwrap()).unwrap();
    }
    let spelt = lexicon[word].pronunciations.iter().map(|way| {
        let names: Vec<_> =
            way.phones.iter().map(|phone| &*lexicon.phones()[phone.index()]).collect();
        (names.join(" "), way.before.is_some())
    });
    let expected = [
        ("L EY T AH S T", false),
        ("L EY DX AH S T", false),
        ("L EY T AH S", true),
        ("L EY DX AH S", true),
    ];
    assert!(spelt.eq(expected.map(|(phones, conditional)| (phones.to_owned(), conditional))));
    assert!("T DX".parse::<Rewrite>().is_err());
    assert!(lexicon.rewrite(&"t -> DX".parse().unwrap()).is_err());
}
