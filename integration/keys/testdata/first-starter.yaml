# What the coding agent may do in this project.
# An edit takes effect when you run: remit permissions sync
agents:
  dev:
    # ask: you are asked about anything not granted here. enforce: it is refused. observe: it is only logged.
    mode: ask
    toolgroups: [read-only, write, execute, plan, teams, navigate]
    tools: [mcp__*] # any MCP server's; the grants decide here too
    executables: ["*"] # any program; the grants decide what it may touch
    sandbox: true # the kernel holds every shell command, and all it starts, to this policy
    unconfined: [git push, git pull, git fetch, git ls-remote, gh, docker] # these need your keys, so they run outside it

    # read, write, action (run the project's code) and execute (run code that the agent supplies)
    grants:
      - id: project
        paths: {allow: [./**]}
        allowed: [read, write, action]
      - id: temporary
        paths: {allow: [/tmp/**]}
        allowed: [read, write]
      - id: client-notes # plans, memory and long tool output
        paths:
          allow: ["~/.claude/plans/**", "~/.claude/projects/**/{memory,tool-results}/**", "~/.gemini/tmp/**/{plans,memory,tool-outputs}/**"]
        allowed: [read, write]
      - id: skills
        paths: {allow: ["~/.{claude,codex}/{skills,plugins}/**", ~/.gemini/skills/**, ~/.agents/skills/**]}
        allowed: [read]
      - id: mcp-servers # in ask mode, the client's own rules have the last word on action
        endpoints: {allow: ["mcp:*"], deny: ["mcp:playwright", "mcp:chrome-devtools"]} # a browser is granted host by host
        allowed: [read, action]
      - id: manuals
        hosts: {allow: [nodejs.org, developer.mozilla.org]}
        allowed: [read]
      - id: origin # fetch, but not push
        hosts: {allow: [git.test]}
        allowed: [read]
      - id: scripts
        when: sandboxed
        paths: {allow: [./**, /tmp/**]}
        allowed: [action, execute]
      - id: toolchain
        when: sandboxed
        paths: {allow: [~/.gitconfig, "~/.config/git/{config,ignore,attributes}"]}
        allowed: [read]
      - id: caches
        when: sandboxed
        paths: {allow: [~/.npm/**]}
        allowed: [read, write]
      - id: packages
        when: sandboxed
        hosts: {allow: [registry.test]}
        allowed: [read]

    # Refused in every mode, whatever the grants say.
    never:
      paths: [
        ./**/.env, ./**/.env.*, "./**/*.{pem,key,p12,pfx,nk,creds}", /proc/**/environ,
        ~/.ssh/**, ~/.gnupg/**, ~/.aws/**, ~/.azure/**, ~/.kube/**, ~/.config/gh/**, ~/.config/gcloud/**,
        ~/.netrc, ~/.git-credentials, ~/.npmrc, ~/.pypirc, ~/.docker/config.json, ~/.cargo/credentials*,
        ~/.claude/.credentials.json, ~/.codex/auth.json, ~/.gemini/oauth_creds.json,
      ]
      except:
        - ./**/.env.{example,sample,template,dist}
        - ./**/node_modules/**

    # Permitted, but you say yes each time. A rule matches however the options are spelt.
    confirm:
      commands: [
        # discard work
        rm -r, git reset --hard, git clean, git restore, git checkout --, git checkout ., git checkout --force,
        git switch --discard-changes, git stash drop, git stash clear, git branch -D, git worktree remove --force,
        # force, merge or publish
        git push --force, git push --force-with-lease, git push --delete, git push --mirror, git push +*,
        gh pr merge, gh release create, docker push, npm publish, pnpm publish, yarn publish, bun publish,
        # print the environment or a token
        env, printenv, gh auth token,
      ]
      writes: [./.github/workflows/**, ./.gitlab-ci.yml, ./.husky/**, ./.pre-commit-config.yaml, ./**/.envrc, ./.vscode/tasks.json]
