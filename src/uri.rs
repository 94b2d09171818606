//! Takes passwords and signatures out of URIs. A path goes through here when it is read, so nothing can print them.
//!
//! A URL parser will not do: Hadoop's paths are not escaped, and an S3 secret key may hold a `/`.

use std::borrow::Cow;
use std::ops::Range;

/// Schemes whose authority is a bucket, which has no port.
const BUCKET_SCHEMES: [&str; 6] = ["s3", "s3a", "s3n", "gs", "oss", "obs"];
/// Schemes whose authority is `container@account`.
const AZURE_SCHEMES: [&str; 4] = ["abfs", "abfss", "wasb", "wasbs"];
/// How the names of query parameters that grant access end. Azure's is `sig` alone.
const SECRET_PARAMETERS: [&str; 11] = [
    "signature",
    "credential",
    "token",
    "delegation",
    "password",
    "pwd",
    "secret",
    "secretkey",
    "accesskey",
    "accountkey",
    "apikey",
];

/// `path` without any `user:password@`, and without a query that holds a signature or a token.
pub(crate) fn without_secrets(path: &str) -> Cow<'_, str> {
    if memchr::memchr2(b'@', b'?', path.as_bytes()).is_none() {
        return Cow::Borrowed(path);
    }
    let mut kept = String::new();
    let mut rest = without_signed_query(path);
    while let Some(login) = first_login(rest) {
        kept.push_str(&rest[..login.start]);
        rest = &rest[login.end..];
    }
    if kept.is_empty() {
        return Cow::Borrowed(rest);
    }
    kept.push_str(rest);
    Cow::Owned(kept)
}

/// Where the first `user:password@` is. A list of paths may have several.
fn first_login(text: &str) -> Option<Range<usize>> {
    text.match_indices("://").find_map(|(at, separator)| {
        let scheme = text[..at]
            .rsplit(|letter: char| !letter.is_ascii_alphanumeric())
            .next()?;
        let start = at + separator.len();
        let this_uri = text[start..].split("://").next()?;
        Some(start..start + login_length(&scheme.to_ascii_lowercase(), this_uri)?)
    })
}

/// The length of the `user:password@` that `rest`, the text after `scheme://`, starts with.
fn login_length(scheme: &str, rest: &str) -> Option<usize> {
    let first_at = rest.find('@')?;
    let names_bucket = BUCKET_SCHEMES.contains(&scheme);
    let has_login = match rest[..first_at].split_once('/') {
        // The `@` is in a file's name, unless the slash is in a password.
        Some((authority, _)) => authority
            .split_once(':')
            .is_some_and(|(host, after_colon)| {
                let is_port =
                    host.starts_with('[') || after_colon.bytes().all(|byte| byte.is_ascii_digit());
                names_bucket || !is_port
            }),
        // A lone name before the `@` is a token on the web, and a user or a container elsewhere.
        None => rest[..first_at].contains(':') || names_bucket || scheme.starts_with("http"),
    };
    if !has_login {
        return None;
    }
    // A password may hold an `@` too.
    let authority_end = rest[first_at..]
        .find('/')
        .map_or(rest.len(), |end| first_at + end);
    let containers = usize::from(AZURE_SCHEMES.contains(&scheme));
    let last_at = rest[..authority_end]
        .rmatch_indices('@')
        .nth(containers)
        .map_or(first_at, |(at, _)| at);
    Some(last_at + 1)
}

/// Any other `?` stays, since it may be part of a name or of a pattern.
fn without_signed_query(path: &str) -> &str {
    let mut end = 0;
    for (index, part) in path.split('?').enumerate() {
        if index > 0 && part.split(['&', ';']).any(is_secret_parameter) {
            return &path[..end - 1];
        }
        end += part.len() + 1;
    }
    path
}

fn is_secret_parameter(parameter: &str) -> bool {
    let Some((name, _)) = parameter.split_once('=') else {
        return false;
    };
    let name = name.replace(['-', '_', '.'], "").to_ascii_lowercase();
    name == "sig"
        || SECRET_PARAMETERS
            .iter()
            .any(|ending| name.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passwords_and_signatures_are_removed() {
        for (given, kept) in [
            ("s3a://KEY:SECRET@bucket/d/a.gz", "s3a://bucket/d/a.gz"),
            ("s3n://KEY:SE/CR+ET@bucket/a@b", "s3n://bucket/a@b"),
            ("S3A://KEY:12/34@bucket/a", "S3A://bucket/a"),
            ("ftp://ana:p@s?s@host:21/a", "ftp://host:21/a"),
            ("sftp://ana:p/s@host/a", "sftp://host/a"),
            ("https://TOKEN@host/a", "https://host/a"),
            ("abfs://ana:SECRET@logs@account/a", "abfs://logs@account/a"),
            ("s3a://K:S@one/a,s3a://K:S@two/b", "s3a://one/a,s3a://two/b"),
            (
                "wasbs://logs@account/a?sv=2024&sig=SE/CRET%3D&sp=r",
                "wasbs://logs@account/a",
            ),
            (
                "https://host/why?.csv?X-Amz-Credential=KEY&X-Amz-Signature=S",
                "https://host/why?.csv",
            ),
            (
                "webhdfs://nn:9870/a?op=OPEN&delegation=SECRET",
                "webhdfs://nn:9870/a",
            ),
            ("logs/a?sig=SECRET", "logs/a"),
        ] {
            assert_eq!(without_secrets(given), kept);
        }
    }

    #[test]
    fn other_paths_are_left_as_they_are() {
        for path in [
            "abfss://logs@account.dfs.core.windows.net/t/a@b",
            "hdfs://nn:8020/user/ana@EXAMPLE.COM/a",
            "hdfs://[::1]:8020/user/ana@EXAMPLE.COM/a",
            "s3://bucket/at=10:00/ana@example.com",
            "file:///C:/ana@home/a",
            "s3://bucket/part-?/page?design=1",
            "/mail/ana:b@example.com",
        ] {
            assert_eq!(without_secrets(path), path);
        }
    }
}
