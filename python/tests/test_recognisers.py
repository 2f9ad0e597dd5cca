"""The recognisers of labelled sequences, of speech and of another network's scores."""

import json
import pickle
import signal
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose
from praatio import textgrid
from scipy.io import wavfile
from sklearn.model_selection import cross_val_score
from stand_ins import whistle

import markova


@pytest.fixture
def strokes(rng):
    """Sequences of several lengths that rise (10) or fall (2)."""
    labels = np.array([10, 2] * 9)
    rows = [np.linspace(0, label - 6, 12 + at) for at, label in enumerate(labels)]
    return [own[:, None] + rng.normal(0, 0.3, (len(own), 2)) for own in rows], labels


def test_the_recogniser_is_a_classifier(strokes, tmp_path, command):
    X, y = strokes
    assert cross_val_score(markova.Recogniser("gmm"), X, y, cv=3).min() == 1
    fitted = markova.Recogniser(epochs=20).fit(X, y)
    assert fitted.score(X, y) == fitted.adapt(X[:6], y[:6]).score(X, y) == 1
    assert_allclose(pickle.loads(pickle.dumps(fitted)).predict_proba(X), fitted.predict_proba(X))
    fitted.save(tmp_path / "model")
    np.save(tmp_path / "one.npy", X[0])
    found = json.loads(command("recognize model one.npy --json"))
    assert found["hypotheses"] == ["10"]
    assert_allclose(found["confidences"], fitted.predict_proba(X[:1])[:, 1])
    assert list(markova.load(tmp_path / "model").predict(X[:2])) == [10, 2]


def test_a_long_call_lets_other_threads_run_and_stops_on_ctrl_c(strokes):
    timer = threading.Timer(0.2, signal.raise_signal, [signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        markova.Recogniser(epochs=10_000).fit(strokes[0] * 50, np.tile(strokes[1], 50))


def test_speech_is_learnt_from_arrays(rng, tmp_path):
    words = ["up", "down"] * 12
    fitted = markova.SpeechRecogniser("gmm").fit([whistle(rng, word) for word in words], words)
    fitted.save(tmp_path / "model")
    clips = [whistle(rng, word) for word in ("down", "up")]
    assert markova.load(tmp_path / "model").predict(clips) == ["down", "up"]
    assert fitted.score(clips, ["down", "down"]) == 0.5
    both = np.concatenate([sound for sound, _ in clips]), 8000
    down, up = fitted.align([both], ["down up"])[0].words
    assert (down.text, up.text) == ("down", "up")
    assert abs(up.start - len(clips[0][0]) / 8000) < 0.15


def test_logits_are_decoded_and_aligned():
    logits = 20 * np.eye(5)[[0, 2, 2, 3, 0, 3, 1, 0, 0, 4, 2, 0]]
    decoder = pickle.loads(pickle.dumps(markova.CTCDecoder(["<pad>", "|", "A", "L", "B"])))
    assert decoder.decode(logits[None]) == "ALL BA"
    words = decoder.align(logits, "All, ba!").words
    assert [word.text for word in words] == ["All,", "ba!"]
    assert_allclose([word[1:3] for word in words], [(0.02, 0.12), (0.18, 0.22)])


def test_a_stream_gives_the_same_commands_however_it_is_cut(rng):
    words = ["up", "down"] * 12
    fitted = markova.SpeechRecogniser("gmm").fit([whistle(rng, word) for word in words], words)
    room = [rng.uniform(-0.01, 0.01, 8000) for _ in range(3)]
    sound = np.concatenate([room[0], whistle(rng, "down")[0], room[1], whistle(rng, "up")[0]])
    found = []
    for blocks in (1, 97):
        listener = fitted.listen(8000)
        early = [own for block in np.array_split(sound, blocks) for own in listener.push(block)]
        found.append(early + listener.finish())
    assert found[0] == found[1]
    assert [own.text for own in found[0]] == ["down", "up"]
    assert fitted.set_params(reject=True).predict([(room[2], 8000), whistle(rng, "up")]) == [
        "",
        "up",
    ]


def test_praatio_opens_what_align_writes(rng, tmp_path, command):
    words = ["up", "down"] * 12
    markova.SpeechRecogniser("gmm").fit([whistle(rng, word) for word in words], words).save(
        tmp_path / "model"
    )
    sound = np.concatenate([whistle(rng, "up")[0], np.zeros(4000), whistle(rng, "down")[0]])
    wavfile.write(tmp_path / "talk.wav", 8000, sound.astype(np.float32))
    seconds = len(sound) / 8000
    given = textgrid.Textgrid(0, seconds)
    given.addTier(textgrid.IntervalTier('A "1"', [(0, 0.6, 'Up, "x"')], 0, seconds))
    given.addTier(textgrid.PointTier("bells", [(0.5, "ding")], 0, seconds))
    given.addTier(textgrid.IntervalTier("B", [(0.7, seconds, "down")], 0, seconds))
    given.save(str(tmp_path / "talk.TextGrid"), "short_textgrid", includeBlankSpaces=True)
    command("align model talk.wav -o grids")
    found = textgrid.openTextgrid(str(tmp_path / "grids/talk.TextGrid"), False, "error")
    assert found.maxTimestamp == seconds
    assert found.getTier("bells") == given.getTier("bells")
    assert [own.label for own in found.getTier('A "1" - words').entries] == ["Up,", '"x"']
