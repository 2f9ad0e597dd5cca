"""Recognising and aligning speech, by a recogniser of its own or by another network's scores."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from . import _core, _data
from ._data import PathLike, Seed
from ._inference import Model
from ._recogniser import Hybrid

#: A manifest, a folder or a file; or a list of files, of (samples, rate), or of feature matrices.
Recordings = Any


class Word(NamedTuple):
    """A word or a phone, and its seconds."""

    text: str
    start: float
    end: float
    confidence: float | None


class Reading(NamedTuple):
    """What a recording may have said."""

    text: str
    confidence: float
    words: list[Word]


class Alignment(NamedTuple):
    """When each word of a transcript, and each of its phones or tokens, is said."""

    words: list[Word]
    phones: list[Word]
    #: How well the sound bears the transcript out, from 0 to 1.
    fit: float
    #: The words that the lexicon lacks, which are aligned as spoken noise.
    unknown: list[str]
    #: The starts and ends of speech that the transcript seems to lack.
    untranscribed: list[tuple[float, float]]
    #: Those of known words that fit badly, and may not have been said.
    doubtful: list[tuple[float, float]]


def _readings(found: Sequence[_core._Reading]) -> list[Reading]:
    return [Reading(text, share, [Word(*own) for own in words]) for text, share, words in found]


def _alignment(found: _core._Alignment) -> Alignment:
    words, phones = ([Word(*own) for own in tier] for tier in found[0])
    return Alignment(words, phones, *found[1:])


def _frames(matrix: Any) -> NDArray[np.float32]:
    """A matrix of scores, even in a batch of one, with -inf as the least number there is."""
    frames = _data.matrix(matrix[0] if np.ndim(matrix) == 3 and len(matrix) == 1 else matrix, None)
    return np.maximum(_data.floats(frames), -1e30).astype(np.float32)


def _sound(samples: Any) -> NDArray[np.float32]:
    """One channel, with full scale at 1."""
    sound = _data.matrix(samples, None)
    if sound.shape[1] > max(sound.shape[0], 2) and sound.size:
        raise ValueError(f"sound has a row for each sample, but this has the shape {sound.shape}")
    scale = np.iinfo(sound.dtype).max + 1 if sound.dtype.kind == "i" else 1
    return np.asarray(sound.mean(axis=1) / scale, np.float32)


def _source(recording: Any) -> _core._Source:
    if isinstance(recording, str | os.PathLike):
        os.stat(recording)
        return Path(recording)
    if isinstance(recording, tuple):
        samples, rate = recording
        return _sound(samples), int(rate)
    if np.ndim(recording) != 2:
        raise ValueError("give samples together with their rate, as (samples, rate)")
    return _frames(recording)


def _sources(X: Recordings, texts: Any, speakers: Any) -> _core._Sources:
    is_one = isinstance(X, str | os.PathLike) or isinstance(X, tuple) and np.isscalar(X[-1])
    recordings = [X] if is_one else list(X)
    columns = []
    for name, given in (("transcripts", texts), ("speakers", speakers)):
        column = [None] * len(recordings) if given is None else list(np.ravel(given))
        if len(column) != len(recordings):
            raise ValueError(f"there are {len(column)} {name} for {len(recordings)} recordings")
        columns.append([None if own is None else str(own) for own in column])
    return list(zip(map(_source, recordings), columns[0], columns[1], strict=True))


class Listener:
    """Finds commands in sound that arrives block by block. `SpeechRecogniser.listen` makes one."""

    def __init__(self, compiled: _core.Listener) -> None:
        self._listener = compiled

    def push(self, samples: Any) -> list[Word]:
        """The commands that these samples complete, with their seconds since the first sample."""
        return [Word(*own) for own in self._listener.push(_sound(samples))]

    def finish(self) -> list[Word]:
        """Those that the end of the sound completes."""
        return [Word(*own) for own in self._listener.finish()]


class SpeechRecogniser(Hybrid):
    """Recognises and aligns speech, and is trained from recordings and their transcripts.

    `X` is a manifest or a folder, as the command line takes them, or a list. Each entry of that is
    an audio file, a pair of samples and their rate, or a matrix of another program's features.

    Parameters
    ----------
    lexicon : a pronunciation dictionary. Without one, words or letters have models of their own.
    lm : a language model's file, "loop" or "word". By default, a trigram of the transcripts.
    lm_weight, word_penalty : in place of those that training sets.
    reject : whether other words and noise get an empty text; or the least familiarity to accept.

    The others are those of `markova.Recogniser`.
    """

    recogniser_: _core.SpeechRecogniser

    def __init__(
        self,
        estimator: str | Sequence[str] | None = None,
        *,
        lexicon: PathLike | None = None,
        lm: PathLike | None = None,
        lm_weight: float | None = None,
        word_penalty: float | None = None,
        reject: bool | float = False,
        criterion: str | None = None,
        outputs: str = "tied",
        segmental: bool = False,
        epochs: int | None = None,
        random_state: Seed = 0,
        verbose: bool = False,
    ) -> None:
        self.estimator, self.lexicon, self.lm, self.lm_weight = estimator, lexicon, lm, lm_weight
        self.word_penalty, self.criterion, self.outputs = word_penalty, criterion, outputs
        self.segmental, self.epochs, self.reject = segmental, epochs, reject
        self.random_state, self.verbose = random_state, verbose

    def fit(self, X: Recordings, y: Any = None, speakers: Any = None) -> Self:
        """Trains on the transcripts `y`, or on a manifest's own."""
        sources, sizes = _sources(X, y, speakers), (self.lexicon, self.epochs)
        self._keep(_core.SpeechRecogniser.train(sources, self._design(), sizes, self._running()))
        return self

    def _search(
        self, sources: _core._Sources, count: int
    ) -> tuple[list[list[_core._Reading]], float | None]:
        check_is_fitted(self)
        search = self.lm, self.lm_weight, self.word_penalty, count
        return self.recogniser_.recognise(sources, search, self._least(), bool(self.verbose))

    def recognise(
        self, X: Recordings, speakers: Any = None, n_best: int = 1
    ) -> list[list[Reading]]:
        """The likeliest readings of each recording. It adapts to each speaker who is named."""
        return [_readings(own) for own in self._search(_sources(X, None, speakers), n_best)[0]]

    def predict(self, X: Recordings, speakers: Any = None) -> list[str]:
        """The words of each recording."""
        return [own[0].text if own else "" for own in self.recognise(X, speakers)]

    def score(self, X: Recordings, y: Any = None, speakers: Any = None) -> float:
        """One less the word error rate."""
        if (rate := self._search(_sources(X, y, speakers), 1)[1]) is None:
            raise ValueError("there are no transcripts to score against")
        return 1 - rate

    def align(self, X: Recordings, y: Any = None) -> list[Alignment]:
        """When each word and phone of each transcript is said."""
        check_is_fitted(self)
        return [_alignment(own) for own in self.recogniser_.align(_sources(X, y, None))]

    def listen(self, rate: int, pause: float | None = None) -> Listener:
        """A listener for sound at some sample rate. So many seconds of quiet end a command."""
        check_is_fitted(self)
        return Listener(_core.Listener(self.recogniser_, self.lm, rate, pause, self._least()))

    def _least(self) -> float | None:
        return (0.0 if self.reject else None) if isinstance(self.reject, bool) else self.reject

    def adapt(self, X: Recordings, y: Any = None) -> Self:
        """A copy that is fitted to one speaker, from up to a minute of speech."""
        check_is_fitted(self)
        return self._with(self.recogniser_.adapted(_sources(X, y, None)))

    def models(self, words: bool = False) -> dict[str, Model]:
        """A model for each phone, or for each word, for `markova.distance_matrix`."""
        check_is_fitted(self)
        return {name: Model(own) for name, own in self.recogniser_.models(words).members()}

    @classmethod
    def _holding(cls, recogniser: _core.SpeechRecogniser) -> Self:
        instance = cls()._with(recogniser)
        instance.estimator = instance.summary_["estimators"]
        return instance


class CTCDecoder:
    """Decodes and aligns the logits (frames x tokens) of a network that was trained by CTC.

    Parameters
    ----------
    tokens : a list in the order of the outputs, a mapping to their numbers, or a file of either.
    blank : the token that is the blank, if it has no usual name.
    frame_shift : the seconds from one frame to the next.
    lm : a language model's file, whose words are spelt in the tokens. With neither that nor a
        `lexicon`, the likeliest token of each frame is read off.
    """

    def __init__(
        self,
        tokens: Sequence[str] | Mapping[str, int] | PathLike,
        *,
        blank: str | None = None,
        frame_shift: float = 0.02,
        lexicon: PathLike | None = None,
        lm: PathLike | None = None,
        lm_weight: float | None = None,
        word_penalty: float | None = None,
    ) -> None:
        if not frame_shift > 0:
            raise ValueError(f"frame_shift must be above 0, not {frame_shift}")
        if isinstance(tokens, str | os.PathLike):
            text = Path(tokens).read_text("utf-8-sig")
        else:
            text = json.dumps(dict(tokens) if isinstance(tokens, Mapping) else list(tokens))
        self._arguments = text, blank, frame_shift, (lexicon, lm)
        self._weights = lm, lm_weight, word_penalty
        self._decoder = _core.ScoreDecoder(*self._arguments)

    def __getstate__(self) -> tuple[Any, Any]:
        return self._arguments, self._weights

    def __setstate__(self, state: tuple[Any, Any]) -> None:
        self._arguments, self._weights = state
        self._decoder = _core.ScoreDecoder(*self._arguments)

    def recognise(self, logits: Any, n_best: int = 1) -> list[Reading]:
        """The likeliest readings of one recording."""
        sources: _core._Sources = [(_frames(logits), None, None)]
        return _readings(self._decoder.recognise(sources, (*self._weights, n_best))[0])

    def decode(self, logits: Any) -> str:
        """The words of one recording."""
        return next((own.text for own in self.recognise(logits)), "")

    def align(self, logits: Any, text: str) -> Alignment:
        """When each word of a transcript, and each of its tokens, is said."""
        return _alignment(self._decoder.align([(_frames(logits), text, None)])[0])

    def __repr__(self) -> str:
        return f"CTCDecoder(frame_shift={self._arguments[2]}, lm={self._weights[0]!r})"
