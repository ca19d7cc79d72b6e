# @summary A value as Ruby prints it, since Bolt's results have such keys.
function aggregate::text($value, Boolean $is_inside = false) >> String {
  case $value {
    Undef: { if $is_inside { 'nil' } else { '' } }
    String: { if $is_inside { String($value, '%#p') } else { $value } }
    Array: { "[${value.map |$each| { aggregate::text($each, true) }.join(', ')}]" }
    Hash: {
      $pairs = $value.map |$key, $each| { "${aggregate::text($key, true)}=>${aggregate::text($each, true)}" }
      "{${pairs.join(', ')}}"
    }
    default: { "${value}" }
  }
}
