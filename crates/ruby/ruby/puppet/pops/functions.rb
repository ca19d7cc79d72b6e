# frozen_string_literal: true

module Puppet
  module Pops
    # The older home of the parent of every function.
    module Functions
      Function = Puppet::Functions::Function
    end
  end
end
