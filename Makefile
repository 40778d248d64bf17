# Before the first tag, the number of commits keeps versions in order.
VERSION := $(or $(VERSION),$(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null || \
	{ commits=$$(git rev-list --count HEAD 2>/dev/null) && echo v0.0.0-$$commits-g$$(git describe --always --exclude '*' --dirty); } || echo unknown))
# With the same flags, the binary, the tests and the linters share what has been compiled.
export CGO_ENABLED := 0
export GOFLAGS += -trimpath
GO_BUILD = go build -ldflags '-s -w -X oodrel/daemon.version=$(VERSION)'

.PHONY: build runtime editor quick test race demo demo-fleet lint differential equality mutations faults stacks gradle soak fleet-soak system-test bench clean need-go need-jvm

build: need-go runtime editor ## bin/oodrel, one static binary
	$(GO_BUILD) -o bin/oodrel ./cmd/oodrel

# The Java runtime, which the binary embeds. It runs on Java 8, of which newer compilers warn.
RUNTIME = loader/runtime/classes/dev/oodrel/runtime/Agent.class
runtime: $(RUNTIME)
$(RUNTIME): $(wildcard loader/runtime/src/dev/oodrel/runtime/*.java)
	@command -v javac >/dev/null || { echo "javac is missing: install a JDK, 17 or later" >&2; exit 1; }
	rm -rf loader/runtime/classes/dev
	javac --release 8 -Xlint:all,-options -Werror -d loader/runtime/classes $^

# The console's editor, which the binary embeds. Its marks go by content, so a copy or a checkout does not fetch the packages again.
CONSOLE = daemon/internal/server/console
checksum = $(firstword $(shell cd $(CONSOLE)/editor && cat $(1) | cksum))
NPM_PACKAGES := $(CONSOLE)/editor/node_modules/.of-$(call checksum,package.json package-lock.json)
BUNDLE := $(CONSOLE)/editor/bundle/.of-$(call checksum,package-lock.json editor.js bundle.js)
editor: $(BUNDLE)
$(NPM_PACKAGES):
	@command -v npm >/dev/null || { echo "npm is missing: install Node.js, 18 or later, with npm" >&2; exit 1; }
	cd $(CONSOLE)/editor && npm ci --include=dev --prefer-offline --loglevel=error
	touch $@
$(BUNDLE): | $(NPM_PACKAGES)
	rm -f $(@D)/.of-* $(@D)/*
	cd $(CONSOLE)/editor && node bundle.js
	touch $@

# After `make build`, `sudo make install` needs no Go.
bin/oodrel: go.mod go.sum $(shell find cmd daemon internal loader packaging release sandbox selfcheck -name node_modules -prune -o -type f -print)
	$(MAKE) build

include packaging/dist.mk

quick: need-go ## the tests that need no JVM
	go test -short -vet=off -p 4 $$(go list ./... | grep -vE '/internal/(e2e|browser|bench)$$|/packaging$$')

# The race detector needs cgo, and so a C compiler. The sweeps of faults repeat one change at a time, so they are left to `make test`.
CONCURRENT = $(addprefix ./daemon/internal/,ops auth releases/... audit/... builds builds/workbench jvm/... monitor/... server/... fleet) ./release/... ./internal/digest
race: need-go ## the concurrent packages under the race detector
	CGO_ENABLED=1 go test -race -short -count=1 -vet=off -skip 'EachFileOperation' $(CONCURRENT)

# `make lint` vets. The longest packages start first, and a third fills the time that others wait for Maven.
test: need-go ## every test; one that lacks a JDK, Maven or npm skips and says so
	@for tool in java javac mvn npm; do command -v $$tool >/dev/null || echo "$$tool is missing, so the tests that need it will be skipped (they fail under CI=true)" >&2; done
	@! command -v javac >/dev/null || $(MAKE) -s runtime
	@! command -v npm >/dev/null || $(MAKE) -s editor
	go test -count=1 -vet=off -p 3 -parallel 4 -timeout 70m ./internal/e2e ./release/gate ./...

demo: need-jvm build ## a release from end to end, on the example
	go run ./examples/demo

demo-fleet: need-jvm build ## a rollout over three hosts behind nginx, with a nats-server of its own
	go run ./examples/demo fleet

lint: need-go need-jvm $(NPM_PACKAGES)
	@unformatted=$$(gofmt -l $$(go list -f '{{.Dir}}' ./...)); test -z "$$unformatted" || { echo "run gofmt on: $$unformatted" >&2; exit 1; }
	golangci-lint run ./...
	go vet ./...
	.ci/java-lint
	cd $(CONSOLE) && for project in . editor; do editor/node_modules/.bin/tsc -p $$project/jsconfig.json || exit; done

differential: need-go need-jvm ## the launcher model against the real launchers, at length
	OODREL_DIFFERENTIAL_CASES=500 go test -count=1 -timeout 60m -run TestDifferential ./loader

equality: need-go need-jvm runtime ## 200 random sequences of reloads, each release against a cold start
	OODREL_RELOAD_SEQUENCES=200 go test -count=1 -timeout 180m -run TestEqualityWithAColdStart -v ./internal/e2e

mutations: need-go need-jvm ## the gate against a real start for each mutation, and on 30 sets of starters
	OODREL_ALL_MUTATIONS=1 go test -count=1 -timeout 90m -run 'TestMutations|TestRealStartersPass' ./release/gate

faults: need-go ## every kind of fault at every file operation
	OODREL_ALL_FAULTS=1 go test -count=1 -run TestEachFileOperationFailsInTurn ./daemon/internal/releases

STACKS = TestHandOver TestReloadTakesOver TestABootJarIsReloaded TestOtherPeoples TestFiveJVMs TestClassSharingKeeps Listener Eureka Nacos TestZipkin \
	TestCoordinatesThatCannot TestJVMsThatCannotCoexist TestReloadSees TestServerThatCannotHandOver TestACanaryHost TestServiceWhoseStartFailsLate
stacks: need-go need-jvm ## the hand-over and the reload on each generation of Boot, JDK, server and user; brokers, registries and the slowest journeys
	OODREL_ALL_STACKS=1 go test -count=1 -parallel 2 -timeout 90m -run '$(subst $() ,|,$(STACKS))' -v ./internal/e2e

gradle: need-go need-jvm ## Gradle projects are built in the sandbox, and examples/gradle is gated and deployed; needs Gradle
	OODREL_GRADLE=1 CI=true go test -count=1 -parallel 2 -timeout 30m -run Gradle -v ./internal/e2e

soak: need-go need-jvm ## kill -9 the CLI, the daemon and the keeper at random moments, 1,000 times
	OODREL_SOAK_ROUNDS=$(or $(ROUNDS),1000) go test -count=1 -timeout 90m -run TestSoak -v ./internal/e2e

fleet-soak: need-go ## 200 rollouts and rollbacks on three servers of NATS, with hosts and servers killed or cut off
	OODREL_FLEET_ROUNDS=$(or $(ROUNDS),200) go test -count=1 -timeout 90m -run TestFleetSoak -v ./internal/e2e

system-test: need-go need-jvm ## the packages and the service under a real systemd, in a throwaway Debian; needs root
	OODREL_DEBIAN=$(or $(SUITE),trixie) CI=true go test -count=1 -timeout 30m -run TestUnderSystemd -v ./packaging

bench: need-go need-jvm ## the real binary against its peers; docs/benchmarks.md lists the tools that it needs
	go test -count=1 -timeout 90m -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x -p 1 ./internal/bench ./internal/browser ./daemon/internal/fleet

clean:
	rm -rf bin dist loader/runtime/classes/dev $(CONSOLE)/editor/node_modules $(CONSOLE)/editor/bundle/* $(CONSOLE)/editor/bundle/.of-*

need-go:
	@command -v go >/dev/null || { echo "go is missing: install Go 1.26 or later" >&2; exit 1; }

need-jvm:
	@missing=0; \
	command -v java >/dev/null && command -v javac >/dev/null || { echo "java or javac is missing: install a JDK, 17 or later" >&2; missing=1; }; \
	command -v mvn >/dev/null || { echo "mvn is missing: install Maven 3.6.3 or later" >&2; missing=1; }; \
	exit $$missing
