# frozen_string_literal: true

require 'json'
require_relative '../../../puppet_x/survey/calls'

# Calls each function of `FOLDER/files.json` with made-up arguments, and writes what came of them to
# `FOLDER/answers.json`. The first run makes the calls up, and a later one repeats them.
Puppet::Functions.create_function(:'survey::functions') do
  def functions(folder, seed)
    kept = "#{folder}/calls"
    calls = File.exist?(kept) ? Marshal.load(File.binread(kept)) : {}
    answers = JSON.parse(File.read("#{folder}/files.json")).to_h do |name, file|
      @lines = []
      calls[name]&.each { |arguments| catch(:refused) { call_once(name, arguments) } }
      calls[name] ||= PuppetX::Survey::Calls.new(File.read(file), seed).explore { |each| call_once(name, each) }
      [name, @lines + declared]
    end
    File.binwrite(kept, Marshal.dump(calls))
    File.write("#{folder}/answers.json", JSON.generate(answers))
  end

  def call_once(name, arguments)
    given = in_puppet(arguments, {}.compare_by_identity)
    call = "#{name}(#{show(given)[1..-2]})"
    result = call_function(name, *given)
    # Only the whole of the facts is this long, and some of them change by the second.
    @lines << "#{call} => #{show(result).then { |text| text.size > 5000 ? 'a long result' : text }}"
    result
  rescue StandardError
    @lines << "#{call} is refused"
    throw :refused
  end

  # A copy, since a function may change its arguments. What was shared stays shared.
  def in_puppet(value, done)
    done[value] ||=
      case value
      when PuppetX::Survey::Calls::Secret then Puppet::Pops::Types::PSensitiveType::Sensitive.new(value.value.dup)
      when PuppetX::Survey::Calls::DataType then Puppet::Pops::Types::TypeParser.singleton.parse(value.text)
      when Array then value.map { |each| in_puppet(each, done) }
      when Hash then value.transform_values { |each| in_puppet(each, done) }
      else value.dup
      end
  end

  def show(value)
    case value
    when Puppet::Pops::Types::PSensitiveType::Sensitive then "Sensitive(#{show(value.unwrap)})"
    when Array then "[#{value.map { |each| show(each) }.join(', ')}]"
    when Hash then "{#{value.map { |key, each| "#{show(key)} => #{show(each)}" }.join(', ')}}"
    when String then value.b.inspect
    when nil, :undef then 'undef'
    else value.to_s
    end
  end

  # The resources that are new since the last time.
  def declared
    all = closure_scope.catalog.resources.reject { |each| %w[Class Stage].include?(each.type) }
    fresh = all.drop(@seen.to_i)
    @seen = all.size
    fresh.map { |each| "#{each.ref} #{show(each.to_hash.transform_keys(&:to_s).sort.to_h)}" }
  end
end
