version: 5
hierarchy:
  - name: The data centre, then all nodes
    paths:
      - "%{facts.datacenter}.yaml"
      - common.yaml
