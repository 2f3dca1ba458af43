# A policy for an agent that works in this folder. docs/policy.md explains each key.
agents:
  dev:
    toolgroups: [read-only, write, execute]
    templates: [safe-executables]
    executables: [curl, rm]
    grants:
      - id: project
        paths: {allow: [./**], deny: [./secrets/**]}
        allowed: [read, write, action]
      - id: docs
        hosts: {allow: [pkg.go.dev]}
        allowed: [read]
    never:
      paths: [./**/.env, ~/.ssh/**]
      commands: [git push --force]
