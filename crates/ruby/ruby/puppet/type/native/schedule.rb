# frozen_string_literal: true

Puppet::Type.type(:schedule).class_eval do
  # Whether a resource that has never been checked is due now.
  def match?
    Bunraku::Link.ask('schedule.allows', title)
  end
end
