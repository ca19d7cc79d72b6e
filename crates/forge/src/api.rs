//! A Forge, through version 3 of its API.

use std::io::{self, Write};
use std::sync::Arc;

use bunraku_base::{Diagnostic, Map, Result, Str, bail, error};
use bunraku_http::{WebClient, encode, without_login};
use bunraku_value::{SemVer, Value, json};
use parking_lot::Mutex;
use sha2::Digest;

use crate::metadata::{FullName, Metadata, Need, text};

const DOWNLOAD_LIMIT: usize = 256 << 20;
const PAGE_LIMIT: usize = 1_000;
/// The fields that make an answer large.
const UNWANTED: &str = "readme,changelog,license,reference,tasks,plans";

pub struct Forge<'a> {
    web: &'a WebClient<'a>,
    url: String,
    authorization: Option<Str>,
    /// The setting `module_groups`, such as `base+pe_only`.
    pub module_groups: Option<Str>,
    known: Mutex<Map<FullName, Arc<[Release]>>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Release {
    pub metadata: Metadata,
    file: Str,
    /// SHA-256, or MD5 from an old Forge.
    digest: Option<Str>,
}

impl Release {
    /// `None` for one whose metadata is of no use, as that of some old ones is.
    fn from_value(data: &Value, name: &FullName) -> Option<Self> {
        let metadata = Metadata {
            name: name.clone(),
            ..Metadata::from_value(data.get("metadata")?).ok()?
        };
        let digest = text(data, "file_sha256")
            .or(text(data, "file_md5"))
            .map(Str::from);
        Some(Self {
            metadata,
            file: text(data, "file_uri")?.into(),
            digest,
        })
    }
}

/// A download that fails at [`DOWNLOAD_LIMIT`].
struct Bounded(Vec<u8>);

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > DOWNLOAD_LIMIT {
            return Err(io::Error::other(format!(
                "it is past the limit of {} MB",
                DOWNLOAD_LIMIT >> 20
            )));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// `digest` is a SHA-256 or an MD5.
pub(crate) fn verify(content: &[u8], digest: &str) -> Result<()> {
    let found = if digest.len() == 32 {
        hex::encode(md5::Md5::digest(content))
    } else {
        hex::encode(sha2::Sha256::digest(content))
    };
    if !found.eq_ignore_ascii_case(digest) {
        bail!("the archive has the digest {found}, but its checksum should be {digest}");
    }
    Ok(())
}

/// With a scheme, and without a slash at its end.
fn whole_address(url: &str) -> String {
    let url = url.trim_end_matches('/');
    if url.contains("://") {
        url.into()
    } else {
        format!("https://{url}")
    }
}

fn is_prerelease(version: &SemVer) -> bool {
    let text = version.to_string();
    let without_build = text.split('+').next().unwrap_or_default();
    without_build.contains('-')
}

impl<'a> Forge<'a> {
    /// `authorization` is a whole header, or a bare API key.
    pub fn new(web: &'a WebClient<'a>, url: &str, authorization: Option<&str>) -> Self {
        let header = |given: &str| {
            if given.contains(' ') {
                given.into()
            } else {
                format!("Bearer {given}").into()
            }
        };
        Self {
            web,
            url: whole_address(url),
            authorization: authorization.map(header),
            module_groups: None,
            known: Mutex::default(),
        }
    }

    /// The Forge that a project's file names. It never gets the credentials of this one.
    pub(crate) fn other(&self, url: &str, authorization: Option<&str>) -> Self {
        Self::new(self.web, url, authorization)
    }

    pub(crate) fn shown(&self) -> String {
        without_login(&self.url)
    }

    pub(crate) fn has_address(&self, url: &str) -> bool {
        self.url == url.trim_end_matches('/')
    }

    /// What is at a whole address, or at a path of this Forge. `None` if there is no such thing.
    pub(crate) fn get(&self, link: &str) -> Result<Option<Vec<u8>>> {
        // A mirror below a path may or may not repeat that path in its links.
        let mount = self
            .url
            .splitn(4, '/')
            .nth(3)
            .map(|path| format!("/{path}/"))
            .unwrap_or_default();
        let is_whole = link
            .split('?')
            .next()
            .is_some_and(|start| start.contains("://"));
        let url = if is_whole {
            link.into()
        } else {
            let path = link.strip_prefix(&mount).unwrap_or(link);
            format!("{}/{}", self.url, path.trim_start_matches('/'))
        };
        let is_own = url
            .strip_prefix(&self.url)
            .is_some_and(|rest| rest.starts_with('/'));
        let authorization = if is_own {
            self.authorization.as_deref()
        } else {
            None
        };
        let mut content = Bounded(Vec::new());
        if !self.web.get(&url, authorization, &mut content)? {
            return Ok(None);
        }
        Ok(Some(content.0))
    }

    fn json(&self, link: &str) -> Result<Option<Value>> {
        let parse = |bytes: Vec<u8>| {
            json::parse(&String::from_utf8_lossy(&bytes), "").map_err(|_| {
                error!("{} does not answer in JSON", self.shown())
                    .hint("module_repository must name a Forge's API")
            })
        };
        self.get(link)?.map(parse).transpose()
    }

    pub(crate) fn knows(&self, name: &FullName) -> bool {
        self.known.lock().contains_key(name)
    }

    /// The newest first, and pre-releases last.
    pub(crate) fn releases(&self, name: &FullName) -> Result<Arc<[Release]>> {
        if let Some(known) = self.known.lock().get(name) {
            return Ok(known.clone());
        }
        let mut first = format!(
            "/v3/releases?module={name}&sort_by=version&limit=100&exclude_fields={UNWANTED}"
        );
        if let Some(groups) = &self.module_groups {
            first += &format!("&module_groups={}", encode(&groups.replace("+", " ")));
        }
        let mut next = Some(first);
        let mut releases = Vec::new();
        let mut pages = 0;
        while let Some(link) = next
            && let Some(page) = self.json(&link)?
        {
            pages += 1;
            if pages > PAGE_LIMIT {
                bail!("the releases of {name} go past the limit of {PAGE_LIMIT} pages");
            }
            let results = page
                .get("results")
                .ok_or_else(|| error!("{} gives no list of releases", self.shown()))?;
            let live = results
                .as_slice()
                .iter()
                .filter(|one| one.get("deleted_at").is_none_or(Value::is_undef));
            releases.extend(live.filter_map(|one| Release::from_value(one, name)));
            next = page
                .get("pagination")
                .and_then(|links| text(links, "next"))
                .map(String::from);
        }
        releases.sort_by(|a, b| b.metadata.version.precedence(&a.metadata.version));
        releases.sort_by_key(|one| is_prerelease(&one.metadata.version));
        let releases: Arc<[Release]> = releases.into();
        self.known.lock().insert(name.clone(), releases.clone());
        Ok(releases)
    }

    /// The best release that will do. `versions` is how the need was written.
    pub(crate) fn newest(&self, need: &Need, versions: Option<&str>) -> Result<Release> {
        let releases = self.releases(&need.name)?;
        let listed = releases
            .iter()
            .find(|release| need.versions.includes(&release.metadata.version));
        let found = match (listed, versions.and_then(|text| SemVer::parse(text).ok())) {
            (None, Some(exact)) => self.pinned(&need.name, &exact)?,
            _ => listed.cloned(),
        };
        found.ok_or_else(|| {
            error!(
                "{} has no release of {} {}",
                self.shown(),
                need.name,
                need.versions
            )
        })
    }

    /// Mirrors may lack this route, so a failure is no news.
    pub(crate) fn deprecation(&self, name: &FullName) -> Option<Diagnostic> {
        let module = self
            .json(&format!(
                "/v3/modules/{name}?exclude_fields={UNWANTED},releases"
            ))
            .ok()??;
        text(&module, "deprecated_at")?;
        let warning = error!("the Forge has deprecated the module {name}");
        let successor = module
            .get("superseded_by")
            .and_then(|other| text(other, "slug"));
        Some(match successor {
            Some(name) => warning.hint(format!("{} takes its place", name.escape_debug())),
            None => warning,
        })
    }

    /// A release that was deleted is in no list, but is still there for those who pinned it.
    pub(crate) fn pinned(&self, name: &FullName, version: &SemVer) -> Result<Option<Release>> {
        let found = self.json(&format!(
            "/v3/releases/{name}-{version}?exclude_fields={UNWANTED}"
        ))?;
        Ok(found.and_then(|data| Release::from_value(&data, name)))
    }

    pub(crate) fn download(&self, release: &Release) -> Result<Vec<u8>> {
        let digest = release
            .digest
            .as_ref()
            .ok_or_else(|| error!("the Forge gives no digest to check its archive by"))?;
        let content = self
            .get(&release.file)?
            .ok_or_else(|| error!("the Forge lists it, but has no archive of it"))?;
        verify(&content, digest)?;
        Ok(content)
    }
}

#[cfg(test)]
mod tests {
    use super::whole_address;

    #[test]
    fn a_slash_at_the_end_of_an_address_is_dropped_with_or_without_a_scheme() {
        for given in ["forge.example/", "https://forge.example/", "forge.example"] {
            assert_eq!(whole_address(given), "https://forge.example");
        }
    }
}
