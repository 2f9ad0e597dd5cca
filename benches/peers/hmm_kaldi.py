"""The best paths of a left-right mixture model, by Kaldi's programs."""

import os
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
from driver import Array, folder, inputs, report, timed

# The graph holds the transitions, and the beam is wide enough for the exact path.
COMMANDS = {
    "gmm-align-compiled": "--transition-scale=0 --self-loop-scale=0 --acoustic-scale=1 "
    "model.mdl ark:graphs.ark ark:frames.ark ark,t:paths.txt",
    "gmm-decode-faster": "--acoustic-scale=1 --beam=160 "
    "model.mdl graph.fst ark:frames.ark ark:/dev/null ark,t:paths.txt",
}


def run(command: str) -> None:
    subprocess.run(command.split(), check=True, stderr=subprocess.DEVNULL)


def bracketed(values: Array) -> str:
    return "[\n" + "\n".join(" ".join(map(str, row)) for row in np.atleast_2d(values)) + " ]\n"


def model(given: dict[str, Array]) -> str:
    """One phone, in which transitions 2s + 1 and 2s + 2 have the density s."""
    states, _, columns = given["means"].shape
    text = "<TransitionModel> <Topology> <TopologyEntry> <ForPhones> 1 </ForPhones>\n"
    for s in range(states):
        text += (
            f"<State> {s} <PdfClass> {s} <Transition> {s} 0.5 <Transition> {s + 1} 0.5 </State>\n"
        )
    text += f"<State> {states} </State> </TopologyEntry> </Topology> <Triples> {states}\n"
    text += "".join(f"1 {s} {s}\n" for s in range(states))
    text += f"</Triples> <LogProbs> [ 0 {'-0.6931472 ' * 2 * states}] </LogProbs>\n"
    text += f"</TransitionModel> <DIMENSION> {columns} <NUMPDFS> {states}\n"
    for s in range(states):
        precisions = 1 / given["variances"][s]
        text += f"<DiagGMM> <WEIGHTS> [ {' '.join(map(str, given['weights'][s]))} ]\n"
        text += f"<MEANS_INVVARS> {bracketed(given['means'][s] * precisions)}"
        text += f"<INV_VARS> {bracketed(precisions)}</DiagGMM>\n"
    return text


def graph(transitions: Array) -> str:
    """Node s + 1 is state s, and a path may end in any."""
    arcs = ["0 1 1 0 0"]
    for source, target in zip(*transitions.nonzero(), strict=True):
        cost = -np.log(transitions[source, target])
        arcs.append(f"{source + 1} {target + 1} {2 * target + 1} 0 {cost}")
    return "\n".join(arcs + [str(s + 1) for s in range(len(transitions))]) + "\n"


def sum_of_states(_: None) -> int:
    lines = Path("paths.txt").read_text().splitlines()
    return sum((int(label) - 1) // 2 for line in lines for label in line.split()[1:])


def main() -> None:
    given = inputs()
    os.chdir(folder())
    Path("model.txt").write_text(model(given))
    Path("graph.txt").write_text(text := graph(given["transitions"]))
    graphs = (f"u{number:05}\n{text}\n" for number in range(len(given["frames"])))
    Path("graphs.txt").write_text("".join(graphs))
    run("gmm-copy model.txt model.mdl")
    run("fstcompile graph.txt graph.fst")
    run("fstcopy ark,t:graphs.txt ark:graphs.ark")
    calls = {name: partial(run, f"{name} {rest}") for name, rest in COMMANDS.items()}
    report({name: timed(call, sum_of_states) for name, call in calls.items()})


if __name__ == "__main__":
    main()
