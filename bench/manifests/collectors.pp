# Virtual resources, and collectors that grow in number with them. Each team is twenty resources and three collectors.
define team {
  Integer[1, 19].each |$n| {
    @file { "${facts['scratch']}/${title}-${n}": tag => $title, content => $title }
  }
  File <| tag == $title |>
  File <| content == $title and title != 'none' |> { mode => '0640' }
  File <| title == "${facts['scratch']}/${title}-1" |> { owner => 'root' }
}

Integer[1, $facts['size'] / 20].each |$n| { team { "team${n}": } }
