use bunraku_base::{Result, Str, bail};
use bunraku_value::{Hash, Value, hash, json};

use crate::{Host, Outcome, Template};

/// The first line holds the variables. Each further line is a template and what Ruby 3.3 makes of
/// it.
const RENDERED: &str = include_str!("rendered.jsonl");

struct Variables(Value);

impl Host for Variables {
    fn instance_variable(&mut self, name: &str) -> Value {
        self.0.get(name).cloned().into()
    }

    fn has_variable(&mut self, name: &str) -> bool {
        self.0.get(name).is_some()
    }

    fn visible_variables(&mut self) -> Hash {
        self.0.as_hash().unwrap().clone()
    }

    fn assign(&mut self, name: &Str, value: Value) -> Result<()> {
        let Value::Hash(all) = &mut self.0 else {
            panic!()
        };
        assert!(all.insert(name, value).is_none());
        Ok(())
    }

    fn take_back(&mut self, name: &str) -> Option<Value> {
        let Value::Hash(all) = &mut self.0 else {
            panic!()
        };
        all.make_mut().shift_remove(&Value::from(name))
    }

    fn replace(&mut self, old: &Value, new: &Value) {
        let Value::Hash(all) = &mut self.0 else {
            panic!()
        };
        for value in all.make_mut().values_mut() {
            if value == old {
                *value = new.clone();
            }
        }
    }

    fn is_native(&mut self, _: &str) -> bool {
        true
    }

    fn lookup(&mut self, name: &str) -> Result<Value> {
        let Some(value) = self.0.get(name).cloned() else {
            bail!("no {name}")
        };
        Ok(value)
    }

    fn call(&mut self, function: &str, arguments: &[Value]) -> Result<Value> {
        if function == "getvar" {
            self.lookup(&arguments[0].to_string())
        } else {
            Ok(arguments.len().into())
        }
    }
}

fn render(text: &str) -> Outcome {
    let variables = json::parse(RENDERED.lines().next().unwrap(), "").unwrap();
    match Template::compile(text) {
        Ok(template) => template.render(None, &mut Variables(variables)),
        Err(doubt) => Outcome::Unsure {
            doubt,
            calls: Vec::new(),
        },
    }
}

#[test]
fn templates_give_what_ruby_gives() {
    let mut wrong = Vec::new();
    for line in RENDERED.lines().skip(1) {
        let case = json::parse(line, "").unwrap();
        match render(case.as_slice()[0].as_str().unwrap()) {
            Outcome::Text(text) if case.as_slice()[1].as_str() == Some(&text) => {}
            other => wrong.push(format!("{line}\n  {other:?}")),
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn what_is_not_certain_is_left_to_ruby() {
    for code in [
        "a = @list; @list.sort!",
        "@list.each { @list.pop }",
        "@list.sort!; scope['list']",
        "@list.sort!; @list = 1",
        "scope.call_function('a', []); @list.sort!",
        "a = []; b = a; a << 1; b",
        "a = 'x'; b = a; a << 'y'; b",
        "a = [[]]; a.each { |inner| inner << 1 }",
        "2**70",
        "@none.each { }",
        "@list.size -1",
        "true && @list.include? 'a'",
        "'ab'.gsub(/(a)/, ''); $1",
        "/(?<name>a)/ =~ 'a'",
        "def f() f end; f",
        "`date`",
        "unknown",
        "1 # comment",
        "true and not { 1 => 2 }.any?",
        &"(".repeat(5000),
        &("1".to_string() + &" + 1".repeat(5000)),
    ] {
        assert!(
            matches!(render(&format!("<%= {code} %>")), Outcome::Unsure { .. }),
            "{code}"
        );
    }
}

#[test]
fn a_late_doubt_tells_which_calls_were_made() {
    let Outcome::Unsure { doubt, calls } =
        render("<% scope.call_function('a', [1]) -%>\n\n<%= 2**70 %>")
    else {
        panic!()
    };
    assert_eq!((doubt.line, calls), (3, vec![("a".into(), 1.into())]));
}

#[test]
fn a_variable_set_in_the_scope_stays_only_if_the_template_ends() {
    let start = "<% scope.setvar('a', {}); scope['a']['k'] = 1 %><%= \
                 scope.call_function('getvar', ['a']) %>";
    let mut scope = Variables(Hash::default().into());
    assert!(matches!(
        Template::compile(&format!("{start}<%= 2**70 %>"))
            .unwrap()
            .render(None, &mut scope),
        Outcome::Unsure { .. }
    ));
    assert_eq!(scope.0.get("a"), None);
    let Outcome::Text(text) = Template::compile(start).unwrap().render(None, &mut scope) else {
        panic!()
    };
    assert_eq!(
        (text.as_str(), scope.0.get("a")),
        (r#"{"k"=>1}"#, Some(&hash! { "k" => 1 }.into()))
    );
}

#[test]
fn a_change_to_a_variable_reaches_the_scope_only_if_the_template_ends() {
    let start = "<%= @h.delete('a') %><%= @h.keys %>";
    let mut scope = Variables(hash! { "h" => hash! { "a" => 1, "b" => 2 } }.into());
    let mut render = |text: &str| {
        (
            Template::compile(text).unwrap().render(None, &mut scope),
            scope.0.to_string(),
        )
    };
    let (outcome, all) = render(&format!("{start}<%= 2**70 %>"));
    assert!(matches!(outcome, Outcome::Unsure { .. }));
    assert_eq!(all, "{h => {a => 1, b => 2}}");
    let (outcome, all) = render(start);
    assert!(matches!(outcome, Outcome::Text(text) if text == r#"1["b"]"#));
    assert_eq!(all, "{h => {b => 2}}");
}

#[test]
fn a_raise_fails_at_its_line() {
    let Outcome::Failed { line, error } = render("a\n<% raise Puppet::Error, 'no' if @n > 1 %>")
    else {
        panic!()
    };
    assert_eq!((line, error.message()), (2, "no"));
}

#[test]
fn a_template_that_is_cut_short_never_panics() {
    for line in RENDERED.lines().skip(1) {
        let text = json::parse(line, "").unwrap().as_slice()[0].to_string();
        for (end, _) in text.char_indices().step_by(3) {
            drop(Template::compile(&format!("{}%>", &text[..end])));
        }
    }
}
