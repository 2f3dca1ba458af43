# Each agent has one capability more than the one before, so the first to be allowed shows what a command needs.
programs:
  notes:
    options: ["--json", "-o,--output=write", "--hook=code"]
    subcommands:
      show: {operands: [read...]}
      sync: {needs: [write, action]}
  retry:
    options: [-n=]
    operands: [command]
agents:
  read: &agent
    tools: ["*"]
    executables: ["*"]
    grants:
      - &read {id: read, paths: {allow: &project [./**], deny: &secrets [./secrets/**]}, hosts: {allow: &hosts [docs.example.com, github.com]}, allowed: [read]}
    never: &never
      paths: [./**/.env]
      hosts: ["*.bank.example"]
      commands:
        - git push --force
        - npm publish
        - kubectl --context prod delete
        - kubectl drain node --context=prod
        - cloudctl destroy --profile=prod*
        - cloudctl --region eu wipe
  write:
    <<: *agent
    grants:
      - *read
      - &write {id: write, paths: {allow: *project, deny: *secrets}, hosts: {allow: *hosts}, allowed: [write]}
  action:
    <<: *agent
    grants:
      - *read
      - *write
      - &action {id: action, paths: {allow: *project, deny: *secrets}, hosts: {allow: *hosts}, allowed: [action]}
  execute:
    <<: *agent
    grants:
      - *read
      - *write
      - *action
      - {id: execute, paths: {allow: *project, deny: *secrets}, hosts: {allow: *hosts}, allowed: [execute]}
