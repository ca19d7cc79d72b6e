# frozen_string_literal: true

module Puppet
  class Provider
    # The parent of providers for `exec`.
    class Exec < Provider
      def environment
        path = resource[:path] ? { 'PATH' => Array(resource[:path]).join(':') } : {}
        path.merge(Array(resource[:environment]).to_h { |setting| setting.split('=', 2) })
      end

      # Gives the output and the status.
      def run(command, _check = false)
        checkexe(command)
        options = { combine: true, cwd: resource[:cwd], uid: resource[:user], gid: resource[:group], override_locale: false,
                    custom_environment: environment, sensitive: resource.parameter(:command).sensitive }
        output = Timeout.timeout(resource[:timeout].to_f) do
          Util.withumask(resource[:umask]&.to_i(8) || File.umask) { Util::Execution.execute(command, options) }
        end
        [output, output]
      end

      def extractexe(command) = command.is_a?(Array) ? command.first : command[/\A"([^"]+)"|\A'([^']+)'/, 0]&.[](1..-2) || command.split.first
      def checkexe(_command) = nil
      def validatecmd(_command) = true
    end
  end
end
