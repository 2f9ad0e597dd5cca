//! TextGrids as transcripts, parts of compressed recordings, and live sound.

use hmm_io::speech::{Audio, AudioReader, Corpus, Signal, read_labels, write_textgrid};

use super::{Folder, TONES, assert_fails, shorts, wav};

pub const SHORT: &str = "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n\n0\n3\n<exists>\n3\n\
    \"IntervalTier\"\n\"Ann\"\n0\n3\n3\n0\n1\n\"say \"\"ə\"\"\nnow\"\n1\n2\n\" \"\n2\n3\n\"two\" ! 1 remark\n\
    \"TextTier\"\n\"bells\"\n0\n3\n1\n1.5\n\"ding\"\n\
    \"IntervalTier\"\n\"Bo\"\n0\n3\n1\n0\n3\n\"yes\"\n";

#[test]
fn each_interval_with_text_is_an_utterance_in_either_form() {
    let folder = Folder::new();
    folder.write("a/talk.wav", wav(1, &[1; 3000]));
    let utf16: Vec<_> =
        format!("\u{feff}{SHORT}").encode_utf16().flat_map(u16::to_be_bytes).collect();
    let path = folder.write("a/talk.TextGrid", utf16);
    for _ in 0..2 {
        let found = Corpus::read(&[folder.path("")]).unwrap().utterances;
        let found =
            found.iter().map(|own| (own.speaker.as_deref(), own.text.as_deref(), own.span.clone()));
        let expected =
            [("Ann", "say \"ə\" now", 0.0..1.0), ("Ann", "two", 2.0..3.0), ("Bo", "yes", 0.0..3.0)];
        assert!(found.eq(expected.map(|own| (Some(own.0), Some(own.1), Some(own.2)))));
        let tiers = read_labels(&path).unwrap().remove(0).tiers;
        assert!(tiers[1].has_points());
        write_textgrid(&path, 3.0, &tiers).unwrap();
    }
    for cut in (0..SHORT.len() - 1).filter(|&at| SHORT.is_char_boundary(at)) {
        assert_fails(read_labels(folder.write("cut.TextGrid", &SHORT[..cut])), "cut.TextGrid");
    }
}

#[test]
fn a_part_of_a_compressed_recording_has_the_wholes_samples() {
    let folder = Folder::new();
    for (name, bytes) in TONES {
        let whole = Audio::read(folder.write(&format!("{name}.wav"), bytes)).unwrap();
        let list = folder.write("list.csv", format!("audio,start,end\n{name}.wav,0.2,0.24\n"));
        let part = Corpus::read(&[list]).unwrap().utterances[0].load().unwrap();
        assert_eq!(
            part,
            Signal::Audio(Audio { samples: whole.samples[1600..1920].to_vec(), ..whole }),
            "{name}"
        );
    }
}

#[test]
fn a_live_stream_is_wav_or_raw() {
    let samples: Vec<i16> = (0..3000).collect();
    let file = wav(1, &samples);
    for (bytes, rate) in [(file.clone(), 1000), (file[44..].to_vec(), 8000)] {
        let blocks = AudioReader::live(std::io::Cursor::new(bytes), 8000, "input").unwrap();
        assert_eq!(blocks.rate(), rate);
        assert_eq!(blocks.flat_map(|block| shorts(&block.unwrap())).collect::<Vec<_>>(), samples);
    }
}
