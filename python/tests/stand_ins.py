"""Small synthetic files under the names that the manual's examples use."""

import json
import struct

import numpy as np
import pandas as pd
from scipy.io import wavfile

RATE = 16000
PITCHES = {"up": (400, 1000, 2200), "down": (2200, 1000, 400)}
GRAMMAR = "#JSGF V1.0;\ngrammar moves;\npublic <move> = up | down;\n"
ARPA = "\\data\\\nngram 1=4\n\\1-grams:\n-1 <s>\n-1 </s>\n-1 up\n-1 down\n\\end\\\n"
NETWORK = "VERSION=1.0\nN=3 L=2\nI=0 W=!NULL\nI=1 W=S\nI=2 W=!NULL\nJ=0 S=0 E=1\nJ=1 S=1 E=2\n"


def write(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def whistle(rng, word, rate=8000):
    """The samples and the rate of a word in which each phone is a pitch."""
    times = [np.arange(rng.integers(rate // 10, rate // 6)) / rate for _ in PITCHES[word]]
    parts = [
        np.sin(2 * np.pi * pitch * own) for pitch, own in zip(PITCHES[word], times, strict=True)
    ]
    sound = 0.3 * np.concatenate(parts)
    return sound + rng.uniform(-0.01, 0.01, len(sound)), rate


def speech(folder, rng):
    rows = ["audio,text"]
    for at, word in enumerate(["up", "down"] * 10):
        sound = (whistle(rng, word, RATE)[0] * 32767).astype(np.int16)
        names = [f"clips/{word}/{at}", f"corpus/{at}", f"recordings/{at}", "new", "clip", "a"]
        for name in names:
            wavfile.write(write(folder, f"{name}.wav", ""), RATE, sound)
        write(folder, f"corpus/{at}.lab", word)
        rows.append(f"corpus/{at}.wav,{word}")
    for name in ("train.csv", "test.csv", "anna.csv"):
        write(folder, name, "\n".join(rows))
    write(folder, "microphone.raw", sound.tobytes())
    write(folder, "words.dict", "up lo mid hi\ndown hi mid lo\nturn lo\nleft hi\n")
    write(folder, "commands.jsgf", GRAMMAR)


def sequences(folder, rng, names=("train.csv", "new.csv", "anna.csv")):
    labels = np.repeat(["up", "down"] * 6, 15)
    slope = np.where(labels == "up", 1, -1) * np.tile(np.arange(15), 12)
    table = {"sequence": np.arange(180) // 15, "label": labels, "x": rng.normal(slope, 0.3)}
    for name in names:
        pd.DataFrame(table).to_csv(folder / name, index=False)


def prices(folder, rng):
    changes = rng.normal(0, np.repeat([0.005, 0.02] * 3, 50))
    days = pd.bdate_range("2020-01-01", periods=300, name="Date")
    series = pd.Series(100 * np.exp(changes.cumsum()), days, name="Close")
    series.to_csv(folder / "prices.csv")
    return series


def htk(folder, rng):
    phones = "abcdefghijklmnopqrstuvwxyz"
    state = "<State> 2 <Mean> 2 {} {} <Variance> 2 1 1\n<TransP> 3 0 1 0 0 0.5 0.5 0 0 0"
    models = [
        f'~h "{phone}"\n<BeginHMM> <NumStates> 3\n{state.format(*rng.normal(size=2))}\n<EndHMM>\n'
        for phone in phones
    ]
    for place in (".", "hmm9", "models"):
        write(folder, f"{place}/macros", "~o <VecSize> 2 <USER> <DiagC>\n")
        write(folder, f"{place}/hmmdefs", "".join(models))
    frames = struct.pack(">iihh", 9, 100_000, 8, 9) + rng.normal(size=18).astype(">f4").tobytes()
    for name in ("features/a.mfc", "mfc/a.mfc", "mfc/b.mfc"):
        write(folder, name, frames)
    write(folder, "feats.scp", "mfc/a.mfc\nmfc/b.mfc\n")
    write(folder, "tiedlist", "\n".join(phones))
    write(folder, "dict", "S s\nZ z\n")
    write(folder, "wdnet", NETWORK)
    write(folder, "recout.mlf", '#!MLF!#\n"*/a.rec"\n0 900000 S -1.5\n.\n')


def logits(folder):
    tokens = ["<pad>", "|", *"UPDOWN"]
    write(folder, "vocab.json", json.dumps({token: at for at, token in enumerate(tokens)}))
    np.save(write(folder, "logits/a.npy", ""), 20 * np.eye(len(tokens))[[0, 2, 2, 3, 0]])
    write(folder, "manifest.csv", "audio,text\nlogits/a.npy,up\n")
    write(folder, "words.arpa", ARPA)
