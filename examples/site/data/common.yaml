website::port: 8080
website::pages:
  index: Welcome
  about: About us
