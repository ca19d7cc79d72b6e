# A web server.
class profile::web (Integer $connections) {
  file { 'nginx.conf':
    path    => "${facts['scratch']}/nginx.conf",
    content => epp('profile/nginx.conf.epp', { connections => $connections }),
  }
  ~> exec { 'reload nginx':
    command     => 'sleep 0.1',
    path        => ['/usr/bin', '/bin'],
    refreshonly => true,
  }
}
