//! The `dsh-gate` binary.

fn main() -> std::process::ExitCode {
    dsh_gate::run()
}
