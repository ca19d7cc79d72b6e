# frozen_string_literal: true

require_relative 'helper'

# Providers whose resources are the lines of a file.
class ParsedFileTest < HostTest
  def setup
    super
    @files = { '/table' => "# HEADER: old\n# mine\nann 1 first of all\nbob 2\n" }
    @backups = []
    answer('file.read') { |path| @files[path] }
    answer('file.write') { |path, text, _mode| @files[path] = text }
    answer('file.backup') { |path| @backups << path }
    @type = new_type(&:ensurable)
    %i[number note target].each { |property| @type.newproperty(property) }
    @provider = @type.provide(:parsed, parent: Puppet::Provider::ParsedFile, default_target: '/table')
    @provider.text_line :comment, match: /\A#/
    @provider.record_line :parsed, fields: %w[name number note], optional: %w[note], rts: true
  end

  def prefetched(**attributes)
    resource = @type.new(attributes)
    @provider.prefetch(resource.name => resource)
    resource
  end

  def lines(path)
    @files[path].delete_prefix(@provider.header)
  end

  def test_the_last_field_takes_the_rest_and_a_missing_one_is_absent
    found = @provider.instances.map { |entry| [entry.name, entry.number, entry.note] }
    assert_equal [['ann', '1', 'first of all'], ['bob', '2', :absent]], found
  end

  def test_a_change_keeps_the_other_lines_and_makes_a_backup
    resource = prefetched(name: 'bob', number: '3')
    resource.property(:number).sync
    resource.flush
    assert_equal "# mine\nann 1 first of all\nbob 3\n", lines('/table')
    assert_equal ['/table'], @backups
  end

  def test_an_entry_is_created_in_its_own_target
    resource = prefetched(name: 'cy', number: '4', target: '/other')
    refute_predicate resource.provider, :exists?
    resource.provider.create
    resource.flush
    assert_equal "cy 4\n", lines('/other')
    assert_equal ['/other'], @backups
  end

  def test_the_header_of_another_program_stays_on_top
    @provider.define_singleton_method(:native_header_regex) { /\A# mine\n/ }
    prefetched(name: 'bob', number: '3').tap { |resource| resource.property(:number).sync }.flush
    assert_equal "# mine\n#{@provider.header}ann 1 first of all\nbob 3\n", @files['/table']
  end

  def test_text_may_be_kept_in_memory
    @provider.filetype = :ram
    prefetched(name: 'cy', number: '4').tap { |resource| resource.provider.create }.flush
    assert_equal "cy 4\n", Puppet::Util::FileType.filetype(:ram).new('/table').read
  end

  def test_a_record_need_not_be_a_hash
    record = Struct.new(:name, :record_type, :on_disk, :target, :ensure).new('ann', :parsed)
    @provider.define_singleton_method(:parse) { |_text| [record] }
    assert_equal ['/table'], @provider.prefetch_target('/table').map(&:target)
  end

  def test_an_entry_is_removed
    resource = prefetched(name: 'ann', ensure: :absent)
    resource.provider.destroy
    resource.flush
    assert_equal "# mine\nbob 2\n", lines('/table')
  end

  def test_an_entry_without_a_needed_field_is_not_written
    resource = prefetched(name: 'cy', note: 'no number')
    resource.provider.create
    assert_fails(ArgumentError, 'without its number') { resource.flush }
    refute_includes @files['/table'], 'cy'
  end

  def test_a_line_that_is_not_understood_fails_the_prefetch
    @provider.record_line :parsed, fields: %w[name number], match: /\A(\w+) (\d+)\z/
    assert_fails(Puppet::Error, '/table: line 2 is not understood') { prefetched(name: 'bob') }
  end
end
