# frozen_string_literal: true

module Puppet
  class Type
    # The attributes of `file` that modules take as parents for their own.
    class File < Type
      class Owner < Property; end
      class Group < Property; end
      class Mode < Property; end
    end
  end
end
