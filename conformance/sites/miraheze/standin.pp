# Answers in place of PuppetDB, for a fleet of three. One shape of row serves every query of the site.
function puppetdb_query($query) {
  [1, 2, 3].map |$n| {
    $addresses = { 'ip' => "198.51.100.${n}", 'ip6' => "2001:db8:1::${n}" }
    $row = {
      'certname'   => "peer${n}.example.test",
      'name'       => 'networking',
      'title'      => "peer${n}",
      'value'      => $addresses + {
        'hostname'   => "peer${n}",
        'fqdn'       => "peer${n}.example.test",
        'interfaces' => { "ens${17 + $n}" => $addresses },
      },
      'parameters' => {
        'ensure'       => 'present',
        'host_aliases' => ["peer${n}"],
        'type'         => 'ssh-ed25519',
        'key'          => "AAAAexample${n}",
        'hostname'     => "peer${n}",
        'port'         => 9000 + $n,
        'labels'       => { 'group' => 'example' },
      },
    }
    $row
  }
}
