# Every key of a tree of four levels is looked up: half with the first answer, half with a deep merge.
Integer[1, $facts['size']].each |$n| {
  notify { "key ${n}": message => lookup("app::key${n}", Hash, ['first', 'deep'][$n % 2]) }
}
