# frozen_string_literal: true

# The program of `bunraku test`.
require_relative 'bunraku/spec/command'

Bunraku::Spec::Command.run(ARGV) { |paths| Bunraku::Spec::Command.without_fixtures(paths) }
