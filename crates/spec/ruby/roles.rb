# frozen_string_literal: true

# The program of `bunraku test --roles`. The arguments that are no options choose classes by name.
require_relative 'bunraku/spec/command'

# The project's own .rspec would load a spec_helper.
Bunraku::Spec::Command.run(['--options', File::NULL, *ARGV]) do |names|
  require_relative 'bunraku/spec/roles'
  Bunraku::Spec::Roles.new(Dir.pwd).describe(names)
  []
end
