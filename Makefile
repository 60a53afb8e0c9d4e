# `make help` lists the targets. docs/contributing.md explains them.

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := build
export CGO_ENABLED := 0

source_version := $(shell sed -n 's/^\trelease = "\(.*\)"$$/\1/p' internal/version/version.go)
VERSION ?= $(source_version)
# Where images are pushed, such as registry.example.com/team.
REPOSITORY ?= skeg-operator
BASE_IMG ?= $(REPOSITORY)/skeg:$(VERSION)
IMG ?= $(REPOSITORY)/skeg-sample:$(VERSION)
BUNDLE_IMG ?= $(REPOSITORY)/skeg-bundle:$(VERSION)
CATALOG_IMG ?= $(REPOSITORY)/skeg-catalog:$(VERSION)

# The images' architectures, and the archives' platforms.
ARCHES ?= amd64
PLATFORMS ?= $(shell go env GOOS)_$(shell go env GOARCH)

# Where the files of a release can be downloaded, for the krew manifest.
GITHUB_REPOSITORY ?= skeg-operator/skeg
# The images that `make push` pushes.
IMAGES ?= skeg skeg-sample skeg-bundle skeg-catalog

DIST ?= dist
BUNDLE_DIR ?= bundle
CATALOG_DIR ?= catalog

version_package := github.com/skeg-operator/skeg/internal/version
ldflags = -s -w -X $(version_package).version=$(VERSION) -X $(version_package).repository=$(REPOSITORY)/skeg
# These make a release smaller, and the same wherever it is built. They also compile every
# dependency anew, so nothing else uses them, and the tests of `image` and `dist` turn them off.
RELEASE_FLAGS ?= -trimpath -buildvcs=false -tags grpcnotrace
release_build = go build $(RELEASE_FLAGS) -ldflags '$(ldflags)'

work := $(DIST)/work
pack := $(work)/pack
built := SKEG_BIN='$(CURDIR)/bin'
# The tag that hides the tests on a node from a plain `go test`. Lint and vet still see them.
tags := node
modules := . tools plugins/examples/args

.PHONY: help build demo test test-race test-alerts test-chaos test-node test-olm bench lint vet generate verify \
	image bundle catalog dist notes push release clean FORCE

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Put every program in bin/
	go build -ldflags '$(ldflags)' -o bin/ ./cmd/...

demo: build ## Show the strategies and a rollout on a local control plane; KEEP=1 leaves it running
	$(built) go run ./test/demo $(if $(KEEP),--keep)

# Go's test cache cannot see the programs that the tests run, hence -count=1.
test: build ## Run the unit and end-to-end tests
	tools/get helm-operator operator-sdk opm kustomize >/dev/null
	$(built) go test -vet=off -count=1 -timeout 30m $(TEST_FLAGS) ./...
	for module in $(filter-out .,$(modules)); do go -C $$module test -vet=off ./...; done

# The harness fails a test whose operator has logged a race.
RACE_TESTS ?= Hook|Repair|ServiceAccount|SlowWebhook|ACopy|HelmCLI
test-race: build ## Run some end-to-end tests with the operator under the race detector
	mkdir -p bin/race && cp bin/skeg-strategy-* bin/race/
	CGO_ENABLED=1 GOGC=400 go build -race -o bin/race/ ./cmd/skeg
	SKEG_BIN='$(CURDIR)/bin/race' go test -vet=off -count=1 -timeout 40m -run '$(RACE_TESTS)' $(TEST_FLAGS) ./test/e2e

test-alerts: ## Test the alert rules with the promtool on the PATH
	work=$$(mktemp -d) && trap 'rm -rf "$$work"' EXIT && \
	sed '1,/^spec:/d' config/prometheus/rules.yaml >"$$work/rules.yaml" && cp test/ship/testdata/alerts.yaml "$$work" && \
	promtool test rules "$$work/alerts.yaml"

test-chaos: build ## Run the long form of the chaos tests, with 1,000 kills over four seeds
	$(built) go test -vet=off -count=1 -timeout 90m -v ./test/chaos -full $(TEST_FLAGS)

# A machine of another kind would compile no test, and pass.
need_linux = @[[ $$(go env GOOS) == linux ]] || { echo "This machine cannot run the node: it needs Linux." >&2; exit 1; }

# Most of these tests wait for pods, so they all run at once.
test-node: ## Build the images, and run them on a real node. Needs root on Debian.
	$(need_linux)
	go test -tags node -vet=off -count=1 -parallel 16 -timeout 20m -v ./test/node $(TEST_FLAGS)

test-olm: ## Install and upgrade the sample with OLM, on that node
	$(need_linux)
	go test -tags node -vet=off -count=1 -timeout 40m -v ./test/olm $(TEST_FLAGS)

bench: build ## Measure Skeg against the stock operator
	$(built) go run ./test/bench $(BENCH_FLAGS)

lint: ## Run golangci-lint on all code, and actionlint on the workflows
	"$$(tools/get actionlint)" .github/workflows/*.yaml
	lint=$$(tools/get golangci-lint); for module in $(modules); do (cd $$module && "$$lint" run --build-tags $(tags) ./...); done

vet: ## Run go vet on all code
	for module in $(modules); do go -C $$module vet -tags $(tags) ./...; done

generate: ## Rewrite every generated file
	go generate ./...
	kustomize=$$(tools/get kustomize) && cd config/manager && "$$kustomize" edit set image 'controller=$(IMG)'
	tools/bundle '$(VERSION)' '$(IMG)' '$(BUNDLE_DIR)'
	tools/catalog '$(BUNDLE_DIR)' '$(BUNDLE_IMG)' '$(CATALOG_DIR)'

verify: ## Fail if `make generate` changes a file
	@sums() { git ls-files -z --cached --others --exclude-standard | sort -z | xargs -0 cksum 2>&1 || true; }; \
	before=$$(sums); $(MAKE) generate; \
	diff <(echo "$$before") <(sums) || { echo 'These generated files were stale: commit them.' >&2; exit 1; }

image: $(pack) $(ARCHES:%=$(work)/root/%) ## Write the base image and the sample's to dist/, as OCI archives
	$(pack) operator -out $(DIST)/skeg.oci.tar -tag '$(BASE_IMG)' -version '$(VERSION)' $(ARCHES:%=$(work)/root/%)
	$(pack) operator -out $(DIST)/skeg-sample.oci.tar -tag '$(IMG)' -version '$(VERSION)' \
		-add watches.yaml -add helm-charts $(ARCHES:%=$(work)/root/%)

bundle: ## Write and validate the OLM bundle in bundle/
	tools/bundle '$(VERSION)' '$(IMG)' '$(BUNDLE_DIR)'

catalog: bundle $(pack) ## Add the bundle to catalog/, and write both as images to dist/
	tools/catalog '$(BUNDLE_DIR)' '$(BUNDLE_IMG)' '$(CATALOG_DIR)'
	$(pack) bundle -out $(DIST)/skeg-bundle.oci.tar -tag '$(BUNDLE_IMG)' '$(BUNDLE_DIR)'
	rm -rf $(work)/cache
	"$$(tools/get opm)" serve '$(CATALOG_DIR)' --cache-only --cache-dir=$(work)/cache --pprof-addr= --termination-log=/dev/null
	$(pack) catalog -out $(DIST)/skeg-catalog.oci.tar -tag '$(CATALOG_IMG)' -cache $(work)/cache '$(CATALOG_DIR)'

archives = $(PLATFORMS:%=$(DIST)/skeg_$(VERSION)_%.tar.gz)
plugins = $(PLATFORMS:%=$(DIST)/kubectl-skeg_$(VERSION)_%.tar.gz)
sbom = $(DIST)/skeg_$(VERSION).cdx.json
release_files = $(archives) $(plugins) $(sbom) $(DIST)/skeg.yaml

dist: $(archives) $(plugins) ## Write archives of the programs to dist/, with an SBOM, a krew manifest and checksums
	$(pack) sbom -out $(sbom) -version '$(VERSION)' $(PLATFORMS:%=$(work)/skeg_$(VERSION)_%/skeg*)
	$(pack) krew -out $(DIST)/skeg.yaml -version '$(VERSION)' -home 'https://github.com/$(GITHUB_REPOSITORY)' $(plugins)
	$(pack) checksums -out $(DIST)/SHA256SUMS $(release_files)

push: ## Push the images in dist/ to REPOSITORY. Needs skopeo.
	for name in $(IMAGES); do skopeo copy --all 'oci-archive:$(DIST)/'$$name.oci.tar 'docker://$(REPOSITORY)/'$$name':$(VERSION)'; done

notes: ## Check that VERSION is the source's, and write its section of the changelog to dist/
	@[[ '$(VERSION)' == '$(source_version)' ]] || { echo 'The source is $(source_version), not $(VERSION).' >&2; exit 1; }
	mkdir -p $(DIST)
	awk '/^## / { on = $$2 == "$(VERSION)"; found += on; next } on; END { exit !found }' CHANGELOG.md >$(DIST)/notes.md || \
		{ echo 'CHANGELOG.md has no section for $(VERSION).' >&2; exit 1; }

release: notes ## Publish the files of `make dist` as the GitHub release of VERSION. Needs gh.
	gh release create '$(VERSION)' --repo '$(GITHUB_REPOSITORY)' --verify-tag --notes-file $(DIST)/notes.md $(release_files) $(DIST)/SHA256SUMS

clean: ## Remove bin/ and dist/
	rm -rf bin dist

$(DIST)/skeg_$(VERSION)_%.tar.gz: $(pack) FORCE
	rm -rf $(work)/skeg_$(VERSION)_$*
	platform=$*; GOOS=$${platform%_*} GOARCH=$${platform#*_} $(release_build) -o $(work)/skeg_$(VERSION)_$*/ ./cmd/...
	cp LICENSE $(work)/skeg_$(VERSION)_$*/
	ln -s skeg $(work)/skeg_$(VERSION)_$*/kubectl-skeg
	$(pack) archive -out $@ $(work)/skeg_$(VERSION)_$*

# krew refuses an archive with a link in it, and makes kubectl-skeg itself.
$(DIST)/kubectl-skeg_$(VERSION)_%.tar.gz: $(DIST)/skeg_$(VERSION)_%.tar.gz
	rm -rf $(work)/$* && mkdir -p $(work)/$*/skeg
	cp $(work)/skeg_$(VERSION)_$*/{LICENSE,skeg,skeg-strategy-*} $(work)/$*/skeg/
	$(pack) archive -out $@ $(work)/$*/skeg

# The base image's files, for `make image` and the Dockerfile alike.
$(work)/root/%: $(pack) FORCE
	rm -rf $@
	mkdir -p $@/{etc/ssl/certs,licenses,opt/helm,tmp}
	chmod 1777 $@/tmp
	printf '%s\n' 'root:x:0:0:root:/:/sbin/nologin' 'helm:x:1001:0:helm user:/opt/helm:/sbin/nologin' >$@/etc/passwd
	echo 'root:x:0:' >$@/etc/group
	cp LICENSE $@/licenses/
	$(pack) certificates -out $@/etc/ssl/certs/ca-certificates.crt
	GOOS=linux GOARCH=$* $(release_build) -o $@/usr/local/bin/ ./cmd/skeg ./cmd/skeg-strategy-*
	ln -s skeg $@/usr/local/bin/helm-operator

$(pack): FORCE
	go -C tools build -ldflags '-s -w' -o $(abspath $@) ./pack
