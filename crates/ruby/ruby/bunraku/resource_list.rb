# frozen_string_literal: true

require 'bunraku/type_guard'

module Bunraku
  # What `catalog.resources` gives. Many types search it once for each of their resources, in quadratic time. A block
  # that has a TypeGuard is spared the resources which it would pass by, and the result is the same.
  class ResourceList < Array
    %i[select filter find_all filter_map find detect any?].each do |search|
      define_method(search) do |*arguments, &block|
        guard = TypeGuard.of(block) if arguments.empty?
        return super(*arguments, &block) unless guard

        guard.passing(self).first.public_send(search, &block)
      end
    end

    %i[map collect].each do |mapping|
      define_method(mapping) do |&block|
        guard = TypeGuard.of(block)
        return super(&block) unless guard

        passing, places = guard.passing(self)
        results = Array.new(size, guard.otherwise)
        passing.map(&block).each_with_index { |result, index| results[places[index]] = result }
        results
      end
    end

    def each(&block)
      guard = TypeGuard.of(block)
      return super unless guard

      guard.passing(self).first.each(&block)
      self
    end
  end
end
