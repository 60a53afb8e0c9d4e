apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- service_account.yaml
- role.yaml
- role_binding.yaml
- cluster_role.yaml
- cluster_role_binding.yaml
- leader_election_role.yaml
- metrics_roles.yaml
- reader_role.yaml
- history_reader_role.yaml
- postgres_user_roles.yaml
