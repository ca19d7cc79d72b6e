# frozen_string_literal: true

require_relative 'helper'

# Custom facts. They last as long as the process, so each test has names of its own.
class FacterTest < HostTest
  Execution = Facter::Core::Execution

  def setup
    super
    answer('fact') { |query| { 'kernel' => 'Linux', 'overridden' => 'core', 'external' => 'file' }[query] }
  end

  def test_the_heaviest_suitable_resolution_with_a_value_wins
    Facter.add(:ranked, value: 'light')
    Facter.add(:ranked, value: 'confined') { confine kernel: 'LINUX' }
    Facter.add(:ranked, value: 'unsuitable', weight: 9) { confine(:kernel) { |kernel| kernel == 'windows' } }
    Facter.add(:ranked, weight: 8) { setcode { nil } }
    assert_equal 'confined', Facter.value(:ranked)
  end

  def test_a_weight_is_needed_against_a_core_fact_and_a_great_one_against_an_external_fact
    Facter.external_names = ['external']
    Facter.add(:overridden, value: 'weightless')
    Facter.add(:external, value: 'heavy', weight: 10_000)
    assert_equal %w[core file], [Facter.value(:overridden), Facter.value(:external)]
    Facter.add(:overridden, value: 'weighty', weight: 1)
    Facter.add(:external, value: 'heavier', weight: 10_001)
    assert_equal %w[weighty heavier], [Facter.value(:overridden), Facter.value(:external)]
  end

  def test_a_value_is_resolved_once_and_made_plain
    runs = 0
    Facter.add(:nested) { setcode { { list: [:a, runs += 1] } } }
    assert_equal({ 'list' => ['a', 1] }, Facter.value(:nested))
    assert_equal 1, Facter.value('nested.list.1')
  end

  def test_a_failing_resolution_is_logged_and_the_next_is_tried
    Facter.add(:fragile, weight: 2) { setcode { raise 'broken' } }
    Facter.add(:fragile, weight: 1, value: "\xFF".b)
    Facter.add(:fragile, value: 'spare')
    assert_equal 'spare', Facter.value(:fragile)
    assert_match(/\Aerr: the fact fragile failed: broken \(.*facter_test.rb:\d+\)/, log.first)
    assert_match(/not UTF-8/, log.last)
  end

  def test_a_fact_that_needs_itself_has_no_value
    Facter.add(:circular) { setcode { Facter.value(:circular) } }
    assert_nil Facter.value(:circular)
    assert_match(/depends on itself/, log.first)
  end

  def test_chunks_are_merged_deeply_after_those_that_they_require
    Facter.add(:chunked, type: :aggregate) do
      chunk(:second, require: :first) { |first| { 'all' => [first['all'].size] } }
      chunk(:first) { { 'all' => %w[a b] } }
    end
    assert_equal({ 'all' => ['a', 'b', 2] }, Facter.value(:chunked))
  end

  def test_a_command_gives_its_stripped_output_whatever_its_status
    assert_equal 'C', Execution.execute("sh -c 'echo \" $LC_ALL \"; echo noise >&2; exit 3'")
    assert_equal 3, Process.last_status.exitstatus
  end

  def test_a_command_that_is_missing_or_slow_fails
    assert_fails(Execution::ExecutionFailure, 'no such program') { Execution.execute('bunraku-no-such') }
    assert_equal 'spare', Execution.execute('bunraku-no-such', on_fail: 'spare')
    assert_fails(Execution::ExecutionFailure, 'past the limit') { Execution.execute('sleep 30', timeout: 0.05) }
  end
end
