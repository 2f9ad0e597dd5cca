//! Speech for hidden Markov models.
