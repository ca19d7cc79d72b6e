# Chains between collectors: one for each service of ten resources, and one from a single resource to all.
define service_of_ten {
  $base = "${facts['scratch']}/${title}"
  file { ["${base}.a", "${base}.b", "${base}.c"]: content => $title, tag => $title }
  exec { ["check ${title}", "load ${title}", "warm ${title}"]: command => '/bin/true', refreshonly => true, tag => $title }
  notify { ["${title} 1", "${title} 2", "${title} 3"]: tag => $title }
  File <| tag == $title |> ~> Exec <| tag == $title |> -> Notify <| tag == $title |>
}

Integer[1, $facts['size'] / 10].each |$n| { service_of_ten { "service${n}": } }
exec { 'first': command => '/bin/true', refreshonly => true }
Exec <| title == 'first' |> -> File <| |>
