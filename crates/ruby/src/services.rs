//! What every host answers by itself: our Ruby sources, settings, and questions about types.

use bunraku_base::{Result, Str, error};
use bunraku_settings::keys;
use bunraku_types::{
    Accepts, AttributeDescription, Description, Matching, Platform, Provider, Role, providers_of,
};
use bunraku_value::types::phrases;
use bunraku_value::{Hash, Type, TypeKind, Value, hash};
use include_dir::{Dir, include_dir};

use crate::Setup;
use crate::bytecode::Bytecode;
use crate::protocol::{HostQuestion, TypeQuestion};

static SOURCES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/ruby");

/// The program that Ruby is started with. Every other source goes over the socket.
pub(crate) const BOOT: &str = include_str!("../ruby/boot.rb");

/// What Ruby needs before it can ask for more.
const FIRST_FEATURES: [&str; 4] = [
    "bunraku/wire",
    "bunraku/failure",
    "bunraku/link",
    "bunraku/loader",
];

fn source(feature: &str) -> Value {
    SOURCES
        .get_file(format!("{feature}.rb"))
        .and_then(|file| file.contents_utf8())
        .into()
}

/// The first message: each of those files, with its name.
pub(crate) fn first_sources() -> Vec<Value> {
    FIRST_FEATURES
        .iter()
        .map(|&feature| vec![feature.into(), source(feature)].into())
        .collect()
}

/// Fails only if a type can't take the parameters or the arguments that it is given.
pub(crate) fn answer(
    setup: &Setup,
    bytecode: &mut Option<Bytecode>,
    question: HostQuestion,
) -> Result<Value> {
    Ok(match question {
        HostQuestion::Source(feature) => source(&feature),
        HostQuestion::Bytecode(ruby) => {
            let settings = setup.settings.as_ref();
            let folder = settings.and_then(|settings| settings.get(keys::PLUGIN_CACHE));
            *bytecode = folder.and_then(|folder| Bytecode::open(&folder, &ruby));
            bytecode.as_ref().map(Bytecode::features).into()
        }
        HostQuestion::Compiled(feature, binary) => {
            if let Some(bytecode) = bytecode {
                bytecode.add(feature, binary);
            }
            Value::Undef
        }
        HostQuestion::Loading(file) => setup.watch.read(file.as_str().as_ref()).is_ok().into(),
        HostQuestion::Searching(folder) => {
            setup.expect_plugins(folder.as_str().as_ref());
            Value::Undef
        }
        HostQuestion::Setting(name) => {
            let settings = setup.settings.as_ref();
            settings
                .and_then(|settings| settings.value_for_plugins(&name))
                .into()
        }
        HostQuestion::SettingInSection { name, section } => match &setup.settings {
            Some(settings) => settings
                .of_section(&section)?
                .value_for_plugins(&name)
                .into(),
            None => Value::Undef,
        },
        HostQuestion::SettingNames => bunraku_settings::names().into_iter().collect(),
        HostQuestion::SettingFlags => setup
            .settings
            .iter()
            .flat_map(|settings| settings.flag_names())
            .collect(),
        HostQuestion::Program => {
            let program = bunraku_system::process::own_program()
                .map_err(|cause| error!("cannot find this program: {cause}"))?;
            program.to_string_lossy().into_owned().into()
        }
        HostQuestion::PuppetVersion => bunraku_base::PUPPET_VERSION.into(),
        HostQuestion::Shown(Value::Symbol(name)) => Value::from(name).code().to_string().into(),
        HostQuestion::Shown(value) => value.code().to_string().into(),
        HostQuestion::RichData(value) => bunraku_value::rich::to_rich_data(&value),
        HostQuestion::NativeType(name)
            if bunraku_types::is_replaced(&name, &|path| setup.library_file(path)) =>
        {
            Value::Undef
        }
        HostQuestion::NativeType(name) => bunraku_types::describe(&name).map(native_type).into(),
        HostQuestion::DefaultProvider {
            type_name,
            os,
            search_path,
        } => {
            let machine = Machine { os, search_path };
            let chosen = Provider::default_of(providers_of(&type_name), &machine);
            chosen.map(|provider| provider.name).into()
        }
        HostQuestion::BuiltinDataType(name) => Type::builtin(&name).into(),
        HostQuestion::TypeOf { value, is_detailed } if is_detailed => Type::detailed(&value).into(),
        HostQuestion::TypeOf { value, .. } => Type::reduced(&value).into(),
        HostQuestion::Type(data_type, question) => answer_of_type(&data_type, question)?,
    })
}

fn answer_of_type(data_type: &Type, question: TypeQuestion) -> Result<Value> {
    Ok(match question {
        TypeQuestion::IsInstance(value) => data_type.is_instance(&value).into(),
        TypeQuestion::IsAssignable(other) => data_type.is_assignable(&other).into(),
        TypeQuestion::Mismatch { value, subject } => match data_type.check(&value, subject) {
            Ok(()) => Value::Undef,
            Err(mismatch) => mismatch.message().into(),
        },
        TypeQuestion::Phrases { actual, subject } => {
            let sentences = phrases::of_type(&subject, data_type, &actual);
            sentences.into_iter().collect()
        }
        TypeQuestion::Resolved => data_type.resolved().clone().into(),
        TypeQuestion::Generalized => data_type.generalized().into(),
        TypeQuestion::Parts => parts(data_type).into(),
        TypeQuestion::Parameterize(parameters) => data_type.parameterize(&parameters)?.into(),
        TypeQuestion::Create(arguments) => create(data_type, &arguments)?,
    })
}

/// This machine, as the host sees it.
struct Machine {
    os: Value,
    search_path: Str,
}

impl Platform for Machine {
    fn fact(&self, name: &str) -> &str {
        let found = name.split('.').skip(1).try_fold(&self.os, Value::get);
        found.and_then(Value::as_str).unwrap_or_default()
    }

    fn has_program(&self, program: &str) -> bool {
        bunraku_system::which(program, &self.search_path).is_some()
    }

    fn runs_systemd(&self) -> bool {
        bunraku_system::process::runs_systemd()
    }
}

/// A built-in resource type's description.
fn native_type(description: &Description) -> Value {
    let features = description.features.iter().map(|feature| {
        let methods: Value = feature.methods.iter().copied().collect();
        (feature.name, methods)
    });
    let provider_defaults = providers_of(description.name).iter().map(|provider| {
        let defaults: Hash = provider.defaults.iter().copied().collect();
        (provider.name, Value::from(defaults))
    });
    let described = hash! {
        "provider_defaults" => provider_defaults.collect::<Hash>(),
        "attributes" => description.attributes.iter().map(native_attribute).collect::<Value>(),
        "providers" => description.providers.iter().copied().collect::<Value>(),
        "features" => features.collect::<Hash>(),
    };
    described.into()
}

fn native_attribute(attribute: &AttributeDescription) -> Value {
    let role = match attribute.role {
        Role::Namevar => "namevar",
        Role::Property => "property",
        Role::Parameter => "parameter",
    };
    let aliases = attribute.aliases.iter().copied();
    let described = hash! {
        "name" => attribute.name,
        "role" => role,
        "words" => attribute.accepts.words().iter().copied().collect::<Value>(),
        "only_words" => matches!(attribute.accepts, Accepts::Words(_)),
    "boolean" => matches!(attribute.accepts, Accepts::Boolean),
        "aliases" => aliases.collect::<Hash>(),
        "default" => attribute.default,
        "list" => attribute.matching != Matching::Any,
        "feature" => attribute.feature,
    };
    described.into()
}

/// A type's parameters, by the names of the methods that give them in Ruby.
fn parts(whole: &Type) -> Hash {
    let types = |types: &[Type]| types.iter().cloned().collect::<Value>();
    match whole.resolved().kind() {
        TypeKind::Enum { values, .. } => hash! { "values" => values.iter().collect::<Value>() },
        TypeKind::Pattern(patterns) => {
            let regexps = patterns
                .iter()
                .map(|each| Type::new(TypeKind::Regexp(Some(each.clone()))));
            hash! { "patterns" => regexps.collect::<Value>() }
        }
        TypeKind::Regexp(Some(regex)) => {
            hash! { "regexp" => regex.clone(), "pattern" => regex.source() }
        }
        TypeKind::Integer(bounds) => hash! { "from" => bounds.min, "to" => bounds.max },
        TypeKind::Float(bounds) => hash! { "from" => bounds.min, "to" => bounds.max },
        TypeKind::Variant(members) => hash! { "types" => types(members) },
        TypeKind::Tuple(tuple) => hash! { "types" => types(&tuple.types) },
        TypeKind::Array { element, .. } => hash! { "element_type" => element.clone() },
        TypeKind::Hash { key, value, .. } => {
            hash! { "key_type" => key.clone(), "value_type" => value.clone() }
        }
        TypeKind::Optional(inner) => {
            hash! { "type" => inner.clone(), "optional_type" => inner.clone() }
        }
        TypeKind::NotUndef(inner) | TypeKind::Type(inner) | TypeKind::Sensitive(inner) => {
            hash! { "type" => inner.clone() }
        }
        _ => Hash::default(),
    }
}

/// `Type.new(arguments)`, where no alias of an environment is at hand.
pub(crate) fn create(wanted: &Type, arguments: &[Value]) -> Result<Value> {
    wanted.create(arguments, &mut |text| {
        Type::builtin(text).ok_or_else(|| error!("unknown type '{text}'"))
    })
}
