FROM skeg-operator/skeg:v0.3.0

ARG VERSION=0.0.1
LABEL name="postgres-operator" vendor="example.com" maintainer="example.com" version="$VERSION" release="1" \
      summary="The postgres-operator operator" description="Installs Helm charts, and keeps what they create from drifting." \
      org.opencontainers.image.title="postgres-operator" org.opencontainers.image.vendor="example.com" org.opencontainers.image.version="$VERSION"

COPY watches.yaml /opt/helm/watches.yaml
COPY helm-charts /opt/helm/helm-charts
