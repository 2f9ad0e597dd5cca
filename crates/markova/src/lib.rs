//! Hidden Markov models: fast inference, hybrid recognisers and exact distances.
