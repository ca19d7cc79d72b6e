# A database.
class profile::db (Integer $schema) {
  file { 'migrate':
    path   => "${facts['scratch']}/migrate",
    source => 'puppet:///modules/profile/migrate.sh',
  }
  -> exec { "migrate to schema ${schema}":
    command   => "sh migrate ${schema}",
    path      => ['/usr/bin', '/bin'],
    cwd       => $facts['scratch'],
    creates   => "${facts['scratch']}/schema-${schema}",
    logoutput => on_failure,
  }
  -> file { 'schema version':
    path    => "${facts['scratch']}/version",
    content => "${schema}\n",
  }
}
