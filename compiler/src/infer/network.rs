//! Decides whether a program gets the `http://` wrapper and the `tls://` transport. No call names them, and they
//! bring rustls with them, so they are left out unless the program shows that it may need them.

use tine_builtins::Function as Builtin;

use super::{Program, Reach};
use crate::Options;
use crate::ir::{Call, Callee, Literal, Op, Operand};

struct Part {
    /// The built-in that the runtime calls to install it.
    installer: &'static str,
    /// The built-ins that take an address, each with its position.
    openers: &'static [(&'static str, usize)],
    schemes: &'static [&'static str],
    /// Decides outright, where it is given.
    setting: &'static str,
}

const PARTS: [Part; 2] = [
    Part {
        installer: "__tine_install_http",
        openers: &[
            ("fopen", 0),
            ("file_get_contents", 0),
            ("file", 0),
            ("readfile", 0),
            ("copy", 0),
            ("md5_file", 0),
            ("sha1_file", 0),
            ("hash_file", 1),
            ("hash_hmac_file", 1),
            ("hash_update_file", 1),
            ("__tine_open", 0),
            ("__tine_try_open", 0),
        ],
        schemes: &["http", "https"],
        setting: "allow_url_fopen",
    },
    Part {
        installer: "__tine_install_tls",
        openers: &[("stream_socket_client", 0), ("stream_socket_server", 0), ("fsockopen", 0), ("pfsockopen", 0)],
        schemes: &["ssl", "tls", "tlsv1.2", "tlsv1.3"],
        setting: "tine.tls_sockets",
    },
];

pub fn opens_urls(builtin: &Builtin) -> bool {
    PARTS[0].openers.iter().any(|(name, _)| *name == builtin.name)
}

/// Adds the built-ins that install what the program may need.
pub fn link(program: &Program, options: &Options) {
    let is_wanted = |part: &&Part| match options.settings.iter().rfind(|(name, _)| name == part.setting) {
        Some((_, value)) => ["1", "on", "true", "yes"].iter().any(|on| value.eq_ignore_ascii_case(on)),
        None => part.may_be_used_by(program),
    };
    for installer in PARTS.iter().filter(is_wanted).filter_map(|part| tine_builtins::function(part.installer)) {
        program.reach(Reach::BuiltinName(installer.name));
        program.note_builtin(installer, &[]);
    }
}

impl Part {
    /// If it opens such an address, or opens a computed one and has such an address or its scheme in a string.
    fn may_be_used_by(&self, program: &Program) -> bool {
        let mut opens = self.openers.iter().any(|(name, _)| program.reaches(Reach::BuiltinName(name)));
        let mut spells = false;
        let blocks = program.bodies.values().flat_map(|analysis| &analysis.body.blocks);
        for instruction in blocks.flat_map(|block| &block.instructions) {
            spells =
                spells || instruction.operands.iter().filter_map(Operand::literal).any(|it| self.is_spelled_in(it));
            if let Op::Call(Call { callee: Callee::Builtin(builtin), .. }) = &instruction.op
                && let Some(&(_, position)) = self.openers.iter().find(|(name, _)| *name == builtin.name)
            {
                let address = instruction.operands.get(position).and_then(Operand::literal);
                opens |= address.is_none_or(|address| self.is_spelled_in(address));
            }
        }
        opens && spells
    }

    fn is_spelled_in(&self, literal: &Literal) -> bool {
        match literal {
            Literal::Array(items) => {
                items.iter().any(|(key, value)| self.is_spelled_in(key) || self.is_spelled_in(value))
            }
            Literal::String(text) => self.schemes.iter().any(|scheme| {
                text.split_at_checked(scheme.len()).is_some_and(|(start, rest)| {
                    start.eq_ignore_ascii_case(scheme.as_bytes()) && (rest.is_empty() || rest.starts_with(b"://"))
                })
            }),
            _ => false,
        }
    }
}
