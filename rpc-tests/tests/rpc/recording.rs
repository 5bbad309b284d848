//! Conversations between VK's Go client and server, from `../shared/rpc-captures`.

use std::io::Write;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tine_rpc_wire::{Endpoint, Key, Pid, Role, Setup, packet};

pub struct Recording {
    pub name: String,
    pub json: Value,
}

pub struct Recorded<'a> {
    pub from: Role,
    pub kind: u32,
    pub body: Vec<u8>,
    pub fields: &'a Value,
    /// The sender flushed after this packet, and needed filler to do so.
    pub filler: bool,
}

pub fn folder() -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/rpc-captures");
    if !folder.is_dir() {
        let _ = writeln!(std::io::stderr(), "skipped: the recorded RPC conversations are not in {}", folder.display());
    }
    folder.is_dir().then_some(folder)
}

pub fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

pub fn all() -> Vec<Recording> {
    let Some(folder) = folder() else { return Vec::new() };
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let recordings: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "json"))
        .map(|path| Recording { name: path.file_stem().unwrap().to_string_lossy().into(), json: read_json(&path) })
        .filter(|recording| recording.name != "key-derivation")
        .collect();
    assert!(recordings.len() >= 25);
    recordings
}

pub fn bytes(hex: &Value) -> Vec<u8> {
    hex::decode(hex.as_str().unwrap()).unwrap()
}

pub fn array<const N: usize>(hex: &Value) -> [u8; N] {
    if hex.is_null() { [0; N] } else { bytes(hex).try_into().unwrap() }
}

pub fn endpoint(address: &Value) -> Endpoint {
    address.as_str().map_or(Endpoint::default(), |address| address.parse::<SocketAddr>().unwrap().into())
}

pub fn pid(json: &Value) -> Pid {
    let number = |name: &str| json[name].as_u64().unwrap_or(0);
    let ip = json["ip"].as_str().map_or(0, |ip| ip.parse::<std::net::Ipv4Addr>().unwrap().to_bits());
    let endpoint = Endpoint { ip, port: number("port") as u16 };
    Pid { endpoint, process: number("pid") as u16, start_time: number("start_time") as u32 }
}

pub fn other(role: Role) -> Role {
    if role == Role::Client { Role::Server } else { Role::Client }
}

fn side(role: Role) -> &'static str {
    if role == Role::Client { "client" } else { "server" }
}

impl Recording {
    /// Every byte that one side sent.
    pub fn stream(&self, from: Role) -> Vec<u8> {
        let entries = self.json["wire"].as_array().unwrap().iter();
        entries.filter(|e| e["from"] == side(from) && e["hex"].is_string()).flat_map(|e| bytes(&e["hex"])).collect()
    }

    pub fn packets(&self) -> impl Iterator<Item = Recorded<'_>> {
        self.json["packets"].as_array().unwrap().iter().map(|packet| {
            let frame = bytes(&packet["frame"]);
            Recorded {
                from: if packet["from"] == "client" { Role::Client } else { Role::Server },
                kind: u32::from_le_bytes(frame[8..12].try_into().unwrap()),
                body: frame[12..frame.len() - 4].to_vec(),
                fields: &packet["fields"],
                filler: packet["filler"] != 0,
            }
        })
    }

    pub fn after_setup(&self) -> impl Iterator<Item = Recorded<'_>> {
        self.packets().filter(|packet| !matches!(packet.kind, packet::NONCE | packet::HANDSHAKE))
    }

    /// The inputs that one side had.
    pub fn setup(&self, role: Role) -> Setup {
        let fields = |from, kind| self.packets().find(|p| p.from == from && p.kind == kind).map(|p| p.fields);
        let offer = fields(Role::Client, packet::NONCE).unwrap();
        let nonce = fields(role, packet::NONCE).unwrap_or(offer);
        let inputs = &self.json[side(role)];
        Setup {
            role,
            keys: inputs["key"].as_str().map(|_| Key::new(&bytes(&inputs["key"])).unwrap()).into_iter().collect(),
            require_encryption: inputs["force_encryption"] == true,
            max_version: if role == Role::Client { offer["version"].as_u64().unwrap() as u8 } else { 2 },
            crc32c: true,
            local: endpoint(&inputs["addr"]),
            peer: endpoint(&self.json[side(other(role))]["addr"]),
            pid: fields(role, packet::HANDSHAKE).map_or(Pid::default(), |fields| pid(&fields["sender"])),
            time: nonce["time"].as_u64().unwrap() as u32,
            nonce: array(&nonce["nonce"]),
            private_key: array(&inputs["x25519_private"]),
        }
    }
}
