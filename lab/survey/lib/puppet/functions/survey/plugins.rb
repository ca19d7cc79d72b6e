# frozen_string_literal: true

require 'json'

# Loads every type, provider and function on the modulepath, in Puppet or in Bunraku. Writes, as JSON, what came of each
# and the facts.
Puppet::Functions.create_function(:'survey::plugins') do
  def plugins(output, facts)
    outcomes = {}
    Puppet.lookup(:current_environment).modules.each do |one|
      Dir.glob('puppet/{type/*,provider/*/*,functions/**/*,parser/functions/*}.rb', base: "#{one.path}/lib") do |file|
        outcomes["#{one.name}: #{file}"] = outcome { load_plugin(file, "#{one.path}/lib/#{file}") }
      end
    end
    File.write(output, JSON.generate('plugins' => outcomes, 'facts' => facts))
  end

  def outcome
    yield ? 'loads' : 'defines nothing'
  rescue StandardError, ScriptError => e
    "#{e.class}: #{e.message.scrub[0, 300]}"
  end

  def load_plugin(file, path)
    case file.delete_suffix('.rb').split('/').drop(1)
    in ['type', name] then Puppet::Type.type(name.to_sym)
    in ['provider', type, name] then Puppet::Type.type(type.to_sym)&.provider(name.to_sym)
    in ['parser', _, name] then Puppet::Parser::Functions.function(name) && load_function(name, path)
    in ['functions', *names] then load_function(names.join('::'), path)
    end
  end

  def load_function(name, path)
    return Kernel.load(path) if defined?(Bunraku)

    closure_scope.compiler.loaders.private_environment_loader.load(:function, name)
  end
end
