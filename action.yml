name: dsh-gate
description: Runs the adapters in gate.toml, and annotates the lines that they object to
branding:
  icon: shield
  color: green

inputs:
  path:
    description: The folder that the adapters check
    default: .
  changed:
    description: >-
      Count only findings on lines changed since the merge base with this commit, which needs
      `fetch-depth: 0` on the checkout. Empty counts every finding.
    default: ${{ github.event.pull_request.base.sha }}
  policy-ref:
    description: >-
      Take the policy and its scripts from this commit, so that a pull request cannot loosen its
      own gate. Empty takes them from the checkout.
    default: ${{ github.event.pull_request.base.sha }}
  config:
    description: A policy to use in place of the nearest gate.toml
    default: ""
  strict:
    description: Whether warnings fail the step too, `true` or `false`
    default: "false"
  executable:
    description: >-
      A dsh-gate that is already installed. Empty builds this action's own source with cargo,
      and caches the result.
    default: ""

runs:
  using: composite
  steps:
    - id: source
      name: Hash the source of dsh-gate
      if: inputs.executable == ''
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find Cargo.toml Cargo.lock ./*.md src adapters references -type f | LC_ALL=C sort |
          xargs git hash-object --no-filters | git hash-object --stdin)
        echo "hash=$hash" >>"$GITHUB_OUTPUT"

    - id: cache
      if: inputs.executable == ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/dsh-gate
        key: dsh-gate-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}

    - id: build
      name: Build dsh-gate
      if: inputs.executable == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        if ! command -v cargo >/dev/null; then
          echo "::error::dsh-gate is built with cargo: install Rust first, or set the input 'executable'"
          exit 2
        fi
        # From here, so that the checked project's toolchain file and cargo settings do not apply.
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --force --path . --root "$RUNNER_TEMP/dsh-gate"

    # Saved now, so that a failing gate keeps its build and no adapter can touch what is cached.
    - if: steps.build.outcome == 'success'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/dsh-gate
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - id: check
      name: dsh-gate check
      shell: bash
      env:
        INPUT_PATH: ${{ inputs.path }}
        INPUT_CHANGED: ${{ inputs.changed }}
        INPUT_POLICY_REF: ${{ inputs.policy-ref }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_EXECUTABLE: ${{ inputs.executable }}
      run: |
        flags=(--format=github "--path=${INPUT_PATH:-.}")
        [ -z "$INPUT_CHANGED" ] || flags+=("--changed=$INPUT_CHANGED")
        [ -z "$INPUT_POLICY_REF" ] || flags+=("--policy-ref=$INPUT_POLICY_REF")
        [ -z "$INPUT_CONFIG" ] || flags+=("--config=$INPUT_CONFIG")
        case $INPUT_STRICT in
          true) flags+=(--strict) ;;
          false | "") ;;
          *)
            echo "::error::dsh-gate: the input 'strict' must be true or false"
            exit 2
            ;;
        esac
        "${INPUT_EXECUTABLE:-$RUNNER_TEMP/dsh-gate/bin/dsh-gate}" check "${flags[@]}"
