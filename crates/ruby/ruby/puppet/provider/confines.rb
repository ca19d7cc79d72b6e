# frozen_string_literal: true

module Puppet
  class Provider
    # Where a provider can work, and where it is the default. An object of its own, as modules name their methods freely.
    class Confines
      attr_reader :confines, :defaults, :exceptions

      def initialize
        @confines = []
        @defaults = []
        @exceptions = []
      end

      # Why it cannot work. This is asked anew each time, since a run may install what is missing.
      def obstacle
        confines.each do |tests|
          tests.except(:for_binary).each do |kind, values|
            reason = unmet(kind, values.is_a?(Array) ? values : [values], tests[:for_binary])
            return reason if reason
          end
        end
        nil
      end

      def default_match
        holds = ->(facts) { facts.all? { |name, values| name.to_s == 'feature' ? unmet(name, Array(values), false).nil? : fact?(name, values) } }
        defaults.find(&holds) unless exceptions.any?(&holds)
      end

      private

      def truth(value) = value.respond_to?(:call) ? value.call : value

      def unmet(kind, values, is_program)
        case kind.to_s
        when 'exists' then missing_file(values, is_program)
        when 'feature' then values.find { |name| !Puppet.features.public_send(:"#{name}?") }&.then { |name| "the feature #{name} is missing" }
        when 'true', 'false' then 'a condition of its own does not hold' unless values.all? { |value| (truth(value) ? 'true' : 'false') == kind.to_s }
        when 'any' then 'none of its conditions holds' unless values.any?
        else "#{kind} is not #{values.join(' or ')}" unless fact?(kind, values)
        end
      end

      def missing_file(paths, is_program)
        missing = paths.reject { |path| path && (is_program ? Util.which(path) : File.exist?(path)) }
        "#{missing.first || 'a file'} is missing" unless missing.empty?
      end

      def fact?(name, values)
        found = Facter.value(name).to_s.downcase
        !found.empty? && Array(values).any? { |value| value.is_a?(Regexp) ? value.match?(found) : value.to_s.downcase == found }
      end
    end
  end
end
