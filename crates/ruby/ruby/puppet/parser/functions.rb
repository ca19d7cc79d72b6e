# frozen_string_literal: true

module Puppet
  module Parser
    # The legacy function API. Each function becomes a method of Scope.
    module Functions
      # Functions are found when they are called, so there is nothing to load ahead.
      class Autoloader
        def load(*)
          true
        end

        def loaded?(*)
          true
        end

        def loadall(*)
          true
        end
      end

      @declared = {}
      @sought = {}

      class << self
        attr_reader :declared

        def newfunction(name, options = {}, &block)
          Scope.define_method(:"real_function_#{name}", &block)
          @declared[name.to_s] = {
            arity: options[:arity] || -1,
            type: options[:type] || :statement,
            name: "function_#{name}",
            doc: options[:doc]
          }
        end

        # Whether a module has a legacy function of this name. It is loaded if so.
        def load(name, file = nil)
          unless @sought[name]
            file ||= Bunraku::Loader.plugin_file("puppet/parser/functions/#{name}")
            Bunraku::Loader.loading_plugin { Kernel.load(file) } if file
            Bunraku::PatchWatch.note_hiding(self, file) if file && defined?(Bunraku::PatchWatch)
            @sought[name] = true
          end
          @declared.key?(name)
        end

        # Each file runs again when its function is next called.
        def unload
          @sought.clear
        end

        def function(name, _environment = nil)
          (@declared.key?(name.to_s) || Bunraku::Link.ask('function.exists', name.to_s)) && "function_#{name}"
        end

        # One that another function's file has defined, and that Bunraku therefore cannot find.
        def helper?(name)
          @declared.key?(name) && !@sought[name] && !Bunraku::Link.ask('function.exists', name)
        end

        def rvalue?(name)
          @declared.dig(name.to_s, :type) != :statement
        end

        def arity(name)
          @declared.dig(name.to_s, :arity) || -1
        end

        def autoloader
          Autoloader.new
        end

        # Runs a function that is loaded. A negative arity of -n asks for at least n - 1 arguments.
        def run(scope, name, arguments)
          arity = arity(name)
          fewest = -arity - 1
          if arity.negative? ? arguments.size < fewest : arguments.size != arity
            expected = arity.negative? ? "at least #{fewest}" : arity
            raise ArgumentError, "#{name}() takes #{expected} arguments, but got #{arguments.size}"
          end

          scope.send(:"real_function_#{name}", arguments)
        end

        # How values from the language look to these functions.
        def from_language(value, nothing = '')
          case value
          when nil then nothing
          when Array then value.map { |element| from_language(element, nil) }
          when Hash then value.to_h { |key, element| [from_language(key, nil), from_language(element, nil)] }
          when Regexp then value.inspect
          when String, Integer, Float, true, false then value
          else value.respond_to?(:to_legacy_argument) ? value.to_legacy_argument : value
          end
        end
      end
    end
  end
end
