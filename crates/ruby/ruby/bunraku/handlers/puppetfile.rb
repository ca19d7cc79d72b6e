# frozen_string_literal: true

module Bunraku
  module Handlers
    # Runs a Puppetfile that is more than a list, and gives the list that it makes.
    module Puppetfile
      # What the file's code runs in.
      class Declarations
        def initialize(calls)
          @calls = calls
        end

        %w[forge moduledir mod].each do |call|
          define_method(call) do |*arguments|
            options = arguments.last.is_a?(Hash) ? arguments.pop.transform_keys(&:to_s) : {}
            @calls << [[call, caller_locations(1, 1).first.lineno], arguments, options]
            nil
          end
        end

        # librarian-puppet has it, and r10k passes over it.
        def exclusion(_name); end
      end

      def self.run(path, text)
        [].tap { |calls| Declarations.new(calls).instance_eval(text, path) }
      end
    end
  end
end
