# @summary An older name of aggregate::targets.
function aggregate::nodes(ResultSet $results) >> Hash {
  aggregate::targets($results)
}
