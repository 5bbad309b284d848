//! The server's command line.

use std::error::Error;
use std::ffi::OsString;
use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use lexopt::{Arg, ValueExt};
use tine_rpc_server::{Address, Security, Subnet};
use tine_runtime::Program;

pub const MAX_WORKERS: usize = 256;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;
type Setting = (&'static str, &'static str);

/// Where a server differs from the command line. The limits are PHP's.
const SETTINGS: &[Setting] = &[
    ("default_mimetype", "text/html"),
    ("display_errors", "0"),
    ("max_execution_time", "30"),
    ("max_file_uploads", "20"),
    ("max_input_vars", "1000"),
    ("memory_limit", "128M"),
    ("post_max_size", "8M"),
    ("request_order", "GP"),
    ("upload_max_filesize", "2M"),
    ("upload_tmp_dir", ""),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Task {
    Serve,
    Once,
    Check,
    Help,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Protocol {
    Http,
    Rpc,
    Admin,
}

pub struct Config {
    pub program: &'static Program,
    pub variables: &'static [&'static str],
    pub task: Task,
    pub listen: Vec<(Protocol, Address)>,
    pub workers: usize,
    /// The server's own, then the program's, then the command line's.
    pub settings: Vec<Setting>,
    /// Those that a request has to apply, the two limits aside.
    pub active_settings: Vec<Setting>,
    pub time_limit: Option<Duration>,
    pub memory_limit: Option<usize>,
    pub input: crate::input::Limits,
    pub max_body: usize,
    pub max_head: usize,
    pub max_requests: usize,
    pub max_connections: usize,
    pub max_buffered: usize,
    pub max_worker_memory: usize,
    pub backlog: usize,
    pub client_timeout: Duration,
    pub keep_alive: Duration,
    pub stop_timeout: Duration,
    pub stall_timeout: Duration,
    pub cache_size: usize,
    pub trusted_proxies: Vec<Subnet>,
    pub security: Security,
    pub log: Option<PathBuf>,
    pub logs_access: bool,
    pub has_fatal_warnings: bool,
    pub name: Option<String>,
    pub user: Option<String>,
    pub group: Option<String>,
}

/// Names, the argument if it takes one, the help, and the effect.
type Flag = (&'static str, &'static str, &'static str, fn(&mut Config, &str) -> Outcome);

#[rustfmt::skip]
const FLAGS: &[Flag] = &[
    ("--http -H --http-port", "ADDRESS", "Serve HTTP: PORT (loopback), HOST:PORT or unix:PATH [8080, without --rpc]", |it, text| it.add(Protocol::Http, text)),
    ("--rpc -r --rpc-port", "ADDRESS", "Serve TL RPC", |it, text| it.add(Protocol::Rpc, text)),
    ("--admin -p --master-port", "ADDRESS", "Serve /health and /metrics", |it, text| it.add(Protocol::Admin, text)),
    ("--workers -f --workers-num", "N", "Worker processes [one for each core]", |it, text| set(&mut it.workers, count(text))),
    ("--time-limit -t", "SECONDS", "For a request; 0 is none [30]", |it, text| seconds(text).map(|_| it.define("max_execution_time", text))),
    ("--memory-limit -m --hard-memory-limit", "SIZE", "For a request [128M; 512M with --kphp]", |it, text| size(text).map(|_| it.define("memory_limit", text))),
    ("--max-body", "SIZE", "Of a request, and of each file in it [8M; 2M]", |it, text| size(text).map(|_| ["post_max_size", "upload_max_filesize"].iter().for_each(|name| it.define(name, text)))),
    ("--max-head", "SIZE", "Of a request's line and headers [64K]", |it, text| set(&mut it.max_head, size(text))),
    ("--max-requests", "N", "Running at once in a worker [4096]", |it, text| set(&mut it.max_requests, count(text))),
    ("--max-connections -c --connections", "N", "Open at once in a worker [65536]", |it, text| set(&mut it.max_connections, count(text))),
    ("--max-buffered", "SIZE", "Of bodies and unsent responses in a worker [512M]", |it, text| set(&mut it.max_buffered, size(text))),
    ("--max-worker-memory", "SIZE", "Replace a worker that stays above this after stopping requests [512M]", |it, text| set(&mut it.max_worker_memory, size(text))),
    ("--backlog -b", "N", "Connections that wait to be accepted [8192]", |it, text| set(&mut it.backlog, count(text))),
    ("--client-timeout", "SECONDS", "To send the headers, or to transfer each 64K of a body [10]", |it, text| set(&mut it.client_timeout, seconds(text))),
    ("--keep-alive", "SECONDS", "Before an idle connection is closed [75]", |it, text| set(&mut it.keep_alive, seconds(text))),
    ("--stop-timeout", "SECONDS", "For running requests when a worker stops [35]", |it, text| set(&mut it.stop_timeout, seconds(text))),
    ("--stall-timeout", "SECONDS", "Kill a worker that one built-in blocks for this long [60]", |it, text| set(&mut it.stall_timeout, seconds(text))),
    ("--instance-cache-memory-limit", "SIZE", "[256M]", |it, text| set(&mut it.cache_size, size(text))),
    ("--trusted-proxy", "SUBNET", "Believe X-Forwarded-For and -Proto from here (repeatable)", |it, text| subnet(text).map(|subnet| it.trusted_proxies.push(subnet))),
    ("--rpc-key-file --aes-pwd", "FILE", "The key for RPC, served and called", Config::add_key),
    ("--define -D", "NAME=VALUE", "A php.ini setting (repeatable)", Config::define_line),
    ("--php-ini -i", "FILE", "A file of such lines", Config::define_file),
    ("--log -l", "FILE", "In place of stderr; SIGUSR1 opens it again", |it, text| set(&mut it.log, Ok(Some(std::path::absolute(text)?)))),
    ("--access-log", "", "Log every request", |it, _| set(&mut it.logs_access, Ok(true))),
    ("--fatal-warnings -K", "", "A warning fails its request", |it, _| set(&mut it.has_fatal_warnings, Ok(true))),
    ("--name -s --cluster-name", "NAME", "Put in every line of the log", |it, text| set(&mut it.name, Ok(Some(text.into())))),
    ("--user -u", "NAME", "Run the workers as this user", |it, text| set(&mut it.user, Ok(Some(text.into())))),
    ("--group -g", "NAME", "And with this group", |it, text| set(&mut it.group, Ok(Some(text.into())))),
    ("--job-workers-ratio", "RATIO", "Accepted for KPHP; there are no job workers", |_, text| Ok(text.parse::<f64>().map(drop)?)),
    ("--once -o", "", "Run the script once, to stdout", |it, _| set(&mut it.task, Ok(Task::Once))),
    ("--check", "", "Only check the options", |it, _| set(&mut it.task, Ok(Task::Check))),
    ("--help -h", "", "Print this", |it, _| set(&mut it.task, Ok(Task::Help))),
];

pub fn help() -> String {
    let line = |(names, argument, help, _): &Flag| format!("  {} {argument}\n      {help}\n", names.replace(' ', ", "));
    let signals = "SIGTERM stops it gracefully. SIGHUP goes over to the file that is now at its path.";
    format!("A PHP program compiled by Tine, as a server.\n{signals}\n\n{}", FLAGS.iter().map(line).collect::<String>())
}

fn set<T>(field: &mut T, value: Outcome<T>) -> Outcome {
    value.map(|value| *field = value)
}

fn count(text: &str) -> Outcome<usize> {
    Ok(text.parse().ok().filter(|count| *count > 0).ok_or("it is not a whole number above 0")?)
}

fn seconds(text: &str) -> Outcome<Duration> {
    let number = text.parse().ok().filter(|seconds| (0.0..1e9).contains(seconds));
    Ok(Duration::from_secs_f64(number.ok_or("it is not a number of seconds")?))
}

fn size(text: &str) -> Outcome<usize> {
    let digits = text.strip_suffix(['k', 'K', 'm', 'M', 'g', 'G']).unwrap_or(text);
    digits.parse::<i64>().map_err(|_| "it is not a size such as 64K, 128M or 1G")?;
    Ok(usize::try_from(tine_runtime::library::quantity::read(text.as_bytes()).0).unwrap_or(isize::MAX as usize))
}

fn subnet(text: &str) -> Outcome<Subnet> {
    let whole = text.parse().map(|ip: IpAddr| format!("{ip}/{}", if ip.is_ipv4() { 32 } else { 128 }));
    Ok(whole.as_deref().unwrap_or(text).parse()?)
}

impl Config {
    fn new(program: &'static Program, variables: &'static [&'static str]) -> Config {
        let for_kphp = program.kphp.then_some(("memory_limit", "512M"));
        Config {
            program,
            variables,
            task: Task::Serve,
            listen: Vec::new(),
            workers: std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_WORKERS)),
            settings: [SETTINGS, for_kphp.as_slice(), program.ini].concat(),
            active_settings: Vec::new(),
            time_limit: None,
            memory_limit: None,
            input: crate::input::Limits::default(),
            max_body: 0,
            max_head: 64 << 10,
            max_requests: 4096,
            max_connections: 1 << 16,
            max_buffered: 512 << 20,
            max_worker_memory: 512 << 20,
            backlog: 8192,
            client_timeout: Duration::from_secs(10),
            keep_alive: Duration::from_secs(75),
            stop_timeout: Duration::from_secs(35),
            stall_timeout: Duration::from_secs(60),
            cache_size: crate::cache::DEFAULT_SIZE,
            trusted_proxies: Vec::new(),
            security: Security::default(),
            log: None,
            logs_access: false,
            has_fatal_warnings: false,
            name: None,
            user: None,
            group: None,
        }
    }

    pub fn from_arguments(
        program: &'static Program,
        variables: &'static [&'static str],
        arguments: impl Iterator<Item = OsString>,
    ) -> Outcome<Config> {
        let (mut config, mut parser) = (Config::new(program, variables), lexopt::Parser::from_args(arguments));
        while let Some(argument) = parser.next()? {
            let name = match argument {
                Arg::Short(letter) => format!("-{letter}"),
                Arg::Long(word) => format!("--{word}"),
                Arg::Value(_) => return Err(argument.unexpected().into()),
            };
            let known = FLAGS.iter().find(|flag| flag.0.split(' ').any(|known| known == name));
            let (_, takes, _, apply) = known.ok_or_else(|| format!("there is no option {name}"))?;
            let value = if takes.is_empty() { String::new() } else { parser.value()?.string()? };
            apply(&mut config, &value).map_err(|problem| format!("{name} {value}: {problem}"))?;
        }
        config.settle()?;
        Ok(config)
    }

    /// Works out what the settings mean.
    fn settle(&mut self) -> Outcome {
        if self.workers > MAX_WORKERS {
            return Err(format!("there can be at most {MAX_WORKERS} workers").into());
        }
        if self.listen.iter().all(|(protocol, _)| *protocol == Protocol::Admin) {
            self.add(Protocol::Http, "8080")?;
        }
        self.time_limit = Some(self.read("max_execution_time", seconds)?).filter(|limit| !limit.is_zero());
        self.memory_limit = Some(self.read("memory_limit", size)?);
        self.max_body = Some(self.read("post_max_size", size)?).filter(|size| *size > 0).unwrap_or(usize::MAX);
        let folder = Some(self.setting("upload_tmp_dir")).filter(|folder| !folder.is_empty());
        self.input = crate::input::Limits {
            variables: self.read("max_input_vars", size)?,
            files: self.read("max_file_uploads", size)?,
            file_size: Some(self.read("upload_max_filesize", size)?).filter(|size| *size > 0).unwrap_or(usize::MAX),
            folder: folder.map_or_else(std::env::temp_dir, PathBuf::from),
        };
        let is_active = |(name, _): &&Setting| SETTINGS.iter().all(|(own, _)| own != name);
        self.active_settings = self.settings.iter().filter(is_active).copied().collect();
        Ok(())
    }

    fn read<T>(&self, name: &str, parse: fn(&str) -> Outcome<T>) -> Outcome<T> {
        Ok(parse(self.setting(name)).map_err(|problem| format!("{name}={}: {problem}", self.setting(name)))?)
    }

    pub fn setting(&self, name: &str) -> &'static str {
        self.settings.iter().rfind(|(known, _)| *known == name).map_or("", |(_, value)| value)
    }

    /// Those of the program and of the command line.
    pub fn given_settings(&self) -> &[Setting] {
        &self.settings[SETTINGS.len() + usize::from(self.program.kphp)..]
    }

    pub fn fills(&self, variable: &str) -> bool {
        self.variables.contains(&variable)
    }

    fn add(&mut self, protocol: Protocol, address: &str) -> Outcome {
        self.listen.push((protocol, address.parse()?));
        Ok(())
    }

    fn add_key(&mut self, path: &str) -> Outcome {
        self.security = self.security.clone().with_key_file(path)?;
        self.define("rpc.key_file", &std::path::absolute(path)?.to_string_lossy());
        Ok(())
    }

    fn define(&mut self, name: &str, value: &str) {
        self.settings.push((name.to_owned().leak(), value.to_owned().leak()));
    }

    fn define_line(&mut self, line: &str) -> Outcome {
        let (name, value) = line.split_once('=').ok_or("it is not NAME=VALUE")?;
        let value = value.trim();
        self.define(name.trim(), value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(value));
        Ok(())
    }

    fn define_file(&mut self, path: &str) -> Outcome {
        for (line, number) in std::fs::read_to_string(path)?.trim_start_matches('\u{feff}').lines().zip(1..) {
            if !line.trim().is_empty() && !line.trim().starts_with([';', '#', '[']) {
                self.define_line(line).map_err(|problem| format!("line {number}: {problem}"))?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Outcome<Config> {
        static EMPTY: Program = Program::empty();
        Config::from_arguments(&EMPTY, &[], line.split_whitespace().map(Into::into))
    }

    #[test]
    fn kphp_flags_are_accepted_and_a_port_means_loopback() {
        let config =
            parse("-H 81 -r82 -p 83 -f 3 -t 5 -m 64m -D a=b -s shop --job-workers-ratio=0.5 -b 9 -c 7").unwrap();
        let addresses: Vec<String> = config.listen.iter().map(|(_, address)| address.to_string()).collect();
        assert_eq!(addresses, ["127.0.0.1:81", "127.0.0.1:82", "127.0.0.1:83"]);
        assert_eq!((config.workers, config.time_limit), (3, Some(Duration::from_secs(5))));
        assert_eq!((config.memory_limit, config.setting("a")), (Some(64 << 20), "b"));
    }

    #[test]
    fn a_bad_option_is_named() {
        let problem = |line| parse(line).err().unwrap().to_string();
        assert_eq!(problem("-m lots"), "-m lots: it is not a size such as 64K, 128M or 1G");
        assert_eq!(problem("--wrokers 2"), "there is no option --wrokers");
        assert_eq!(problem("-D max_execution_time=soon"), "max_execution_time=soon: it is not a number of seconds");
    }
}
