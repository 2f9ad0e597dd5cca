//! Cepstra of 16 kHz audio, with the default front end.

use anyhow::Result;
use markova::speech::features::FrontEnd;
use ndarray::Array2;
use rand::prelude::*;
use rayon::prelude::*;

use crate::Bench;
use markova_benches::peers::{Peer, inputs};

const RATE: u32 = 16_000;

/// A minute of sound in each: so many clips of so many seconds.
const SHAPES: [(usize, usize); 2] = [(60, 1), (2, 30)];

pub fn compare(bench: &mut Bench) -> Result<()> {
    if !bench.wants("mfcc") {
        return Ok(());
    }
    let (front_end, mut rng) = (FrontEnd::at_rate(RATE)?, StdRng::seed_from_u64(bench.seed));
    for (count, seconds) in SHAPES {
        let shape = (count, seconds * RATE as usize);
        let clips = Array2::from_shape_simple_fn(shape, || rng.random_range(-0.5..0.5_f32));
        let folder = inputs([("clips", clips.mapv(f64::from).into_dyn().view())])?;
        let mut peers = Vec::new();
        for (peer, driver) in
            [(Peer::Librosa, "mfcc_librosa"), (Peer::KaldiNativeFbank, "mfcc_kaldi")]
        {
            let timings = bench.peers.run(peer, driver, &folder)?;
            peers.extend(timings.into_values().map(|timing| (peer, timing)));
        }
        let extract = || {
            let clips = clips.as_slice().expect("a new array").par_chunks(shape.1);
            clips.map(|clip| front_end.extract(clip, RATE)).collect::<Result<Vec<_>, _>>()
        };
        let total = extract()?.iter().flatten().map(|&value| f64::from(value.abs())).sum();
        let ours = bench.clock.ours(Some(total), || _ = extract());
        bench.table.row(&format!("MFCC, {count} × {seconds} s"), &ours, peers);
    }
    Ok(())
}
