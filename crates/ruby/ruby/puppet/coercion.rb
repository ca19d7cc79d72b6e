# frozen_string_literal: true

module Puppet
  # The spellings of true and false.
  module Coercion
    WORDS = { 'true' => true, 'yes' => true, 'false' => false, 'no' => false }.freeze

    def self.boolean(value)
      WORDS.fetch(value.to_s.downcase) { raise Error, "#{value.inspect} is neither true nor false" }
    end

    def self.boolean_values
      WORDS.keys
    end
  end
end
