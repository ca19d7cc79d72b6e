# frozen_string_literal: true

module Puppet
  module ResourceApi
    # How a provider logs, and says that something failed.
    class BaseContext
      attr_reader :type

      def initialize(type)
        @type = type
      end

      def failed?
        @failed == true
      end

      def reset_failed
        @failed = false
      end

      def feature_support?(feature)
        type.feature?(feature)
      end

      def log_exception(error, message: 'failed', **)
        err("#{message}: #{error.message}")
      end

      def processed(title, _was, _now)
        notice(title, 'processed')
      end

      def processing(titles, _was, _now, message: 'processing', &work)
        attempt(titles, message, &work)
      end

      def attribute_changed(title, attribute, was, now, message: nil)
        notice(title, message || "#{attribute} changed from #{was} to #{now}")
      end

      %i[debug info notice warning err].each do |level|
        define_method(level) { |*words| Bunraku::Link.log(level, words.flatten.join(': '), type.name) }
      end

      %i[creating updating deleting failing].each do |action|
        define_method(action) { |titles, message: action.to_s, &work| attempt(titles, message, &work) }
      end

      %i[created updated deleted].each do |action|
        define_method(action) { |titles, message: action.to_s| notice(titles, message) }
      end

      private

      def attempt(titles, action)
        debug(titles, action)
        yield
      rescue StandardError => e
        err(titles, "#{action} failed: #{e.message}")
        @failed = true
      end
    end
  end
end
