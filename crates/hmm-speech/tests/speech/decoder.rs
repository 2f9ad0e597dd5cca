//! The decoder against trying every sentence, pronunciation and pause.

use approx::assert_abs_diff_eq;
use hmm_core::{Automaton, DensityId, GivenScores};
use hmm_speech::{
    Beam, Context, Decoder, Grammar, Hypothesis, Lexicon, NGramCounts, Phone, PhoneId, Phones,
    Place, Pronunciation, Question, Sentence, Tree, Weights, WordId,
};
use ndarray::{Array2, s};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

const DENSITIES: u32 = 12;
const FRAMES: usize = 7;
/// A word takes at least two frames.
const MOST_WORDS: usize = FRAMES / 2;
const WORDS: [&str; 4] = ["ab", "abc", "ca", "also_ab"];
const SILENCE: PhoneId = PhoneId(3);
const WEIGHTS: Weights = Weights { language: 2.0, word_penalty: -1.5 };

struct Case {
    phones: Phones,
    lexicon: Lexicon,
    scores: Array2<f64>,
}

fn tree(rng: &mut StdRng, depth: usize) -> Tree {
    let some: Vec<_> = (0..4).map(PhoneId).filter(|_| rng.random()).collect();
    let question = match rng.random_range(0..6) {
        _ if depth == 0 => return Tree::Leaf(DensityId(rng.random_range(0..DENSITIES))),
        0 => Question::First,
        1 => Question::Last,
        2 | 3 => Question::Left(some),
        _ => Question::Right(some),
    };
    Tree::Split(Box::new((question, tree(rng, depth - 1), tree(rng, depth - 1))))
}

impl Case {
    fn new(seed: u64) -> Self {
        let rng = &mut StdRng::seed_from_u64(seed);
        let mut lexicon = Lexicon::with_phones(["a", "b", "c", "sil"]);
        for (word, phones, weight) in [
            ("ab", "a b", 1.0),
            ("abc", "a b c", 1.0),
            ("abc", "b c", 0.4),
            ("ca", "c a", 1.0),
            ("also_ab", "a b", 0.7),
        ] {
            lexicon.add(word, phones.split(' '), weight).unwrap();
        }
        for rule in ["a -> c / _ # a", "a -> b / c # _ b"] {
            lexicon.rewrite(&rule.parse().unwrap()).unwrap();
        }
        let mut phones: Vec<_> = [("a", 1), ("b", 1), ("c", 2)]
            .map(|(name, states)| Phone {
                name: name.into(),
                automaton: Automaton::left_right(states, 0, 0.4).unwrap(),
                trees: (0..states).map(|_| tree(rng, 2)).collect(),
            })
            .into();
        phones.push(Phone::new(
            "sil",
            Automaton::left_right(1, 0, 0.6).unwrap(),
            [DensityId(DENSITIES - 1)],
        ));
        let scores = Array2::from_shape_simple_fn((FRAMES, DENSITIES as usize), || {
            -4.0 * rng.random::<f64>()
        });
        Self { phones: Phones::new(phones, Some(SILENCE)).unwrap(), lexicon, scores }
    }

    /// The best path through some pronunciations, one after another.
    fn sound(&self, said: &[&Pronunciation]) -> f64 {
        let ids: Vec<_> = [SILENCE]
            .iter()
            .chain(said.iter().flat_map(|way| &way.phones))
            .chain(&[SILENCE])
            .collect();
        let (mut chain, mut at) = (Vec::new(), 1);
        for way in said {
            let (before, after) = (*ids[at - 1], *ids[at + way.phones.len()]);
            if way.after.is_some_and(|phone| phone != before)
                || way.before.is_some_and(|phone| phone != after)
            {
                return f64::NEG_INFINITY;
            }
            for (nth, &phone) in (1..).zip(&way.phones) {
                let place = Place { first: nth == 1, last: nth == way.phones.len() };
                let stay = self.phones[phone].automaton.arcs()[0].probability;
                let context = Context { left: *ids[at - 1], right: *ids[at + 1], place };
                chain.extend(
                    self.phones[phone]
                        .densities(context)
                        .into_iter()
                        .map(|density| (density, stay)),
                );
                at += 1;
            }
        }
        fn best(chain: &[(DensityId, f64)], scores: ndarray::ArrayView2<f64>) -> f64 {
            let (Some(&(density, stay)), 1..) = (chain.first(), scores.nrows()) else {
                return f64::from(chain.is_empty() && scores.is_empty()).ln();
            };
            let rest = scores.slice(s![1.., ..]);
            scores[[0, density.index()]]
                + f64::max(
                    stay.ln() + best(chain, rest),
                    (1.0 - stay).ln() + best(&chain[1..], rest),
                )
        }
        best(&chain, self.scores.view())
    }

    /// The best way to go on from `said` with some words.
    fn best_way(&self, said: &[&Pronunciation], words: &[&str]) -> f64 {
        let pause = Pronunciation { phones: vec![SILENCE], weight: 1.0, after: None, before: None };
        let go_on = |said: &[&Pronunciation]| {
            let Some((word, rest)) = words.split_first() else { return self.sound(said) };
            let ways = self.lexicon[self.lexicon.find(word).unwrap()].pronunciations.iter();
            let score = |way: &Pronunciation| {
                f64::from(WEIGHTS.language) * way.weight.ln()
                    + self.best_way(&[said, &[way]].concat(), rest)
            };
            ways.map(score).fold(f64::NEG_INFINITY, f64::max)
        };
        go_on(said).max(go_on(&[said, &[&pause]].concat()))
    }

    fn score(&self, grammar: &Grammar, words: &[&str]) -> f64 {
        f64::from(WEIGHTS.language) * grammar.log_probability(words)
            - f64::from(WEIGHTS.word_penalty) * words.len() as f64
            + self.best_way(&[], words)
    }

    fn best_score(&self, grammar: &Grammar, words: &[&str]) -> f64 {
        let longer = WORDS.iter().filter(|_| words.len() < MOST_WORDS);
        longer
            .map(|&word| self.best_score(grammar, &[words, &[word]].concat()))
            .fold(self.score(grammar, words), f64::max)
    }

    fn decoder<'a>(&'a self, grammar: &'a Grammar) -> Decoder<'a> {
        let mut decoder = Decoder::new(&self.phones, &self.lexicon, grammar, WEIGHTS).unwrap();
        decoder.beam = Beam::UNLIMITED;
        decoder
    }

    fn decode(&self, grammar: &Grammar, count: usize) -> Vec<Hypothesis> {
        let mut decoder = self.decoder(grammar);
        decoder.push(self.scores.view()).unwrap();
        decoder.finish(count)
    }

    fn names(&self, hypothesis: &Hypothesis) -> Vec<&str> {
        hypothesis.words.iter().map(|timed| &*self.lexicon[timed.word].name).collect()
    }
}

fn networks() -> [Grammar; 3] {
    let pairs = [
        (None, "ab"),
        (None, "ca"),
        (Some("ca"), "abc"),
        (Some("ca"), "ab"),
        (Some("abc"), "also_ab"),
        (Some("ab"), "ca"),
    ];
    [
        Grammar::word_loop(&WORDS),
        Grammar::one_of(&WORDS),
        Grammar::word_pairs(&pairs.map(|(first, second)| (first, Some(second)))),
    ]
}

#[test]
fn it_finds_the_best_sentence_of_a_network() {
    for (case, grammar) in (0..30).map(Case::new).zip(networks().iter().cycle()) {
        let best = &case.decode(grammar, 1)[0];
        assert_abs_diff_eq!(best.score, case.best_score(grammar, &[]), epsilon = 1e-4);
        assert_abs_diff_eq!(best.score, case.score(grammar, &case.names(best)), epsilon = 1e-4);
    }
}

#[test]
fn it_backs_off_as_an_n_gram_does() {
    let sentences = [&[0, 2][..], &[0, 2, 0], &[2, 2, 1], &[1]]
        .map(|words| words.iter().copied().map(WordId).collect::<Vec<_>>());
    for case in (0..20).map(Case::new) {
        let grammar = NGramCounts::new(sentences.iter().map(Vec::as_slice), 3)
            .grammar(&case.lexicon)
            .unwrap();
        let best = &case.decode(&grammar, 1)[0];
        assert_abs_diff_eq!(best.score, case.score(&grammar, &case.names(best)), epsilon = 1e-4);
        assert_abs_diff_eq!(best.score, case.best_score(&grammar, &[]), epsilon = 1e-4);
    }
}

#[test]
fn the_best_sentences_differ_and_are_in_the_grammar() {
    for (case, grammar) in (0..30).map(Case::new).zip(networks().iter().cycle()) {
        let found = case.decode(grammar, 4);
        let names: std::collections::HashSet<_> = found.iter().map(|one| case.names(one)).collect();
        assert!(names.len() == 4 && found.is_sorted_by(|a, b| a.score >= b.score));
        assert!(names.iter().all(|words| grammar.log_probability(words).is_finite()));
        assert!(found.iter().map(|one| one.confidence).sum::<f64>() < 1.0 + 1e-9);
        assert!(found[0].words.iter().all(|timed| timed.confidence >= found[0].confidence));
    }
}

#[test]
fn blocks_and_earlier_utterances_change_nothing() {
    let (case, grammar) = (Case::new(0), Grammar::word_loop(&WORDS));
    let mut decoder = case.decoder(&grammar);
    decoder.push(Case::new(1).scores.view()).unwrap();
    decoder.finish(1);
    decoder.push(case.scores.slice(s![..3, ..])).unwrap();
    decoder.push(case.scores.slice(s![3.., ..])).unwrap();
    assert_eq!(decoder.finish(5), case.decode(&grammar, 5));
}

#[test]
fn too_few_frames_give_no_sentence_and_no_alignment() {
    let (case, words) = (Case::new(0), ["ca"; 4]);
    assert_eq!(case.decode(&Grammar::sentence(&words), 1), []);
    let sentence = Sentence::new(&case.phones, &case.lexicon, &[WordId(2); 4]).unwrap();
    assert_eq!(
        sentence.align(&GivenScores { densities: DENSITIES as usize }, case.scores.view()),
        Ok(None)
    );
}

#[test]
fn an_alignment_follows_a_clear_path() {
    for mut case in (0..10).map(Case::new) {
        let (a, b) = (PhoneId(0), PhoneId(1));
        let of = |phone: PhoneId, left, right, first: bool| {
            case.phones[phone].densities(Context {
                left,
                right,
                place: Place { first, last: !first },
            })[0]
        };
        let quiet = DensityId(DENSITIES - 1);
        let path = [
            quiet,
            of(a, SILENCE, b, true),
            of(b, a, a, false),
            of(a, b, b, true),
            of(b, a, SILENCE, false),
            quiet,
            quiet,
        ];
        path.iter()
            .enumerate()
            .for_each(|(frame, density)| case.scores[[frame, density.index()]] += 100.0);
        let sentence = Sentence::new(&case.phones, &case.lexicon, &[WordId(0), WordId(3)]).unwrap();
        let alignment = sentence
            .align(&GivenScores { densities: DENSITIES as usize }, case.scores.view())
            .unwrap()
            .unwrap();
        assert_eq!(alignment.densities, path);
        let words = alignment.words.iter().filter_map(|aligned| aligned.word);
        assert!(words.eq([(WordId(0), 0), (WordId(3), 0)]));
        assert!(alignment.words.iter().flat_map(|aligned| aligned.frames()).eq(0..FRAMES));
    }
}
