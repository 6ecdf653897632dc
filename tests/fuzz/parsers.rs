//! Feeds libFuzzer's inputs to the parser that `FUZZ_TARGET` names. `run.sh` drives it.

#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| {
    let name = std::env::var("FUZZ_TARGET").unwrap_or_default();
    dsh_gate::fuzz::target(&name).expect("FUZZ_TARGET names a target of src/fuzz.rs")
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));
