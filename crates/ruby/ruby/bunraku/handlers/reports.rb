# frozen_string_literal: true

module Bunraku
  module Handlers
    # Runs a module's report processor.
    module Reports
      def self.process(name, data, yaml)
        processor = Puppet::Reports.report(name) or raise Puppet::Error, 'its file does not register it'
        Puppet::Transaction::Report.new(data, yaml).extend(processor).process
        nil
      end
    end
  end
end
