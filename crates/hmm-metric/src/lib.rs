//! Exact distances between hidden Markov models.
