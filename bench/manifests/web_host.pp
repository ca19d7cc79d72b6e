# A host as many sites have it, with the modules stdlib, concat, inifile, apt and systemd.
# The class `site` holds its packages, and the module of that name its files.

include site

class { 'apt': update => { 'frequency' => 'reluctantly' } }
apt::conf { 'recommends': content => 'APT::Install-Recommends "false";', notify_update => false }
apt::pin { 'kernel': packages => 'linux-image-*', version => '6.*', priority => 900 }

file { ['/srv/apps', '/etc/apps']: ensure => directory }
file { '/etc/apps/hosts.allow': ensure => file }
concat { '/etc/apps/upstreams.conf': }

Integer[1, 30].each |$number| {
  $app = "app${number}"
  $home = "/srv/apps/${app}"

  file { $home: ensure => directory, owner => 'www-data' }
  systemd::unit_file { "${app}.service":
    content => "[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n",
  }
  ~> service { $app: ensure => running, enable => true }

  ['port', 'workers'].each |$setting| {
    ini_setting { "${app} ${setting}":
      path    => "/etc/apps/${app}.ini",
      section => 'main',
      setting => $setting,
      value   => 8000 + $number,
      require => File['/etc/apps'],
      notify  => Service[$app],
    }
  }
  concat::fragment { $app: target => '/etc/apps/upstreams.conf', content => "server 127.0.0.1:${8000 + $number};\n" }
  file_line { $app: path => '/etc/apps/hosts.allow', line => "${app}: 192.0.2.${number}" }
  exec { "prepare ${app}":
    command => "touch ${home}/ready",
    unless  => "test -e ${home}/ready",
    path    => '/usr/bin',
    require => File[$home],
  }
}

Integer[1, 500].each |$number| {
  file { "/srv/apps/app${$number % 30 + 1}/page${number}.html":
    source => "puppet:///modules/site/page${number}.html",
    owner  => 'www-data',
    mode   => '0644',
  }
}
