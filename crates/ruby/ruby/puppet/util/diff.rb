# frozen_string_literal: true

module Puppet
  module Util
    # The differences between two files, as text.
    module Diff
      module_function

      def diff(old, new)
        Execution.execute(['diff', '-u', '--', old, new], failonfail: false, combine: false)
      end
    end
  end
end
