//! The web app's files, which are built into the binary already compressed.

use actix_web::{HttpRequest, HttpResponse, http::header};

/// A file's path, and its content. `x.br` and `x.gz` are `x` compressed.
pub type Asset = (&'static str, &'static [u8]);

pub fn serve(assets: &'static [Asset], request: &HttpRequest) -> Option<HttpResponse> {
    let find = |path: &str| assets.iter().find(|(known, _)| *known == path).map(|(_, content)| *content);
    let asked = request.path().trim_start_matches('/');
    // These have a hash in their name. Any other address is one of the app's own views.
    let is_immutable = asked.starts_with("assets/");
    let path = if is_immutable || find(asked).is_some() { asked } else { "index.html" };
    let mut content = find(path)?;

    let mut response = HttpResponse::Ok();
    let accepted =
        request.headers().get(header::ACCEPT_ENCODING).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let compressed = |(encoding, suffix)| {
        Some((encoding, find(&format!("{path}.{suffix}")).filter(|_| accepted.contains(encoding))?))
    };
    if let Some((encoding, smaller)) = [("br", "br"), ("gzip", "gz")].into_iter().find_map(compressed) {
        response.insert_header((header::CONTENT_ENCODING, encoding));
        content = smaller;
    }
    response
        .content_type(mime_guess::from_path(path).first_or_octet_stream())
        .insert_header((header::VARY, "accept-encoding"))
        .insert_header((
            header::CACHE_CONTROL,
            if is_immutable { "public, max-age=31536000, immutable" } else { "no-cache" },
        ));
    Some(response.body(content))
}
