# frozen_string_literal: true

require 'puppet/provider/confines'

module Puppet
  # For a provider, or anything else, that works only on some machines.
  module Confiner
    # Confines and defaults are not inherited.
    def confine_collection
      @confine_collection ||= Provider::Confines.new
    end

    def confine(tests)
      confine_collection.confines << tests
    end

    def suitable?(*)
      confine_collection.obstacle.nil?
    end
  end
end
