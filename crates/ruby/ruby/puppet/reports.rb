# frozen_string_literal: true

module Puppet
  # Report processors. Each is a module with a `process` method, which extends the report.
  module Reports
    @known = {}

    class << self
      def register_report(name, _options = {}, &)
        processor = @known[name.to_sym] = ::Module.new
        processor.define_singleton_method(:desc) { |_text| nil }
        processor.module_eval(&)
      end

      def report(name)
        Bunraku::Loader.require_plugin("puppet/reports/#{name}") unless @known.key?(name.to_sym)
        @known[name.to_sym]
      end
    end
  end
end
