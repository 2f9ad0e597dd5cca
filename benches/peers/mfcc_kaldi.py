"""Cepstra in kaldi-native-fbank, which is Kaldi's front end as a library."""

from typing import Any

import kaldi_native_fbank as kaldi
import numpy as np
from driver import inputs, report, timed

RATE = 16000
FULL_SCALE = 32768


def analyse(clip: list[float]) -> Any:
    """Computes every frame, and leaves the frames on the C++ side."""
    options = kaldi.MfccOptions()
    options.frame_opts.dither = 0
    options.mel_opts.num_bins = 23
    options.use_energy = False
    computer = kaldi.OnlineMfcc(options)
    computer.accept_waveform(RATE, clip)
    computer.input_finished()
    return computer


def total(computers: list[Any]) -> float:
    """The sum of all the coefficients' sizes."""
    frames = [each.get_frame(at) for each in computers for at in range(each.num_frames_ready)]
    return float(np.abs(frames).sum(dtype=np.float64))


def main() -> None:
    """Times a call for each clip."""
    clips = (inputs()["clips"] * FULL_SCALE).tolist()
    report({"mfcc": timed(lambda: [analyse(clip) for clip in clips], total)})


if __name__ == "__main__":
    main()
