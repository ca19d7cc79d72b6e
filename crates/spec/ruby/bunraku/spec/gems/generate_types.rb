# frozen_string_literal: true

module Puppet
  module Generate
    module Models
      module Type
        # Specs make one to see that `puppet generate types` can describe their type.
        class Type
          def initialize(type)
            fields = type.title_patterns.to_a.flat_map { |_, captures| captures.to_a }
            raise Error, 'title patterns that use procs are not supported.' if fields.any? { |_, code| code }
          end
        end
      end
    end
  end
end
