apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata:
  name: skeg
  namespace: skeg-system
spec:
  displayName: Skeg
  sourceType: grpc
  image: skeg-operator/skeg-catalog:v0.3.0
  grpcPodConfig:
    securityContextConfig: restricted
    # The image holds only files. OLM serves them with its own opm.
    extractContent:
      catalogDir: /configs
      # OLM before v0.32 requires this.
      cacheDir: /cache
