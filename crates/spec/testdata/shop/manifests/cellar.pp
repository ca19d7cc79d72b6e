# @api private
class shop::cellar {
  fail('it is private')
}
