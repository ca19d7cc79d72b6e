# About 1,000 resources, most of them of the types of concat and inifile. For a lab machine only.
Integer[1, 50].each |$n| {
  concat { "/case/made/joined${n}": }
  Integer[1, 8].each |$part| {
    concat::fragment { "${n} ${part}": target => "/case/made/joined${n}", content => "${part}\n", order => $part }
  }
  Integer[1, 8].each |$part| { file { "/case/made/plain${n}-${part}": content => "${part}\n" } }
  ['a', 'b'].each |$key| {
    ini_setting { "${n} ${key}": path => "/case/made/${n}.ini", section => main, setting => $key, value => $n }
  }
}
