# frozen_string_literal: true

module Bolt
  # What `Puppet.lookup(:bolt_project)` gives.
  class Project
    def name
      Bridge.context['name']
    end

    def path
      Pathname.new(Bridge.context['project'])
    end

    {
      project_file: 'bolt-project.yaml', inventory_file: 'inventory.yaml', downloads: 'downloads', plans_path: 'plans'
    }.each { |method, file| define_method(method) { path / file } }

    def to_s
      path.to_s
    end
  end
end
