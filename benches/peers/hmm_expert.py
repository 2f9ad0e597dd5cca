"""dynamax's recursions on emissions rewritten as matrix products, as an expert could do."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from driver import inputs, report
from dynamax.hidden_markov_model import hmm_filter, hmm_posterior_mode, hmm_smoother
from hmm_dynamax import frames_of, inference


def scores(given: dict[str, Any], frames: Any) -> Any:
    if "table" in given:
        return jnp.log(given["table"]).T[frames[:, 0]]
    states, components, columns = given["means"].shape
    means, variances = (given[name].reshape(-1, columns) for name in ("means", "variances"))
    linear = jnp.hstack([means / variances, -0.5 / variances])
    constant = -0.5 * (means**2 / variances + jnp.log(2 * jnp.pi * variances)).sum(1)
    logs = jnp.hstack([frames, frames**2]) @ linear.T + constant + jnp.log(given["weights"]).ravel()
    return logs if components == 1 else jax.nn.logsumexp(logs.reshape(-1, states, components), 2)


def on_scores(recursion: Any) -> Callable[[Any, Any], Any]:
    return lambda given, frames: recursion(
        given["start"], given["transitions"], scores(given, frames)
    )


def main() -> None:
    given = inputs()
    if "covariances" in given:
        return report({})
    frames, forward = frames_of(given), on_scores(hmm_filter)
    parameters = {name: jnp.array(values) for name, values in given.items() if name != "frames"}
    calls = (
        lambda *one: forward(*one).marginal_loglik,
        on_scores(hmm_posterior_mode),
        on_scores(hmm_smoother),
    )
    return report(inference(*calls, parameters, frames))


if __name__ == "__main__":
    main()
