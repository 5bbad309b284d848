//! International domain names (UTS 46) for `Uri\WhatWg\Url`, which is in the prelude.

use idna::AsciiDenyList;
use tine_runtime::Str;

/// @php __tine_domain_to_ascii(string $domain): ?string
pub fn domain_to_ascii(domain: &Str) -> Option<Str> {
    idna::domain_to_ascii_cow(domain, AsciiDenyList::EMPTY).ok().map(|ascii| Str::from(&*ascii))
}

/// @php __tine_domain_to_unicode(string $domain): string
pub fn domain_to_unicode(domain: &Str) -> Str {
    idna::domain_to_unicode(&domain.lossy()).0.into()
}

pub mod builtins {
    tine_runtime::declare_builtins!();
}
