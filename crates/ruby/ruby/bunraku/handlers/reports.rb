# frozen_string_literal: true

module Bunraku
  module Handlers
    # Runs a module's report processor.
    module Reports
      def self.process(name, data, yaml)
        processor = Puppet::Reports.report(name)
        raise Puppet::Error, 'no module has such a processor, nor has Ruby on its own path' unless processor

        Puppet::Transaction::Report.new(data, yaml).extend(processor).process
        nil
      end
    end
  end
end
