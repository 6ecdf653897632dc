- id: dsh-gate
  name: dsh-gate
  description: Runs the adapters in gate.toml over the changed lines. Builds dsh-gate on first use.
  entry: dsh-gate check --changed
  language: rust
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: dsh-gate-system
  name: dsh-gate
  description: Runs the adapters in gate.toml over the changed lines, with the dsh-gate on PATH.
  entry: dsh-gate check --changed
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
