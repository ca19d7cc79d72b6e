# A cache.
class profile::cache (Integer $megabytes = 512) {
  file { 'memcached.conf':
    path    => "${facts['scratch']}/memcached.conf",
    content => "-m ${megabytes}\n-p 11211\n",
  }
}
