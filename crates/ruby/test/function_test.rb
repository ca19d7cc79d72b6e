# frozen_string_literal: true

require_relative 'helper'

# The modern and the legacy function API.
class FunctionTest < HostTest
  Legacy = Puppet::Parser::Functions

  def signatures(function)
    function.dispatches.map { |dispatch| dispatch.to_h['signature'] }
  end

  def test_a_dispatch_becomes_a_signature_of_the_language
    function = Puppet::Functions.create_function(:sample) do
      dispatch :run do
        param 'String', :block
        optional_param 'Integer', :Count
        repeated_param 'Any', :'the-rest'
        optional_block_param 'Callable[1]', :code
      end
    end
    expected = '(String $_block, Integer $_Count = undef, Any *$the_rest, Optional[Callable[1]] $block)'
    assert_equal [expected], signatures(function)
  end

  def test_without_a_dispatch_the_namesake_gives_the_signature
    function = Puppet::Functions.create_function(:'a::pair') { define_method(:pair) { |one, two = 2| [one, two] } }
    assert_equal ['(Any $one, Any $two = undef)'], signatures(function)
    assert_fails(ArgumentError, 'neither a dispatch') { Puppet::Functions.create_function(:empty) { nil } }
  end

  def test_the_scope_is_put_among_the_arguments
    function = Puppet::Functions.create_function(:scoped, Puppet::Functions::InternalFunction) do
      dispatch :run do
        param 'Any', :first
        scope_param
        param 'Any', :last
      end
      define_method(:run) { |*arguments| arguments }
    end
    assert_equal [1, :scope, 2], function.new.run_dispatch(0, :scope, [1, 2])
  end

  def test_a_legacy_function_has_its_arity_checked
    Legacy.newfunction(:two_or_more, type: :rvalue, arity: -3) { |arguments| arguments.join('+') }
    scope = Puppet::Parser::Scope.top
    assert_equal '1+2', scope.function_two_or_more([1, 2])
    assert_fails(ArgumentError, 'takes at least 2 arguments, but got 1') { scope.function_two_or_more([1]) }
  end

  def test_a_legacy_function_sees_undef_as_text_only_at_the_top
    assert_equal(['', [nil], '/a/'], [nil, [nil], /a/].map { |value| Legacy.from_language(value) })
  end

  def test_a_backend_reads_a_file_again_only_when_it_changes
    context = Puppet::LookupContext.new(nil, name, {}, nil)
    file = write('data', 'one')
    assert_equal 'ONE', context.cached_file_data(file, &:upcase)
    assert_equal 'ONE', context.cached_file_data(file, &:reverse)
    write('data', 'other')
    assert_equal 'rehto', context.cached_file_data(file, &:reverse)
  end
end
