# frozen_string_literal: true

module Bunraku
  module Handlers
    # Runs a module's report processor.
    module Reports
      def self.check(name)
        return if Puppet::Reports.report(name)

        raise Puppet::Error, 'no module has such a processor, nor has Ruby on its own path'
      end

      def self.process(name, data, yaml)
        check(name)
        Puppet::Transaction::Report.new(data, yaml).extend(Puppet::Reports.report(name)).process
        nil
      end
    end
  end
end
