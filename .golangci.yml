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
    - forbidigo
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
        strategies:
          files: ["**/strategies/**", "**/cmd/skeg-strategy-*/**", "**/plugins/examples/args/**", "**/plugins/strategy/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/skeg-operator/skeg/internal/expression
            - github.com/skeg-operator/skeg/internal/jsonvalue
            - github.com/skeg-operator/skeg/internal/object/pointer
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
        # architecture_test.go checks that imports point down the table of packages in docs/architecture.md.
        helm-itself:
          files: ["**/*.go", "!**/internal/{helm,helmversion,recipe,render}/**", "!**/plugins/scaffold/**", "!**/{annotations,skeg}.go", "!**/test/**", "!$test"]
          deny:
            - {pkg: helm.sh/helm, desc: &helm "Helm stays inside helmversion, render, recipe and helm"}
            - {pkg: github.com/operator-framework/helm-operator-plugins, desc: *helm}
        pure:
          files: ["**/internal/{fate,generated,health,inventory,object,openapi,refusal,release,rollout,status,summary}/**", "!$test"]
          deny:
            - {pkg: github.com/skeg-operator/skeg/internal/kube, desc: &pure "this package decides, and makes no request"}
            - {pkg: k8s.io/client-go, desc: *pure}
            - {pkg: net/http, desc: *pure}
        plugins:
          files: ["**/plugins/{host,internal,strategytest}/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/skeg-operator/skeg/internal/backoff
            - github.com/skeg-operator/skeg/internal/jsonvalue
            - github.com/skeg-operator/skeg/internal/object/fields
            - github.com/skeg-operator/skeg/internal/object/pointer
          deny:
            - {pkg: github.com/skeg-operator/skeg/internal, desc: "the operator imports plugins, not the other way round"}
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
    forbidigo:
      forbid:
        - pattern: ^strategy\.(Clone|Equal|Hash|EscapeKey|ChangedPaths)$
          msg: the operator has jsonvalue and object/fields; the SDK's helpers are for strategies
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    generated: strict
    presets: [std-error-handling]
    rules:
      - {linters: [forbidigo], path-except: ^internal/}
      - {linters: [forbidigo], path: _test\.go$}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/skeg-operator/skeg]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
