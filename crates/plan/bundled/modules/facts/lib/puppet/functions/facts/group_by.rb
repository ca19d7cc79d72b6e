# frozen_string_literal: true

# Groups the elements by what the lambda gives for each.
Puppet::Functions.create_function(:'facts::group_by') do
  dispatch :group do
    param 'Iterable', :elements
    block_param
  end

  def group(elements, &key_of)
    elements.group_by(&key_of)
  end
end
