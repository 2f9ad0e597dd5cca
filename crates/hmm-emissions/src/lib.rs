//! Count, positive, circular, heavy-tailed and regression emissions for HMMs.
