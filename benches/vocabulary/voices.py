"""Synthetic recordings of sentences, by Piper's voices at varied speeds and in noise."""

from functools import cache
from pathlib import Path

import numpy as np
import soundfile
from huggingface_hub import hf_hub_download
from language import Sentence
from piper import PiperVoice

VOICES = ["ljspeech", "john"]
# Playing a recording at another rate changes its speed and its formants, as another speaker would.
SPEEDS = [0.9, 0.95, 1.0, 1.05, 1.1]
SIGNAL_TO_NOISE_DECIBELS = (10, 25)


@cache
def load(name: str) -> PiperVoice:
    file = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    model, settings = (hf_hub_download("rhasspy/piper-voices", file + end) for end in ("", ".json"))
    return PiperVoice.load(model, settings)


def record(sentences: list[Sentence], manifest: Path) -> None:
    """Writes a manifest, and its recordings in a folder of the same name."""
    voices, rng = [load(name) for name in VOICES], np.random.default_rng(0)
    manifest.with_suffix("").mkdir(exist_ok=True)
    rows = ["audio,text"]
    for number, sentence in enumerate(sentences):
        voice, text = voices[number % len(voices)], " ".join(sentence)
        sound = np.concatenate([part.audio_float_array for part in voice.synthesize(text + ".")])
        noise = sound.std() * 10 ** (-rng.uniform(*SIGNAL_TO_NOISE_DECIBELS) / 20)
        rate = round(voice.config.sample_rate * rng.choice(SPEEDS), -2)
        name = f"{manifest.stem}/{number}.wav"
        noisy = 0.5 * (sound + rng.normal(0, noise, len(sound)))
        soundfile.write(manifest.parent / name, noisy, int(rate))
        rows.append(f"{name},{text}")
    manifest.write_text("\n".join(rows) + "\n")
