//! prove-it: a claim of success needs evidence.
