# About 1,000 resources: files, links, guarded commands, accounts and installed packages. For a lab machine only.
define site (Integer $port) {
  $root = "/srv/sites/${title}"
  file { [$root, "${root}/logs"]: ensure => directory, owner => 'www-data', mode => '0750' }
  file { "${root}/site.conf": content => inline_epp('<% Integer[1, 20].each |$n| { %>listen <%= $port + $n %>;<% } %>') }
  file { "${root}/current": ensure => link, target => 'site.conf' }
  exec { "prepare ${title}": command => ['/bin/touch', "${root}/ready"], creates => "${root}/ready", require => File[$root] }
}
file { '/srv/sites': ensure => directory }
Integer[1, 190].each |$n| { site { "site${n}": port => 8000 + $n } }
package { split('bash coreutils cron curl dpkg grep gzip jq openssl patch procps sed sudo tar time', ' '): ensure => installed }
user { split('daemon bin sys games man lp mail news proxy backup', ' '): ensure => present }
group { split('adm tty disk kmem dialout fax voice cdrom floppy tape', ' '): ensure => present }
