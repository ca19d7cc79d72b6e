# frozen_string_literal: true

module Bunraku
  # Stands for an attribute whose `Deferred` call has not been made. Another resource may ask for it early.
  class DeferredValue
    def initialize(catalog, place, name)
      @catalog = catalog
      @place = place
      @name = name
    end

    def resolve
      value = Link.ask('catalog.resolve', @place, @name)
      return value unless value.respond_to?(:unwrap)

      @catalog.has_revealed_secret = true
      value.unwrap
    end

    def to_s
      "the deferred #{@name}"
    end
    alias inspect to_s
  end
end
