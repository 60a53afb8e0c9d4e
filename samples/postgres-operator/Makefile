VERSION ?= 0.0.1
IMAGE_TAG_BASE ?= example.com/postgres-operator
IMG ?= $(IMAGE_TAG_BASE):v$(VERSION)
BUNDLE_IMG ?= $(IMAGE_TAG_BASE)-bundle:v$(VERSION)
CATALOG_IMG ?= $(IMAGE_TAG_BASE)-catalog:v$(VERSION)
# The channels that VERSION goes into, with commas. The default channel stays as it is unless you name one.
CHANNEL ?= stable
CHANNELS ?= $(CHANNEL)
DEFAULT_CHANNEL ?=
# With true, the bundle names every image by its digest, as a disconnected cluster needs. Push IMG first.
USE_IMAGE_DIGESTS ?= false
# Flags for `make run`.
ARGS ?=

CONTAINER_TOOL ?= docker
KUBECTL ?= kubectl
OPERATOR_SDK ?= operator-sdk
OPM ?= opm
SKEG ?= skeg
SKEG_SDK ?= skeg-sdk
# Set KUSTOMIZE to use that program instead of the copy inside kubectl.
KUSTOMIZE_BUILD = $(if $(KUSTOMIZE),$(KUSTOMIZE) build,$(KUBECTL) kustomize)

PACKAGE := postgres-operator
SHELL := bash
.SHELLFLAGS := -o pipefail -ec

.PHONY: help
help: ## List the targets.
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' $(MAKEFILE_LIST) | awk -F'|' '{ printf "%-16s %s\n", $$1, $$2 }'

.PHONY: run
run: ## Run the operator here, against the current cluster.
	$(SKEG) run $(ARGS)

.PHONY: docker-build
docker-build: ## Build the operator's image.
	$(CONTAINER_TOOL) build --build-arg VERSION=$(VERSION) -t $(IMG) .

.PHONY: docker-push
docker-push: ## Push the operator's image.
	$(CONTAINER_TOOL) push $(IMG)

.PHONY: rbac
rbac: ## Derive the charts' permissions and images again.
	$(SKEG_SDK) edit --rbac

# $(call render,NAME) prints config/NAME with IMG as the image, and changes nothing in config/.
render = mkdir -p bin/$1 && \
	echo '{resources: [../../config/$1], images: [{name: controller, newName: "$(IMG)"}]}' >bin/$1/kustomization.yaml && \
	$(KUSTOMIZE_BUILD) bin/$1

.PHONY: install uninstall
install: ## Install the CRDs.
	$(KUSTOMIZE_BUILD) config/crd | $(KUBECTL) apply -f -
uninstall: ## Remove the CRDs, and with them every custom resource.
	$(KUSTOMIZE_BUILD) config/crd | $(KUBECTL) delete --ignore-not-found -f -

.PHONY: deploy undeploy
deploy: ## Deploy the operator, from the image IMG.
	$(call render,default) | $(KUBECTL) apply -f -
# The CRDs go first, while the operator is still there to uninstall the releases.
undeploy: uninstall ## Remove the CRDs, every custom resource, and the operator.
	$(call render,default) | $(KUBECTL) delete --ignore-not-found -f -

.PHONY: build-installer
build-installer: ## Write all that `deploy` applies to dist/install.yaml, for clusters with no OLM.
	$(call render,default) >bin/install.yaml
	mkdir -p dist && mv bin/install.yaml dist/

.PHONY: bundle bundle-build bundle-push
bundle: ## Write and validate the OLM bundle, in bundle/.
	$(OPERATOR_SDK) generate kustomize manifests --interactive=false -q
	$(call render,manifests) | sed 's|containerImage: controller$$|containerImage: $(IMG)|' | \
		$(OPERATOR_SDK) generate bundle -q --overwrite --version $(VERSION) \
		--channels '$(CHANNELS)' --default-channel '$(DEFAULT_CHANNEL)' --use-image-digests=$(USE_IMAGE_DIGESTS)
	$(SKEG_SDK) bundle
	$(OPERATOR_SDK) bundle validate ./bundle --select-optional suite=operatorframework
bundle-build: ## Build the bundle's image.
	$(CONTAINER_TOOL) build -f bundle.Dockerfile -t $(BUNDLE_IMG) .
bundle-push: ## Push the bundle's image.
	$(CONTAINER_TOOL) push $(BUNDLE_IMG)

.PHONY: catalog catalog-build catalog-push
catalog: bundle ## Add VERSION to CHANNELS in the file-based catalog in catalog/, and validate it.
	$(OPM) render ./bundle --output yaml --alpha-image-ref-template $(BUNDLE_IMG) >bin/bundle.yaml
	$(SKEG_SDK) catalog
	mv bin/bundle.yaml catalog/$(PACKAGE)/v$(VERSION).yaml
	$(OPM) validate catalog
	[ -e catalog.Dockerfile ] || $(OPM) generate dockerfile catalog
catalog-build: ## Build the catalog's image.
	$(CONTAINER_TOOL) build -f catalog.Dockerfile -t $(CATALOG_IMG) .
catalog-push: ## Push the catalog's image.
	$(CONTAINER_TOOL) push $(CATALOG_IMG)
