# frozen_string_literal: true

module Bunraku
  # Tells Bunraku when a plugin redefines a method of Ruby's own. In Puppet that holds for every later template and
  # function, so from then on Bunraku must leave them to Ruby.
  module PatchWatch
    CLASSES = [
      Object, Kernel, Comparable, Enumerable, Enumerator, String, Symbol, Array, Hash, Range, Numeric, Integer, Float,
      NilClass, TrueClass, FalseClass, Regexp, MatchData
    ].freeze
    # Any new method may change what these write.
    LIBRARIES = /\A(#<Class:)?(JSON|Psych|Base64|Shellwords|ERB)\b/.freeze
    # Ruby and its libraries call these if they are there.
    HOOKS = %i[to_str to_ary to_hash to_int coerce encode_with method_missing].freeze
    # What only loads code or warns changes no value.
    HARMLESS = %i[require require_relative load autoload gem warn].freeze
    NOT_A_SOURCE = %r{\A(<internal:|\(eval|<bunraku>/bunraku/patch_watch)}.freeze
    LIBRARY_GEM = %r{/gems/(json|psych|base64|shellwords|erb)-\d}.freeze
    NAME_OF = ::Module.instance_method(:to_s)

    # Ruby calls these on the class that is changed, or on the module that changes it.
    module Hooks
      private

      def method_added(name)
        PatchWatch.note(self, name)
        super
      end

      def singleton_method_added(name)
        PatchWatch.note(singleton_class, name)
        super
      end

      %i[prepend_features append_features].each do |hook|
        define_method(hook) do |target|
          instance_methods(false).each { |name| PatchWatch.note(target, name) } if PatchWatch.watches?(target)
          super(target)
        end
      end
    end

    class << self
      def start
        @methods = {}.compare_by_identity
        CLASSES.each { |owner| @methods[owner] = owner.instance_methods + owner.private_instance_methods + HOOKS }
        @methods[File.singleton_class] = %i[basename dirname extname join exist? file? directory?]
        @methods[Regexp.singleton_class] = %i[escape quote]
        ::Module.prepend(Hooks)
      end

      def watches?(owner)
        @methods.key?(owner) || LIBRARIES.match?(NAME_OF.bind_call(owner))
      end

      def note(owner, name)
        return if !watches?(owner) || HARMLESS.include?(name)
        return if @methods.key?(owner) && !@methods[owner].include?(name)

        file = defining_file
        return unless file && plugin?(file)

        Link.ask('patched', NAME_OF.bind_call(owner), name.to_s, file)
        outlast_library(owner, name)
      end

      # A class of a function's file, such as its own `String`, hides Ruby's from all other functions.
      def note_hiding(namespace, file)
        hidden = namespace.constants.find do |name|
          Object.const_defined?(name, false) && namespace.const_get(name).is_a?(::Module)
        end
        Link.ask('patched', hidden.to_s, 'allocate', file) if hidden
      end

      private

      # Puppet has its libraries before any plugin runs. Here one may be loaded later, and would undo the patch.
      def outlast_library(owner, name)
        feature = Libraries::METHODS.values.filter_map { |features| features[name] }.first
        return unless feature && owner.method_defined?(name, false)

        patch = owner.instance_method(name)
        owner.define_method(name, patch) if require(feature)
      end

      def defining_file
        caller_locations(1, 12).filter_map(&:path).find { |path| !path.match?(NOT_A_SOURCE) }
      end

      def plugin?(file)
        return false if file.start_with?('<bunraku>') || file.match?(LIBRARY_GEM)

        Loader.system_folders.none? { |folder| file.start_with?("#{folder}/") }
      end
    end
  end
end
