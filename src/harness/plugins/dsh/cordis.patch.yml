- insert:
    - id: dsh-gate
      name: dsh-gate-plugin
