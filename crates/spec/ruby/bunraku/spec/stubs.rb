# frozen_string_literal: true

module Bunraku
  module Spec
    # What an example has put in the place of real code.
    module Stubs
      @functions = []

      class << self
        # The names of the legacy functions that a spec has defined.
        attr_reader :functions

        # Whether any method is stubbed. Native twins would not see that, so the Ruby must run then.
        def in_use?
          of_rspec? || of_mocha? || (defined?(Timecop) && Timecop.top_stack_item ? true : false)
        end

        private

        def of_rspec?
          space = RSpec::Mocks.space if defined?(RSpec::Mocks::Space)
          return false unless space.respond_to?(:proxies)
          return true unless space.any_instance_recorders.empty?

          space.proxies.any? { |_, proxy| !proxy.object.equal?(Puppet.features) }
        end

        def of_mocha?
          defined?(Mocha::Mockery) && Mocha::Mockery.instance.stubba&.stubba_methods&.any? ? true : false
        end
      end
    end
  end
end
