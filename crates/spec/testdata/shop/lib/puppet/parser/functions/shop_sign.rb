Puppet::Parser::Functions.newfunction(:shop_sign, type: :rvalue, arity: 1) do |arguments|
  "#{arguments.first} of #{lookupvar('facts')['networking']['hostname']}"
end
