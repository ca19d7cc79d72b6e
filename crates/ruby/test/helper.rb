# frozen_string_literal: true

# Loads the host's sources into this process, with a stand-in for Bunraku's end of the socket.

require 'fileutils'
require 'minitest/autorun'
require 'tmpdir'

SOURCES = File.expand_path('../ruby', __dir__)
FIRST_FEATURES = %w[wire failure link loader].map { |name| "bunraku/#{name}" }.freeze
FIRST_FEATURES.each { |feature| load "#{SOURCES}/#{feature}.rb" }

# Answers questions in place of Bunraku. One that a test has not provided for is an error.
module FakeBunraku
  STANDING_ANSWERS = {
    'version' => -> { '8.10.0' },
    'source' => ->(feature) { File.read("#{SOURCES}/#{feature}.rb") if File.file?("#{SOURCES}/#{feature}.rb") },
    'bytecode' => ->(_ruby) {},
    'setting' => ->(_name) {},
    'setting.names' => -> { [] },
    'type.native' => ->(_name) {},
    'shown' => :inspect.to_proc
  }.freeze

  class << self
    attr_reader :answers, :log

    def reset
      @answers = STANDING_ANSWERS.dup
      @log = []
    end
  end

  def ask(question, *arguments)
    FakeBunraku.answers.fetch(question).call(*arguments)
  end

  def log(level, message, _source = nil)
    FakeBunraku.log << "#{level}: #{message}" unless level == :debug
    nil
  end
end

FakeBunraku.reset
Bunraku::Link.singleton_class.prepend(FakeBunraku)
require 'puppet'

# The parent of all tests. Each has a temporary folder of its own.
class HostTest < Minitest::Test
  attr_reader :folder

  def setup
    FakeBunraku.reset
    @folder = Dir.mktmpdir
  end

  def teardown
    FileUtils.rm_rf(folder)
  end

  def answer(question, &block)
    FakeBunraku.answers[question] = block
  end

  def log
    FakeBunraku.log
  end

  def write(name, text, mode = 0o644)
    path = File.join(folder, name)
    FileUtils.mkdir_p(File.dirname(path))
    File.write(path, text, perm: mode)
    path
  end

  def assert_fails(error_class, phrase, &block)
    assert_includes assert_raises(error_class, &block).message, phrase
  end

  # A type with a `name`. Types last as long as the process, so each takes its name from the test.
  def new_type(&block)
    type = Puppet::Type.newtype(name)
    type.newparam(:name)
    type.class_eval(&block) if block
    type
  end
end
