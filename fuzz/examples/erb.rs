//! ERB templates, parsed and run in process. Nothing reaches Ruby.
#![no_main]

use bunraku_base::{Result, Str, bail};
use bunraku_erb::{Host, Template};
use bunraku_value::{Hash, Value, hash};

struct Variables(Hash);

impl Host for Variables {
    fn instance_variable(&mut self, name: &str) -> Value {
        self.0.get_str(name).cloned().into()
    }

    fn has_variable(&mut self, name: &str) -> bool {
        self.0.get_str(name).is_some()
    }

    fn lookup(&mut self, name: &str) -> Result<Value> {
        Ok(self.instance_variable(name))
    }

    fn is_native(&mut self, _function: &str) -> bool {
        false
    }

    fn call(&mut self, function: &str, _arguments: &[Value]) -> Result<Value> {
        bail!("no {function}")
    }

    fn visible_variables(&mut self) -> Hash {
        self.0.clone()
    }

    fn assign(&mut self, _name: &Str, _value: Value) -> Result<()> {
        Ok(())
    }

    fn take_back(&mut self, _name: &str) -> Option<Value> {
        None
    }

    fn replace(&mut self, _old: &Value, _new: &Value) {}
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(template) = Template::compile(text) {
        let list: Value = ["b", "é", ""].into_iter().collect();
        let variables =
            hash! { "s" => "né a,b\n", "n" => i64::MIN, "a" => list, "h" => hash! { "k" => 1.5 } };
        template.render(None, &mut Variables(variables));
    }
});
