version: 5
hierarchy:
  - name: Each family of systems
    path: "os/%{facts.os.family}.yaml"
  - name: All nodes
    path: common.yaml
