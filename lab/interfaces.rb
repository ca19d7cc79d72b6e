# frozen_string_literal: true

# Lists, inside a lab machine, the parts of the real Puppet and Facter that plugins may use.
#
#   ruby interfaces.rb MODULE...
#
# A part is listed if its source marks it `@api public`, or if the Ruby of one of the modules names it. Each line is
# `require FEATURE`, a constant, `Constant.method` or `Constant#method`.

require 'facter'
require 'puppet'
require 'ripper'

ROOTS = /\A(Puppet|Facter|SemanticPuppet)\b/.freeze
SOURCES = File.dirname(Puppet.method(:version).source_location.first, 2)

# Plugins call the methods of these on objects, so only a method's name can be seen in their source.
RECEIVERS = %w[
  Puppet::Type Puppet::Provider Puppet::Provider::Package Puppet::Provider::ParsedFile Puppet::Parameter
  Puppet::Property Puppet::Resource Puppet::Resource::Catalog Puppet::Parser::Scope Puppet::Settings Puppet::Module
  Puppet::Node::Environment Facter::Util::Fact Facter::Util::Resolution
].freeze

# What the Ruby of modules names.
class Usage
  attr_reader :features, :constants, :calls, :words, :definitions

  def initialize(files)
    @features, @constants, @calls, @words, @definitions = Array.new(5) { Set.new }
    files.each { |file| walk(Ripper.sexp(File.read(file).scrub)) }
  end

  private

  def walk(node)
    return unless node.is_a?(Array)

    case node
    in [:const_path_ref | :var_ref | :top_const_ref, *] then @constants << path(node)
    in [:call | :command_call, receiver, _, [:@ident, name, _], *] then note_call(path(receiver), name)
    in [:fcall | :vcall | :command, [:@ident, name, _], *rest] then note_word(name, rest.flatten)
    in [:def, [_, name, _], *] then @definitions << name
    else nil
    end
    node.each { |child| walk(child) }
  end

  def note_call(receiver, name)
    receiver ? @calls << [receiver, name] : @words << name
  end

  def note_word(name, arguments)
    @words << name
    @features << arguments.grep(%r{\A(puppet|facter|semantic_puppet)(/[\w/]+)?\z}).first if name == 'require'
  end

  def path(node)
    case node
    in [:var_ref | :top_const_ref, [:@const, name, _]] then name
    in [:const_path_ref, outer, [:@const, name, _]] then path(outer)&.+("::#{name}")
    else nil
    end
  end
end

def loads?(feature)
  return false unless File.file?("#{SOURCES}/#{feature}.rb")

  require feature
  true
rescue LoadError, StandardError
  false
end

# Nothing if the real ones lack it, as they lack what a module defines for itself.
def find(path)
  path.split('::').reduce(Object) do |outer, name|
    outer.const_get(name, outer != Object && !Object.const_defined?(name))
  end
rescue NameError, LoadError, TypeError
  nil
end

def theirs?(method)
  method.source_location&.first.to_s.match?(%r{/(puppet|facter|semantic_puppet)[/.]})
end

# Whether the comment above the method says so.
def marked_public?(method)
  file, number = method.source_location
  return false unless file&.start_with?(SOURCES)

  lines = (SOURCE_LINES[file] ||= File.readlines(file)).take(number - 1)
  lines.reverse.take_while { |line| line.match?(/\A\s*#/) }.any?(/@api public/)
end

def methods_of(owner, name, inherited)
  instance = owner.public_instance_methods(inherited).map { |each| ["#{name}##{each}", owner.instance_method(each)] }
  instance + owner.singleton_methods(inherited).map { |each| ["#{name}.#{each}", owner.method(each)] }
end

SOURCE_LINES = {} # rubocop:disable Style/MutableConstant
Puppet.initialize_settings(['--confdir=/tmp/etc', '--vardir=/tmp/var'])
usage = Usage.new(ARGV.flat_map { |folder| Dir["#{folder}/lib/**/*.rb"] })
listed = usage.features.compact.select { |feature| loads?(feature) }.map { |feature| "require #{feature}" }
listed += usage.constants.grep(ROOTS).reject { |path| find(path).nil? }
usage.calls.each do |path, name|
  owner = find(path) if path.match?(ROOTS)
  listed << "#{path}.#{name}" if owner.is_a?(Module) && owner.respond_to?(name) && theirs?(owner.method(name))
end
called = usage.words - usage.definitions
RECEIVERS.each do |path|
  own = methods_of(find(path), path, true).select { |_, method| theirs?(method) && called.include?(method.name.to_s) }
  listed += own.map(&:first)
end
ObjectSpace.each_object(Module) do |owner|
  name = Module.instance_method(:name).bind_call(owner)
  next unless name&.match?(ROOTS)

  listed += methods_of(owner, name, false).select { |_, method| marked_public?(method) }.map(&:first)
end
puts listed.uniq.sort
