# frozen_string_literal: true

require_relative 'helper'
require 'bunraku/lent'

# Values on their way to and from Bunraku.
class WireTest < HostTest
  Wire = Bunraku::Wire
  Sensitive = Puppet::Pops::Types::PSensitiveType::Sensitive

  # A message that holds one rich value, as Bunraku writes it: Marshal's form for a class with `_load`.
  def message_with(description)
    placeholder = Marshal.dump('HERE'.b)[2..]
    name = Marshal.dump(:'Bunraku::Wire::Rich')[2..]
    bytes = Marshal.dump(Marshal.dump(description))[3..]
    Marshal.dump(['ok', 'HERE'.b]).sub(placeholder) { "u#{name}#{bytes}".b }
  end

  def test_plain_data_is_written_as_it_is
    value = { 'a' => [1, 2.5, nil, true, :b, 'é'] }
    assert_equal Marshal.dump(value), Wire.dump(value)
  end

  def test_what_marshal_would_write_with_extras_is_not_plain
    tagged = +'text'
    tagged.instance_variable_set(:@tag, 1)
    [tagged, Class.new(String).new, Hash.new(0), Hash.new { 1 }, 'a'.encode('UTF-16LE'), [Object.new]].each do |value|
      refute Wire.plain?(value), value.inspect
    end
  end

  def test_methods_of_one_object_are_dropped
    text = +'a'
    text.define_singleton_method(:shout) { upcase }
    assert_equal ['a'], Marshal.load(Wire.dump([text]))
  end

  def test_extras_are_dropped_and_text_becomes_utf8
    counts = Hash.new(0).merge!('é'.encode('ISO-8859-1') => 1)
    written = Marshal.load(Wire.dump(counts))
    assert_equal({ 'é'.b => 1 }, written)
    assert_nil written.default
  end

  def test_what_was_shared_stays_shared
    shared = [1]
    first, second, = Marshal.load(Wire.dump([shared, shared, /a/]))
    assert_same first, second
  end

  def test_an_integer_has_any_size
    assert_equal [2**70], Marshal.load(Wire.dump([2**70]))
  end

  def test_a_value_that_holds_itself_is_refused
    loop = []
    loop << loop
    assert_fails(ArgumentError, 'holds itself') { Wire.dump(loop) }
  end

  def test_a_message_holds_plain_and_rich_values
    assert_equal ['ok', [[1]], nil], Wire.load(Marshal.dump(['ok', [1]])).to_a
    assert_equal ['ok', [Sensitive.new('a')], nil], Wire.load(message_with(%w[sensitive a])).to_a
  end

  def test_a_rich_value_that_cannot_be_built_is_the_fault_of_its_message_alone
    assert_match(/not a semantic version/, Wire.load(message_with(%w[text SemVer one])).fault.message)
    assert_nil Wire.load(Marshal.dump(['ok', 1])).fault
  end

  def test_an_unknown_object_stays_in_ruby_under_a_number
    require 'bunraku/rich_values'
    object = Object.new
    kind, number, class_name = Bunraku::RichValues.describe(object)
    assert_equal %w[ruby Object], [kind, class_name]
    assert_same object, Bunraku::RichValues.build('ruby', number)
  end

  def lent(number, value)
    Bunraku::Lent.take(value, number => value)
  end

  def test_loans_are_reported_only_once_one_has_changed
    reports = []
    answer('mutated') do |changes|
      reports << changes.map { |reference, object| [reference.marshal_dump, object] }
      copies = changes.map(&:last)
      [copies, copies.each_with_index.to_h { |copy, number| [number, copy] }]
    end
    Bunraku::Lent.during { lent(1, [:kept]) }
    Bunraku::Lent.during do
      lent(2, []) << 'first'
      lent(2, []) << 'second'
    end
    assert_equal [[[['lent', 2], %w[first second]]]], reports
  end
end
