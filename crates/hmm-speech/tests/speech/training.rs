//! Training on frames from a known source, in which each speaker has a map of their own.

use hmm_speech::errors::WordErrors;
use hmm_speech::{Example, Grammar, Heard, Lexicon, SpeechModel, Trainer, Units, WordId};
use ndarray::{Array1, Array2};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

const COLUMNS: usize = 4;
const WORDS: [&str; 5] = ["abc", "cab", "bd", "dac", "ad"];

fn lexicon() -> Lexicon {
    let mut lexicon = Lexicon::with_phones(["a", "b", "c", "d"]);
    for word in WORDS {
        lexicon.add(word, word.chars().map(String::from), 1.0).unwrap();
    }
    lexicon
}

/// An utterance and the frame at which each word starts. A speaker mixes the columns by up to `accent`.
fn say(speaker: usize, accent: f32, rng: &mut StdRng) -> (Example, Vec<usize>) {
    let (lexicon, voice) = (lexicon(), &mut StdRng::seed_from_u64(speaker as u64));
    let map = Array2::eye(COLUMNS)
        + Array2::from_shape_simple_fn((COLUMNS, COLUMNS), || {
            accent * voice.random_range(-1.0..1.0f32)
        });
    let words: Vec<_> = (0..3).map(|_| WordId::new(rng.random_range(0..WORDS.len()))).collect();
    let (mut sounds, mut starts) = (vec![None; 6], Vec::new());
    for &word in &words {
        starts.push(sounds.len());
        for phone in &lexicon[word].pronunciations[0].phones {
            sounds.extend(vec![Some(phone.index()); rng.random_range(5..10)]);
        }
    }
    sounds.extend([None; 6]);
    let mut frames = Array2::zeros((sounds.len(), COLUMNS));
    for (mut frame, sound) in frames.outer_iter_mut().zip(sounds) {
        let value = |column| 3.0 * f32::from(sound == Some(column)) + rng.random_range(-1.0..1.0);
        frame.assign(&map.dot(&Array1::from_shape_fn(COLUMNS, value)));
    }
    (Example { frames, words, speaker: Some(speaker), copy_of: None }, starts)
}

fn examples() -> Vec<Example> {
    let rng = &mut StdRng::seed_from_u64(0);
    (0..96).map(|index| say(index % 8, 0.15, rng).0).collect()
}

fn trainer<'a>(examples: &'a [Example], lexicon: &'a Lexicon) -> Trainer<'a> {
    Trainer::new(examples, lexicon, Units::Phones)
}

fn errors(model: &SpeechModel, tests: &[Example], speaker: Option<&str>) -> usize {
    let heard: Vec<_> =
        tests.iter().map(|test| Heard { frames: test.frames.view(), speaker }).collect();
    let found =
        model.recognise(&heard, &model.decoding(&Grammar::word_loop(&WORDS)), &|_| ()).unwrap();
    let count = |(test, found): (&Example, &Vec<hmm_speech::Hypothesis>)| {
        let truth: Vec<_> = test.words.iter().map(|word| WORDS[word.index()]).collect();
        let said: Vec<_> = found[0].words.iter().map(|timed| WORDS[timed.word.index()]).collect();
        WordErrors::between(&truth, &said).total()
    };
    tests.iter().zip(&found).map(count).sum()
}

#[test]
fn transcripts_alone_give_a_recogniser_an_aligner_and_adaptation() {
    let (mut examples, lexicon, rng) = (examples(), lexicon(), &mut StdRng::seed_from_u64(1));
    examples[5].frames = Array2::zeros((4, COLUMNS));
    let trained = trainer(&examples, &lexicon).train().unwrap();
    assert_eq!(trained.too_short, [5]);
    let model = trained.model;
    assert_eq!(model.check(), Ok(()));

    let (tests, starts): (Vec<_>, Vec<_>) = (0..20).map(|_| say(100, 0.1, rng)).unzip();
    assert!(errors(&model, &tests, None) <= 1);
    for (test, starts) in tests.iter().zip(starts) {
        let alignment = model.align(test.frames.view(), &test.words).unwrap().unwrap();
        let words = alignment.words.iter().filter(|aligned| aligned.word.is_some());
        assert!(
            words.zip(starts).all(|(aligned, start)| aligned.frames().start.abs_diff(start) <= 6)
        );
    }

    // The stranger's b is close to a c, and their d to an a.
    let blur = ndarray::array![
        [1.0, 0.0, 0.0, 0.0],
        [0.0, 0.3, 0.7, 0.0],
        [0.0, 0.0, 1.0, 0.0],
        [0.6, 0.0, 0.0, 0.4]
    ];
    let strange: Vec<_> = (0..60)
        .map(|_| say(101, 0.0, rng).0)
        .map(|one| Example { frames: one.frames.dot(&blur), ..one })
        .collect();
    let said: Vec<_> =
        strange[..20].iter().map(|one| (one.frames.view(), &one.words[..])).collect();
    let (plain, adapted) = (errors(&model, &strange[20..], None), model.adapted_to(&said).unwrap());
    assert!(2 * errors(&adapted, &strange[20..], None) < plain, "{plain}");
    assert!(errors(&model, &strange[20..], Some("stranger")) < plain);
    assert!(model.adapted_to(&said[..1]).is_err());
}

#[test]
fn saving_after_each_stage_and_the_thread_count_change_no_bit() {
    let (examples, lexicon) = (examples(), lexicon());
    let trainer = trainer(&examples, &lexicon);
    let mut saved = None::<String>;
    for stage in trainer.stages() {
        let model = saved.map(|text| serde_json::from_str(&text).unwrap());
        saved = Some(
            serde_json::to_string(&trainer.run(stage, model, &mut |_| ()).unwrap().model).unwrap(),
        );
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    assert!(
        serde_json::from_str::<SpeechModel>(&saved.unwrap()).unwrap()
            == pool.install(|| trainer.train()).unwrap().model
    );
}
