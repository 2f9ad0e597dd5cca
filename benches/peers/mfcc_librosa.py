"""Cepstra in librosa. Its filters and logarithm are not Kaldi's, so it gives no answer to check."""

import librosa
import numpy as np
from driver import Array, inputs, report, timed


def cepstra(clip: Array) -> Array:
    """The same amount of work as Markova's default, less pre-emphasis."""
    frames: Array = librosa.feature.mfcc(
        y=clip, sr=16000, n_mfcc=13, n_mels=23, n_fft=512, win_length=400, hop_length=160, lifter=22
    )
    return frames


def main() -> None:
    """Times a call for each clip and one call for all, and reports the faster."""
    clips = inputs()["clips"].astype(np.float32)
    cepstra(clips[0])
    timings = [timed(lambda: [cepstra(clip) for clip in clips]), timed(lambda: cepstra(clips))]
    report({"mfcc": min(timings, key=lambda timing: timing["seconds"] or 0.0)})


if __name__ == "__main__":
    main()
