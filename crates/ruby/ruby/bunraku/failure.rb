# frozen_string_literal: true

module Bunraku
  # Exceptions on their way to and from Bunraku.
  module Failure
    OWN_SOURCE = %r{\A(<bunraku>/|-e\z|<internal:)}
    LACKING = 'Bunraku does not have this part of the plugin interfaces; docs/plugins.md lists those that it has'

    # Marks an exception that Bunraku raised, so that it gets its own error back.
    module FromBunraku
      attr_accessor :bunraku_token, :bunraku_message
    end

    class << self
      def build(class_name, message, token)
        error = Object.const_get(class_name).new(message).extend(FromBunraku)
        error.bunraku_token = token
        error.bunraku_message = message
        error
      end

      def report(error)
        return { 'token' => error.bunraku_token } if error.is_a?(FromBunraku) && error.message == error.bunraku_message

        file, line = place(error)
        { 'message' => message(error), 'file' => file, 'line' => line, 'hint' => (LACKING if lacking?(error)) }
      end

      private

      # Ruby before 3.3 prints the receiver, which may hold secrets.
      def message(error)
        return "the plugin called exit(#{error.status})" if error.is_a?(SystemExit)
        return error.message unless error.is_a?(NameError) && error.message.start_with?('undefined')

        receiver = receiver(error)
        "#{error.message[/\A.*?[`'].*?'/]} for #{receiver.nil? || receiver.is_a?(Module) ? receiver.inspect : "an instance of #{receiver.class}"}"
      end

      def receiver(error)
        error.receiver
      rescue ArgumentError
        nil
      end

      # The innermost place in a plugin or template, not in our code or in Ruby's library.
      def place(error)
        places = (error.is_a?(SyntaxError) ? [error.message] : []) + Array(error.backtrace)
        places = places.filter_map { |text| text.match(/\A(.+?):(\d+)/)&.then { |found| [found[1], found[2].to_i] } }
        places.find { |file, _| !file.match?(OWN_SOURCE) && Loader.system_folders.none? { |folder| file.start_with?(folder) } }
      end

      def lacking?(error)
        return error.path&.match?(Loader::OURS) if error.is_a?(LoadError)
        return false unless error.is_a?(NameError)

        receiver = receiver(error)
        name = (receiver.is_a?(Module) ? receiver : receiver.class).name.to_s
        name.match?(/\A(Puppet|Facter)(::|\z)/) && !name.match?(/TemplateWrapper|\APuppet::(Type|Provider)::/)
      end
    end
  end
end
