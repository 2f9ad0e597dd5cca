"""The networks in PyTorch, with the faster of its two forms of Adam."""

import copy

import torch
from driver import Timing, inputs, report, timed
from torch import Tensor, nn

torch.set_num_threads(1)
# Subnormal numbers in Adam's moments would slow it down.
torch.set_flush_denormal(True)

arrays = {name: torch.from_numpy(array).float() for name, array in inputs().items()}
sequences, length = (int(size) for size in arrays["batch"])
frames = arrays["frames"].unflatten(0, (-1, length))
targets = arrays["targets"].long()
batches = list(zip(frames.split(sequences), targets.split(sequences * length), strict=True))
# Each has a row of weights for each input, and a last row of biases.
matrices = [arrays[name] for name in sorted(arrays) if name.startswith("layer")]


def linear(matrix: Tensor) -> nn.Linear:
    """A fully connected layer."""
    layer = nn.Linear(matrix.shape[0] - 1, matrix.shape[1])
    layer.load_state_dict({"weight": matrix[:-1].T, "bias": matrix[-1]})
    return layer


class Recurrent(nn.Module):
    """The sigmoid net as PyTorch's own tanh one, whose state is twice the sigmoid's less 1."""

    def __init__(self, state: Tensor, output: Tensor) -> None:
        super().__init__()
        width = state.shape[1]
        self.rnn = nn.RNN(state.shape[0] - width - 1, width, batch_first=True)
        self.rnn.load_state_dict(
            {
                "weight_hh_l0": state[:width].T / 4,
                "weight_ih_l0": state[width:-1].T / 2,
                "bias_hh_l0": state[:width].sum(0) / 4,
                "bias_ih_l0": state[-1] / 2,
            }
        )
        self.output = linear(torch.vstack([output[:-1] / 2, output[-1] + output[:-1].sum(0) / 2]))

    def forward(self, batch: Tensor) -> Tensor:
        """The outputs at each step."""
        start = -torch.ones(1, len(batch), self.rnn.hidden_size)
        outputs: Tensor = self.output(self.rnn(batch, start)[0])
        return outputs


class TimeDelay(nn.Module):
    """Convolutions of three taps, dilated by 1, 2, 3 and so on, between two full layers."""

    def __init__(self, first: Tensor, *rest: Tensor) -> None:
        super().__init__()
        self.first, self.last, width = linear(first), linear(rest[-1]), first.shape[1]
        self.middle = nn.Sequential()
        for step, matrix in enumerate(rest[:-1], 1):
            layer = nn.Conv1d(
                width, width, 3, padding=step, dilation=step, padding_mode="replicate"
            )
            weight = matrix[:-1].unflatten(0, (3, width)).permute(2, 1, 0)
            layer.load_state_dict({"weight": weight, "bias": matrix[-1]})
            self.middle.extend([layer, nn.ReLU()])

    def forward(self, batch: Tensor) -> Tensor:
        """The outputs at each step."""
        outputs: Tensor = self.last(self.middle(self.first(batch).relu().mT).mT)
        return outputs


network: nn.Module
if "rnn" in arrays:
    network = Recurrent(*matrices)
elif "tdnn" in arrays:
    network = TimeDelay(*matrices)
else:
    network = nn.Sequential(*[part for own in matrices for part in (linear(own), nn.ReLU())][:-1])


def training(fused: bool) -> Timing:
    """The time of a step on each batch."""
    learner = copy.deepcopy(network)
    optimiser = torch.optim.Adam(learner.parameters(), fused=fused)

    def train() -> None:
        for batch, wanted in batches:
            optimiser.zero_grad()
            outputs = learner(batch).flatten(0, 1)
            torch.autograd.backward(nn.functional.cross_entropy(outputs, wanted))
            optimiser.step()

    return timed(train)


def infer() -> list[Tensor]:
    """The log posteriors of each batch."""
    with torch.inference_mode():
        return [network(batch).flatten(0, 1).log_softmax(dim=1) for batch, _ in batches]


def cross_entropy(logs: list[Tensor]) -> Tensor:
    """The mean over all frames."""
    return nn.functional.nll_loss(torch.cat(logs).double(), targets)


fastest = min(training(False), training(True), key=lambda timing: timing["seconds"] or 0.0)
report({"training": fastest, "inference": timed(infer, cross_entropy)})
