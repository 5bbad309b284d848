//! The interfaces and classes that are the same for every schema.

use tine_tl_wire::SPARE_ELEMENTS;

use super::class::{Member, write_members};
use super::model::{Class, Model};
use super::{Audience, MARKER, serialise, table, write_doc};
use crate::text::Code;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Function,
    Fetcher,
    Response,
    Ok,
    Header,
    Error,
    Server,
    Functions,
    Elements,
    Table,
}

impl Base {
    pub fn all(audience: Audience) -> &'static [Base] {
        use Base::*;
        let all = &[Function, Fetcher, Response, Ok, Header, Error, Server, Functions, Elements, Table];
        if audience == Audience::Compiler { all } else { &all[..6] }
    }

    /// The namespace under `VK\TL`, and the classes of the file.
    pub fn names(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Function => ("", &["RpcFunction", "RpcFunctionReturnResult"]),
            Self::Fetcher => ("", &["RpcFunctionFetcher"]),
            Self::Response => ("", &["RpcResponse"]),
            Self::Ok => ("_common\\Types", &["rpcResponseOk"]),
            Self::Header => ("_common\\Types", &["rpcResponseHeader"]),
            Self::Error => ("_common\\Types", &["rpcResponseError"]),
            Self::Server => ("", &["TineServer"]),
            Self::Functions => ("", &["TineFunctions"]),
            Self::Elements => ("", &["TineElements"]),
            Self::Table => ("", &["TineSchema"]),
        }
    }

    /// `functions` holds the tag, the class and whether it is `@kphp`.
    pub fn write<'a>(
        self,
        audience: Audience,
        models: &[Model],
        functions: impl Iterator<Item = (u32, &'a Class, bool)>,
        code: &mut Code,
    ) {
        let name = self.names().1[0];
        match self {
            Self::Function => {
                let methods = &FUNCTION_METHODS[..if audience == Audience::Compiler { 7 } else { 4 }];
                write_interfaces(&[(name, methods), ("RpcFunctionReturnResult", &[])], audience, code);
            }
            Self::Fetcher => write_interfaces(&[(name, FETCHER_METHODS)], audience, code),
            Self::Response => write_interfaces(&[(name, &RESPONSE_METHODS)], audience, code),
            Self::Ok => write_response(name, &[RESULT], ["$this->result", "null", "false", "null"], code),
            Self::Error => {
                let fields = [("error_code", "int", "0"), ("error", "string", "''")];
                write_response(name, &fields, ["null", "null", "true", "$this"], code);
            }
            Self::Header => {
                let fields =
                    [("flags", "int", "0"), ("extra", "TL\\_common\\Types\\rpcReqResultExtra", "null"), RESULT];
                write_response(name, &fields, ["$this->result", "$this", "false", "null"], code);
            }
            Self::Server | Self::Functions => {
                let is_server = self == Self::Server;
                let known = functions.filter(|(.., is_served)| *is_served || !is_server);
                code.open(format!("final class {name}"));
                serialise::write_request_reader(is_server, known.map(|(tag, class, _)| (tag, class)), code);
                code.close();
            }
            Self::Table => table::write(models, code),
            Self::Elements => {
                ELEMENTS.replace("SPARE", &SPARE_ELEMENTS.to_string()).lines().for_each(|line| code.line(line));
            }
        }
    }
}

const FUNCTION_METHODS: [&str; 7] = [
    "getTLFunctionName(): string",
    "getTLFunctionMagic(): int",
    "typedStore(): ?TL\\RpcFunctionFetcher",
    "typedFetch(): ?TL\\RpcFunctionFetcher",
    "tineStore(): void",
    "tineFetchResult(): TL\\RpcFunctionReturnResult",
    "tineStoreResult(TL\\RpcFunctionReturnResult $result): void",
];

const FETCHER_METHODS: &[&str] = &["typedFetch()", "typedStore(TL\\RpcFunctionReturnResult $result)"];

const RESPONSE_METHODS: [&str; 4] = [
    "getResult(): ?TL\\RpcFunctionReturnResult",
    "getHeader(): ?TL\\_common\\Types\\rpcResponseHeader",
    "isError(): bool",
    "getError(): ?TL\\_common\\Types\\rpcResponseError",
];

const RESULT: (&str, &str, &str) = ("result", "TL\\RpcFunctionReturnResult", "null");

/// Fetching never waits, so one budget serves all fibers.
const ELEMENTS: &str = r"/** Bounds the arrays whose elements may take no bytes. */
final class TineElements {
    private static int $claimed = 0;

    private static int $allowed = 0;

    /** Starts the count for a new message. */
    public static function reset(): void {
        self::$claimed = 0;
        self::$allowed = \fetch_remaining() + SPARE;
    }

    public static function claim(int $count): int {
        self::$claimed += $count;
        if (self::$claimed > self::$allowed) {
            throw new \TineTlException($count . ' elements are more than the input can hold', -1000);
        }
        return $count;
    }
}";

/// KPHP declares these itself, so the files for editors hide them from it.
fn write_interfaces(interfaces: &[(&str, &[&str])], audience: Audience, code: &mut Code) {
    if audience == Audience::Editors {
        code.line("#ifndef KPHP");
    }
    for (name, methods) in interfaces {
        code.gap();
        write_doc(code, "", &[MARKER]);
        code.open(format!("interface {name}"));
        methods.iter().for_each(|method| code.line(format!("public function {method};")));
        code.close();
    }
    if audience == Audience::Editors {
        code.gap();
        code.line("#endif");
    }
}

/// `fields` holds names, types and defaults; `answers` what each of [`RESPONSE_METHODS`] returns.
fn write_response(name: &str, fields: &[(&str, &str, &str)], answers: [&str; 4], code: &mut Code) {
    write_doc(code, "", &[MARKER]);
    code.open(format!("class {name} implements TL\\RpcResponse"));
    let members: Vec<_> = fields
        .iter()
        .map(|&(name, doc_type, default)| Member { name, doc: "", doc_type, default, in_constructor: true })
        .collect();
    write_members(&members, code);
    for (method, answer) in std::iter::zip(RESPONSE_METHODS, answers) {
        code.gap();
        code.block(format!("public function {method}"), format!("return {answer};"));
    }
    code.close();
}
