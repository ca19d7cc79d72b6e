class shop (
  Shop::Port $port = 80,
  Enum['present', 'absent'] $ensure = 'present',
  String $mode = '0644',
  String $motto = 'none',
  Optional[Sensitive[String]] $password = undef,
) {
  $package = $facts['os']['family'] ? { 'Debian' => 'shop', default => 'shop-server' }
  package { $package: ensure => $ensure }
  -> file { '/etc/shop': ensure => directory }
  file { 'configuration':
    path    => '/etc/shop/shop.conf',
    mode    => $mode,
    content => "port ${port}\nmotto ${motto}\nworkers 4\n",
    notify  => Service['shop'],
  }
  service { 'shop': ensure => running }
  if $password {
    file { '/etc/shop/password': content => $password }
  }
  @@notify { "shop on ${trusted['certname']}": }
}
