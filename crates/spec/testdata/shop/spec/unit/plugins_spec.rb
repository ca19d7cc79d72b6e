require 'spec_helper'

describe Puppet::Type.type(:shelf) do
  it { expect { described_class.new(name: 'a', side: 'up') }.to raise_error(Puppet::ResourceError, /Invalid value/) }

  it { expect(described_class.new(name: 'a', side: 'left', sensitive_parameters: [:side]).property(:side).sensitive).to be(true) }

  it { expect(described_class.parameters).to include(:provider) }

  it 'takes a double for a provider' do
    provider = described_class.provider(:plain)
    allow(provider).to receive(:new).and_return(double(class: provider))
    expect(described_class.new(name: 'a', provider: :plain)[:provider]).to eq(:plain)
  end

  it 'goes by a stubbed platform' do
    allow(Puppet::Util::Platform).to receive(:windows?).and_return(true)
    expect(Puppet::Util.absolute_path?('c:/a')).to be(true)
  end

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

describe 'a scope that the spec makes' do
  it 'calls a legacy function' do
    Puppet[:modulepath] = 'spec/fixtures/modules'
    scope = Puppet::Parser::Scope.new(Puppet::Parser::Compiler.new(Puppet::Node.new('a')))
    allow(scope).to receive(:lookupvar).with('facts').and_return('networking' => { 'hostname' => 'stub' })
    expect(scope.function_shop_sign(['sign'])).to eq('sign of stub')
  end
end
