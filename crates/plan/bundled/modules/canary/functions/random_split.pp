# @summary Some elements, chosen at random, and the others in their order.
function canary::random_split(Array $elements, Integer[0] $size) >> Array {
  $seed = String(Timestamp())
  $lots = Hash($elements.map |$place, $element| { [sha256("${seed} ${place}"), $place] })
  $drawn = $lots.keys.sort[0, $size].map |$lot| { $lots[$lot] }
  $others = $elements.filter |$place, $element| { !($place in $drawn) }
  Array([$drawn.map |$place| { $elements[$place] }, $others])
}
