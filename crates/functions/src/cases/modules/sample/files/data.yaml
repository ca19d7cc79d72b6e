ports: [80, 010]
name: web
