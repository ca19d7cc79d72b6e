//! A node's own names and addresses, by which alone the same change may differ between nodes.

use bunraku_base::Str;
use bunraku_compiler::Node;
use bunraku_value::Value;

use crate::Change;
use crate::secrets::map_texts;

/// Each text that stands for the node, with the word that takes its place. The longest come first.
#[derive(Debug, Default)]
pub(crate) struct Identity(Vec<(Str, &'static str)>);

impl Identity {
    pub fn of(node: &Node) -> Self {
        let networking = node.facts.get_str("networking");
        let facts = |name: &str, legacy: &str| {
            let modern = networking.and_then(|all| all.get(name));
            modern.into_iter().chain(node.facts.get_str(legacy))
        };
        let mut texts = vec![(node.name.clone(), "name")];
        let mut add =
            |value: &Value, word| texts.extend(value.as_str().map(|text| (text.into(), word)));
        let kinds = [
            ("fqdn", "fqdn", "name"),
            ("hostname", "hostname", "hostname"),
            ("ip", "ipaddress", "address"),
            ("ip6", "ipaddress6", "address"),
            ("mac", "macaddress", "mac"),
        ];
        for (name, legacy, word) in kinds {
            for value in facts(name, legacy) {
                add(value, word);
            }
        }
        if let Some(hostname) = node.trusted.get_str("hostname") {
            add(hostname, "hostname");
        }
        let interfaces = networking.and_then(|all| all.get("interfaces")?.as_hash());
        for interface in interfaces.into_iter().flat_map(|all| all.values()) {
            let bindings = ["bindings", "bindings6"]
                .into_iter()
                .filter_map(|name| interface.get(name));
            for address in bindings
                .flat_map(Value::as_slice)
                .filter_map(|each| each.get("address"))
            {
                add(address, "address");
            }
        }
        texts.retain(|(text, _)| !matches!(text.as_str(), "" | "127.0.0.1" | "::1"));
        texts.sort_by_key(|(text, _)| std::cmp::Reverse(text.len()));
        Self(texts)
    }

    /// The text with a word in the place of each name and address, unless that is part of a longer
    /// word or number. `whose` goes before each word.
    pub fn fold(&self, text: &str, whose: &str) -> Str {
        if !self.0.iter().any(|(own, _)| text.contains(own.as_str())) {
            return text.into();
        }
        let mut folded = Str::default();
        let mut rest = text;
        let mut is_in_word = false;
        while let Some(letter) = rest.chars().next() {
            let found = self.0.iter().find_map(|(own, word)| {
                let after = rest.strip_prefix(own.as_str())?;
                (!is_in_word && !after.starts_with(char::is_alphanumeric)).then_some((word, after))
            });
            if let Some((word, after)) = found {
                folded.extend(["<", whose, word, ">"]);
                rest = after;
            } else {
                folded.push(letter);
                rest = &rest[letter.len_utf8()..];
            }
            is_in_word = letter.is_alphanumeric();
        }
        folded
    }

    pub fn fold_change(&self, change: &Change, whose: &str) -> Change {
        let fold = |text: &str| self.fold(text, whose);
        Change {
            resource: fold(&change.resource),
            from: map_texts(&change.from, &fold),
            to: map_texts(&change.to, &fold),
            ..change.clone()
        }
    }
}

#[cfg(test)]
mod tests {
    use bunraku_value::hash;

    use super::*;

    #[test]
    fn only_whole_names_and_addresses_are_folded() {
        let facts = hash! { "networking" => hash! { "ip" => "10.0.0.1" } };
        let identity = Identity::of(&Node::local("web1.example.test", facts));
        assert_eq!(
            identity.fold(
                "web1.example.test é check_web1 web10 myweb1 10.0.0.1:80 10.0.0.12 110.0.0.1",
                ""
            ),
            "<name> é check_<hostname> web10 myweb1 <address>:80 10.0.0.12 110.0.0.1"
        );
    }
}
