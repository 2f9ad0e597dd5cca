"""The four classic operations in dynamax, compiled beforehand."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from driver import Array, Timing, inputs, report, timed
from dynamax import hidden_markov_model as hmm

jax.config.update("jax_enable_x64", True)


def build(given: dict[str, Array]) -> tuple[Any, Any, Any]:
    """The model, its parameters and their properties."""
    states, columns = len(given["start"]), given["frames"].shape[2]
    if "table" in given:
        model = hmm.CategoricalHMM(states, 1, given["table"].shape[1])
        own = {"emission_probs": given["table"][:, None]}
    elif "covariances" in given:
        model = hmm.GaussianHMM(states, columns)
        own = {
            "emission_means": given["means"][:, 0],
            "emission_covariances": given["covariances"][:, 0],
        }
    elif given["weights"].shape[1] == 1:
        model = hmm.DiagonalGaussianHMM(states, columns)
        own = {
            "emission_means": given["means"][:, 0],
            "emission_scale_diags": given["variances"][:, 0] ** 0.5,
        }
    else:
        model = hmm.DiagonalGaussianMixtureHMM(states, given["weights"].shape[1], columns)
        own = {
            "emission_weights": given["weights"],
            "emission_means": given["means"],
            "emission_scale_diags": given["variances"] ** 0.5,
        }
    own |= {"initial_probs": given["start"], "transition_matrix": given["transitions"]}
    parameters, properties = model.initialize(**{name: jnp.array(x) for name, x in own.items()})
    return model, parameters, properties


def compiled(call: Callable[..., Any], answer: Callable[[Any], Any] | None, *given: Any) -> Timing:
    """Times a call without its compilation."""
    ready = jax.jit(call).lower(*given).compile()
    return timed(lambda: jax.block_until_ready(ready(*given)), answer)


def inference(forward: Any, viterbi: Any, smoother: Any, *given: Any) -> dict[str, Timing]:
    """Times three functions of the parameters and one sequence, on all sequences."""

    def on_all(call: Any, answer: Callable[[Any], Any]) -> Timing:
        return compiled(jax.vmap(call, (None, 0)), answer, *given)

    return {
        "forward": on_all(forward, jnp.sum),
        "Viterbi": on_all(viterbi, jnp.sum),
        "posteriors": on_all(lambda *one: smoother(*one).smoothed_probs, lambda p: p[..., 0].sum()),
    }


def frames_of(given: dict[str, Array]) -> Any:
    return jnp.array(given["frames"], dtype=int if "table" in given else None)


def main() -> None:
    given = inputs()
    (model, parameters, properties), frames = build(given), frames_of(given)
    state = model.initialize_m_step_state(parameters, properties)

    def step(parameters: Any, frames: Any) -> Any:
        statistics, _ = jax.vmap(model.e_step, (None, 0))(parameters, frames)
        return model.m_step(parameters, properties, statistics, state)

    calls = model.marginal_log_prob, model.most_likely_states, model.smoother
    # Its update always has priors, so it has no answer in common with the others.
    report(
        inference(*calls, parameters, frames)
        | {"EM step": compiled(step, None, parameters, frames)}
    )


if __name__ == "__main__":
    main()
