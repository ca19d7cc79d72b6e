define shop::aisle (Array[String] $goods, Optional[Type[Resource]] $after = undef) {
  if $goods == [] {
    fail("the aisle ${title} is empty")
  }
  notify { "aisle ${title}": message => $goods, require => $after }
}
