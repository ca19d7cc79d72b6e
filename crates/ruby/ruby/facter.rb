# frozen_string_literal: true

# The facts of the run, for types and providers.
module Facter
  Fact = Struct.new(:name, :value)

  class << self
    def value(name) = Bunraku::Link.ask('fact', name.to_s)
    def fact(name) = value(name).then { |found| Fact.new(name.to_sym, found) unless found.nil? }
    alias [] fact
  end
end
