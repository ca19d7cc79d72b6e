Puppet::Type.newtype(:shelf) do
  ensurable
  newparam(:name, namevar: true)
  newparam(:folder)
  newproperty(:side) { newvalues(:left, :right) }
  autorequire(:file) { self[:folder] }
end
