//! Walks one file, and shows each part to the rules.

use bunraku_base::{Span, Str, names, with_stack};
use bunraku_syntax::ast::{Definition, DefinitionKind, Expr, ExprKind, Parameter};

use super::declarations::declarations;
use super::finding::span_in_line;
use super::rules::Entry;
use super::scope::{Origin, Scope};
use super::{Config, Finding, RULES, Report, Rule};
use crate::expressions::{assigned_by, defines_objects, module_of};
use crate::project::{Content, File, Project, Role, variables_of};

/// What a rule sees, and what it reports to.
pub(super) struct Context<'a> {
    pub project: &'a Project,
    pub file: &'a File,
    pub config: &'a Config,
    pub scope: Scope<'a>,
    rules: Vec<&'static Rule>,
    /// The rule that is running, which findings are filed under.
    rule: &'static Rule,
    report: Report,
}

impl<'a> Context<'a> {
    pub fn check(project: &'a Project, file: &'a File, config: &'a Config) -> Report {
        let rules = RULES
            .iter()
            .copied()
            .filter(|rule| !config.disabled.contains(rule.code))
            .collect();
        let report = Report {
            file_count: 1,
            ..Report::default()
        };
        let mut context = Self {
            project,
            file,
            config,
            scope: Scope::default(),
            rules,
            rule: RULES[0],
            report,
        };
        context.ask(|rule, context| (rule.file)(context));
        if let Content::Template(template) = &file.content {
            context.scope.is_open = template.parameters.is_none();
            context.parameters(template.parameters.as_deref().unwrap_or_default());
        }
        context.visit_all(file.body());
        if let (Content::Data(document), Role::Data) = (&file.content, &file.place.role)
            && let Some(hash) = document.value.as_hash()
        {
            for ((key, value), &line) in hash.iter().zip(document.lines(hash)) {
                let Some(key) = key.as_str() else { continue };
                let entry = Entry {
                    key,
                    value,
                    line,
                    document,
                };
                context.ask(|rule, context| (rule.data)(context, &entry));
            }
        }
        context
            .report
            .findings
            .retain(|finding| !finding.is_ignored());
        context.report
    }

    /// Calls `question` with each rule in turn.
    fn ask(&mut self, question: impl Fn(&Rule, &mut Self)) {
        for index in 0..self.rules.len() {
            self.rule = self.rules[index];
            question(self.rule, self);
        }
    }

    fn visit_all(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        for expr in exprs {
            with_stack(|| self.visit(expr));
        }
    }

    fn parameters(&mut self, parameters: &'a [Parameter]) {
        self.scope.bind(parameters);
        for parameter in parameters {
            self.ask(|rule, context| (rule.parameter)(context, parameter));
            self.visit_all(parameter.data_type.iter().chain(&parameter.default));
        }
    }

    fn visit(&mut self, expr: &'a Expr) {
        self.ask(|rule, context| (rule.expression)(context, expr));
        for declaration in declarations(self, expr) {
            self.ask(|rule, context| (rule.declaration)(context, &declaration));
        }
        match &expr.kind {
            ExprKind::Assign(pair) => {
                self.visit_all([&pair.right]);
                let value = match pair.left.kind {
                    ExprKind::Variable(_) => Some(&pair.right),
                    _ => None,
                };
                for (name, _) in assigned_by(&pair.left) {
                    self.scope.variables.push((name, Origin::Value(value)));
                }
            }
            ExprKind::Call(call) => {
                self.visit_all(&call.arguments);
                if let Some(lambda) = &call.lambda {
                    let outer = self.scope.variables.len();
                    self.parameters(&lambda.parameters);
                    self.visit_all(lambda.returns.iter().chain(&lambda.body));
                    self.scope.variables.truncate(outer);
                }
            }
            ExprKind::Definition(definition) => self.definition(definition),
            _ if defines_objects(expr) => {}
            _ => expr.for_each_child(&mut |child| self.visit_all([child])),
        }
    }

    fn definition(&mut self, definition: &'a Definition) {
        let inner = Scope {
            definition: Some(definition),
            ..Scope::default()
        };
        let outer = std::mem::replace(&mut self.scope, inner);
        // The project knows only the main manifest's top scope. A script or a plan has its own.
        let has_own_top = self.file.place.role == Role::Script || self.file.is_plan();
        if has_own_top && outer.definition.is_none() {
            self.scope.variables.extend(&outer.variables);
        }
        let lineage = self.project.lineage(definition);
        self.scope.is_open = !lineage.is_whole;
        let inherited = lineage.classes.into_iter().skip(1).flat_map(variables_of);
        self.scope
            .variables
            .extend(inherited.map(|(name, _)| (name, Origin::Value(None))));
        self.ask(|rule, context| (rule.definition)(context, definition));
        self.parameters(&definition.parameters);
        match &definition.kind {
            DefinitionKind::Function { returns } => self.visit_all(returns),
            DefinitionKind::TypeAlias { value } => self.visit_all([value]),
            _ => {}
        }
        self.visit_all(&definition.body);
        self.scope = outer;
    }

    /// Adds a finding of the running rule, and gives it for a suggestion or hints.
    pub fn report(&mut self, span: Span, message: String) -> &mut Finding {
        let is_in_data = matches!(self.file.place.role, Role::Data | Role::Hierarchy);
        self.report.findings.push_mut(Finding {
            is_in_data,
            ..Finding::new(self.rule, &self.file.source, span, message)
        })
    }

    /// Points at `word` in that line, or else at the line.
    pub fn report_in_line(&mut self, line: u32, word: &str, message: String) -> &mut Finding {
        self.report(span_in_line(&self.file.source, line, word), message)
    }

    /// The text of a string in which at most `$module_name` is interpolated.
    pub fn text(&self, expr: &Expr) -> Option<Str> {
        let part = |part: &Expr| match &part.kind {
            ExprKind::Variable(name)
                if name == "module_name" && self.scope.definition.is_some() =>
            {
                self.file.place.module.clone()
            }
            _ => crate::expressions::text(part).cloned(),
        };
        match &expr.kind {
            ExprKind::Interpolated(parts) => {
                let texts: Vec<_> = parts.iter().map(part).collect::<Option<_>>()?;
                Some(texts.concat().into())
            }
            _ => part(expr),
        }
    }

    /// Whether a name that is found nowhere must be let pass.
    ///
    /// That is so if the file asks whether it exists, if the file that would define it does not
    /// parse, or if it may belong to code that is not here. `is_of_module` says that even without
    /// `::` it names a module, as a class does. `near` is the nearest known name.
    pub fn excuses(&mut self, written: &str, is_of_module: bool, near: Option<&str>) -> bool {
        let name = names::canonical(written);
        let project = self.project;
        let module = module_of(&name);
        let mut namespaces = name
            .match_indices("::")
            .map(|(at, _)| &name[..at])
            .chain([name.as_str(), ""]);
        if self.file.mentions.guarded.contains(&name)
            || namespaces.any(|outer| project.unreadable.contains(outer))
        {
            return true;
        }
        let is_of_module = is_of_module || name.contains("::");
        if is_of_module && project.has_module(module) {
            return false;
        }
        // Code that asks about one class of a module is written for places with and without that
        // module.
        let guarded = &self.file.mentions.guarded;
        if guarded.iter().any(|guarded| module_of(guarded) == module) {
            return true;
        }
        let is_wanted =
            project.survey.absent_modules.contains(module) || self.config.modules.contains(module);
        // A plan counts as partial because Bolt brings modules of its own.
        let is_partial = self.file.is_plan()
            || !self.config.modules.is_empty()
            || project
                .survey
                .is_partial_for(self.file.place.module.as_ref());
        let is_misspelt = || near.is_some_and(|near| is_slip(&name, &names::canonical(near)));
        let is_excused = is_wanted || (is_partial && !is_misspelt());
        if is_excused {
            let unchecked = if is_of_module { module } else { written };
            self.report.unchecked_names.push(unchecked.into());
        }
        is_excused
    }

    /// Reports an unknown name with the nearest of `known`, unless it is excused.
    pub fn unknown<S: AsRef<str>>(
        &mut self,
        span: Span,
        noun: &str,
        name: &str,
        known: impl IntoIterator<Item = S>,
    ) {
        let near = names::nearest(name.trim_start_matches("::"), known);
        if !self.excuses(name, noun == "class", near.as_ref().map(AsRef::as_ref)) {
            self.report(span, format!("unknown {noun} '{name}'"))
                .suggest(near);
        }
    }
}

/// Whether two names are so alike that one is surely a typing mistake for the other.
pub(super) fn is_slip(written: &str, known: &str) -> bool {
    let most = match written.len() {
        ..4 => return false,
        4..12 => 1,
        _ => 2,
    };
    names::distance(written, known, most).is_some()
}
