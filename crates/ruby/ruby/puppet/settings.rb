# frozen_string_literal: true

module Puppet
  # `Puppet[:name]`. A value that a plugin sets holds only in Ruby.
  class Settings
    include Enumerable

    SYMBOLIC = %i[strict].freeze
    SECTIONS = %i[main agent server user].freeze

    Setting = Struct.new(:name, :value)

    RunMode = Struct.new(:text) do
      def name
        text.to_sym
      end
      %i[server agent user].each { |mode| define_method(:"#{mode}?") { name == mode } }
      alias_method :master?, :server?
    end

    # Without a section, it is that of the running command.
    def initialize(section = nil)
      @section = section
      @values = {}
    end

    def [](name)
      @values.fetch(name.to_sym) do |key|
        value = Bunraku::Link.ask('setting', key.to_s, *@section&.to_s)
        @values[key] = SYMBOLIC.include?(key) ? value&.to_sym : value
      end
    end

    def []=(name, value)
      @values[name.to_sym] = value
    end

    def value(name, *)
      self[name]
    end
    alias interpolate value
    alias lookup value
    alias print value
    def values(_environment, section)
      Settings.new(section)
    end

    def names
      @names ||= Bunraku::Link.ask('setting.names').map(&:to_sym)
    end

    def setting(name)
      (Setting.new(name.to_sym, self[name]) if include?(name))
    end

    def each
      names.each { |name| yield name, setting(name) }
    end

    def each_key(&block)
      names.each(&block)
    end

    def eachsection(&block)
      SECTIONS.each(&block)
    end

    def set_by_cli?(name)
      Bunraku::Link.ask('setting.flags').include?(name.to_s)
    end

    def global_defaults_initialized?
      true
    end

    def app_defaults_initialized?
      true
    end

    def include?(name)
      names.include?(name.to_sym)
    end
    alias valid? include?
    def use(*)
      nil
    end
  end
end
