//! What a message claims, admits or asks.
