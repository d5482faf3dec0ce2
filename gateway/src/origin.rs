//! Which web pages may act here. A browser says in `Origin` which page a request comes from, and
//! sends that with every WebSocket and every request that can change anything.

use actix_http::header::{HOST, HeaderMap, ORIGIN};
use url::Url;

#[derive(Clone, Debug, Default)]
pub struct Origins {
    /// The address that people use, where a proxy hides it from Plenum.
    pub public: Option<String>,
    /// Other apps' pages that may open sync sockets.
    pub others: Vec<String>,
}

fn header(headers: &HeaderMap, name: impl actix_http::header::AsHeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

impl Origins {
    /// An origin as a browser writes it.
    pub fn parse(text: &str) -> Result<String, String> {
        let is_origin =
            |url: &Url| matches!(url.scheme(), "http" | "https") && url.path() == "/" && url.query().is_none();
        let url = Url::parse(text.trim()).ok().filter(is_origin);
        url.map(|url| url.origin().ascii_serialization())
            .ok_or_else(|| format!("`{text}` is not like https://plenum.example.com"))
    }

    /// Whether the request is from one of Plenum's own pages. `None` if it is not from a page.
    pub(crate) fn is_own_page(&self, headers: &HeaderMap) -> Option<bool> {
        let origin = header(headers, ORIGIN)?;
        let is_this_host = origin.split_once("://").is_some_and(|(_, host)| Some(host) == header(headers, HOST));
        Some(is_this_host || self.public.as_deref() == Some(origin))
    }

    pub(crate) fn may_open_socket(&self, headers: &HeaderMap) -> bool {
        let is_listed = || self.others.iter().any(|other| Some(other.as_str()) == header(headers, ORIGIN));
        self.is_own_page(headers).is_none_or(|own| own || is_listed())
    }

    /// What links that are made for this request begin with.
    pub(crate) fn base_url(&self, headers: &HeaderMap) -> String {
        let page = header(headers, ORIGIN).filter(|_| self.is_own_page(headers) == Some(true));
        let known = self.public.as_deref().or(page).map(String::from);
        known.unwrap_or_else(|| format!("http://{}", header(headers, HOST).unwrap_or("localhost")))
    }
}
