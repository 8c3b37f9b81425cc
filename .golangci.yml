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
    - depguard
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
    # Of our own packages, each layer may import only those that it lists. None lists test/.
    depguard:
      rules:
        proxy:
          <<: &layer
            list-mode: lax
            deny: [{pkg: wp-agent-gateway/, desc: "imports point down the layers in .golangci.yml"}]
          files: ["${base-path}/proxy/**"]
          # These are the layers below proxy, one a line, from the top. A $ leaves out a package's subfolders.
          allow: [
            &doctor wp-agent-gateway/internal/operator/doctor, &suggest wp-agent-gateway/internal/operator/suggest,
            &door wp-agent-gateway/internal/door, &operator wp-agent-gateway/internal/operator$, &console wp-agent-gateway/internal/operator/console,
            &pipeline wp-agent-gateway/internal/pipeline,
            &control wp-agent-gateway/internal/control,
            &wp wp-agent-gateway/internal/wp/, &report wp-agent-gateway/internal/report/,
            &state wp-agent-gateway/internal/state, &issuer wp-agent-gateway/authn/issuer, &oauthclient wp-agent-gateway/authn/oauthclient, &grant wp-agent-gateway/authn/grant, &acme wp-agent-gateway/internal/certs/acme, &secrets wp-agent-gateway/internal/secrets,
            &config wp-agent-gateway/config, &audit wp-agent-gateway/audit, &authn wp-agent-gateway/authn$,
            &enforce wp-agent-gateway/enforce,
            &ceilingmap wp-agent-gateway/ceilingmap,
            &wprest wp-agent-gateway/wprest, &principal wp-agent-gateway/principal,
            &rawjson wp-agent-gateway/internal/rawjson, &text wp-agent-gateway/internal/text, &memory wp-agent-gateway/internal/memory, &disk wp-agent-gateway/internal/disk, &certs wp-agent-gateway/internal/certs$,
          ]
        # Commands leave the doors, the steps, the site and the store to proxy and operator.
        cmd:
          <<: *layer
          files: ["${base-path}/cmd/**"]
          allow: [wp-agent-gateway/cmd/, wp-agent-gateway/proxy, wp-agent-gateway/internal/operator/starter, wp-agent-gateway/internal/operator/recipe, *doctor, *suggest, *operator, *control, *config, *audit, *authn, *enforce, *ceilingmap, *wprest, *principal, *rawjson, *text, *memory, *disk, *certs]
        doctor-and-suggest:
          <<: *layer
          files: ["${base-path}/internal/operator/{doctor,suggest}/**"]
          allow: [*doctor, *suggest, wp-agent-gateway/internal/operator/signin, *door, *operator, *console, *pipeline, *control, *wp, *report, *state, *issuer, *oauthclient, *grant, *acme, *secrets, *config, *audit, *authn, *enforce, *ceilingmap, *wprest, *principal, *rawjson, *text, *memory, *disk, *certs]
        # A door reaches control and state only through the pipeline.
        door:
          <<: *layer
          files: ["${base-path}/internal/door/**"]
          allow: [*door, *pipeline, *wp, *report, *issuer, *oauthclient, *grant, *acme, *secrets, *config, *audit, *authn, *enforce, *ceilingmap, *wprest, *principal, *rawjson, *text, *memory, *disk, *certs]
        operator:
          <<: *layer
          files: ["${base-path}/internal/operator/**", "!${base-path}/internal/operator/{doctor,suggest}/**"]
          allow: [*operator, *console, wp-agent-gateway/internal/operator/signin, wp-agent-gateway/internal/operator/starter, wp-agent-gateway/internal/operator/ownuser, wp-agent-gateway/internal/operator/configfile, wp-agent-gateway/internal/operator/recipe, *control, *wp, *report, *state, *issuer, *oauthclient, *grant, *acme, *secrets, *config, *audit, *authn, *enforce, *ceilingmap, *wprest, *principal, *rawjson, *text, *memory, *disk, *certs]
        pipeline:
          <<: *layer
          files: ["${base-path}/internal/pipeline/**"]
          allow: [*pipeline, *control, *wp, *report, *state, *issuer, *oauthclient, *grant, *acme, *secrets, *config, *audit, *authn, *enforce, *ceilingmap, *wprest, *principal, *rawjson, *text, *memory, *disk, *certs]
        control:
          <<: *layer
          files: ["${base-path}/internal/control/**"]
          allow: [*control, *wp, *report, *state, *issuer, *oauthclient, *grant, *acme, *secrets, *config, *audit, *authn, *enforce, *ceilingmap, *wprest, *principal, *rawjson, *text, *memory, *disk, *certs]
        wp:
          <<: *layer
          files: ["${base-path}/internal/wp/**"]
          allow: [*wp, *state, *issuer, *oauthclient, *grant, *acme, *secrets, *config, *audit, *authn, *enforce, *ceilingmap, *wprest, *principal, *rawjson, *text, *memory, *disk, *certs]
        report:
          <<: *layer
          files: ["${base-path}/internal/report/**"]
          allow: [*report, *state, *issuer, *oauthclient, *grant, *acme, *secrets, *config, *audit, *authn, *enforce, *ceilingmap, *wprest, *principal, *rawjson, *text, *memory, *disk, *certs]
        state:
          <<: *layer
          files: ["${base-path}/{internal/state,authn/issuer,authn/oauthclient,authn/grant,internal/certs/acme,internal/secrets}/**"]
          allow: [*state, *issuer, *oauthclient, *grant, *acme, *secrets, *config, *audit, *authn, *enforce, *ceilingmap, *wprest, *principal, *rawjson, *text, *memory, *disk, *certs]
        # authn keeps its tokens in the store, so that part of internal/state lies below it.
        authn:
          <<: *layer
          files: ["${base-path}/authn/**", "!${base-path}/authn/{issuer,oauthclient,grant}/**"]
          allow: [wp-agent-gateway/internal/state/store, wp-agent-gateway/internal/state/mirror]
        store:
          <<: *layer
          files: ["${base-path}/internal/state/{store,mirror,keylock}/**"]
          allow: [wp-agent-gateway/internal/state/keylock, *rawjson, *text, *memory, *disk, *certs]
        config-audit:
          <<: *layer
          files: ["${base-path}/{config,audit}/**"]
          allow: [*config, *audit, *authn, *enforce, *ceilingmap, *wprest, *principal, *rawjson, *text, *memory, *disk, *certs]
        enforce:
          <<: *layer
          files: ["${base-path}/enforce/**"]
          allow: [*enforce, *ceilingmap, *wprest, *principal, *rawjson, *text, *memory, *disk, *certs]
        ceilingmap:
          <<: *layer
          files: ["${base-path}/ceilingmap/**"]
          allow: [*ceilingmap, *wprest, *principal, *rawjson, *text, *memory, *disk, *certs]
        wprest-principal:
          <<: *layer
          files: ["${base-path}/{wprest,principal}/**"]
          allow: [*wprest, *principal, *rawjson, *text, *memory, *disk, *certs]
        base:
          <<: *layer
          files: ["${base-path}/internal/{rawjson,text,memory,disk,certs}/**", "!${base-path}/internal/certs/acme/**"]
          allow: [*rawjson, *text, *memory, *disk, *certs]

        # These hold on top of the layers.
        site:
          files: ["${base-path}/internal/wp/site/**"]
          deny: [{pkg: wp-agent-gateway/ceilingmap, desc: "site talks to WordPress, and knows no rules"}]
        # net/http is here for its constants. test/layout refuses its client and its server.
        no-io:
          list-mode: strict
          files: ["${base-path}/{principal,ceilingmap,enforce}/**"]
          allow: [$gostd, wp-agent-gateway/, github.com/go-json-experiment/json, go.yaml.in/yaml, golang.org/x/net/html, cel.dev/cel-go]
          deny:
            - {pkg: os, desc: &pure "the rules do no I/O"}
            - {pkg: net$, desc: *pure}
            - {pkg: net/http/, desc: *pure}
            - {pkg: database/, desc: *pure}
            - {pkg: syscall, desc: *pure}
            - {pkg: wp-agent-gateway/internal/certs, desc: *pure}
            - {pkg: wp-agent-gateway/internal/disk, desc: *pure}
        # A new folder may import nothing, and nothing may import it, until it has a layer and its name is here.
        folder-without-a-layer:
          list-mode: strict
          files:
            - $all
            - "!${base-path}/{cmd,proxy,config,audit,authn,enforce,ceilingmap,wprest,principal}/**"
            - "!${base-path}/internal/{operator,door,pipeline,control,wp,report,state,secrets,rawjson,text,memory,disk,certs}/**"
          allow: [nothing]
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
      # The layers bind only what ships.
      - path: (^test/|_test\.go$)
        linters: [depguard]
      # Tests hold made-up secrets, start programs and write hostile input on purpose.
      - path: _test\.go$
        linters: [gosec, unparam, usestdlibvars]
      - path: _test\.go$
        linters: [revive]
        text: "^(context-as-argument|unused-parameter):"
      - linters: [errcheck]
        source: "^\\s*defer .*\\.Rollback\\("
      # Only the top-level packages are an API.
      - path: ^(internal|cmd|test|authn/(issuer|oauthclient|grant)|ceilingmap/(kses|render)|wprest/routing)/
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
