# @summary Runs each program of a folder on targets, and keeps what it prints as facts.
# @param path A folder of this machine or of a module. Its programs print YAML, JSON or lines of name=value.
# @param targets The targets to run them on.
plan facts::external(String $path, TargetSpec $targets) {
  dir::children($path).filter |$file| { $file !~ /\A\./ }.each |$file| {
    run_script(file::join($path, $file), $targets).each |$answer| {
      $lines = $answer['stdout'].split(/\r?\n/).filter |$line| { $line != '' }
      $found = if $lines.all |$line| { $line =~ /\A[^=:{]+=./ } {
        Hash($lines.map |$line| { $line.match(/\A([^=]+)=(.*)/)[1, 2] })
      } else {
        bunraku::parse_yaml($answer['stdout'])
      }
      unless $found =~ Hash {
        fail_plan("${file} printed neither a hash nor lines of name=value on ${answer.target}")
      }
      $answer.target.add_facts($found)
    }
  }
  return get_targets($targets)
}
