# @summary A web root, its pages, and a configuration whose changes cause a reload.
#
# @param root The folder that holds everything.
# @param port The port in the configuration.
# @param pages The title of each page, by its name.
class website (
  String[1]            $root,
  Integer[1, 65535]    $port  = 80,
  Hash[String, String] $pages = {},
) {
  file { $root:
    ensure => directory,
  }

  $pages.each |$page, $heading| {
    file { "${root}/${page}.html":
      content => "<h1>${heading}</h1>\n",
    }
  }

  file { "${root}/server.conf":
    content => epp('website/server.conf.epp', { 'port' => $port, 'pages' => $pages.keys }),
    mode    => '0640',
  }
  ~> exec { 'reload':
    command     => ['/bin/echo', "listening on port ${port}"],
    refreshonly => true,
    logoutput   => true,
  }
}
