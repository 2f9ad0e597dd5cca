//! Trains a recogniser on one labelled file and tests it on another:
//! `cargo run --release -p markova --example recognise TRAIN TEST`.

use markova::recogniser::{Labelled, Recogniser, Settings, read};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    let [training, test] = &paths[..] else { return Err("give two labelled files".into()) };
    let training = Labelled::from_dataset(&read(training, &Default::default())?)?;
    let recogniser = Recogniser::train(&training, &Settings::default())?;

    let test = recogniser.read(test, &Default::default())?;
    let found = recogniser.recognise(&recogniser.observations(&test)?)?;
    for (number, sequence) in test.sequences.iter().enumerate() {
        println!("{:?}: {:?}", sequence.label, found.best(number, 2));
    }
    Ok(())
}
