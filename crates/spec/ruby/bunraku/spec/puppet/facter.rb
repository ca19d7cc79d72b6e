# frozen_string_literal: true

module Bunraku
  # Facts for specs.
  module Spec
    # Facter for specs. Once an example has a node, the facts are that node's. Otherwise they are this machine's, with
    # the custom facts on the load path, and a spec may stub the object that `Facter.fact` gives.
    module FacterForSpecs
      def fact(name)
        name = name.to_s.downcase
        found = resolve_for_spec(name)
        return handed_out[name] if found.nil? && !custom?(name)

        (handed_out[name] ||= Facter::Resolved.new(name)).tap { |known| known.value = found }
      end
      alias [] fact

      def value(name)
        FacterForSpecs.instance_method(:fact).bind_call(self, name)&.value
      end

      def core_value(query)
        facts = Example.current&.used_facts&.values || FacterForSpecs.machine
        facts.fetch(query.to_s) { query.to_s.split('.').reduce(facts) { |whole, part| part_of(whole, part) } }
      end

      def list
        ((Example.current&.used_facts&.values || FacterForSpecs.machine).keys | custom_names).sort
      end

      # Custom facts are loaded again at their next use.
      def clear
        [@facts, @rivalled, handed_out, loaded_files].each(&:clear)
        nil
      end
      alias reset clear

      def clear_messages
        Logs.reset
      end

      def loadfacts
        files_of_facts('*').each { |file| load_fact_file(file) }
        nil
      end

      def search(*folders)
        search_path.concat(folders)
      end

      def search_path
        @search_path ||= []
      end

      def self.machine
        @machine ||= Server.ask('machine_facts')
      end

      private

      def handed_out
        @handed_out ||= {}
      end

      def loaded_files
        @loaded_files ||= {}
      end

      def resolve_for_spec(query)
        return core_value(query) if Example.current&.used_facts

        name, *path = custom?(query) ? query : query.split('.')
        load_custom(name)
        own = custom_value(name)
        own.nil? ? core_value(query) : path.reduce(own) { |whole, part| part_of(whole, part) }
      end

      # The file of its name first, and all the others only if that is not enough.
      def load_custom(name)
        files_of_facts(name).each { |file| load_fact_file(file) } if name.match?(/\A\w+\z/)
        loadfacts unless custom?(name) || FacterForSpecs.machine.key?(name)
      end

      def files_of_facts(pattern)
        folders = Loader.plugin_folders.map { |folder| "#{folder}/facter" } + search_path
        folders.flat_map { |folder| Dir.glob("#{pattern}.rb", base: folder).sort.map { "#{folder}/#{_1}" } }
      end

      def load_fact_file(file)
        file = File.realpath(file)
        return if loaded_files[file]

        loaded_files[file] = true
        Kernel.load(file)
      rescue StandardError, ScriptError => e
        Lacks.note(e)
        Puppet.err("cannot load the facts of #{file}: #{e.message}")
      end
    end
    # A module that is prepended would hide a spec's stubs from some mocking libraries.
    (FacterForSpecs.instance_methods & Facter.singleton_methods(false)).each do |name|
      Facter.singleton_class.remove_method(name)
    end
    Facter.extend(FacterForSpecs)
  end
end
