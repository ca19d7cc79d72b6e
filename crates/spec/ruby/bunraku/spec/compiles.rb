# frozen_string_literal: true

module Bunraku
  module Spec
    # Asks for compiles, and remembers the latest catalogs.
    module Compiles
      # As in rspec-puppet. Stubs do not tell two catalogs apart, so with more a suite could come out differently.
      KEPT = 16

      # An environment that Bunraku knows by its number. `for_plugins` is what they see of it.
      Environment = Struct.new(:number, :for_plugins, :load_path)

      # An error in Puppet's words, which specs match on. Once its example has ended, it shows Bunraku's own too.
      module Explained
        attr_accessor :explanation, :is_explained

        def to_s
          is_explained ? "#{super}\n\n#{explanation}" : super
        end
      end

      class << self
        # For a new connection, which knows nothing yet.
        def forget
          @environments = {}
          @catalogs = {}
          @current = nil
          ExampleFacts.forget
          environment(Example.usual_environment)
        end

        # Makes it the one whose plugins Ruby loads.
        def environment(request)
          found = @environments[request] ||= add_environment(request)
          Loader.plugin_folders = [File.expand_path('lib'), *found.load_path] if found.load_path != @current&.load_path
          @current = found
        end

        attr_reader :current

        # `module_name` is that whose resources count for coverage, unless all do.
        def catalog(example, code, only_exported, module_name)
          fields = example.fields(code)
          key = [fields, example.facts.serial, only_exported]
          known = @catalogs.delete(key)
          return @catalogs[key] = known if known

          number = free_number
          Coverage.instance.add_all(result(Server.ask('compile', number, fields, only_exported, module_name)))
          @catalogs[key] = Catalog.new(number, example.node)
        end

        # Compiles, and leaves the compile open for calls of functions.
        def open(example, code)
          result(Server.ask('open', example.fields(code)))
        end

        # The same outside rspec-puppet's examples, for a node of which only the name is known.
        def open_empty(node)
          facts = ExampleFacts.of(ExampleFacts::Given.new({}, {}, node, 'production', false, false))
          usual = environment(Example.usual_environment)
          fields = { 'environment' => usual.number, 'facts' => facts.number, 'node' => node, 'code' => '' }
          result(Server.ask('open', fields))
        end

        def error(failure)
          error = Object.const_get(failure['class']).new(failure['text']).extend(Explained)
          error.explanation = failure['explanation']
          Lacks.note(error)
          error
        end

        private

        def add_environment(request)
          added = Server.ask('environment', request)
          for_plugins = Puppet::Node::Environment.new(request['name'], added['modules'])
          Environment.new(added['number'], for_plugins, added['load_path'])
        end

        def free_number
          return @catalogs.shift.last.give_up_number if @catalogs.size >= KEPT

          ((0..KEPT).to_a - @catalogs.each_value.map(&:number)).first
        end

        def result(report)
          Logs.deliver_all(report['log'])
          raise error(report['failure']) if report['failure']

          report['result']
        end
      end
    end
  end
end
