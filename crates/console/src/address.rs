//! Addresses, which hold all the state of a view, so that each can be shared.
//!
//! Every page is one name deep and every link is relative, so that a proxy may put the console
//! under any path.

use std::fmt;

#[derive(Clone)]
pub(crate) struct Address {
    /// Empty for the overview.
    pub page: String,
    parameters: Vec<(String, String)>,
}

/// The address of a page, without parameters.
pub(crate) fn to(page: &str) -> Address {
    Address::parse(page, "")
}

pub(crate) fn node(name: &str) -> Address {
    to("node").with("name", name)
}

pub(crate) fn run(hash: &str) -> Address {
    to("run").with("id", hash)
}

pub(crate) fn fact(path: &str) -> Address {
    to("fact").with("name", path)
}

impl Address {
    /// An empty parameter, as a form sends for an empty field, counts as absent.
    pub fn parse(path: &str, query: &str) -> Self {
        let parameters = form_urlencoded::parse(query.as_bytes()).into_owned();
        Self {
            page: path.strip_prefix('/').unwrap_or(path).into(),
            parameters: parameters.filter(|(_, value)| !value.is_empty()).collect(),
        }
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let named = self.parameters.iter().filter(move |(key, _)| key == name);
        named.map(|(_, value)| value.as_str())
    }

    /// Empty if it is absent.
    pub fn get<'a>(&'a self, name: &'a str) -> &'a str {
        self.all(name).next().unwrap_or_default()
    }

    pub fn given<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        self.all(name).next()
    }

    /// With this value in place of any other; an empty one only removes. What is listed changes by
    /// that, so the list starts again from its first page.
    pub fn with(&self, name: &str, value: impl fmt::Display) -> Self {
        let mut changed = self.clone();
        changed.parameters.retain(|(key, _)| key != name);
        changed.adding(name, value)
    }

    /// With one more value of a parameter that may be repeated.
    pub fn adding(&self, name: &str, value: impl fmt::Display) -> Self {
        let value = value.to_string();
        let mut changed = self.without(name, &value);
        if !value.is_empty() {
            changed.parameters.push((name.into(), value));
        }
        changed
    }

    pub fn without(&self, name: &str, value: &str) -> Self {
        let mut changed = self.clone();
        changed
            .parameters
            .retain(|(key, known)| key != "page" && !(key == name && known == value));
        changed
    }

    /// The same parameters, for another page.
    pub fn on(&self, page: &str) -> Self {
        Self {
            page: page.into(),
            ..self.with("page", "")
        }
    }

    /// The parameters that a form with this field must carry along in hidden ones.
    pub fn beside(&self, field: &str) -> Vec<(String, String)> {
        self.with(field, "").parameters
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "./{}", self.page)?;
        if self.parameters.is_empty() {
            return Ok(());
        }
        let mut query = form_urlencoded::Serializer::new(String::new());
        write!(out, "?{}", query.extend_pairs(&self.parameters).finish())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_filter_starts_from_the_first_page() {
        let address = Address::parse("/nodes", "fact=a%3D1&fact=b&q=&page=3");
        assert_eq!(
            address.with("q", "é &").to_string(),
            "./nodes?fact=a%3D1&fact=b&q=%C3%A9+%26"
        );
        assert_eq!(address.without("fact", "a=1").to_string(), "./nodes?fact=b");
        assert_eq!(address.with("page", 4).get("page"), "4");
    }
}
