//! What a type or provider in Ruby may ask of the run.

use bunraku_base::{Result, bail};
use bunraku_catalog::Reference;
use bunraku_fileserving::FileQuery;
use bunraku_ruby::Question;
use bunraku_ruby::protocol::{DeclaredResource, RunQuestion, SourceContent, SourceMetadata, Topic};
use bunraku_system::{Access, edit_managed_file, read_file};
use bunraku_types::builtin::schedule::Schedule;
use bunraku_value::Value;

use super::link::{Link, as_in_catalog, description};
use crate::sources::Source;
use crate::transaction::PlannedGraph;
use crate::types::table::back_up;
use crate::{Context, Declaration, Functions, deferred};

pub fn answer(link: &Link, question: &Question, cx: &Context) -> Result<Value> {
    Ok(match &question.topic {
        Topic::Fact(name) => bunraku_facts::value_of(cx.services.facts, name),
        Topic::FactNames => cx.services.facts.keys().cloned().collect(),
        Topic::ParseType(text) => (link.parse_type)(text)?.into(),
        Topic::FindResource { type_name, title } => {
            let found = cx.resources.find(&Reference::new(type_name, title));
            found.map(|index| in_run(index, cx)).into()
        }
        Topic::Run(question) => answer_of_run(link, question, cx)?,
        Topic::Compile(_) | Topic::Scope(..) | Topic::Resource(..) | Topic::Suite(_) => {
            bail!(
                "a type or provider asked for '{}', which exists only while a catalog is compiled",
                question.name
            )
        }
    })
}

fn answer_of_run(link: &Link, question: &RunQuestion, cx: &Context) -> Result<Value> {
    Ok(match question {
        RunQuestion::Resources { known } => {
            let all = cx.resources.all();
            *link.listed.lock() = Some(all.len());
            all.iter().skip(*known).map(listed).collect()
        }
        RunQuestion::Declaration(index) if *index < cx.resources.all().len() => {
            in_run(*index, cx).into()
        }
        RunQuestion::Declaration(_) => bail!("no such resource"),
        RunQuestion::Amend { index, name, value } => {
            cx.amend(*index, name, as_in_catalog(value));
            Value::Undef
        }
        RunQuestion::Resolve { name, .. } => {
            bail!("another resource's deferred {name} can be resolved only in eval_generate")
        }
        RunQuestion::Relationships => {
            cx.with_cache(|planned: &mut PlannedGraph| planned.for_plugin())?
        }
        RunQuestion::ScheduleAllows(title) => schedule_allows(title, cx)?.into(),
        RunQuestion::Stop => {
            cx.stop_run();
            Value::Undef
        }
        RunQuestion::SourceMetadata(source) => metadata(source, cx)?.into(),
        RunQuestion::SourceContent(source) => content(source, cx)?.into(),
        RunQuestion::ReadFile(path) => read_file(path.as_str())?.map(Value::from_bytes).into(),
        RunQuestion::BackUpFile(path) => {
            let content = read_file(path.as_str())?.unwrap_or_default();
            back_up(path, &content, cx)?;
            Value::Undef
        }
        RunQuestion::WriteFile {
            path,
            content,
            mode,
        } => {
            let content = content.as_bytes().unwrap_or_default();
            edit_managed_file(path.as_str(), content, Access::mode(mode & 0o7777))?;
            Value::Undef
        }
    })
}

fn listed(declared: &Declaration) -> Value {
    let Reference { type_name, title } = &declared.reference;
    vec![type_name.into(), title.into(), declared.handle.into()].into()
}

fn in_run(index: usize, cx: &Context) -> DeclaredResource {
    DeclaredResource {
        container: cx.resources.containers[index],
        ..description(&cx.resources.all()[index], Some(index))
    }
}

/// The value of an attribute that was deferred. Its resource may have had its turn since.
pub fn resolve(
    index: usize,
    name: &str,
    functions: &mut dyn Functions,
    cx: &Context,
) -> Result<Value> {
    let Some(declared) = cx.resources.all().get(index) else {
        bail!("no such resource");
    };
    match declared
        .deferred
        .iter()
        .find(|(deferred, _)| deferred == name)
    {
        Some((_, calls)) => deferred::resolve(calls, functions),
        None => Ok(declared.get(name).cloned().into()),
    }
}

fn schedule_allows(title: &str, cx: &Context) -> Result<bool> {
    let Some(declared) = cx.resources.get("Schedule", title) else {
        bail!("there is no Schedule[{title}]");
    };
    Ok(Schedule::new(declared)?.allows(None, &jiff::ZonedDateTime::now()))
}

fn metadata(source: &str, cx: &Context) -> Result<Option<SourceMetadata>> {
    let found = Source::parse(source)?.metadata(&FileQuery::default(), cx)?;
    Ok(found.map(|file| SourceMetadata {
        kind: file.kind.name(),
        checksum: file.checksum,
        mode: file.mode,
        owner: file.owner,
        group: file.group,
    }))
}

fn content(source: &str, cx: &Context) -> Result<Option<SourceContent>> {
    let source = Source::parse(source)?;
    if source.metadata(&FileQuery::default(), cx)?.is_none() {
        return Ok(None);
    }
    let mut content = Vec::new();
    source.copy_to(None, &mut content, cx)?;
    Ok(Some(SourceContent(content)))
}
