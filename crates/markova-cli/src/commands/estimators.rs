//! The options that say which hybrid to train.

use clap::{Args, ValueEnum};
use markova::hybrid;
use markova::recogniser::{self, HybridSettings};

#[derive(Args)]
#[command(next_help_heading = "Choosing the hybrid")]
pub struct EstimatorOptions {
    /// What scores the frames; several are combined [default: the hybrid that measures best]
    #[arg(long, value_enum, ignore_case = true, value_delimiter = ',', value_name = "NAME,…")]
    estimator: Vec<Estimator>,
    /// What training makes large [default: what measures best]
    #[arg(long, value_enum, ignore_case = true)]
    criterion: Option<Criterion>,
    /// The form of the network's outputs
    #[arg(long, value_enum, ignore_case = true, default_value_t = Outputs::Tied)]
    outputs: Outputs,
    /// Add a segmental net, which chooses among the best hypotheses
    #[arg(long)]
    segmental: bool,
    /// The network's passes over the data [default: from the data]
    #[arg(long, value_name = "N")]
    pub epochs: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Estimator {
    /// Gaussian mixtures
    Gmm,
    /// A multilayer perceptron on a window of frames
    Mlp,
    /// Stacked dilated convolutions over time
    Tdnn,
    /// A network on a window of frames and the previous state
    TdnnState,
    /// Robinson's recurrent net, forwards and backwards
    Rnn,
    /// A gated recurrent net in both directions
    Gru,
}

#[derive(Clone, Copy, ValueEnum)]
enum Criterion {
    /// Each frame's state on the best path
    Viterbi,
    /// Each frame's state posteriors given the whole sequence
    ForwardBackward,
    /// Mutual information with what was said, over network and transitions together
    Mmi,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Outputs {
    /// One softmax over all tied states
    Tied,
    /// A phone's state, a word or a class, times the state within it
    Factored,
}

impl EstimatorOptions {
    /// The first estimator, and the rest.
    pub fn settings(&self) -> (recogniser::Estimator, HybridSettings) {
        let mut all = self.estimator.iter().map(|estimator| match estimator {
            Estimator::Gmm => recogniser::Estimator::Gmm,
            Estimator::Mlp => recogniser::Estimator::Mlp,
            Estimator::Tdnn => recogniser::Estimator::Tdnn,
            Estimator::TdnnState => recogniser::Estimator::TdnnState,
            Estimator::Rnn => recogniser::Estimator::Rnn,
            Estimator::Gru => recogniser::Estimator::Gru,
        });
        let criterion = self.criterion.map(|criterion| match criterion {
            Criterion::Viterbi => hybrid::Criterion::Viterbi,
            Criterion::ForwardBackward => hybrid::Criterion::ForwardBackward,
            Criterion::Mmi => hybrid::Criterion::Mmi,
        });
        let (first, factored) = (all.next().unwrap_or_default(), self.outputs == Outputs::Factored);
        (
            first,
            HybridSettings { with: all.collect(), factored, criterion, segmental: self.segmental },
        )
    }

    /// Tells of an option that will have no effect.
    pub fn note_idle(&self) {
        if self.estimator == [Estimator::Gmm] && self.epochs.is_some() {
            crate::progress::note("--epochs is for a network, and --estimator gmm has none");
        }
    }
}
