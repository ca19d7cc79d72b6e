# frozen_string_literal: true

module Puppet
  class Provider
    # The parent of providers for `exec`.
    class Exec < Provider
      def environment
        path = resource[:path] ? { 'PATH' => Array(resource[:path]).join(':') } : {}
        path.merge(Array(resource[:environment]).to_h { |setting| setting.split('=', 2) })
      end

      # Gives the output and the status. One object is both.
      def run(command, _check = false)
        checkexe(command)
        options = {
          combine: true, override_locale: false, cwd: resource[:cwd], uid: resource[:user], gid: resource[:group],
          custom_environment: environment, sensitive: resource.parameter(:command).sensitive
        }
        output = Timeout.timeout(resource[:timeout].to_f) do
          Util.withumask(resource[:umask]&.to_i(8) || File.umask) { Util::Execution.execute(command, options) }
        end
        [output, output]
      end

      def extractexe(command)
        return command.first if command.is_a?(Array)

        quoted = command[/\A"[^"]+"|\A'[^']+'/]
        quoted ? quoted[1..-2] : command.split.first
      end

      def checkexe(_command)
        nil
      end

      def validatecmd(_command)
        true
      end
    end
  end
end
