AllCops:
  TargetRubyVersion: 3.1
  NewCops: disable
  SuggestExtensions: false
  Include: ['crates/**/*.rb']
  Exclude: ['target/**/*', 'crates/*/testdata/**/*']

Layout/LineLength:
  Max: 160

# The names, parameters and symbols of the plugin interfaces are Puppet's.
Lint/BooleanSymbol: { Enabled: false }
Naming/PredicateName: { Enabled: false }
Naming/AccessorMethodName: { Enabled: false }
Style/OptionalBooleanParameter: { Enabled: false }
Metrics/ParameterLists: { Max: 6, MaxOptionalParameters: 5 }

Metrics/AbcSize: { Max: 35 }
Metrics/CyclomaticComplexity: { Max: 14 }
Metrics/PerceivedComplexity: { Max: 14 }
Metrics/MethodLength: { Max: 20 }
Metrics/ClassLength: { Max: 200 }
Metrics/ModuleLength: { Max: 200 }

# The only peer is Bunraku, over a private socket.
Security/MarshalLoad: { Enabled: false }
# `%{` starts an interpolation of Hiera's, and `%T` belongs to strftime.
Style/FormatStringToken: { Enabled: false }
