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
        # The table of packages in docs/architecture.md. A row's packages are imported only from the rows above it.
        commands:
          files: ["**/internal/**", "**/plugins/**", "!**/internal/cli/**", "!**/plugins/examples/hybrid/**", "!$test"]
          deny:
            - {pkg: github.com/skeg-operator/skeg/internal/cli, desc: &down "imports point down the table in docs/architecture.md"}
            - {pkg: github.com/skeg-operator/skeg$, desc: *down}
        controller:
          files: ["**/internal/{controller,job,status,drift,helm,lookup,pull,retained,apply,render,rollout,shelf,values,kube,mask,recipe,release,backoff,config,fate,generated,health,memory,pool,expression,object,jsonvalue}/**", "!$test"]
          deny:
            - {pkg: github.com/skeg-operator/skeg/internal/controller, desc: *down}
        job-status:
          files: ["**/internal/{job,status,drift,helm,lookup,pull,retained,apply,render,rollout,shelf,values,kube,mask,recipe,release,backoff,config,fate,generated,health,memory,pool,expression,object,jsonvalue}/**", "!$test"]
          deny:
            - {pkg: github.com/skeg-operator/skeg/internal/job, desc: *down}
            - {pkg: github.com/skeg-operator/skeg/internal/status, desc: *down}
        drift-helm-lookup-pull-retained:
          files: ["**/internal/{drift,helm,lookup,pull,retained,apply,render,rollout,shelf,values,kube,mask,recipe,release,backoff,config,fate,generated,health,memory,pool,expression,object,jsonvalue}/**", "!$test"]
          deny:
            - {pkg: github.com/skeg-operator/skeg/internal/drift, desc: *down}
            - {pkg: github.com/skeg-operator/skeg/internal/helm, desc: *down}
            - {pkg: github.com/skeg-operator/skeg/internal/lookup, desc: *down}
            - {pkg: github.com/skeg-operator/skeg/internal/pull, desc: *down}
            - {pkg: github.com/skeg-operator/skeg/internal/retained, desc: *down}
        apply-render-rollout-shelf-values:
          files: ["**/internal/{apply,render,rollout,shelf,values,kube,mask,recipe,release,backoff,config,fate,generated,health,memory,pool,expression,object,jsonvalue}/**", "!$test"]
          deny:
            - {pkg: github.com/skeg-operator/skeg/internal/apply, desc: *down}
            - {pkg: github.com/skeg-operator/skeg/internal/render, desc: *down}
            - {pkg: github.com/skeg-operator/skeg/internal/rollout, desc: *down}
            - {pkg: github.com/skeg-operator/skeg/internal/shelf, desc: *down}
            - {pkg: github.com/skeg-operator/skeg/internal/values, desc: *down}
        kube-mask-recipe-release:
          files: ["**/internal/{kube,mask,recipe,release,backoff,config,fate,generated,health,memory,pool,expression,object,jsonvalue}/**", "!$test"]
          deny:
            - {pkg: github.com/skeg-operator/skeg/internal/kube, desc: *down}
            - {pkg: github.com/skeg-operator/skeg/internal/mask, desc: *down}
            - {pkg: github.com/skeg-operator/skeg/internal/recipe, desc: *down}
            - {pkg: github.com/skeg-operator/skeg/internal/release, desc: *down}
        backoff-config-fate-generated-health-memory-pool:
          files: ["**/internal/{backoff,config,fate,generated,health,memory,pool,expression,object,jsonvalue}/**", "!$test"]
          deny:
            - {pkg: github.com/skeg-operator/skeg/internal/backoff, desc: *down}
            - {pkg: github.com/skeg-operator/skeg/internal/config, desc: *down}
            - {pkg: github.com/skeg-operator/skeg/internal/fate, desc: *down}
            - {pkg: github.com/skeg-operator/skeg/internal/generated, desc: *down}
            - {pkg: github.com/skeg-operator/skeg/internal/health, desc: *down}
            - {pkg: github.com/skeg-operator/skeg/internal/memory, desc: *down}
            - {pkg: github.com/skeg-operator/skeg/internal/pool, desc: *down}
        expression-object:
          files: ["**/internal/{expression,jsonvalue}/**", "!$test"]
          deny:
            - {pkg: github.com/skeg-operator/skeg/internal/expression, desc: *down}
            - {pkg: github.com/skeg-operator/skeg/internal/object, desc: *down}
        helm-itself:
          files: ["**/*.go", "!**/internal/{helm,recipe,render}/**", "!**/plugins/scaffold/**", "!**/skeg.go", "!**/test/**", "!$test"]
          deny:
            - {pkg: helm.sh/helm, desc: &helm "Helm stays inside render, recipe and helm"}
            - {pkg: github.com/operator-framework/helm-operator-plugins, desc: *helm}
        pure:
          files: ["**/internal/{fate,generated,health,object,release,rollout,status}/**", "!$test"]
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
