Puppet::Type.type(:shelf).provide(:plain) do
  def exists?
    true
  end
end
