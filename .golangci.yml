version: "2"

run:
  allow-parallel-runners: true
  build-tags: [slow]

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocritic
    - gosec
    - makezero
    - misspell
    - nilnesserr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    gosec:
      excludes:
        - G104 # errcheck reports unchecked errors
        - G304 # file paths come from the operator's configuration
        - G703 # the same, found by taint analysis
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling # Close, Flush, printing, os.Remove
    rules:
      # Tests hold made-up secrets, start programs and write hostile input on purpose.
      - path: _test\.go$
        linters: [gosec, unparam, usestdlibvars]
      - path: _test\.go$
        linters: [revive]
        text: "^(context-as-argument|unused-parameter):"
      - linters: [errcheck]
        source: "^\\s*defer .*\\.Rollback\\("
      # Only the top-level packages are an API.
      - path: ^(internal|cmd|test|authn/issuer|ceilingmap/(kses|render)|wprest/routing)/
        linters: [revive]
        text: "^exported: .* should have comment"
      # Methods that satisfy a standard interface need no comment.
      - linters: [revive]
        text: "^exported: exported method .*\\.(Marshal|Unmarshal)\\w+ should have comment"

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [wp-agent-gateway]
