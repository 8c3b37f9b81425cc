# PKGS narrows test, lint and fuzz to some packages; RUN narrows test to some test names.
PKGS ?= ./...
RUN ?= .
JOBS ?= 4
DIST ?= dist
FUZZTIME ?= 10s
# PGO=off builds without the profile, and so shares what the tests have compiled.
PGO ?= cmd/gateway/cpu.pgo
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

# Recipes read these from the environment, so that the shell never interprets them.
export DIST FUZZTIME JOBS PGO VERSION
override RUN := $(value RUN)
export RUN

.PHONY: build dist generate test test-slow twin bench profile lint demo fuzz vuln

# All that needs no race detector is compiled alike, and so only once.
STATIC = CGO_ENABLED=0 GOFLAGS="$$GOFLAGS -trimpath"

build:
	$(STATIC) go build -pgo "$$PGO" -ldflags "-s -w -X main.version=$$VERSION" -o bin/gateway ./cmd/gateway

dist:
	scripts/dist "$$DIST"

generate:
	scripts/prometheus-rule >deploy/k8s/monitoring/prometheus-rule.yaml
	go test ./config -run JSONSchemaIsCurrent -update

test:
	@scripts/setup test
	$(STATIC) go build -o bin/withwp ./test/wptest/withwp
	scripts/test $(PKGS)

# The packages that have tests behind the slow build tag, whose quick tests run along.
test-slow:
	@scripts/setup slow
	packages=$$(scripts/slow-packages $(PKGS)) && \
		go run ./test/wptest/withwp go test -tags slow -count=1 -timeout 1h -run "$$RUN" $$packages

# make test runs the twin suite at scale 0.4. At 18, every call of the table meets every ceiling on WordPress 7.
# With PLUGINS, a folder of plugins, it compares calls to those instead.
SCALE ?= 2
override PLUGINS := $(value PLUGINS)
export PLUGINS
twin:
	@scripts/setup test
	plugins=$${PLUGINS:+$$(realpath -e -- "$$PLUGINS")} && \
		go test -count=1 -timeout 2h -v -run "NeverLooser$${plugins:+WithAFolder}" ./test/twin -twin.scale=$(SCALE) -twin.plugins="$$plugins"

# ARGS holds the bench's flags, such as -measures soak.
bench:
	@scripts/setup bench
	@$(MAKE) --no-print-directory build
	CGO_ENABLED=0 go build -o bin/bench ./test/bench
	exec bin/bench $(ARGS)

profile:
	@scripts/setup bench
	scripts/profile

lint:
	$(STATIC) scripts/golangci-lint run $(PKGS)
	$(STATIC) go vet -tags slow $(PKGS)

demo:
	@scripts/setup demo
	@$(MAKE) --no-print-directory build
	go build -o bin/demo ./test/demo
	exec bin/demo

fuzz:
	scripts/fuzz $(PKGS)

# Needs to reach Go's vulnerability database.
vuln:
	go run golang.org/x/vuln/cmd/govulncheck@v1.11.0 $(PKGS)
