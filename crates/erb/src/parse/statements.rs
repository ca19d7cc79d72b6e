//! Statements, and the expressions that start with a keyword.

use bunraku_value::Value;

use super::{Frame, Parsed, Parser, is_word};
use crate::ast::{Block, Jump, Method, Node, Target, Variable};
use crate::scan::{INSERT_MARK, TEXT_MARK};

impl Parser<'_> {
    /// Reads statements up to whatever closes the construct around them.
    pub(super) fn statements(&mut self) -> Parsed {
        let mut all = Vec::new();
        loop {
            while self.eat(";") || self.eat("\n") {}
            if self.sees_closer() {
                return Ok(if all.len() == 1 {
                    all.remove(0)
                } else {
                    Node::Sequence(all)
                });
            }
            all.push(self.leaving_do(false, |this| this.nested(Self::statement))?);
            // After a statement, `rescue` is about that statement alone.
            if !self.sees_end() || self.next_word() == "rescue" {
                return self.unexpected();
            }
        }
    }

    fn sees_closer(&mut self) -> bool {
        matches!(self.next_word(), "end" | "else" | "elsif" | "when")
            || (self.is_function && self.next_word() == "rescue")
            || self.rest.is_empty()
            || self.rest.starts_with(['}', ')'])
    }

    pub(super) fn sees_end(&mut self) -> bool {
        self.sees_closer() || self.rest.starts_with([';', '\n'])
    }

    fn statement(&mut self) -> Parsed {
        if self.rest.starts_with([TEXT_MARK, INSERT_MARK]) {
            return self.output();
        }
        let mut node = if self.sees_several_targets() {
            self.assign_several()?
        } else {
            self.logical()?
        };
        while let word @ ("if" | "unless") = self.next_word() {
            self.take_word();
            self.deepen()?;
            let test = self.condition()?;
            node = Node::If(Box::new(if word == "if" {
                [test, node, Node::NIL]
            } else {
                [test, Node::NIL, node]
            }));
        }
        Ok(node)
    }

    /// Reads the statement that `scan` put for text or for `<%= … %>`.
    fn output(&mut self) -> Parsed {
        if self.frame.is_method {
            return self.refuse("a method that writes text");
        }
        if self.advance(1).starts_with(INSERT_MARK) {
            let line = self.line;
            return Ok(Node::Insert(self.parenthesized()?.into(), line));
        }
        let digits = self.take_while(|letter| letter.is_ascii_digit());
        let index: Option<usize> = digits.parse().ok();
        match index.and_then(|index| self.script.texts.get(index)) {
            Some(text) => Ok(Node::Text(text.clone())),
            None => self.unexpected(),
        }
    }

    pub(super) fn parenthesized(&mut self) -> Parsed {
        self.expect("(")?;
        let inner = self.statements()?;
        self.expect(")")?;
        // The wrapper keeps `(a) = 1` from looking like an assignment.
        Ok(Node::Sequence(vec![inner]))
    }

    /// Whether an assignment such as `a, b = …` comes next.
    fn sees_several_targets(&self) -> bool {
        let after = self
            .rest
            .trim_start_matches(|letter| is_word(letter) || matches!(letter, '@' | ',' | ' '));
        let names = &self.rest[..self.rest.len() - after.len()];
        let are_names = names.contains(',')
            && names
                .split(',')
                .all(|name| name.split_whitespace().count() == 1);
        are_names
            && after
                .strip_prefix('=')
                .is_some_and(|value| !value.starts_with(['=', '~', '>']))
    }

    pub(super) fn assigned_variable(&mut self) -> Parsed<Variable> {
        if self.eat("@") {
            return self.instance_variable().map(Variable::Instance);
        }
        let name = self.local_name()?;
        Ok(self.local(name).unwrap_or_else(|| self.declare(name)))
    }

    /// One item or more, with commas between.
    pub(super) fn separated<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            self.skip_lines();
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn assign_several(&mut self) -> Parsed {
        let targets = self.separated(|this| this.assigned_variable().map(Target::Variable))?;
        self.expect("=")?;
        let item = |this: &mut Self| {
            if this.eat("*") {
                Ok(Node::Splat(this.expression()?.into()))
            } else {
                this.expression()
            }
        };
        let mut values = self.separated(item)?;
        let value = match values[..] {
            [Node::Splat(_)] | [_, _, ..] => Node::Array(values),
            _ => values.remove(0),
        };
        Ok(Node::Assign(Target::Several(targets), value.into()))
    }

    /// `and`, `or` and `not`.
    fn logical(&mut self) -> Parsed {
        let mut node = self.negation()?;
        while let word @ ("and" | "or") = self.next_word() {
            self.take_word();
            self.deepen()?;
            self.skip_lines();
            let both = Box::new([node, self.negation()?]);
            node = if word == "and" {
                Node::And(both)
            } else {
                Node::Or(both)
            };
        }
        Ok(node)
    }

    fn negation(&mut self) -> Parsed {
        if !self.rest.trim_start().starts_with("not(") && self.eat_word("not") {
            // Ruby takes a brace here for the start of a block, and fails.
            if self.sees("{") {
                return self.unexpected();
            }
            return Ok(Node::Not(self.nested(Self::negation)?.into()));
        }
        self.allow_command();
        self.expression()
    }

    fn condition(&mut self) -> Parsed {
        self.skip_lines();
        match self.logical()? {
            Node::Range { .. } | Node::Literal(Value::Regexp(_)) | Node::Regexp(..) => {
                self.refuse("a range or pattern as a test")
            }
            test => Ok(test),
        }
    }

    /// What follows a test: `then` or the end of the line, and statements.
    pub(super) fn branch(&mut self) -> Parsed {
        let is_separated = self.eat(";") || self.eat("\n");
        if self.eat_word("then") || is_separated {
            self.statements()
        } else {
            self.unexpected()
        }
    }

    fn else_and_end(&mut self) -> Parsed {
        let otherwise = if self.eat_word("else") {
            self.statements()?
        } else {
            Node::NIL
        };
        self.expect_word("end")?;
        Ok(otherwise)
    }

    fn if_chain(&mut self) -> Parsed {
        let test = self.condition()?;
        let then = self.branch()?;
        let otherwise = if self.eat_word("elsif") {
            self.nested(Self::if_chain)?
        } else {
            self.else_and_end()?
        };
        Ok(Node::If(Box::new([test, then, otherwise])))
    }

    /// Reads the expression that starts with the keyword `word`, which is already taken.
    pub(super) fn keyword(&mut self, word: &str) -> Parsed {
        Ok(match word {
            "nil" => Node::NIL,
            "true" | "false" => Node::Literal((word == "true").into()),
            "if" => self.if_chain()?,
            "unless" => {
                let test = self.condition()?;
                let then = self.branch()?;
                Node::If(Box::new([test, self.else_and_end()?, then]))
            }
            "not" if self.rest.starts_with('(') => Node::Not(self.parenthesized()?.into()),
            "begin" => {
                let body = self.statements_with_rescue()?;
                self.expect_word("end")?;
                Node::Sequence(vec![body])
            }
            "case" => self.case()?,
            "for" => self.for_loop()?,
            "def" if !self.frame.is_method => self.definition()?,
            "defined?" => self.defined()?,
            "next" if self.frame.open_blocks > 0 => self.jump(Jump::Next)?,
            "break" if self.frame.open_blocks > 0 => self.jump(Jump::Break)?,
            "return" if self.frame.is_method => self.jump(Jump::Return)?,
            _ => return self.refuse(format_args!("'{word}'")),
        })
    }

    fn jump(&mut self, jump: Jump) -> Parsed {
        let is_bare = self.sees_end() || matches!(self.next_word(), "if" | "unless");
        let mut value = if is_bare {
            Node::NIL
        } else {
            self.expression()?
        };
        if jump == Jump::Return {
            value.mark_last_calls();
        }
        Ok(Node::Jump(jump, value.into()))
    }

    fn defined(&mut self) -> Parsed {
        let mut subject = if self.rest.starts_with('(') {
            self.parenthesized()?
        } else {
            self.expression()?
        };
        while let Node::Sequence(inner) = &mut subject
            && inner.len() == 1
        {
            subject = inner.remove(0);
        }
        match subject {
            Node::Variable(Variable::Instance(slot)) => Ok(Node::Defined(slot)),
            Node::Variable(Variable::Local(_)) => Ok(Node::Literal("local-variable".into())),
            Node::And(_) | Node::Or(_) => Ok(Node::Literal("expression".into())),
            _ => self.refuse("'defined?' on something that is not a variable"),
        }
    }

    fn case(&mut self) -> Parsed {
        let subject = if self.sees_end() {
            None
        } else {
            Some(self.logical()?)
        };
        while self.eat(";") || self.eat("\n") {}
        let mut arms = Vec::new();
        while self.eat_word("when") {
            let options = self.separated(Self::expression)?;
            // Without a subject, an option counts if it is true.
            let as_test = |option| {
                if subject.is_some() {
                    option
                } else {
                    Node::Not(Node::Not(Box::new(option)).into())
                }
            };
            arms.push((options.into_iter().map(as_test).collect(), self.branch()?));
        }
        if arms.is_empty() {
            return self.unexpected();
        }
        let subject = subject.unwrap_or(Node::Literal(true.into())).into();
        Ok(Node::Case {
            subject,
            arms,
            otherwise: self.else_and_end()?.into(),
        })
    }

    /// `for` is `each` with a block that has no variables of its own.
    fn for_loop(&mut self) -> Parsed {
        let parameters = self.separated(|this| this.assigned_variable().map(Target::Variable))?;
        self.expect_word("in")?;
        let collection = self.leaving_do(true, Self::expression)?;
        if !self.eat_word("do") && !self.sees_end() {
            return self.unexpected();
        }
        let mut call = self.send(collection, "each", Vec::new());
        self.frame.open_blocks += 1;
        let body = self.statements()?;
        self.frame.open_blocks -= 1;
        self.expect_word("end")?;
        call.block = Some(Block {
            parameters,
            slots: 0..0,
            captures: Vec::new(),
            body,
            is_method: false,
        });
        Ok(call.into())
    }

    pub(super) fn definition(&mut self) -> Parsed {
        let name = self.take_word();
        if !name.starts_with(|first: char| first.is_ascii_lowercase() || first == '_') {
            return self.unexpected();
        }
        let frame = Frame {
            is_method: true,
            ..Frame::default()
        };
        let outer = std::mem::replace(&mut self.frame, frame);
        let has_parentheses = self.eat("(");
        let mut defaults = Vec::new();
        let mut takes_rest = false;
        let mut goes_on = !self.sees_end() && !self.sees(")");
        while goes_on && !takes_rest {
            takes_rest = self.eat("*");
            let name = self.local_name()?;
            self.declare(name);
            if !takes_rest {
                defaults.push(self.parameter_default()?);
                goes_on = self.eat(",");
                if goes_on {
                    self.skip_lines();
                }
            }
        }
        // No default may set a variable, and the parameters that have one must come last.
        if self.frame.slots != defaults.len() + usize::from(takes_rest)
            || !defaults.is_sorted_by_key(Option::is_some)
        {
            return self.unexpected();
        }
        let is_closed = if has_parentheses {
            self.eat(")")
        } else {
            self.sees_end()
        };
        if !is_closed {
            return self.unexpected();
        }
        let mut body = self.statements_with_rescue()?;
        body.mark_last_calls();
        self.expect_word("end")?;
        let slots = std::mem::replace(&mut self.frame, outer).slots;
        self.methods.push(Method {
            name: name.into(),
            defaults,
            takes_rest,
            slots,
            body,
        });
        Ok(Node::Define(self.methods.len() - 1))
    }

    fn parameter_default(&mut self) -> Parsed<Option<Node>> {
        if !self.eat("=") {
            return Ok(None);
        }
        self.expression().map(Some)
    }

    fn block_parameter(&mut self) -> Parsed<Target> {
        if self.eat("(") {
            let inner = self.nested(|this| this.separated(Self::block_parameter))?;
            self.expect(")")?;
            return Ok(Target::Several(inner));
        }
        let name = self.local_name()?;
        Ok(Target::Variable(self.declare(name)))
    }

    pub(super) fn block(&mut self) -> Parsed<Option<Block>> {
        let has_braces = self.eat("{");
        if !has_braces && (self.leaves_do || !self.eat_word("do")) {
            return Ok(None);
        }
        let visible = self.frame.visible.len();
        let first_slot = self.frame.slots;
        let named_before = self.frame.named.len();
        let mut parameters = Vec::new();
        self.skip_lines();
        if !self.eat("||") && self.eat("|") {
            parameters = self.separated(Self::block_parameter)?;
            self.expect("|")?;
        }
        self.frame.open_blocks += 1;
        let body = self.statements()?;
        self.frame.open_blocks -= 1;
        self.frame.visible.truncate(visible);
        if has_braces {
            self.expect("}")?
        } else {
            self.expect_word("end")?
        }
        let named = self.frame.named[named_before..].iter().copied();
        Ok(Some(Block {
            parameters,
            slots: first_slot..self.frame.slots,
            captures: named.filter(|&slot| slot < first_slot).collect(),
            body,
            is_method: false,
        }))
    }
}
