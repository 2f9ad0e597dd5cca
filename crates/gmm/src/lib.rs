//! Gaussians and their mixtures, alone or as HMM emissions.
