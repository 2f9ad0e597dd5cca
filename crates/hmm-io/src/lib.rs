//! Readers and writers for sequence data and other tools' models.
