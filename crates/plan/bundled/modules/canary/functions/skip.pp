# @summary A failure for each target, which says that nothing ran there.
function canary::skip(Array[Variant[Target, String]] $targets) >> ResultSet {
  ResultSet(get_targets($targets).map |$one| {
    $error = { 'msg' => "${one} was skipped after an earlier failure", 'kind' => 'canary/skipped-target', 'details' => {} }
    Result($one, { '_error' => $error })
  })
}
