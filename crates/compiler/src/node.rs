//! The machine that a catalog is for.

use bunraku_base::{Result, Str, bail, with_stack};
use bunraku_value::{Hash, Value, hash};

/// Whom a catalog is for, and all that is known of it.
#[derive(Clone, Debug, Default)]
pub struct Node {
    pub name: Str,
    pub facts: Hash,
    pub trusted: Hash,
    pub server_facts: Hash,
    pub classification: Classification,
}

/// What an external node classifier says of a node.
#[derive(Clone, Debug, Default)]
pub struct Classification {
    /// Each class with its parameters.
    pub classes: Vec<(Str, Hash)>,
    pub parameters: Hash,
    pub environment: Option<Str>,
}

impl Node {
    /// A node that is compiled on this machine, with no certificate to vouch for it.
    pub fn local(name: &str, facts: Hash) -> Self {
        let facts = plain_facts(&facts);
        Self {
            name: name.into(),
            facts,
            trusted: Self::trusted("local", name, Hash::default()),
            ..Self::default()
        }
    }

    /// The value of `$trusted`.
    pub fn trusted(authenticated: &str, certname: &str, extensions: Hash) -> Hash {
        let (hostname, domain) = match certname.split_once('.') {
            Some((hostname, domain)) => (hostname, Some(domain)),
            None => (certname, None),
        };
        hash! {
            "authenticated" => authenticated,
            "certname" => certname,
            "extensions" => extensions,
            "hostname" => hostname,
            "domain" => domain,
            "external" => Hash::default(),
        }
    }
}

impl Classification {
    /// From a classifier's answer.
    pub fn from_value(answer: &Value) -> Result<Self> {
        if !matches!(answer, Value::Hash(_) | Value::Undef) {
            bail!("a classifier must answer with a YAML hash");
        }
        let hash_of = |value: Option<&Value>, what: &str| match value {
            None | Some(Value::Undef) => Ok(Hash::default()),
            Some(Value::Hash(hash)) => Ok(hash.clone()),
            Some(_) => bail!("{what} of a classifier's answer must be a hash"),
        };
        let text = |name: &Value| Str::from(name.to_string());
        let mut classes = Vec::new();
        match answer.get("classes") {
            None | Some(Value::Undef) => {}
            Some(Value::Hash(with_parameters)) => {
                for (name, parameters) in with_parameters.iter() {
                    let parameters = hash_of(Some(parameters), "the parameters of a class")?;
                    classes.push((text(name), parameters));
                }
            }
            Some(names) => {
                for name in names.as_slice() {
                    classes.push((text(name), Hash::default()));
                }
            }
        }
        let environment = answer
            .get("environment")
            .filter(|name| !name.is_undef())
            .map(text);
        Ok(Self {
            classes,
            parameters: hash_of(answer.get("parameters"), "the 'parameters'")?,
            environment,
        })
    }
}

/// Facts are text, numbers, booleans, arrays and hashes. Anything else, `null` too, becomes text.
pub fn plain_facts(facts: &Hash) -> Hash {
    fn plain(value: &Value) -> Value {
        with_stack(|| match value {
            Value::Array(array) => array.iter().map(plain).collect(),
            Value::Hash(hash) => plain_facts(hash).into(),
            Value::Str(_)
            | Value::RawStr(_)
            | Value::Int(_)
            | Value::BigInt(_)
            | Value::Float(_)
            | Value::Bool(_) => value.clone(),
            other => other.to_string().into(),
        })
    }
    facts
        .iter()
        .map(|(name, value)| (plain(name), plain(value)))
        .collect()
}
