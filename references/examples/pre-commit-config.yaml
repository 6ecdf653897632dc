repos:
  - repo: local
    hooks:
      - id: dsh-gate
        name: dsh-gate
        entry: dsh-gate check --changed
        language: system
        pass_filenames: false
        always_run: true
