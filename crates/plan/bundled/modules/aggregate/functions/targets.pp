# @summary For each key of the results, and each of its values as text, the names of the targets that have it.
function aggregate::targets(ResultSet $results) >> Hash {
  $rows = $results.reduce([]) |$so_far, $result| {
    $so_far + $result.value.map |$key, $value| { [$key, aggregate::text($value), $result.target.name] }
  }
  Hash($rows.group_by |$row| { $row[0] }.map |$key, $of_key| {
    $by_text = $of_key.group_by |$row| { $row[1] }.map |$text, $same| { [$text, $same.map |$row| { $row[2] }] }
    Array([$key, Hash($by_text)])
  })
}
