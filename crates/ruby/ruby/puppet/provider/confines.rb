# frozen_string_literal: true

module Puppet
  class Provider
    # Where a provider is suitable, and where it is the default. This is an object of its own, so that its methods
    # cannot clash with those of a module's provider.
    class Confines
      attr_reader :confines, :defaults, :exceptions

      def initialize
        @confines = []
        @defaults = []
        @exceptions = []
        @held = {}.compare_by_identity
      end

      # Why it is not suitable, or nil. This is asked anew each time, since a run may install what is missing.
      def obstacle
        confines.each do |tests|
          tests.each do |kind, values|
            next if kind == :for_binary

            reason = unmet(kind, values.is_a?(Array) ? values : [values], tests[:for_binary])
            return reason if reason
          end
        end
        nil
      end

      # The `defaultfor` that holds here, unless a `notdefaultfor` does.
      def default_match
        defaults.find { |facts| hold?(facts) } if exceptions.none? { |facts| hold?(facts) }
      end

      private

      def hold?(facts)
        facts.all? { |name, values| name.to_s == 'feature' ? missing_feature(Array(values)).nil? : fact?(name, values) }
      end

      # Code that has once given the wanted answer is not run again.
      def truth?(value, wanted)
        return !value == (wanted == 'false') unless value.respond_to?(:call)

        @held[value] ||= truth?(value.call ? true : false, wanted)
      end

      def unmet(kind, values, is_program)
        case kind.to_s
        when 'exists' then missing_file(values, is_program)
        when 'feature' then missing_feature(values)
        when 'true', 'false'
          'a condition of its own does not hold' unless values.all? { |value| truth?(value, kind.to_s) }
        when 'any' then 'none of its conditions holds' unless values.any?
        else "#{kind} is not #{values.join(' or ')}" unless variable?(kind, values)
        end
      end

      # The name is that of a setting, or else of a fact.
      def variable?(name, values)
        found = Puppet.settings.include?(name) ? Puppet[name] : Facter.value(name)
        values.any? { |value| value.to_s.casecmp?(found.to_s) }
      end

      def missing_feature(names)
        missing = names.find { |name| !Puppet.features.public_send(:"#{name}?") }
        "the feature #{missing} is missing" if missing
      end

      def missing_file(paths, is_program)
        missing = paths.reject { |path| path && (is_program ? Util.which(path) : File.exist?(path)) }
        "#{missing.first || 'a file'} is missing" unless missing.empty?
      end

      def fact?(name, values)
        found = Facter.value(name).to_s.downcase
        return false if found.empty?

        Array(values).any? { |value| value.is_a?(Regexp) ? value.match?(found) : value.to_s.downcase == found }
      end
    end
  end
end
