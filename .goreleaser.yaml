# scripts/package builds these without publishing, and tries them.
version: 2
project_name: remit

before:
  hooks:
    - go run ./packaging/manual build
    - sh -c 'gzip -9nf build/man/*.1'

builds:
  - &program
    id: remit
    main: ./cmd/remit
    binary: remit
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X example.com/remit/internal/cli.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *program
    id: remit-hook
    main: ./cmd/remit-hook
    binary: remit-hook

archives:
  - files:
      - CHANGELOG.md
      - LICENSE
      - NOTICE
      - README.md
      - SECURITY.md
      - docs/*
      - {src: build/man/*, dst: man}
      - {src: build/completions/*, dst: completions}
      - {src: packaging/apparmor/*, dst: apparmor}
      - {src: packaging/systemd/*, dst: systemd}

nfpms:
  - formats: [deb]
    description: |-
      permission governor for AI agents
      One policy for a coding agent's tools, files and hosts, enforced in the
      client's hook, in an MCP gateway and in the kernel, with one audit log.
    maintainer: Remit maintainers <remit@example.com>
    license: Apache-2.0
    section: devel
    recommends: [git]
    contents:
      - {src: build/man/*, dst: /usr/share/man/man1/}
      - {src: build/completions/remit.bash, dst: /usr/share/bash-completion/completions/remit}
      - {src: build/completions/_remit, dst: /usr/share/zsh/vendor-completions/_remit}
      - {src: build/completions/remit.fish, dst: /usr/share/fish/vendor_completions.d/remit.fish}
      - {src: packaging/systemd/remit.service, dst: /usr/lib/systemd/user/remit.service}
      # It is not loaded by itself: AppArmor before version 4 cannot parse it, and only Ubuntu needs it.
      - {src: packaging/apparmor/remit, dst: /usr/share/remit/apparmor/remit}
      - {src: docs/*, dst: /usr/share/doc/remit/}
      - {src: NOTICE, dst: /usr/share/doc/remit/NOTICE}
      - {src: LICENSE, dst: /usr/share/doc/remit/copyright}

snapshot:
  version_template: "{{ .Version }}+{{ .ShortCommit }}"

changelog:
  disable: true
