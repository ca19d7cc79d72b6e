Facter.add(:shop_kind) do
  confine kernel: 'Plan9'
  setcode { 'rare' }
end
