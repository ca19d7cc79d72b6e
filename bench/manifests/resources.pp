# Defined types with templates and relationships. Each site is five resources.
define site (Integer $port, String $owner = 'root') {
  $root = "${facts['scratch']}/sites/${title}"
  file { $root: ensure => directory, owner => $owner, mode => '0750' }
  file { "${root}/site.conf": content => inline_epp('listen <%= $port %>;') }
  file { "${root}/current": ensure => link, target => 'site.conf' }
  exec { "reload ${title}": command => '/bin/true', refreshonly => true, subscribe => File["${root}/site.conf"] }
}

Integer[1, $facts['size'] / 5].each |$n| { site { "site${n}": port => $n } }
