use hmm_io::speech::{Corpus, Signal, Utterance, is_speech};

use super::{Folder, assert_fails, shorts, wav};

/// `id/text/speaker` for each utterance.
fn sketch(folder: &Folder, name: &str) -> Vec<String> {
    assert!(is_speech(folder.path(name)), "{name}");
    let shown = |Utterance { id, text, speaker, .. }| {
        format!("{id}/{}/{}", text.unwrap_or_default(), speaker.unwrap_or_default())
    };
    Corpus::read(&[folder.path(name)]).unwrap().utterances.into_iter().map(shown).collect()
}

fn with_clips(names: &[&str]) -> Folder {
    let folder = Folder::new();
    names.iter().for_each(|name| drop(folder.write(name, wav(2, &[0, 10, 1, 11, 2, 12, 3, 13]))));
    folder
}

#[test]
fn manifests_as_people_save_them() {
    let folder = with_clips(&["w/a.wav", "w/b c.WAV"]);
    for text in [
        "audio,text,speaker\nw/a.wav,\"yes, NA\",007\nw/b c.WAV,,x\n",
        "\u{feff}My corpus\r\n\r\nSpeaker; Audio ;Text\r\n007;w\\a.wav;yes,  NA\r\n;;\r\nx;w/b c.WAV",
        "speaker,audio,text\n007,w/a.wav,yes, NA\n# a remark\nx,w/b c.WAV,\n",
        "client_id\tpath\tsentence\n007\tw/a.wav\tyes, NA\nx\tw/b c.WAV\t\n",
    ] {
        folder.write("list.csv", text);
        assert_eq!(sketch(&folder, "list.csv"), ["a/yes, NA/007", "b c//x"], "{text}");
    }
    let path = folder.write("list.csv", "audio\nw/a.wav\nw/z.wav\n");
    assert_fails(Corpus::read(&[path]), "line 3, column \"audio\": there is no file \"w/z.wav\"");
}

#[test]
fn other_data_is_not_speech() {
    let folder = Folder::new();
    for text in
        ["audio,video\n0.5,1\n", "file,x,label\na.wav,1,up\n", "the\tDET\naudio\tNOUN\n.\tP\n"]
    {
        assert!(!is_speech(folder.write("data.csv", text)), "{text}");
    }
}

#[test]
fn a_row_may_be_a_stretch_of_one_channel() {
    let folder = with_clips(&["a.wav"]);
    let text =
        "audio,start,end,channel\na.wav,0.001,0.003,2\na.wav,0.002,,\na.wav,,,3\na.wav,9,,\n";
    let utterances = Corpus::read(&[folder.write("list.csv", text)]).unwrap().utterances;
    for (utterance, expected) in utterances.iter().zip([[11, 12], [7, 8]]) {
        let Ok(Signal::Audio(audio)) = utterance.load() else { panic!("no audio") };
        assert_eq!(shorts(&audio), expected);
    }
    assert_eq!(utterances[1].id, "a-2");
    assert_fails(utterances[2].load(), "no channel 3");
    assert_fails(utterances[3].load(), "list.csv, line 5");
}

#[test]
fn sub_folders_are_labels_or_speakers() {
    let folder = with_clips(&["c/no/1.wav", "c/yes/1.wav", "c/yes/2.wav", "c/yes/._2.wav"]);
    assert_eq!(sketch(&folder, "c"), ["no_1/no/", "yes_1/yes/", "2/yes/"]);
    folder.write("c/no/1.txt", "1 2 3\n");
    folder.write("c/yes/1.lab", "0 900000 good -3.5\n900000 2000000 day -1.0\n");
    assert_eq!(sketch(&folder, "c"), ["no_1/1 2 3/no", "yes_1/good day/yes", "2//yes"]);
    assert_eq!(sketch(&folder, "c/no/1.wav"), ["1/1 2 3/"]);
}

#[test]
fn kaldi_folders_give_texts_and_speakers_but_run_nothing() {
    let folder = with_clips(&["audio/r.wav"]);
    folder.write("data/wav.scp", "r audio/r.wav\n");
    folder.write("data/segments", "u r 0.001 -1\n");
    folder.write("data/text", "u hello there\n");
    folder.write("data/utt2spk", "u ann\n");
    assert_eq!(sketch(&folder, "data"), ["u/hello there/ann"]);
    let archive = folder.write("data/feats.ark", "u [\n 1 2\n 3 4 ]\n");
    assert_eq!(sketch(&folder, "data/feats.ark"), ["u/hello there/ann"]);
    let frames = Corpus::read(&[archive]).unwrap().utterances[0].load().unwrap();
    assert_eq!(
        frames,
        Signal::Features { frames: ndarray::array![[1.0, 2.0], [3.0, 4.0]], shift: None }
    );
    let script = folder.write("data/wav.scp", "r cat audio/r.wav |\n");
    assert_fails(Corpus::read(&[script]), "line 1: it names a command");
}
