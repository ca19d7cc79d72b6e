Puppet::Functions.create_function(:'shop::price') do
  dispatch :price do
    param 'String[1]', :name
    optional_block_param 'Callable[1, 1]', :block
    return_type 'Integer'
  end

  def price(name)
    raise KeyError, "no price for #{name}" if name == 'luck'

    found = File.exist?("/prices/#{name}") ? 100 : name.size
    block_given? ? yield(found) : found
  end
end
