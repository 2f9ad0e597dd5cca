"""The manual's commands and Python, run on stand-ins. Its Rust is run as documentation tests."""

import contextlib
import functools
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import distributed
import numpy as np
import pytest
import stand_ins

import markova

ROOT = Path(__file__).parents[2]
PAGES = {
    path.stem: path.read_text("utf-8")
    for path in [ROOT / "README.md", *ROOT.glob("docs/*")]
    if path.suffix == ".md"
}
# Training gets two epochs, and a file stands in for the microphone.
SHELL = f"""set -o pipefail
markova() {{ "{sys.executable}" -m markova "$@" $([ "$1" = train ] && echo --epochs 2); }}
arecord() {{ cat microphone.raw; }}
"""
needs_bash = pytest.mark.skipif(not shutil.which("bash"), reason="the commands are for bash")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).splitlines()
    return [line for line in lines if re.match(r"(arecord .*)?markova (?!demo)", line)]


def run(line, folder):
    """What a command prints, its notes included."""
    both = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    done = subprocess.run(["bash", "-c", SHELL + line], cwd=folder, check=False, **both)
    assert done.returncode == 0, f"{line}\n{done.stdout}"
    return done.stdout


@needs_bash
@pytest.mark.parametrize("page", sorted(page for page in PAGES if commands(page)))
def test_commands_run(page, tmp_path, rng):
    for make in (stand_ins.speech, stand_ins.prices, stand_ins.htk):
        make(tmp_path, rng)
    if page == "recognisers":
        stand_ins.sequences(tmp_path, rng)
    stand_ins.sequences(tmp_path, rng, ["gestures.csv", "new.csv", "sales.csv"])
    if page == "own-network":
        stand_ins.logits(tmp_path)
        run(
            "markova train train.csv -o model && markova show model --priors > priors.txt", tmp_path
        )
        states = len(np.loadtxt(tmp_path / "priors.txt"))
        np.save(tmp_path / "scores.npy", np.log(rng.dirichlet(np.ones(states), 60)))
        run("markova convert scores.npy scores.ark", tmp_path)
    for line in commands(page):
        run(line, tmp_path)


@needs_bash
@pytest.mark.skipif("MARKOVA_DATA" not in os.environ, reason="it needs real data")
def test_sessions_print_what_is_shown(tmp_path):
    for part in ("timeseries", "discrete", "formats/htk_pizza/mono"):
        for path in Path(os.environ["MARKOVA_DATA"], part).iterdir():
            shutil.copyfile(path, tmp_path / path.name)
    sessions = "".join("".join(blocks(page, "console")) for page in sorted(PAGES, reverse=True))
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", sessions, re.MULTILINE)
    assert len(steps) > 10
    for line, shown in steps:
        # Another processor may round the last digits otherwise, and so need more updates.
        texts = (re.sub(r"updates +\d+", "", text) for text in (run(line, tmp_path), shown))
        pairs = zip(*map(str.split, texts), strict=True)
        assert all(agree(*pair) for pair in pairs), line


def agree(found, shown):
    if re.fullmatch(r"-?\d+(\.\d+)?(e[-+]?\d+)?", shown):
        return float(found) == pytest.approx(float(shown), rel=0.01, abs=2e-4)
    return found == shown


@pytest.mark.parametrize("page", sorted(page for page in PAGES if blocks(page, "python")))
def test_python_runs(page, tmp_path, rng, regimes, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stand_ins.speech(tmp_path, rng)
    np.save("part.npy", regimes[0])
    samples = stand_ins.whistle(rng, "up", stand_ins.RATE)[0]
    strokes = [rng.normal(np.arange(12) * slope, 0.3)[:, None] for slope in [1, -1] * 5]
    names = {
        **{"markova": markova, "X": regimes[0], "paths": ["part.npy"] * 2},
        **{"sequences": strokes, "new_sequences": strokes, "labels": ["up", "down"] * 5},
        **{"samples": samples, "blocks": [samples], "prices": stand_ins.prices(tmp_path, rng)},
        **{"startprob": [0.5, 0.5], "transmat": np.full((2, 2), 0.5), "log_priors": np.log(0.5)},
        "log_posteriors": np.log(rng.dirichlet([1, 1], 9)),
        "models": [markova.hmm.GaussianHMM(states).fit(regimes[0]) for states in (1, 2)],
    }
    if page == "commands":
        markova.SpeechRecogniser("gmm").fit("train.csv").save("model")
    with contextlib.ExitStack() as stack:
        loopback = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        local = functools.partial(distributed.Client, **loopback)
        monkeypatch.setattr(distributed, "Client", lambda _address: stack.enter_context(local()))
        # The pretrained network is a large download.
        for block in (own for own in blocks(page, "python") if "transformers" not in own):
            exec(compile(block, page, "exec"), names)
