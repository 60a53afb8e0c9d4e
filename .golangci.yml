version: "2"

run:
  timeout: 15m

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - loggercheck
    - makezero
    - misspell
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - predeclared
    - reassign
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        # Imports point one way: cmd, cli, controller, release and drift, plugins.
        strategies:
          files: ["**/strategies/**", "**/cmd/skeg-strategy-*/**", "**/plugins/examples/**", "**/plugins/strategy/**", "!$test"]
          list-mode: lax
          allow: [github.com/skeg-operator/skeg/internal/jsonvalue]
          deny:
            - pkg: github.com/skeg-operator/skeg/internal
              desc: a strategy imports the SDK and nothing of the operator
            - pkg: github.com/skeg-operator/skeg/plugins/host
              desc: a strategy imports the SDK and nothing of the operator
            - pkg: helm.sh/helm
              desc: strategy programs share the operator's memory limit
            - pkg: k8s.io/client-go
              desc: a strategy has no cluster access
            - pkg: sigs.k8s.io/controller-runtime
              desc: a strategy has no cluster access
        plugins:
          files: ["**/plugins/**", "!$test"]
          deny:
            - pkg: github.com/skeg-operator/skeg/internal/drift
              desc: the operator imports plugins, not the other way round
            - pkg: github.com/skeg-operator/skeg/internal/release$
              desc: the operator imports plugins, not the other way round
        below-the-controller:
          files: ["**/internal/**", "**/plugins/**", "!**/internal/cli/**", "!**/internal/controller/**", "!$test"]
          deny:
            - pkg: github.com/skeg-operator/skeg/internal/controller
              desc: the controller imports this package, not the other way round
            - pkg: github.com/skeg-operator/skeg/internal/cli
              desc: only cmd imports the CLI
        controller:
          files: ["**/internal/controller/**", "!$test"]
          deny:
            - pkg: github.com/skeg-operator/skeg/internal/cli
              desc: only cmd imports the CLI
            - pkg: helm.sh/helm/v3/pkg/action
              desc: every Helm call is in internal/release
        operator:
          files: ["**/internal/**", "**/plugins/host/**", "**/cmd/skeg/**", "!$test"]
          deny:
            - pkg: github.com/skeg-operator/skeg/strategies
              desc: the built-in strategies run as programs, like anyone's
        everywhere:
          deny:
            - pkg: sigs.k8s.io/controller-runtime/pkg/client/fake
              desc: test on a real API server, with test/harness
            - pkg: k8s.io/client-go/kubernetes/fake
              desc: test on a real API server, with test/harness
            - pkg: k8s.io/client-go/dynamic/fake
              desc: test on a real API server, with test/harness
    errcheck:
      # Nothing useful can be done when a terminal or a pipe has gone.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    generated: strict
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/skeg-operator/skeg]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
