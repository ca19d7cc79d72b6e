# frozen_string_literal: true

module Puppet
  # `Puppet[:name]`. A value that a plugin sets holds only in Ruby.
  class Settings
    SYMBOLIC = %i[strict].freeze

    RunMode = Struct.new(:text) do
      def name = text.to_sym
      %i[server agent user].each { |mode| define_method(:"#{mode}?") { name == mode } }
      alias_method :master?, :server?
    end

    def initialize
      @values = {}
    end

    def [](name)
      @values.fetch(name.to_sym) do |key|
        value = Bunraku::Link.ask('setting', key.to_s)
        @values[key] = SYMBOLIC.include?(key) ? value&.to_sym : value
      end
    end

    def []=(name, value)
      @values[name.to_sym] = value
    end

    def value(name, *) = self[name]
    alias interpolate value

    # Only the running command's section is known.
    def values(_environment, _section) = self
    def include?(name) = !self[name].nil?
    alias valid? include?
    def use(*) = nil
  end
end
