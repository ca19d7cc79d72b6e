# `examples/run` passes the scratch folder as a fact.
class { 'website':
  root => "${facts['scratch']}/www",
}
