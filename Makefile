# `make help` lists the targets. docs/contributing.md explains them.

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := build
export CGO_ENABLED := 0

VERSION ?= $(shell sed -n 's/^\trelease = "\(.*\)"$$/\1/p' internal/version/version.go)
# Where images are pushed, such as registry.example.com/team.
REPOSITORY ?= skeg-operator
BASE_IMG ?= $(REPOSITORY)/skeg:$(VERSION)
IMG ?= $(REPOSITORY)/skeg-sample:$(VERSION)
BUNDLE_IMG ?= $(REPOSITORY)/skeg-bundle:$(VERSION)
CATALOG_IMG ?= $(REPOSITORY)/skeg-catalog:$(VERSION)

# The images' architectures, and the archives' platforms.
ARCHES ?= amd64
PLATFORMS ?= $(shell go env GOOS)_$(shell go env GOARCH)

DIST ?= dist
BUNDLE_DIR ?= bundle
CATALOG_DIR ?= catalog

version_package := github.com/skeg-operator/skeg/internal/version
ldflags = -s -w -X $(version_package).version=$(VERSION) -X $(version_package).repository=$(REPOSITORY)/skeg
# These make a release the same wherever it is built. They also compile every dependency anew, so
# nothing else uses them, and the tests of `image` and `dist` turn them off.
RELEASE_FLAGS ?= -trimpath -buildvcs=false
release_build = go build $(RELEASE_FLAGS) -ldflags '$(ldflags)'

work := $(DIST)/work
pack := $(work)/pack
# The tags that hide test suites from a plain `go test`, so that lint and vet still see them.
tags := olm,chaos

.PHONY: help build demo test test-race test-chaos test-olm bench lint vet generate verify \
	image bundle catalog dist clean FORCE

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Put every program in bin/
	go build -ldflags '$(ldflags)' -o bin/ ./cmd/...

demo: build ## Show the three strategies on a local control plane; KEEP=1 leaves it running
	go run ./test/demo $(if $(KEEP),--keep)

test: ## Run the unit and end-to-end tests
	go test -vet=off -timeout 20m $(TESTFLAGS) ./...

test-race: ## Look for races between renders that share a chart
	CGO_ENABLED=1 go test -vet=off -race ./internal/release/charts

test-chaos: ## Kill and starve the operator, its strategies and the API server
	go test -tags chaos -count=1 -timeout 60m $(TESTFLAGS) ./test/chaos

# OLM listens on every interface, so it gets a network with nothing but loopback. Whatever has to
# be downloaded is fetched first.
test-olm: $(pack) ## Install and upgrade the sample with the real OLM in OLM_DIR
	@test -n '$(OLM_DIR)' || { echo 'Set OLM_DIR: see docs/contributing.md.' >&2; exit 1; }
	tools/get kustomize operator-sdk opm >/dev/null
	go list -deps ./cmd/... >/dev/null
	go test -tags olm -count=1 -run '^$$' ./test/olm -args -prepare
	OLM_DIR='$(abspath $(OLM_DIR))' go test -tags olm -count=1 -timeout 30m -v $(TESTFLAGS) \
		-exec 'bwrap --dev-bind / / --unshare-net --die-with-parent' ./test/olm

bench: build ## Measure Skeg against the stock operator
	go run ./test/bench $(BENCHFLAGS)

lint: ## Run golangci-lint on all code
	"$$(tools/get golangci-lint)" run --build-tags $(tags) ./...
	cd tools && "$$(./get golangci-lint)" run ./...

vet: ## Run go vet on all code
	go vet -tags $(tags) ./...
	go -C tools vet ./...

generate: ## Rewrite every generated file
	go generate ./...
	kustomize=$$(tools/get kustomize) && cd config/manager && "$$kustomize" edit set image 'controller=$(IMG)'
	tools/bundle '$(VERSION)' '$(IMG)' '$(BUNDLE_DIR)'
	tools/catalog '$(BUNDLE_DIR)' '$(BUNDLE_IMG)' '$(CATALOG_DIR)'

verify: ## Fail if `make generate` changes a file
	@sums() { git ls-files --cached --others --exclude-standard | sort | git hash-object --stdin-paths \
		| paste - <(git ls-files --cached --others --exclude-standard | sort); }; \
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
	$(pack) catalog -out $(DIST)/skeg-catalog.oci.tar -tag '$(CATALOG_IMG)' '$(CATALOG_DIR)'

archives = $(PLATFORMS:%=$(DIST)/skeg_$(VERSION)_%.tar.gz)

dist: $(archives) ## Write archives of all the programs, with checksums, to dist/
	$(pack) checksums -out $(DIST)/SHA256SUMS $(archives)

clean: ## Remove bin/ and dist/
	rm -rf bin dist

$(DIST)/skeg_$(VERSION)_%.tar.gz: $(pack) FORCE
	rm -rf $(work)/skeg_$(VERSION)_$*
	platform=$*; GOOS=$${platform%_*} GOARCH=$${platform#*_} $(release_build) -o $(work)/skeg_$(VERSION)_$*/ ./cmd/...
	cp LICENSE $(work)/skeg_$(VERSION)_$*/
	$(pack) archive -out $@ $(work)/skeg_$(VERSION)_$*

# The base image's files, for `make image` and the Dockerfile alike.
$(work)/root/%: FORCE
	rm -rf $@
	mkdir -p $@/{etc,licenses,opt/helm,tmp}
	chmod 1777 $@/tmp
	printf '%s\n' 'root:x:0:0:root:/:/sbin/nologin' 'helm:x:1001:0:helm user:/opt/helm:/sbin/nologin' >$@/etc/passwd
	echo 'root:x:0:' >$@/etc/group
	cp LICENSE $@/licenses/
	GOOS=linux GOARCH=$* $(release_build) -o $@/usr/local/bin/ ./cmd/skeg ./cmd/skeg-strategy-*
	ln -s skeg $@/usr/local/bin/helm-operator

$(pack): FORCE
	go -C tools build -ldflags '-s -w' -o $(abspath $@) ./pack
