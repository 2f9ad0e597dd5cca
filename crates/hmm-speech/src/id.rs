//! Numbers that name things, each with a type of its own.

hmm_core::id! {
    /// A unit of sound with a model of its own: a phone, a letter or a whole word.
    PhoneId
}

hmm_core::id! {
    /// A word of a [`Lexicon`](crate::Lexicon).
    WordId
}
