# frozen_string_literal: true

module Bunraku
  # Exceptions on their way to and from Bunraku.
  module Failure
    OWN_SOURCE = %r{\A(<bunraku>/|-e\z|<internal:)}.freeze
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

      # What Bunraku is told of an exception. One of its own errors, unchanged, goes back as its token.
      def report(error)
        return { 'token' => error.bunraku_token } if unchanged?(error)

        file, line = place(error)
        { 'message' => message(error), 'file' => file, 'line' => line, 'hint' => (LACKING if lacking?(error)) }
      end

      private

      def unchanged?(error)
        error.is_a?(FromBunraku) && error.message == error.bunraku_message
      end

      # Ruby before 3.3 prints the receiver, which may hold secrets.
      def message(error)
        return "the plugin called exit(#{error.status})" if error.is_a?(SystemExit)
        return error.message unless error.is_a?(NameError) && error.message.start_with?('undefined')

        receiver = receiver(error)
        is_harmless = receiver.nil? || receiver.is_a?(Module)
        subject = is_harmless ? receiver.inspect : "an instance of #{receiver.class}"
        "#{error.message[/\A.*?[`'].*?'/]} for #{subject}"
      end

      def receiver(error)
        error.receiver
      rescue ArgumentError
        nil
      end

      # The innermost place in a plugin or template, not in our code or in Ruby's library.
      def place(error)
        texts = Array(error.backtrace)
        texts = [error.message, *texts] if error.is_a?(SyntaxError)
        places = texts.filter_map { |text| text.match(/\A(.+?):(\d+)/)&.captures }
        file, line = places.find { |path, _| !path.match?(OWN_SOURCE) && !path.start_with?(*Loader.system_folders) }
        [file, line&.to_i]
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
