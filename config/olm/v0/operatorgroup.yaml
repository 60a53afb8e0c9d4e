apiVersion: operators.coreos.com/v1
kind: OperatorGroup
metadata:
  name: skeg
  namespace: skeg-system
# All namespaces. To watch only some, and have rights only there:
#   spec: {targetNamespaces: [team-a, team-b]}
spec: {}
