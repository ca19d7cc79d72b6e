# frozen_string_literal: true

module Facter
  module Core
    # Runs commands for facts.
    module Execution
      class ExecutionFailure < StandardError; end

      LOCALE = { 'LANG' => 'C', 'LC_ALL' => 'C' }.freeze
      FIRST_WORD = /\A\s*(?:"([^"]+)"|'([^']+)'|(\S+))(.*)\z/m.freeze

      class << self
        def absolute_path?(path, _platform = nil)
          path.start_with?('/')
        end

        def with_env(variables, &block)
          Puppet::Util.withenv(variables, &block)
        end

        def search_paths
          folders = ENV.fetch('PATH', '').split(':')
          folders.select { |folder| absolute_path?(folder) } | %w[/sbin /usr/sbin]
        end

        def which(program)
          program = program.to_s
          candidates = absolute_path?(program) ? [program] : search_paths.map { |folder| File.join(folder, program) }
          candidates.find { |path| File.file?(path) && File.executable?(path) }
        end

        # The command with its program's whole path, or nil if there is no such program.
        def expand_command(command)
          *names, rest = FIRST_WORD.match(command)&.captures
          program = names.compact.first
          path = which(program) if program
          return unless path

          path.match?(/\s/) ? "'#{path}'#{rest}" : "#{path}#{rest}"
        end

        def exec(command)
          execute(command, on_fail: nil)
        end

        # What the command prints, stripped, whatever its status; `$?` has that.
        def execute(command, options = {})
          line = options.fetch(:expand, true) ? expand_command(command) : command
          raise ExecutionFailure, 'there is no such program' unless line

          limit = options[:timeout] || options[:time_limit] || options[:limit]
          Timeout.timeout(limit, ExecutionFailure, "it ran past the limit of #{limit} s") { capture(line) }
        rescue ExecutionFailure, SystemCallError => e
          fallback = options.fetch(:on_fail, :raise)
          raise ExecutionFailure, "cannot run '#{command}': #{e.message}" if fallback == :raise

          fallback
        end

        private

        # A command that is given up is killed with all that it started.
        def capture(line)
          IO.pipe do |reader, writer|
            pid = Process.spawn(LOCALE, line, in: File::NULL, out: writer, err: File::NULL, pgroup: true)
            writer.close
            output = reader.read
            Process.wait(pid)
            pid = nil
            output.b.strip.force_encoding('UTF-8')
          ensure
            give_up(pid) if pid
          end
        end

        def give_up(pid)
          Process.kill('KILL', -pid)
          Process.detach(pid)
        rescue Errno::ESRCH
          nil
        end
      end
    end
  end
end
