//! testgate: a test must be able to fail.
