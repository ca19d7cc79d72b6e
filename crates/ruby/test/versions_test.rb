# frozen_string_literal: true

require_relative 'helper'

# The order of package managers' versions, and ranges of them.
class VersionsTest < HostTest
  Version = Puppet::Util::Package::Version

  def assert_ascending(kind, texts)
    versions = texts.map { |text| kind.parse(text) }
    versions.combination(2) { |lower, higher| assert_operator lower, :<, higher, "#{lower} < #{higher}" }
  end

  def test_each_manager_has_its_own_order
    assert_ascending Version::Debian, %w[1.0~~ 1.0~rc1 1.0 1.0-1 1.0-1+b1 1.0a 1.0+dfsg 1.0.0 1.9 1.10 1:0.1]
    assert_ascending Version::Rpm, %w[1.0~rc1 1.0 1.0-1 1.0-1.el9 1.0^git 1.0a 1.0.1 1.9 1.10 1:0.1]
    assert_ascending Version::Pip, %w[1.0.dev1 1.0a1 1.0rc1.dev2 1.0rc1 1.0 1.0+abc 1.0+1 1.0.post1 1.10 1!0.1]
    assert_ascending Version::Gem, %w[1.0.pre 1.0 1.9 1.10]
    assert_equal Version::Pip.parse('1.0.0'), Version::Pip.parse('v1')
    assert_equal Version::Debian.parse('1.0-0'), Version::Debian.parse('0:1.0')
  end

  def test_a_range_selects_versions
    range = Version::Range.parse('>1.0 <=2.0', Version::Debian)
    assert_equal %w[1.5 2.0],
                 Version::Range.select(range, ['2.0', '1.0', 'no version', '1.5'], Version::Debian).map(&:to_s)
    assert_equal '>1.0, <=2.0', range.to_gem_version
    assert_nil Version::Range.between('1.0', Version::Debian)
    assert_raises(Version::Range::ValidationFailure) { Version::Range.parse('=>1', Version::Debian) }
  end

  def test_an_rpm_release_counts_only_if_one_is_wanted
    comparer = Object.new.extend(Puppet::Util::RpmCompare)
    orders = %w[1.0 1.0-2 1:1.0 1.0-3.x86_64].map { |wanted| comparer.rpm_compare_evr(wanted, '1.0-3') }
    assert_equal [0, -1, 1, 0], orders
  end
end
