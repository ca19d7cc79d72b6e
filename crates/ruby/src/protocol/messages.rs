//! Every request that Rust makes of Ruby, and every question that Ruby puts to Rust.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bunraku_base::{Diagnostic, Level, Result, Str};
use bunraku_value::{Array, Hash, Object, Type, Value};

use super::{BackendPlace, BlockOffer, DeclaredResource, Lambda, Loan, PluginFile};

/// What Rust asks of Ruby. Each names the type of its reply, unless that is `()`.
///
/// A scope is a number that the compiler chooses, and a handle is one that Ruby chooses.
pub enum Request<'a> {
    /// The first request to every host.
    Start {
        logs_debug: bool,
        environment: &'a str,
        modules: &'a [(Str, PathBuf)],
        load_path: &'a [PathBuf],
        /// Whether Ruby tells of the files that plugins load and look for.
        is_watched: bool,
    },

    /// Forgets what must not pass from one compile to the next. Gives whether the host may serve
    /// another.
    EndWork {
        /// Whether the files of functions run again for the next.
        unloads_functions: bool,
    },

    /// Gives the time as a `Timestamp`, by Ruby's clock, which a spec may have stubbed.
    Now,

    /// From here on, Ruby tells of patches with [`CompileQuestion::Patched`].
    WatchPatches,
    /// Gives a [`FunctionDescription`](super::FunctionDescription).
    DescribeFunction(PluginFile<'a>),
    /// Gives the function's value. Without `dispatch`, its own `call` method chooses one.
    CallFunction {
        function: PluginFile<'a>,
        dispatch: Option<usize>,
        arguments: Vec<Loan>,
        scope: u32,
        lambda: Option<Lambda>,
    },
    /// Gives the function's value.
    CallLegacyFunction {
        function: PluginFile<'a>,
        arguments: &'a [Value],
        scope: u32,
    },
    /// Gives the value of a block that Ruby has offered.
    CallBlock {
        id: i64,
        arguments: &'a [Value],
    },
    /// Gives a [`BackendReply`](super::BackendReply). A `data_hash` backend takes no key.
    AskBackend {
        function: PluginFile<'a>,
        key: Option<Value>,
        places: Vec<BackendPlace>,
        scope: u32,
        stop_at_first: bool,
        is_explaining: bool,
    },
    /// Repeats a backend's call up to its `cached_file_data` of `path`, with a context of its own.
    /// Gives a [`FileData`](super::FileData).
    BackendFileData {
        function: PluginFile<'a>,
        key: Option<Value>,
        place: BackendPlace,
        path: &'a str,
    },
    /// Gives whether `File.exists?` is there, as another name of `File.exist?`.
    HasFileExists,
    /// Gives a [`Rendered`](super::Rendered).
    RenderTemplate {
        file: Option<&'a Path>,
        text: &'a str,
        scope: u32,
        variables: Vec<(Value, Loan)>,
    },
    /// Gives a [`SchemaReply`](super::SchemaReply), with the files that it rests on if asked.
    TypeSchema {
        name: &'a str,
        lists_files: bool,
    },
    /// Gives, for the parameters of each of some resources, why every agent would refuse them. It is
    /// `None` where that is not certain.
    TypeRefusals {
        name: &'a str,
        resources: &'a [Hash],
    },
    /// Gives the text of a data type's `interface`, if it has one.
    DataTypeInterface(PluginFile<'a>),
    /// Gives the value of a method of an instance of a data type.
    InvokeMethod {
        object: &'a Object,
        method: &'a str,
        arguments: &'a [Value],
    },

    /// `external` are the names of the external facts, and `limit` is the time for each fact.
    StartFacts {
        external: Vec<Value>,
        limit: Option<Duration>,
    },
    /// Gives what `require` does.
    LoadFactFile(&'a Path),
    /// Gives the names of the custom facts.
    FactNames,
    /// Gives the value of a custom fact.
    FactValue(&'a Value),

    /// `path` is where providers look for programs.
    StartResources {
        path: &'a str,
    },
    /// The run has more resources than Ruby was last told of.
    ForgetListing,
    /// Gives the names of a resource type's properties.
    PropertyNames(&'a str),
    /// Gives an [`Offer`](super::Offer) for each instance of a type that the machine has.
    Instances(&'a str),
    /// Runs `post_resource_eval` of a type's providers.
    FinishType(&'a str),
    /// Gives a [`ResourceSummary`](super::ResourceSummary).
    BuildResource(DeclaredResource),
    /// For a built-in type. Gives a [`ProviderSummary`](super::ProviderSummary), unless no
    /// module's provider is named or is the default.
    BuildProvider(DeclaredResource),
    /// Gives an [`Offer`](super::Offer) for each resource that this one adds.
    Generate {
        handle: i64,
        when: Generation,
    },
    Step {
        handle: i64,
        step: Step<'a>,
    },

    /// Gives each call that it makes: its name and line, its arguments, and its options.
    RunPuppetfile {
        path: &'a str,
        text: &'a str,
    },
    /// Fails unless there is such a report processor, and it loads.
    LoadProcessor(&'a str),
    /// Runs a report processor.
    ProcessReport {
        processor: &'a str,
        report: &'a Value,
        yaml: String,
    },
}

/// Puppet's two moments at which a resource may add others.
#[derive(Clone, Copy)]
pub enum Generation {
    /// Before anything is applied.
    Generate,
    /// When the resource's turn comes.
    EvalGenerate,
}

/// One step in applying a resource. A string is the name of a property.
pub enum Step<'a> {
    /// Gives each `autorequire` and its like: the metaparameter, and the other's reference.
    Autorelations,
    /// Gives a [`Suitability`](super::Suitability), and prefetches.
    Suitability,
    /// Gives a [`ManagedProperty`](super::ManagedProperty) for each.
    Properties,
    /// Gives the present value.
    Retrieve(&'a str),
    /// Gives whether the present value is the wanted one.
    InSync(&'a str),
    /// Gives whether the present value is still the one that the last run left.
    Undisturbed {
        property: &'a str,
        left: &'a Value,
    },
    /// Gives an [`Announcement`](super::Announcement).
    Announce(&'a str),
    /// Makes the change, and gives the message about it, unless the property is sensitive.
    Sync(&'a str),
    Flush,
    Refresh,
    /// Gives the value of a method of the provider, under a built-in type.
    CallProvider {
        method: &'a str,
        arguments: &'a [Value],
    },
}

/// What Ruby asks of the caller whose request is running.
#[derive(Clone, PartialEq)]
pub struct Question {
    /// As Ruby spells it, for the error when the caller can't answer.
    pub name: Str,
    pub topic: Topic,
}

#[derive(Clone, PartialEq)]
pub enum Topic {
    /// A fact, by its name or a dotted path.
    Fact(Str),
    FactNames,
    /// The data type that this text spells.
    ParseType(Str),
    /// One resource of the catalog that is being compiled or applied.
    FindResource {
        type_name: Str,
        title: Str,
    },
    Compile(CompileQuestion),
    /// With the number of the scope.
    Scope(u32, ScopeQuestion),
    /// With the number of a resource of the compile.
    Resource(u32, ResourceQuestion),
    Run(RunQuestion),
    /// The arguments of a question that RSpec's side of `bunraku test` puts. Its crate reads them.
    Suite(Array),
}

/// About the compile as a whole.
#[derive(Clone, PartialEq)]
pub enum CompileQuestion {
    /// The answer is a [`Loan`].
    CallLambda {
        id: usize,
        arguments: Array,
    },
    /// Hiera's `%{…}`, in a value of a backend.
    Interpolate(Value),
    /// Adds a line to the explanation of a lookup.
    Explain(Str),
    /// Ruby has changed something that it was lent. These are all its lent arrays and hashes, each
    /// as it was and as it is. One that Ruby has put among them was `undef`. The answer is a
    /// [`Loan`] of an array of the new ones.
    Mutated(Vec<(Value, Value)>),
    /// A call that is ending has changed strings in place: the old and the new text of each.
    MutatedStrings(Vec<(Value, Value)>),
    /// The place of the signature that fits, for a function that dispatches by itself.
    ChooseDispatch {
        function: Str,
        arguments: Array,
        block: Option<BlockOffer>,
    },
    FunctionExists(Str),
    /// A plugin has redefined a method of one of Ruby's own classes or libraries.
    Patched {
        owner: Str,
        method: Str,
        file: Str,
    },
    /// The names of the attributes of an object type.
    TypeAttributes(Type),
    /// The file and line of the call that is running.
    CallPlace,
    Resources,
    Classes,
    Tags,
    Node,
}

/// About one scope of the compile.
#[derive(Clone, PartialEq)]
pub enum ScopeQuestion {
    /// The answer is a [`Loan`].
    Variable(Str),
    Assign {
        name: Str,
        value: Value,
    },
    Exists(Str),
    /// With `recursive`, those of the outer scopes too. The answer is a [`Loan`].
    Variables {
        recursive: bool,
    },
    /// The class, defined type or node whose code the scope runs.
    Source,
    Resource,
    Parent,
    Global,
    /// The scope of the class of this name.
    Class(Str),
    /// The resource defaults for this type.
    Defaults(Str),
    /// Gives resources of every type these defaults.
    SetDefaults(Hash),
    /// The answer is a [`Loan`].
    Call {
        function: Str,
        arguments: Array,
        block: Option<BlockOffer>,
    },
}

/// About one resource of the compile.
#[derive(Clone, PartialEq)]
pub enum ResourceQuestion {
    Attribute(Str),
    Set { name: Str, value: Value },
    Tagged(Str),
    Tag(Value),
    Details,
}

/// What a type or provider asks while a catalog is applied.
#[derive(Clone, PartialEq)]
pub enum RunQuestion {
    /// The type, title and handle of each resource of the run, but for the first `known`.
    Resources {
        known: usize,
    },
    /// The whole of the resource at this index.
    Declaration(usize),
    /// Sets an attribute of the resource at `index`.
    Amend {
        index: usize,
        name: Str,
        value: Value,
    },
    /// The result of the deferred calls in an attribute of the resource at `index`.
    Resolve {
        index: usize,
        name: Str,
    },
    /// The graph that was planned for the run.
    Relationships,
    /// Whether the schedule with this title lets a resource be applied now, for the first time.
    ScheduleAllows(Str),
    /// Leaves the rest of the run undone.
    Stop,
    SourceMetadata(Str),
    SourceContent(Str),
    ReadFile(Str),
    BackUpFile(Str),
    /// `content` is a string, which need not be UTF-8.
    WriteFile {
        path: Str,
        content: Value,
        mode: u32,
    },
}

/// What every host answers by itself.
pub(crate) enum HostQuestion {
    /// One of our own Ruby files, by the name that `require` is given.
    Source(Str),
    /// Those that the Ruby of this description has compiled before, unless none are kept.
    Bytecode(Str),
    /// Ruby has compiled one more.
    Compiled(Str, Value),
    /// Ruby is about to read this file of a plugin.
    Loading(Str),
    /// Ruby is about to search this folder of each library.
    Searching(Str),
    Setting(Str),
    /// A setting's value in another section of `puppet.conf`.
    SettingInSection {
        name: Str,
        section: Str,
    },
    SettingNames,
    /// The settings that the command line gave.
    SettingFlags,
    /// The path of this program.
    Program,
    PuppetVersion,
    /// A value as a message shows it.
    Shown(Value),
    RichData(Value),
    /// The attributes and providers of a built-in resource type.
    NativeType(Str),
    /// The native provider that a resource of a built-in type gets on this machine.
    DefaultProvider {
        type_name: Str,
        /// The fact `os`.
        os: Value,
        /// Where programs are looked for.
        search_path: Str,
    },
    BuiltinDataType(Str),
    TypeOf {
        value: Value,
        is_detailed: bool,
    },
    Type(Type, TypeQuestion),
}

/// About one data type.
pub(crate) enum TypeQuestion {
    IsInstance(Value),
    IsAssignable(Type),
    /// Why `value` is no instance, in words about `subject`.
    Mismatch {
        value: Value,
        subject: Str,
    },
    /// The same of a value of the type `actual`, in Puppet's words.
    Phrases {
        actual: Type,
        subject: Str,
    },
    Resolved,
    Generalized,
    Parts,
    Parameterize(Vec<Value>),
    Create(Vec<Value>),
}

/// Who answers a question.
pub(crate) enum Addressee {
    Host(HostQuestion),
    Caller(Question),
}

/// One message from Ruby.
pub(crate) enum Incoming {
    /// The request has ended well.
    Reply(Value),
    /// The request has ended with an exception of Ruby's own.
    Raised(Diagnostic),
    /// The request has ended with the exception that we made of the refusal with this number.
    Refused(usize),
    Log {
        level: Level,
        message: Str,
        source: Str,
    },
    /// An error if it is of the wrong shape, as when a plugin passes on a wrong argument.
    Ask(Result<Addressee>),
}
