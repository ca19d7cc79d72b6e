# frozen_string_literal: true

module Puppet
  module Util
    # Where a provider's text is kept. Each kind is a subclass, with `read`, `write` and `remove`.
    class FileType
      class FileReadError < Error; end

      # What a provider puts on top of a file is written anew each time.
      module WithoutHeader
        def read
          super.to_s.lines.reject { |line| line.start_with?('# HEADER') }.join
        end
      end

      class << self
        def newfiletype(name, &block)
          @filetypes ||= {}
          @filetypes[name] = Class.new(self, &block).prepend(WithoutHeader)
        end

        def filetype(name)
          @filetypes.to_h[name.to_sym]
        end
      end

      attr_accessor :path

      def initialize(path, default_mode = nil)
        @path = path
        @default_mode = default_mode || 0o600
      end

      newfiletype(:flat) do
        def read
          Bunraku::Link.ask('file.read', path)
        end

        def write(text)
          Bunraku::Link.ask('file.write', path, text, @default_mode)
        end

        def backup
          Bunraku::Link.ask('file.backup', path)
        end

        def remove
          FileUtils.rm_f(path)
        end
      end

      # Text that lasts as long as the run.
      newfiletype(:ram) do
        texts = {}
        define_singleton_method(:clear) { texts.clear }
        define_method(:read) { texts[path] }
        define_method(:write) { |text| texts[path] = text }
        define_method(:remove) { texts.delete(path) }
      end

      # The table of the user whose name is the path.
      newfiletype(:crontab) do
        # The run may yet create the user, or allow it to use cron.
        def read
          crontab('-l') if Util.uid(path)
        rescue ExecutionFailure => e
          raise FileReadError, e.message unless e.message.match?(/no crontab for|are not allowed to/)
        end

        def write(text)
          Tempfile.create('bunraku') do |file|
            File.write(file.path, text)
            crontab('-', stdinfile: file.path)
          end
        end

        def remove
          crontab('-r')
        end

        private

        def crontab(action, **options)
          user = ['-u', path] unless Util.uid(path) == Process.uid
          Execution.execute(['crontab', *user, action], { failonfail: true, combine: true, **options })
        end
      end
    end
  end
end
