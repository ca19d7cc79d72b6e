# frozen_string_literal: true

# Compiles templates without running them. Answers with a line for each: empty, or a line number and the fault.
require 'erb'

$stdin.binmode.read.force_encoding('UTF-8').split("\0", -1).each do |template|
  code = ERB.new(template, trim_mode: '-').src.sub(/\A#coding.*\n/, '')
  RubyVM::InstructionSequence.compile(code, 'template')
  puts
rescue SyntaxError => e
  message = e.message.scrub
  line, fault = message.match(/template:(\d+): (.*)/)&.captures
  puts "#{line || 1} #{message[/\| +\^~* (.*)/, 1] || fault}"
rescue StandardError
  puts
end
