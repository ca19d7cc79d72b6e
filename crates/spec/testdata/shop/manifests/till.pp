class shop::till (String $owner) {
  notify { $owner: }
}
