"""The multilayer perceptron in PyTorch, with the faster of its two forms of Adam."""

import copy

import torch
from driver import Array, Timing, inputs, report, timed
from torch import nn

torch.set_num_threads(1)
# Subnormal numbers in Adam's moments would slow it down.
torch.set_flush_denormal(True)

arrays = inputs()
frames = torch.from_numpy(arrays["frames"]).float()
targets = torch.from_numpy(arrays["targets"]).long()
size = int(arrays["batch"])
batches = list(zip(frames.split(size), targets.split(size), strict=True))


def linear(matrix: Array) -> nn.Linear:
    """A layer from a row of weights for each input, and a last row of biases."""
    layer = nn.Linear(matrix.shape[0] - 1, matrix.shape[1])
    values = torch.from_numpy(matrix).float()
    layer.load_state_dict({"weight": values[:-1].T, "bias": values[-1]})
    return layer


layers = [linear(arrays[name]) for name in sorted(arrays) if name.startswith("layer")]
network = nn.Sequential(*[part for layer in layers for part in (layer, nn.ReLU())][:-1])


def training(fused: bool) -> Timing:
    """The time of a step on each batch."""
    learner = copy.deepcopy(network)
    optimiser = torch.optim.Adam(learner.parameters(), fused=fused)

    def train() -> None:
        for batch, wanted in batches:
            optimiser.zero_grad()
            torch.autograd.backward(nn.functional.cross_entropy(learner(batch), wanted))
            optimiser.step()

    return timed(train)


def infer() -> list[torch.Tensor]:
    """The log posteriors of each batch."""
    with torch.inference_mode():
        return [network(batch).log_softmax(dim=1) for batch, _ in batches]


def cross_entropy(logs: list[torch.Tensor]) -> torch.Tensor:
    """The mean over all frames."""
    return nn.functional.nll_loss(torch.cat(logs).double(), targets)


fastest = min(training(False), training(True), key=lambda timing: timing["seconds"] or 0.0)
report({"training": fastest, "inference": timed(infer, cross_entropy)})
