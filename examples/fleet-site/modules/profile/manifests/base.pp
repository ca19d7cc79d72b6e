# What every node has.
class profile::base (String $time_server) {
  file { 'chrony.conf':
    path    => "${facts['scratch']}/chrony.conf",
    content => "server ${time_server} iburst\nmakestep 1 3\n",
  }

  file { 'sshd_config':
    path    => "${facts['scratch']}/sshd_config",
    content => "Port 22\nPermitRootLogin no\nPasswordAuthentication no\n",
    mode    => '0600',
  }
}
