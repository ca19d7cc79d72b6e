# frozen_string_literal: true

require_relative 'helper'

# The helpers under Puppet::Util and beside it.
class UtilTest < HostTest
  Util = Puppet::Util

  def test_a_module_may_define_the_method_of_a_feature_itself
    write('puppet/feature/moody.rb', "Puppet.features.meta_def('moody?') { @results[:moody] = !@results[:moody] }")
    Bunraku::Loader.plugin_folders << folder
    assert_equal [true, false], Array.new(2) { Puppet.features.moody? }
  end

  def test_an_array_runs_without_a_shell_and_a_string_with_one
    assert_equal "$HOME;\n", Util::Execution.execute(['echo', ['$HOME;']])
    assert_equal "[] C 1\n", Util::Execution.execute('echo [$HOME] $LC_ALL $A', custom_environment: { A: 1 })
  end

  def test_options_turn_off_failure_and_standard_error
    command = 'echo out; echo err >&2; exit 3'
    assert_fails(Puppet::ExecutionFailure, "returned 3: out\nerr") { Util::Execution.execute(command) }
    output = Util::Execution.execute(command, {})
    assert_equal ["out\n", 3], [output, output.exitstatus]
  end

  def test_a_sensitive_command_is_not_shown
    assert_fails(Puppet::ExecutionFailure, "'[redacted]' returned 1") do
      Util::Execution.execute(%w[false secret], failonfail: true, sensitive: true)
    end
  end

  def test_which_finds_only_programs_and_the_environment_comes_back
    write('a/tool', '')
    program = write('b/tool', '', 0o755)
    assert_equal program, Util.withenv('PATH' => "#{folder}/a:#{folder}/b") { Util.which('tool') }
    refute_includes ENV.fetch('PATH'), folder
  end

  def test_versions_are_ordered_as_puppet_orders_them
    ordered = %w[1.2 1.2-1 1.2.0 1.2.a 1.9 1.10 2]
    assert_equal(ordered, ordered.reverse.sort { |left, right| Util::Package.versioncmp(left, right) })
    assert_equal 0, Util::Package.versioncmp('1.2', '1.2.0', true)
  end

  def test_semantic_versions_put_a_prerelease_first
    ordered = %w[1.0.0-2 1.0.0-10 1.0.0-rc 1.0.0 1.0.1]
    assert_equal ordered, ordered.reverse.map { |text| SemanticPuppet::Version.parse(text) }.sort.map(&:to_s)
  end

  def test_a_replaced_file_keeps_its_mode_and_a_failure_keeps_its_content
    file = write('file', 'old', 0o600)
    assert_raises(IOError) { Puppet::FileSystem.replace_file(file) { raise IOError } }
    assert_equal 'old', File.read(file)
    Puppet::FileSystem.replace_file(file) { |new| new.write('new') }
    assert_equal ['new', 0o600, ['file']], [File.read(file), File.stat(file).mode & 0o777, Dir.children(folder)]
  end

  def test_yaml_builds_only_the_classes_that_are_asked_for
    assert_equal({ 'a' => :b }, Util::Yaml.safe_load('a: :b', [Symbol]))
    assert_raises(Util::Yaml::YamlLoadError) { Util::Yaml.safe_load('a: :b') }
  end

  def test_a_symbolic_mode_changes_the_present_one
    modes = ['u=rw,go=r', 'g+w,o-r', 'a+X', 'g=u', '0750'].map do |mode|
      Util::SymbolicFileMode.symbolic_mode_to_int(mode, 0o704).to_s(8)
    end
    assert_equal %w[644 720 715 774 750], modes
  end

  def test_an_ini_file_has_sections_and_continued_values
    answer('file.read') { "# A comment.\n[main]\n; why\nurl = a\n  b\n" }
    sections = Util::IniConfig::File.new
    sections.read('/file')
    assert_equal "a\n  b", sections['main']['url']
    sections['main']['port'] = 1
    assert_equal "[main]\n; why\nurl=a\n  b\nport=1\n", sections['main'].format
  end

  def test_a_missing_feature_is_tried_again
    is_there = false
    Puppet.features.add(:late) { is_there }
    refute Puppet.features.late?
    is_there = true
    assert Puppet.features.late?
  end

  def test_a_warning_is_given_once
    2.times { Puppet.deprecation_warning('old news') }
    assert_equal ['warning: old news'], log
  end

  def test_a_timespan_is_read_and_written_as_bunraku_has_it
    %w[1-02:03:04.5 -0-00:00:00.000000001 0-00:01:00.0].each do |text|
      assert_equal text, Puppet::Pops::Time::Timespan.from_text(text).to_s
    end
  end

  def test_a_reference_is_capitalized_except_for_the_main_class
    references = ['a::b[x]', 'class[::a::b]', 'class[main]'].map { |text| Puppet::Resource.new(text).ref }
    assert_equal ['A::B[x]', 'Class[A::B]', 'Class[main]'], references
  end
end
