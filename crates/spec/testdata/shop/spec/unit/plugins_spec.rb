require 'spec_helper'

describe Puppet::Type.type(:shelf) do
  it { expect { described_class.new(name: 'a', side: 'up') }.to raise_error(Puppet::ResourceError, /Invalid value/) }

  it 'requires its folder' do
    shelf = described_class.new(name: 'a', folder: '/a')
    folder = Puppet::Type.type(:file).new(path: '/a')
    Puppet::Resource::Catalog.new.add_resource(shelf, folder)
    expect(shelf.autorequire.map { |edge| [edge.source, edge.target] }).to eq([[folder, shelf]])
  end
end

describe 'the fact shop_kind' do
  before { Facter.clear }

  it { expect(Facter.value(:shop_kind)).to be_nil }

  it 'goes by a stubbed fact' do
    allow(Facter.fact(:kernel)).to receive(:value).and_return('Plan9')
    expect(Facter.fact(:shop_kind).value).to eq('rare')
  end
end
