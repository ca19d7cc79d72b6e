# frozen_string_literal: true

require 'json'

# For `conformance/imitations`: runs its lambda, and adds the value or the error to the file $ANSWERS.
Puppet::Functions.create_function(:probe) do
  dispatch :probe do
    param 'String', :label
    block_param
  end

  def probe(label)
    record(label, false, in_utf8(yield).inspect)
  rescue StandardError, ScriptError => e
    record(label, true, in_utf8(e.message).scrub[0, 300])
  end

  def record(*fields)
    File.write(ENV.fetch('ANSWERS'), "#{JSON.generate(fields)}\n", mode: 'a')
  end

  # A catalog holds the bytes of a string, whichever encoding Ruby has noted for it.
  def in_utf8(value)
    case value
    when String then value.dup.force_encoding(Encoding::UTF_8)
    when Array then value.map { |element| in_utf8(element) }
    when Hash then value.to_h { |key, entry| [in_utf8(key), in_utf8(entry)] }
    else value
    end
  end
end
