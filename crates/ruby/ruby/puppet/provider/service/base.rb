# frozen_string_literal: true

# A service that is run by commands, or found in the process table.
Puppet::Type.type(:service).provide(:base, parent: :service) do
  def startcmd = resource[:binary] || raise(Puppet::Error, 'a service without a manager needs a start command or a binary')
  def stopcmd = nil
  def start = ucommand(:start)
  def stop = resource[:stop] || stopcmd ? ucommand(:stop) : getpid&.then { |pid| Process.kill('TERM', pid.to_i) }

  def status
    is_running = resource[:status] || statuscmd ? ucommand(:status, false).exitstatus&.zero? : getpid
    is_running ? :running : :stopped
  end

  def getpid
    pattern = Regexp.new(resource[:pattern] || resource[:binary] || resource[:name])
    execute(%w[ps -efww]).scrub.lines.drop(1).grep(pattern).first&.split&.[](1)
  end
end
