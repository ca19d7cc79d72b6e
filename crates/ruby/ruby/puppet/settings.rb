# frozen_string_literal: true

module Puppet
  # `Puppet[:name]`. A value that a plugin sets holds only in Ruby.
  class Settings
    include Enumerable

    SYMBOLIC = %i[strict].freeze
    autoload :SECTIONS, 'puppet/settings/sections'

    Setting = Struct.new(:name, :value) do
      def section
        SECTIONS.keys.find { |section| SECTIONS[section].include?(name) } || :main
      end

      # Bunraku has none of the settings that Puppet has deprecated.
      def deprecated?
        false
      end
    end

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
    # Only a few of the sections can be in puppet.conf.
    def values(_environment, section)
      Settings.new(%i[agent server user].include?(section&.to_sym) ? section : :main)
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
      [:main, *SECTIONS.keys].each(&block)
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
