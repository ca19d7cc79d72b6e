//! The Ruby host has each part of Puppet and Facter that `interfaces.txt` lists, and none that it
//! marks as left out.

use crate::sandbox::Sandbox;

const LIST: &str = include_str!("../../../ruby/interfaces.txt");

/// Gives the lines that are wrong. To ask for a part that is missing raises an error with its name.
const CHECK: &str = r##"
Puppet::Functions.create_function(:'m::wrong') do
  def wrong(path)
    require 'puppet/type'
    require 'bunraku/blocks'
    require 'bunraku/catalog'
    lines = File.readlines(path, chomp: true)
    lines.reject { |line| exists?(line.delete_prefix('- ')) != line.start_with?('- ') }.join("\n")
  end

  # Plugins get these objects, and never name their classes.
  def own_name(name)
    name.sub('Puppet::Resource::Catalog#', 'Bunraku::Catalog#')
        .sub('Puppet::Pops::Evaluator::PuppetProc', 'Bunraku::Blocks::Lambda')
        .sub('Settings::ChainedValues', 'Settings')
        .sub('Settings::BaseSetting', 'Settings::Setting')
        .sub('DispatcherBuilder', 'Dispatch')
        .sub('LocalTypeAliasesBuilder', 'LocalTypes')
  end

  def exists?(line)
    return !require(line.split.last).nil? if line.start_with?('require ')

    path, kind, name = own_name(line).partition(/[#.]/)
    owner = TOPLEVEL_BINDING.eval(path)
    kind.empty? || (kind == '.' ? owner.respond_to?(name) : owner.method_defined?(name))
  rescue NameError, LoadError
    false
  end
end
"##;

#[test]
fn the_inventory_of_interfaces_is_true() {
    let sandbox = Sandbox::new(&[
        ("list", LIST),
        ("modules/m/lib/puppet/functions/m/wrong.rb", CHECK),
        ("wrong.epp", "<%= m::wrong('ROOT/list') %>"),
    ]);
    let rendered = sandbox.run_line("epp render --modulepath ROOT/modules ROOT/wrong.epp");
    assert_eq!(rendered.ok().trim(), "");
}
