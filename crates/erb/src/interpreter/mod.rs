//! Evaluates the tree of a template.
//!
//! This file has expressions, variables and blocks. `mutation` has the methods that change an
//! object in place, `scope` has what a template asks of the compile, and `function` what only a
//! function or a Hiera backend does. `key` follows what a backend does with its key.

mod function;
mod key;
mod mutation;
mod scope;

use bunraku_base::{Diagnostic, Regex, Str, with_stack};
use bunraku_value::{Value, size};

use crate::ast::{Block, Call, Jump, Method, Node, Program, Target, Variable};
use crate::methods::{self, Message};
use crate::objects::{self, Match, Object};
use crate::{Doubt, Host, Outcome};
pub(crate) use function::{Entry, FunctionState, run_function};
pub use key::Grounds;

const CALL_DEPTH_LIMIT: usize = 500;

/// The value of an expression, or why the evaluation stops.
pub(crate) type Flow<T = Value> = Result<T, Stop>;

pub(crate) enum Stop {
    /// Ruby must decide, for this reason.
    Unsure(String),
    /// The template fails, as it would in Ruby.
    Failed(Diagnostic),
    /// A `next`, `break` or `return` on its way out, with its value.
    Jump(Jump, Value),
    /// A backend has called `not_found`.
    NotFound,
}

/// An error from the value crate means that Ruby would raise one too, or that it knows more.
impl From<Diagnostic> for Stop {
    fn from(error: Diagnostic) -> Self {
        Self::Unsure(error.message().into())
    }
}

pub(crate) fn unsure<T>(reason: impl Into<String>) -> Flow<T> {
    Err(Stop::Unsure(reason.into()))
}

/// One variable.
#[derive(Clone, Default)]
struct Slot {
    value: Value,
    /// Whether the template has assigned to it.
    is_assigned: bool,
    /// It holds a string that nothing else refers to, which may therefore be changed in place.
    is_private: bool,
    /// It holds the key that a backend was given.
    is_key: bool,
}

/// What `$1` reads from.
#[derive(Default)]
pub(crate) enum LastMatch {
    #[default]
    None,
    Found(Match),
    /// A method has set it in a way that is not followed here.
    Unknown,
}

/// The state of one attempt to render a template.
pub(crate) struct Interpreter<'r> {
    program: &'r Program,
    pub host: &'r mut dyn Host,
    pub file: Option<&'r str>,
    /// The functions that were called, with their results.
    calls: Vec<(Str, Value)>,
    pub last_match: LastMatch,
    /// The text so far.
    out: String,
    /// [`Object::Output`], made once since every piece of text has it as its value.
    output: Value,
    line: usize,
    /// How many of the template's own methods are running.
    depth: usize,
    locals: Vec<Slot>,
    instance_variables: Vec<Slot>,
    /// The methods whose `def` has run.
    defined: Vec<&'r Method>,
    /// The variables that the template has set in its scope, each with its place among the instance
    /// variables.
    scope_variables: Vec<(Str, usize)>,
    /// The instance variables that hold a copy of their own, each with the compile's original.
    borrowed: Vec<(usize, Value)>,
    /// The instance variable whose collection the template tried to change.
    to_borrow: Option<usize>,
    /// Nothing for a template.
    pub function: Option<FunctionState>,
}

/// Renders a template. It starts again each time that it finds one more instance variable to
/// borrow, as `mutation` explains.
pub(crate) fn render(program: &Program, file: Option<&str>, host: &mut dyn Host) -> Outcome {
    let mut borrowed = Vec::new();
    loop {
        let mut interpreter = Interpreter::new(program, file, host);
        let result = interpreter.attempt(&borrowed);
        let reason = match (result, interpreter.to_borrow) {
            (Ok(()), _) => return Outcome::Text(interpreter.out),
            (Err(Stop::Failed(error)), _) => {
                return Outcome::Failed {
                    line: interpreter.line,
                    error,
                };
            }
            (Err(Stop::Unsure(_)), Some(index))
                if interpreter.calls.is_empty() && !borrowed.contains(&index) =>
            {
                borrowed.push(index);
                continue;
            }
            (Err(Stop::Unsure(reason)), _) => reason,
            (Err(Stop::Jump(..) | Stop::NotFound), _) => "it jumps out of the template".into(),
        };
        return Outcome::Unsure {
            doubt: Doubt {
                line: interpreter.line,
                reason,
            },
            calls: interpreter.calls,
        };
    }
}

impl<'r> Interpreter<'r> {
    fn new(program: &'r Program, file: Option<&'r str>, host: &'r mut dyn Host) -> Self {
        let slot = |name: &Str| Slot {
            value: host.instance_variable(name),
            ..Slot::default()
        };
        Self {
            instance_variables: program.instance_variables.iter().map(slot).collect(),
            locals: vec![Slot::default(); program.main.slots],
            program,
            host,
            file,
            calls: Vec::new(),
            last_match: LastMatch::None,
            out: String::new(),
            output: Object::Output.into(),
            line: 1,
            depth: 0,
            defined: Vec::new(),
            scope_variables: Vec::new(),
            borrowed: Vec::new(),
            to_borrow: None,
            function: None,
        }
    }

    fn attempt(&mut self, borrowed: &[usize]) -> Flow<()> {
        self.borrow(borrowed)?;
        self.evaluate(&self.program.main.body)?;
        self.give_back()?;
        self.publish_variables()
    }
}

pub(crate) fn text_of(value: &Value) -> Flow<Str> {
    match objects::to_s(value) {
        Some(text) => Ok(text),
        None => unsure(format!(
            "it writes a value of the type {}",
            value.type_name()
        )),
    }
}

impl Interpreter<'_> {
    fn slot(&mut self, variable: Variable) -> &mut Slot {
        match variable {
            Variable::Local(index) => {
                if self.locals[index].is_key {
                    self.note_use_of_key();
                }
                &mut self.locals[index]
            }
            Variable::Instance(index) => &mut self.instance_variables[index],
        }
    }

    fn evaluate(&mut self, node: &Node) -> Flow {
        match node {
            Node::Literal(value) => Ok(value.clone()),
            Node::Variable(variable) => {
                let slot = self.slot(*variable);
                // Whoever gets the value may keep it.
                slot.is_private = false;
                Ok(slot.value.clone())
            }
            Node::Text(text) => {
                self.out.push_str(text);
                Ok(self.output.clone())
            }
            _ => with_stack(|| self.evaluate_compound(node)),
        }
    }

    fn evaluate_compound(&mut self, node: &Node) -> Flow {
        Ok(match node {
            Node::Literal(_) | Node::Variable(_) | Node::Text(_) => self.evaluate(node)?,
            Node::Insert(inner, line) => {
                self.line = *line;
                let text = text_of(&self.evaluate(inner)?)?;
                self.out.push_str(&text);
                self.output.clone()
            }
            Node::Interpolated(parts) => {
                let mut text = Str::new();
                for part in parts {
                    text.push_str(&text_of(&self.evaluate(part)?)?);
                }
                text.into()
            }
            Node::Regexp(source, flags) => {
                Regex::with_flags(&text_of(&self.evaluate(source)?)?, *flags)?.into()
            }
            Node::Array(items) => size::checked(self.evaluate_all(items)?.into())?,
            Node::Splat(_) | Node::BlockArgument(_) => {
                return unsure("it uses '*' or '&' in an unusual place");
            }
            Node::Hash(pairs) => {
                let all = self.evaluate_all(pairs)?;
                if !all.iter().step_by(2).all(objects::is_ordinary) {
                    return unsure("it uses an unusual key");
                }
                let entries = all
                    .chunks_exact(2)
                    .map(|pair| (pair[0].clone(), pair[1].clone()));
                size::checked(Value::Hash(entries.collect()))?
            }
            Node::Range { ends, exclusive } => match self.evaluate_all(&ends[..])?[..] {
                [Value::Int(first), ref last @ (Value::Int(_) | Value::Undef)] => Object::Range {
                    first,
                    last: last.as_int(),
                    exclusive: *exclusive,
                }
                .into(),
                _ => return unsure("it makes a range of something other than integers"),
            },
            Node::Group(number) => match &self.last_match {
                LastMatch::None => Value::Undef,
                LastMatch::Found(found) => found.group(*number),
                LastMatch::Unknown => {
                    return unsure(format!("it reads ${number} after a method that sets it"));
                }
            },
            Node::Defined(index) => {
                let slot = self.slot(Variable::Instance(*index));
                if slot.is_assigned || !slot.value.is_undef() {
                    "instance-variable".into()
                } else {
                    Value::Undef
                }
            }
            Node::Sequence(all) => {
                let Some((last, others)) = all.split_last() else {
                    return Ok(Value::Undef);
                };
                for statement in others {
                    self.perform(statement)?;
                }
                self.evaluate(last)?
            }
            Node::If(parts) => {
                let [test, then, otherwise] = &**parts;
                let holds = self.evaluate(test)?.is_truthy();
                self.evaluate(if holds { then } else { otherwise })?
            }
            Node::And(both) => match self.evaluate(&both[0])? {
                left if left.is_truthy() => self.evaluate(&both[1])?,
                left => left,
            },
            Node::Or(both) => match self.evaluate(&both[0])? {
                left if left.is_truthy() => left,
                _ => self.evaluate(&both[1])?,
            },
            Node::Not(inner) => (!self.evaluate(inner)?.is_truthy()).into(),
            Node::Case {
                subject,
                arms,
                otherwise,
            } => {
                let chosen = self.choose(subject, arms)?;
                self.evaluate(chosen.unwrap_or(otherwise))?
            }
            Node::Assign(target, source) => {
                let value = self.evaluate(source)?;
                self.assign(target, value.clone());
                value
            }
            Node::Call(call) => self.call(call)?,
            Node::Define(index) => {
                let method = &self.program.methods[*index];
                self.defined.push(method);
                Value::Symbol(method.name.clone())
            }
            Node::Jump(jump, value) => return Err(Stop::Jump(*jump, self.evaluate(value)?)),
            Node::Unknown(what) => return unsure(format!("it uses {what}")),
            Node::Rescued(body) => self.awaiting(|this| this.evaluate(body))?,
            Node::Debug(arguments) => self.debug(arguments)?,
        })
    }

    /// Evaluates a statement whose value nobody gets.
    fn perform(&mut self, statement: &Node) -> Flow<()> {
        self.evaluate(statement)?;
        // A string that was just written out, and went only to the variable, has no other name.
        if let Node::Assign(Target::Variable(variable), source) = statement {
            self.slot(*variable).is_private = !self.program.freezes_strings
                && matches!(**source, Node::Literal(_) | Node::Interpolated(_));
        }
        Ok(())
    }

    fn evaluate_all(&mut self, nodes: &[Node]) -> Flow<Vec<Value>> {
        let mut values = Vec::with_capacity(nodes.len());
        for node in nodes {
            self.evaluate_into(&mut values, node)?;
        }
        Ok(values)
    }

    /// Adds one element or argument, or those that its `*` spreads.
    fn evaluate_into(&mut self, values: &mut Vec<Value>, node: &Node) -> Flow<()> {
        match node {
            Node::Splat(inner) => {
                values.extend_from_slice(&methods::to_array(&self.evaluate(inner)?)?)
            }
            _ => values.push(self.evaluate(node)?),
        }
        Ok(())
    }

    /// The body of the first `when` that fits.
    fn choose<'n>(
        &mut self,
        subject: &Node,
        arms: &'n [(Vec<Node>, Node)],
    ) -> Flow<Option<&'n Node>> {
        let subject = self.evaluate(subject)?;
        for (options, body) in arms {
            for option in options {
                let option = self.evaluate(option)?;
                if self.covers(&option, &subject)? {
                    return Ok(Some(body));
                }
            }
        }
        Ok(None)
    }

    fn assign(&mut self, target: &Target, value: Value) {
        match target {
            Target::Variable(variable) => {
                *self.slot(*variable) = Slot {
                    value,
                    is_assigned: true,
                    ..Slot::default()
                }
            }
            Target::Several(targets) => self.assign_each(targets, value.as_slice()),
        }
    }

    fn assign_each(&mut self, targets: &[Target], values: &[Value]) {
        for (index, target) in targets.iter().enumerate() {
            self.assign(target, values.get(index).cloned().into());
        }
    }

    /// Runs a block with one value.
    pub fn pass_one(&mut self, block: &Block, value: &Value) -> Flow {
        self.pass(block, std::slice::from_ref(value))
    }

    /// Runs a block, as Ruby's `yield` does.
    pub fn pass(&mut self, block: &Block, values: &[Value]) -> Flow {
        self.host.may_go_on()?;
        if block.is_method && values.len() > 1 {
            return unsure("it passes several values to a block like '&:name'");
        }
        let spreads = values.len() == 1 && block.parameters.len() > 1;
        let values = if spreads {
            values[0].as_slice()
        } else {
            values
        };
        self.assign_each(&block.parameters, values);
        let result = self.evaluate(&block.body);
        self.locals[block.slots.clone()].fill(Slot::default());
        match result {
            Err(Stop::Jump(Jump::Next, value)) => Ok(value),
            other => other,
        }
    }

    fn call(&mut self, call: &Call) -> Flow {
        let receiver = match &call.receiver {
            Some(place) if mutation::is_mutator(&call.name) => return self.mutate(place, call),
            Some(receiver) => Some(self.evaluate(receiver)?),
            None => None,
        };
        if call.skips_nil && receiver == Some(Value::Undef) {
            return Ok(Value::Undef);
        }
        if let Some(receiver) = &receiver
            && let Some(result) = self.ask_for_key_in_vain(receiver, call)
        {
            return Ok(result);
        }
        let (arguments, key_place) = match receiver {
            Some(_) => (self.evaluate_all(&call.arguments)?, None),
            None => self.own_arguments(&call.arguments)?,
        };
        self.line = call.line;
        let message = Message {
            name: &call.name,
            arguments: &arguments,
            block: call.block.as_ref(),
        };
        let own = self.defined.iter().rfind(|method| method.name == call.name);
        match (receiver, own) {
            (Some(receiver), _) if let Some(Object::LookupContext) = receiver.as_opaque() => {
                self.context_method(message, call.is_last)
            }
            (Some(receiver), _) => self.send(&receiver, message),
            (None, Some(method)) if message.block.is_none() && call.is_last => {
                self.call_own(method, arguments, key_place)
            }
            (None, Some(method)) if message.block.is_none() => {
                self.awaiting(|this| this.call_own(method, arguments, key_place))
            }
            (None, _) => {
                if key_place.is_some() {
                    self.note_use_of_key();
                }
                self.call_global(message)
            }
        }
    }

    /// Calls a method that the template has defined. A backend's key may be among the arguments.
    fn call_own(
        &mut self,
        method: &Method,
        mut arguments: Vec<Value>,
        key_place: Option<usize>,
    ) -> Flow {
        let count = method.defaults.len();
        let rest = method
            .takes_rest
            .then(|| arguments.split_off(count.min(arguments.len())));
        let missing = method
            .defaults
            .get(arguments.len()..)
            .filter(|missing| missing.iter().all(Option::is_some));
        if missing.is_none() {
            return unsure(format!(
                "it gives '{}' the wrong number of arguments",
                method.name
            ));
        }
        if self.depth == CALL_DEPTH_LIMIT {
            return unsure(format!(
                "its methods call each other past the limit of {CALL_DEPTH_LIMIT}"
            ));
        }
        let given = arguments.len();
        let mut locals: Vec<_> = arguments
            .into_iter()
            .map(|value| Slot {
                value,
                ..Slot::default()
            })
            .collect();
        locals.resize(method.slots, Slot::default());
        if let Some(rest) = rest {
            locals[count].value = rest.into();
        }
        match key_place {
            Some(place) if place < count => locals[place].is_key = true,
            Some(_) => self.note_use_of_key(),
            None => {}
        }
        let outer_locals = std::mem::replace(&mut self.locals, locals);
        let outer_match = std::mem::take(&mut self.last_match);
        self.depth += 1;
        let result = self.method_body(method, given);
        self.depth -= 1;
        self.locals = outer_locals;
        self.last_match = outer_match;
        match result {
            Err(Stop::Jump(Jump::Return, value)) => Ok(value),
            other => other,
        }
    }

    /// Fills in the defaults of the parameters after the `given` ones, and runs the method.
    fn method_body(&mut self, method: &Method, given: usize) -> Flow {
        for (index, default) in method.defaults.iter().enumerate().skip(given) {
            if let Some(default) = default {
                self.locals[index].value = self.evaluate(default)?;
            }
        }
        self.evaluate(&method.body)
    }
}
