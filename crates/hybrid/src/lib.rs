//! Neural estimators for hidden Markov models, and their training.
