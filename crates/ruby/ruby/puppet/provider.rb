# frozen_string_literal: true

module Puppet
  # The parent of every provider. The helpers of some types name it while they load.
  class Provider
    include Util
    include Util::Errors
    include Util::Logging
  end
end
