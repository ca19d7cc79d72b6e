# @summary The results of both sets.
function canary::merge(ResultSet $first, ResultSet $second) >> ResultSet {
  ResultSet($first.results + $second.results)
}
