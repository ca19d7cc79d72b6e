# frozen_string_literal: true

module Bunraku
  module Spec
    # Which resources of the module's catalogs some example has looked at. Specs know it as RSpec::Puppet::Coverage.
    class Coverage
      class << self
        attr_writer :instance

        def instance
          @instance ||= new
        end

        %i[add cover! report! filters filters_regex add_filter add_filter_regex results].each do |name|
          define_method(name) { |*arguments| instance.public_send(name, *arguments) }
        end
      end

      attr_accessor :filters, :filters_regex

      # Set in a fork, which sees only some of the examples.
      attr_writer :partial

      def initialize
        @touched = {}
        @filters = ['Stage[main]', 'Class[Settings]', 'Class[main]', 'Node[default]']
        @filters_regex = []
      end

      def add(resource)
        @touched[resource.to_s] ||= false
      end

      def add_all(references)
        references.each { |reference| add(reference) }
      end

      def cover!(resource)
        reference = resource.to_s
        @touched[reference] = true if @touched.key?(reference)
      end

      def add_filter(type, title)
        type = Puppet::Resource.capitalize(type)
        reference = "#{type}[#{type == 'Class' ? Puppet::Resource.capitalize(title) : title}]"
        filters << reference unless filters.include?(reference)
      end

      # The pattern is for the title.
      def add_filter_regex(type, pattern)
        raise ArgumentError, "add_filter_regex needs a Regexp, not #{pattern.inspect}" unless pattern.is_a?(Regexp)

        filters_regex << [Puppet::Resource.capitalize(type), pattern]
      end

      def filtered?(resource)
        reference = resource.to_s
        type, _, title = reference.chop.partition('[')
        filters.include?(reference) || filters_regex.any? do |own, pattern|
          pattern ? own == type && pattern.match?(title) : own.match?(reference)
        end
      end

      # For `merge`, in the process that this one is a fork of.
      def state
        { touched: @touched, filters: filters, filters_regex: filters_regex }
      end

      def merge(state)
        @touched.merge!(state[:touched]) { |_, own, other| own || other }
        self.filters |= state[:filters]
        self.filters_regex |= state[:filters_regex]
      end

      def results
        raise 'coverage is whole only in after(:suite) or at_exit; ask for it there, or run with -j 1' if @partial

        counted = @touched.reject { |reference, _| filtered?(reference) }
        untouched = counted.reject { |_, is_touched| is_touched }.keys
        touched = counted.size - untouched.size
        report = {
          total: counted.size, touched: touched, untouched: untouched.size,
          coverage: format('%5.2f', counted.empty? ? 100 : touched * 100.0 / counted.size),
          resources: counted.transform_values { |is_touched| { touched: is_touched } }
        }
        report.merge(text: text_of(report, untouched))
      end

      # Prints the results, and adds an example that fails below this percentage.
      def report!(wanted = nil)
        report = results
        wanted ||= 0
        raise ArgumentError, "coverage must be from 0 to 100, not #{wanted.inspect}" unless (0..100).cover?(wanted)

        judge(wanted, report[:coverage].to_f)
        puts "\n\nCoverage Report:\n\n#{report[:text]}"
      end

      private

      # Programs that collect coverage read these lines.
      def text_of(report, untouched)
        lines = ["Total resources:   #{report[:total]}", "Touched resources: #{report[:touched]}",
                 "Resource coverage: #{report[:coverage]}%"]
        lines.push('', 'Untouched resources:', *untouched.sort.map { |name| "  #{name}" }) if untouched.any?
        lines.join("\n")
      end

      def judge(wanted, reached)
        group = RSpec.describe('Code coverage')
        group.example("must cover at least #{wanted}% of resources") { expect(reached).to be >= wanted }
        RSpec.world.non_example_failure = true if group.run(RSpec.configuration.reporter) == false
      end
    end
  end
end
