# frozen_string_literal: true

module Puppet
  module Pops
    # Errors with a code, whose text is made from named values.
    module Issues
      # Its block gives the text, and has a method for each value.
      Issue = Struct.new(:issue_code, :arg_names, :text) do
        def format(values = {})
          Struct.new(:issue_code, *arg_names).new(issue_code, *values.values_at(*arg_names)).instance_eval(&text)
        end
      end

      def self.issue(code, *names, &text)
        Issue.new(code, names, text)
      end

      TASK_OPERATION_NOT_SUPPORTED_WHEN_COMPILING = issue(:TASK_OPERATION_NOT_SUPPORTED_WHEN_COMPILING, :operation) do
        "#{operation} can be used only in a plan"
      end
    end
  end
end
