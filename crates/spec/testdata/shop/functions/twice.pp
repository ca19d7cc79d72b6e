function shop::twice(Integer $number) >> Integer {
  $number * 2
}
