# frozen_string_literal: true

module Puppet
  # Report processors. Each is a module with a `process` method, which extends the report.
  module Reports
    @known = {}

    class << self
      def register_report(name, _options = {}, &block)
        processor = @known[name.to_sym] = ::Module.new
        processor.define_singleton_method(:desc) { |_text| nil }
        processor.module_eval(&block)
      end

      def report(name)
        load_processor(name) unless @known.key?(name.to_sym)
        @known[name.to_sym]
      end

      private

      # Packages put some beside Ruby's own libraries. Puppet's own are not for us to load.
      def load_processor(name)
        return unless name.match?(/\A\w+\z/)

        feature = "puppet/reports/#{name}"
        on_path = $LOAD_PATH.map { |folder| "#{folder}/#{feature}.rb" }.find { |file| File.file?(file) }
        file = Bunraku::Loader.plugin_file(feature) || on_path
        require file if file
      end
    end
  end
end
