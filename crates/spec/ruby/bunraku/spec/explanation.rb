# frozen_string_literal: true

module Bunraku
  module Spec
    # What a failure says beyond the expectation: the nearest resource, a diff, and the line of the manifest.
    module Explanation
      LISTED = 20
      SHOWN_LINES = 30

      class << self
        def of_missing(catalog, type, title)
          keys = catalog.resource_keys
          titles = keys.filter_map { |own_type, own_title| own_title if own_type == type }
          other_type, = keys.find { |_, own_title| own_title.to_s.casecmp?(title) }
          return ["  it has no #{type} at all#{", but #{other_type}[#{title}]" if other_type}"] if titles.empty?

          nearest = catalog.resource(type, nearest(title, titles))
          ["  the nearest is #{nearest}", *of_place(nearest)]
        end

        def of_parameter(parameter, values)
          name, expected, is_wanted = *parameter
          actual = values[name]
          heading = "with #{parameter}, but it is"
          return "#{heading} not set#{suggestion(name, values.keys)}" if actual.nil?
          return "#{heading} #{shown(actual, expected)}" unless actual.is_a?(String) && actual.include?("\n")
          return "#{heading} different#{diff(expected, actual)}" if is_wanted && expected.is_a?(String)

          "#{heading}:\n#{excerpt(actual, expected)}"
        end

        def of_relationship(catalog, kind, other)
          reason = catalog.by_any_name(other.to_s) ? 'no relationship says so' : 'the catalogue has no such resource'
          "#{kind.to_s.tr('_', ' ')} #{other}, but #{reason}"
        end

        # Where a resource is declared, with that line. Nothing if the spec declares it.
        def of_place(resource)
          return [] unless resource.file && FileTest.readable?(resource.file)

          file = File.realpath(resource.file)
          line = File.foreach(file, encoding: 'UTF-8').first(resource.line).last.to_s.scrub.strip
          ["  declared at #{file.delete_prefix("#{File.realpath('.')}/")}:#{resource.line}", "    #{line}"]
        end

        # It starts with a line break. Nothing unless both are texts or collections.
        def diff(expected, actual)
          return unless [String, Hash, Array].any? { |kind| expected.is_a?(kind) && actual.is_a?(kind) }

          text = RSpec::Expectations.differ.diff(actual, expected)
          " (- expected, + actual):#{text.chomp}" unless text.strip.empty?
        end

        def listing(names)
          more = names.size - LISTED
          [*names.first(LISTED), *("and #{more} more" if more.positive?)].map { |name| "  #{name}" }
        end

        private

        def nearest(wanted, candidates)
          require 'did_you_mean/levenshtein'
          candidates.min_by { |candidate| DidYouMean::Levenshtein.distance(wanted[0, 200], candidate.to_s[0, 200]) }
        end

        def suggestion(name, names)
          near = nearest(name.to_s, names)
          "; did you mean #{near}?" if near && DidYouMean::Levenshtein.distance(name.to_s, near.to_s) <= 2
        end

        # A secret is never shown.
        def shown(actual, expected)
          return actual.inspect unless actual.is_a?(Puppet::Pops::Types::PSensitiveType::Sensitive)

          expected.is_a?(RSpec::Puppet::Sensitive) ? 'another Sensitive value' : 'Sensitive; expect sensitive(…)'
        end

        # The lines around the one that a pattern matches, or has most words in common with.
        def excerpt(text, expected)
          lines = text.scrub.lines(chomp: true)
          best = expected.is_a?(Regexp) ? best_line(lines, expected) : nil
          first = lines.size > SHOWN_LINES && best ? [best - 5, 0].max : 0
          shown = lines.each_with_index.drop(first).first(first.zero? ? SHOWN_LINES : 11)
          rows = shown.map { |line, index| format('%s %4d | %s', index == best ? '>' : ' ', index + 1, line) }
          [*rows, *("       of #{lines.size} lines" if shown.size < lines.size)].join("\n")
        end

        def best_line(lines, pattern)
          words = pattern.source.gsub(/\\./, ' ').scan(/\w+/)
          scores = lines.map { |line| words.sum { |word| line.include?(word) ? word.size : 0 } }
          lines.index { |line| pattern.match?(line) } || (scores.index(scores.max) if scores.max.to_i.positive?)
        end
      end
    end
  end
end
