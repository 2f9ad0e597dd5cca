"""Trains and decodes the tasks that prepare.py made: measure.py MARKOVA FOLDER ESTIMATOR."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import soundfile

# The search with a beam so many times as wide stands for the exact one.
WIDER = "2"
SAME_SCORE = 0.05


def run(*command: str | Path) -> tuple[Any, float, float]:
    """A command's result, with its whole process's seconds and peak megabytes."""
    began = time.perf_counter()
    process = subprocess.Popen([*command, "--json"], stdout=subprocess.PIPE)
    output = process.stdout.read() if process.stdout else b""
    usage = os.wait4(process.pid, 0)[2]
    return json.loads(output), time.perf_counter() - began, usage.ru_maxrss / 1024


def duration(recordings: Path) -> float:
    return float(sum(soundfile.info(path).duration for path in recordings.iterdir()))


def best_scores(result: Any) -> list[float]:
    return [readings[0]["score"] if readings else -float("inf") for readings in result["nbest"]]


def main(markova: Path, folder: Path, estimator: str) -> None:
    print("| task | estimator | audio | times real time | memory | word errors | best paths lost |")
    print("| --- | --- | --: | --: | --: | --: | --: |")
    model = folder / estimator
    options: list[str | Path] = ["--lexicon", folder / "words.dict", "--estimator", estimator]
    training = run(markova, "train", folder / "train.csv", *options, "-o", model)
    print(f"| training | {estimator} | {duration(folder / 'train'):.0f} s ", end="")
    print(f"| in {training[1]:.0f} s | {training[2]:.0f} MB | | |")
    for task in ["pairs", "trigram"]:
        audio = duration(folder / task)
        files: list[str | Path] = [model, folder / f"{task}.csv", "--lm", folder / f"{task}.lm"]
        found, seconds, megabytes = run(markova, "recognize", *files, "--threads", "1")
        wide = run(markova, "recognize", *files, "--widen", WIDER)[0]
        scores = list(zip(best_scores(found), best_scores(wide), strict=True))
        lost = sum(own < best - SAME_SCORE for own, best in scores)
        print(
            f"| {task} | {estimator} | {audio:.0f} s | {audio / seconds:.0f} "
            f"| {megabytes:.0f} MB | {found['error_rate']:.1%} | {lost} of {len(scores)} |"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
