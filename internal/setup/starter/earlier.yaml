# All that a long starter held on any machine, by which a person's own additions are told apart.
toolgroups: [read-only, write, execute, plan, teams, navigate]
tools: [mcp__*]
executables: ["*"]
unconfined: [git push, git pull, git fetch, git ls-remote, gh, docker]
grants:
  - {id: project, paths: {allow: [./**]}, allowed: [read, write, action]}
  - {id: temporary, paths: {allow: [/tmp/**, /var/folders/*/*/T/**]}, allowed: [read, write]}
  - id: client-notes
    paths: {allow: ["~/.claude/plans/**", "~/.claude/projects/**/{memory,tool-results}/**", "~/.gemini/tmp/**/{plans,memory,tool-outputs}/**"]}
    allowed: [read, write]
  - {id: skills, paths: {allow: ["~/.{claude,codex}/{skills,plugins}/**", ~/.gemini/skills/**, ~/.agents/skills/**]}, allowed: [read]}
  - {id: libraries, paths: {allow: [~/.cargo/registry/**]}, allowed: [read]}
  - {id: origin, allowed: [read]}
  - {id: scripts, when: sandboxed, paths: {allow: [/var/folders/*/*/T/**]}, allowed: [action, execute]}
  - id: toolchain
    when: sandboxed
    paths:
      allow: [~/.gitconfig, "~/.config/git/{config,ignore,attributes}", ~/.config/go/env, ~/.config/pip/pip.conf, /etc/pip.conf, ~/.rustup/**, ~/.cargo/config.toml]
    allowed: [read]
  - id: caches
    when: sandboxed
    paths:
      allow: [
        ~/.cache/go-build/**, ~/go/pkg/mod/**, ~/go/pkg/sumdb/**, ~/.npm/**, ~/.cache/pnpm/**, ~/.local/share/pnpm/store/**, ~/.cache/yarn/**,
        ~/.yarn/berry/**, ~/.bun/install/cache/**, ~/.cache/pip/**, ~/.cache/uv/**, ~/.cache/pypoetry/**, ~/.cargo/registry/**, ~/.cargo/git/**,
      ]
    allowed: [read, write]
  - {id: packages, when: sandboxed, allowed: [read]}
never:
  paths: [./**/.env, ./**/.env.*, "./**/*.{pem,key,p12,pfx,nk,creds}", ~/.npmrc, ~/.pypirc]
  except: ["./**/.env.{example,sample,template,dist}", "./**/testdata/**/*.{pem,key}", ./**/node_modules/**, ./**/site-packages/**]
confirm:
  commands: [
    rm -r, git reset --hard, git clean, git restore, git checkout --, git checkout ., git checkout --force,
    git switch --discard-changes, git stash drop, git stash clear, git branch -D, git worktree remove --force,
    git push --force, git push --force-with-lease, git push --delete, git push --mirror, git push +*,
    gh pr merge, gh release create, docker push, env, printenv, gh auth token, gh auth status --show-token,
  ]
  writes: [./.github/workflows/**, ./.gitlab-ci.yml, ./.husky/**, ./.pre-commit-config.yaml, ./**/.envrc, ./.vscode/tasks.json]
