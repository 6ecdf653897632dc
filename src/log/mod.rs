//! Bytes to a transcript: decoding, format detection and a reader for each harness.
