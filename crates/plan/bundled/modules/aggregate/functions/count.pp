# @summary For each key of the results, and each of its values as text, how many targets have it.
function aggregate::count(ResultSet $results) >> Hash {
  Hash(aggregate::targets($results).map |$key, $by_text| {
    [$key, Hash($by_text.map |$text, $names| { [$text, $names.length] })]
  })
}
