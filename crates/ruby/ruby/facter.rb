# frozen_string_literal: true

require 'facter/core/execution'
require 'facter/util/fact'
require 'facter/util/file_helper'

# Bunraku's own implementation of the interfaces of custom facts. All other facts come from Bunraku.
module Facter
  VERSION = FACTERVERSION = '4.10.0'
  # What a custom fact must weigh to win over an external one. Over a core fact, any weight wins.
  EXTERNAL_WEIGHT = 10_000

  # A fact that is not defined in Ruby.
  Resolved = Struct.new(:name, :value)

  @facts = {}
  @rivalled = {}
  @external_names = []

  class << self
    attr_writer :external_names

    def version
      VERSION
    end

    def custom_names
      @facts.keys
    end

    def add(name, options = {}, &block)
      fact = define_fact(name)
      fact.add(options, &block)
      fact
    end

    def define_fact(name, _options = {}, &block)
      fact = @facts[name.to_s.downcase] ||= Util::Fact.new(name)
      fact.instance_eval(&block) if block
      fact
    end

    def value(query)
      name, *path = custom?(query) ? query.to_s : query.to_s.split('.')
      own = custom_value(name.to_s.downcase)
      own.nil? ? core_value(query) : path.reduce(own) { |whole, part| part_of(whole, part) }
    end

    def core_value(query)
      Bunraku::Link.ask('fact', query.to_s)
    end

    # Nil unless a custom fact of this name has a value that counts.
    def custom_value(name)
      fact = @facts[name]
      return unless fact

      value = fact.value
      rival_weight = @external_names.include?(name) ? EXTERNAL_WEIGHT : 0
      value if !value.nil? && (fact.weight > rival_weight || !rivalled?(name))
    end

    # A fact without a value exists all the same, and a provider may ask after a run has given it one.
    def fact(name)
      found = value(name)
      load_file_of(name) if found.nil? && !custom?(name)
      found = value(name) if found.nil?
      Resolved.new(name.to_s, found) if !found.nil? || custom?(name)
    end
    alias [] fact

    def list
      (Bunraku::Link.ask('fact.names') | custom_names).sort
    end

    # A fact that asks for all of them is not among them itself.
    def to_hash
      list.reject { |name| @facts[name]&.resolving? }.to_h { |name| [name, value(name)] }.compact
    end

    def each(&block)
      to_hash.each(&block)
      self
    end

    def flush
      @facts.each_value(&:flush)
    end
    alias clear flush
    alias reset flush
    def loadfacts
      nil
    end

    def trace?
      false
    end

    def sequential?
      true
    end

    def http_debug?
      false
    end

    def debugging?
      false
    end

    def debug(message)
      Puppet.debug(message)
    end

    def warn(message)
      Puppet.warning(message)
    end

    def warnonce(message)
      Puppet.warn_once('facter', message, message)
    end

    def debugonce(message)
      Puppet.debug_once(message)
    end

    def log_exception(error, message = :default)
      Puppet.log_exception(error, message || :default)
    end

    private

    # Only while the facts are gathered does Bunraku not count this one among the others.
    def rivalled?(name)
      @rivalled.fetch(name) { @rivalled[name] = !core_value(name).nil? }
    end

    def custom?(name)
      @facts.key?(name.to_s.downcase)
    end

    def load_file_of(name)
      file = Bunraku::Loader.plugin_file("facter/#{name}") if name.match?(/\A\w+\z/)
      load(file) if file
    end

    def part_of(whole, part)
      case whole
      when Hash then whole[part]
      when Array then whole[part.to_i] if part.match?(/\A\d+\z/)
      end
    end
  end
end
