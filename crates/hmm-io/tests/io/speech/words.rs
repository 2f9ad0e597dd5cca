//! Dictionaries and language models.

use std::assert_matches;

use hmm_io::speech::{Arpa, LanguageModel, WordNetwork, read_dictionary};

use super::{Folder, assert_fails};
use crate::gzip;

pub const ARPA: &str = "Prose about \\data\\\n\\1-grams:\n\\data\\\nngram 1=2\nngram 2=1\n\n\
    \\1-grams:\n-inf <s> -0.5\n-0.25\té\n\n\\2-grams:\n-1e-1 <s> é\n\\end\\\n";

pub const NETWORK: &str = "VERSION=1.0\nbase=10\n# remark\nN=3 L=3\nI=1 W=\\303\\251\nI=0 W=!NULL\n\
    I=2\nJ=0 S=0 E=1 l=-1\nJ=1 START=1 END=2 WORD=\"a b\"\nJ=2 S=0 E=2\n";

fn model(content: impl AsRef<[u8]>) -> hmm_io::Result<LanguageModel> {
    LanguageModel::read(Folder::new().write("model", content))
}

/// The sentences of a network without cycles.
fn sentences(network: &WordNetwork, node: usize) -> Vec<String> {
    let word =
        |word: &Option<String>| word.as_ref().map_or(String::new(), |word| format!("{word}."));
    let links = network.links.iter().filter(|link| link.from == node);
    let rests = links.flat_map(|link| {
        sentences(network, link.to).into_iter().map(move |rest| word(&link.word) + &rest)
    });
    let rests = rests.chain((node == network.end).then(String::new));
    rests.map(|rest| word(&network.nodes[node]) + &rest).collect()
}

#[test]
fn dictionaries_in_each_spelling() {
    for (text, expected) in [
        (";;; old\n#SHARP  SH\nA(2)  EY1 # letter\n(PAREN P\n", "#SHARP 1 SH|A 1 EY1|(PAREN 1 P"),
        (
            "END [] sil\n\\'EM [them] 0.25 s S\n<n> [noise]\n",
            "END[] 1 sil|'EM[them] 0.25 s S|<n> 1 [noise]",
        ),
        ("a 1 ey\na 0.5 0.1 1.0 2.0 ah\n", "a 1 ey|a 0.5 ah"),
        ("deux d 2\neux 2\nun 1 n\n", "deux 1 d 2|eux 1 2|un 1 1 n"),
        ("New York\tn u\r\nb\tb i\r\n", "New York 1 n u|b 1 b i"),
        ("word,phones\na,\"ey y\"\n", "a 1 ey y"),
    ] {
        let entries =
            read_dictionary(Folder::new().write("d", text)).unwrap().into_iter().map(|it| {
                let output = it.output.map(|output| format!("[{output}]")).unwrap_or_default();
                format!("{}{output} {} {}", it.word, it.weight, it.phones.join(" "))
            });
        assert_eq!(entries.collect::<Vec<_>>().join("|"), expected);
    }
    assert_fails(read_dictionary(Folder::new().write("d", "a ah\n\nb\n")), "line 3: \"b\" has no");
}

#[test]
fn arpa_with_prose_and_without_back_offs() {
    let Ok(LanguageModel::Arpa(Arpa { vocabulary, orders })) = model(gzip(ARPA.as_bytes())) else {
        panic!("not ARPA")
    };
    assert_eq!(vocabulary, ["<s>", "é"]);
    assert_eq!([&orders[0].probabilities, &orders[0].backoffs], [&[-99.0, -0.25], &[-0.5, 0.0]]);
    assert_eq!((&orders[1].words, &orders[1].probabilities), (&vec![0, 1], &vec![-0.1]));
    assert_fails(model(ARPA.split("\\2").next().unwrap()), "cut short");
    assert_fails(model(ARPA.replace("<s> é", "<s> e")), "line 12: \"e\" has no unigram");
}

#[test]
fn lines_are_counted_across_blocks() {
    let unigrams: String = (0..60_000).map(|word| format!("-1 w{word}\r\n\r\n")).collect();
    assert_fails(model(format!("\\1-grams:\r\n{unigrams}oops w\r\n")), "line 120002:");
}

#[test]
fn networks_have_words_on_nodes_and_links() {
    let Ok(LanguageModel::Network(network)) = model(NETWORK) else { panic!("no network") };
    assert_eq!(sentences(&network, network.start), ["é.a b.", ""]);
    assert_eq!(network.links[0].log_probability, -std::f64::consts::LN_10);
    assert_fails(model(NETWORK.replace("E=1", "E=7")), "line 8: there is no node 7");
    assert_fails(model(NETWORK.replace("N=3", "N=99999999999")), "lists 3 nodes");
}

#[test]
fn lists_are_told_apart() {
    let headed = model("/* RM\n */\n>SENTENCE-END\n a\n>a\n a\n b\n>b\n SENTENCE-END\n").unwrap();
    assert_eq!(headed, model("<s> a\na a b\nb </s>\n").unwrap());
    let LanguageModel::Pairs(pairs) = headed else { panic!("no pairs") };
    assert_eq!((&*pairs[0].word, &pairs[1].next), ("<s>", &vec!["a".into(), "b".into()]));
    assert_matches!(model("yes\ngo\nstop\ngo stop\n"), Ok(LanguageModel::Network(_)));
    assert_eq!(
        model("yes\nno\n\nyes\n"),
        Ok(LanguageModel::Words(vec!["yes".into(), "no".into()]))
    );
    let Ok(LanguageModel::Network(tree)) = model("turn on\nturn off\nstop\n") else { panic!() };
    assert_eq!(sentences(&tree, tree.start), ["turn.on.", "turn.off.", "stop."]);
    assert_fails(model("$digit = ONE | TWO;\n( $digit )\n"), "HParse");
}
