# frozen_string_literal: true

module Puppet
  # The parent of the exceptions that plugins raise and rescue.
  class Error < RuntimeError
    attr_accessor :original

    def initialize(message = nil, original = nil)
      super(message)
      @original = original
    end
  end

  # An error that may know its place in a manifest.
  class ParseError < Error
    attr_accessor :file, :line, :pos

    def initialize(message = nil, file = nil, line = nil, pos = nil, original = nil)
      super(message, original)
      @file = file
      @line = line
      @pos = pos
    end
  end

  class ResourceError < ParseError; end

  # An error that is made from one of Pops::Issues.
  class ParseErrorWithIssue < ParseError
    attr_accessor :issue_code

    def self.from_issue_and_stack(issue, values = {})
      new(issue.format(values)).tap { |error| error.issue_code = issue.issue_code }
    end
  end

  class PreformattedError < ParseErrorWithIssue; end
  class DevError < Error; end
  class ExecutionFailure < Error; end
  class MissingCommand < Error; end

  module DataBinding
    class LookupError < Error; end
  end
end
