//! Starting compiled servers, nginx and php-fpm on loopback. Each is stopped when it is dropped.

use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

use tempfile::TempDir;

pub struct Process {
    child: Child,
    pub folder: TempDir,
    pub ports: Vec<u16>,
}

/// Waits up to 30 seconds for `probe` to give something.
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> io::Result<T> {
    let started = Instant::now();
    while started.elapsed() < Duration::from_secs(30) {
        if let Some(found) = probe() {
            return Ok(found);
        }
        thread::sleep(Duration::from_millis(10));
    }
    Err(io::Error::other(format!("waited in vain for {what}")))
}

/// The first program in `PATH` or `/usr/sbin` whose name starts with `prefix`.
pub fn find_program(prefix: &str) -> Option<PathBuf> {
    let folders: Vec<PathBuf> = env::split_paths(&env::var_os("PATH")?).chain(["/usr/sbin".into()]).collect();
    let mut files = folders.iter().filter_map(|folder| fs::read_dir(folder).ok()).flatten().flatten();
    files.find(|file| file.file_name().to_string_lossy().starts_with(prefix)).map(|file| file.path())
}

pub fn signal(process: u32, name: &str) -> io::Result<()> {
    Command::new("sh").arg("-c").arg(format!("kill -{name} {process}")).status().map(drop)
}

pub fn free_ports(count: usize) -> io::Result<Vec<u16>> {
    let listeners: Vec<_> = (0..count).map(|_| TcpListener::bind("127.0.0.1:0")).collect::<io::Result<_>>()?;
    listeners.iter().map(|listener| Ok(listener.local_addr()?.port())).collect()
}

impl Process {
    fn start(command: &mut Command, folder: TempDir, ports: Vec<u16>) -> io::Result<Process> {
        let log = fs::File::create(folder.path().join("log"))?;
        let child = command.current_dir(&folder).stdin(Stdio::null()).stderr(log).spawn()?;
        let process = Process { child, folder, ports };
        for port in &process.ports {
            eventually("a port", || TcpStream::connect(("127.0.0.1", *port)).ok())
                .map_err(|_| io::Error::other(process.log()))?;
        }
        Ok(process)
    }

    /// Its ports are for HTTP, metrics and RPC. It runs a link to the binary, `server` in its folder.
    pub fn tine(binary: &Path, options: &str) -> io::Result<Process> {
        let folder = tempfile::tempdir()?;
        std::os::unix::fs::symlink(std::path::absolute(binary)?, folder.path().join("server"))?;
        let mut command = Command::new(folder.path().join("server"));
        command.args("--http 0 --admin 0 --rpc 0 -f 1 -D session.save_path=. --trusted-proxy 127.0.0.1".split(' '));
        let mut process = Process::start(command.args(options.split_whitespace()), folder, Vec::new())?;
        let port = |line: &str| line.split_once("\"127.0.0.1:")?.1.split_once('"')?.0.parse().ok();
        let ports = || Some(process.log().lines().filter_map(port).collect::<Vec<u16>>()).filter(|it| it.len() == 3);
        process.ports = eventually("the server", ports).map_err(|_| io::Error::other(process.log()))?;
        crate::client::get(process.ports[1], "/health")?;
        Ok(process)
    }

    pub fn hyper(binary: &Path) -> io::Result<Process> {
        let ports = free_ports(1)?;
        let mut command = Command::new(std::path::absolute(binary)?);
        Process::start(command.arg(format!("127.0.0.1:{}", ports[0])), tempfile::tempdir()?, ports)
    }

    /// With the JIT. Its socket `single` has one worker, and `pool` has `pool` of them.
    pub fn fpm(binary: &Path, pool: usize) -> io::Result<Process> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().display().to_string();
        let section =
            |(name, workers)| format!("[{name}]\nlisten={path}/{name}\npm=static\npm.max_children={workers}\n");
        let pools = [("single", 1), ("pool", pool)].map(section).concat();
        fs::write(folder.path().join("fpm.conf"), format!("[global]\nerror_log={path}/log\n{pools}"))?;
        let mut command = Command::new(binary);
        command.args(["-n", "-F", "-R", "-y", &format!("{path}/fpm.conf")]);
        let settings = "zend_extension=opcache opcache.jit=tracing opcache.jit_buffer_size=64M opcache.validate_timestamps=0 \
            opcache.file_update_protection=0 display_errors=0 expose_php=0 output_buffering=4096 implicit_flush=0 request_order=GP";
        for setting in settings.split_whitespace().chain([&*format!("session.save_path={path}")]) {
            command.args(["-d", setting]);
        }
        let process = Process::start(&mut command, folder, Vec::new())?;
        eventually("php-fpm", || process.log().contains("ready to handle").then_some(())).map(|()| process)
    }

    /// It has a port for each backend.
    pub fn nginx(binary: &Path, backends: &[Backend]) -> io::Result<Process> {
        let (folder, ports) = (tempfile::tempdir()?, free_ports(backends.len())?);
        let servers: String = backends.iter().zip(&ports).map(|(backend, port)| backend.configuration(*port)).collect();
        let folders =
            ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|it| format!("{it}_temp_path {it};")).concat();
        let text = format!(
            "daemon off; master_process off; pid pid; error_log stderr; events {{ worker_connections 4096; }}
            http {{ access_log off; client_max_body_size 8m; keepalive_requests 1000000; {folders} {servers} }}"
        );
        fs::write(folder.path().join("nginx.conf"), text)?;
        let mut command = Command::new(binary);
        command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(folder.path());
        Process::start(&mut command, folder, ports)
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap_or_default()
    }

    /// Its own id, and those of its children.
    pub fn family(&self) -> Vec<u32> {
        let is_child = |id: &u32| {
            let status = fs::read_to_string(format!("/proc/{id}/status")).unwrap_or_default();
            status.contains(&format!("PPid:\t{}\n", self.id()))
        };
        let all = fs::read_dir("/proc")
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|it| it.file_name().to_str()?.parse().ok());
        [self.id()].into_iter().chain(all.filter(is_child)).collect()
    }

    /// Of all threads of the family.
    pub fn processor_time(&self) -> Duration {
        let tasks = self
            .family()
            .into_iter()
            .filter_map(|id| fs::read_dir(format!("/proc/{id}/task")).ok())
            .flatten()
            .flatten();
        let used = |task: fs::DirEntry| {
            fs::read_to_string(task.path().join("schedstat")).ok()?.split(' ').next()?.parse::<u64>().ok()
        };
        Duration::from_nanos(tasks.filter_map(used).sum())
    }

    /// A field such as `VmRSS` of the largest process, in megabytes.
    pub fn memory(&self, field: &str) -> f64 {
        let read = |id| {
            let status = fs::read_to_string(format!("/proc/{id}/status")).ok()?;
            status.split_once(field)?.1.split_whitespace().nth(1)?.parse::<f64>().ok()
        };
        self.family().into_iter().filter_map(read).fold(0.0, f64::max) / 1024.0
    }

    pub fn stop(&mut self) -> io::Result<ExitStatus> {
        if self.child.try_wait()?.is_none() {
            signal(self.id(), "TERM")?;
        }
        self.child.wait()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.stop();
    }
}

pub enum Backend<'a> {
    Tine(&'a Process),
    /// A script, at the socket `single` with a connection for each request, or at `pool` with connections that stay.
    Fpm(&'a Process, PathBuf, &'static str),
}

impl Backend<'_> {
    fn configuration(&self, port: u16) -> String {
        let (address, keeps_alive, location) = match self {
            Backend::Tine(server) => {
                let headers = "proxy_set_header Connection ''; proxy_set_header Host $host; proxy_set_header X-Forwarded-For $remote_addr;";
                (
                    format!("127.0.0.1:{}", server.ports[0]),
                    true,
                    format!("proxy_pass http://b{port}; proxy_http_version 1.1; {headers}"),
                )
            }
            Backend::Fpm(fpm, script, socket) => {
                let passed = "QUERY_STRING REQUEST_METHOD CONTENT_TYPE CONTENT_LENGTH REQUEST_URI SERVER_PROTOCOL REMOTE_ADDR \
                    REMOTE_PORT SERVER_ADDR SERVER_PORT SERVER_NAME DOCUMENT_ROOT";
                let parameter = |name: &str| format!("fastcgi_param {name} ${};", name.to_lowercase());
                let passed: String = passed.split_whitespace().map(parameter).collect();
                let keeps_alive = *socket == "pool";
                let location = format!(
                    "fastcgi_pass b{port}; fastcgi_keep_conn {}; {passed} fastcgi_param REQUEST_SCHEME $scheme;
                    fastcgi_param SCRIPT_NAME /index.php; fastcgi_param SCRIPT_FILENAME '{}';",
                    if keeps_alive { "on" } else { "off" },
                    script.display()
                );
                (format!("unix:{}", fpm.folder.path().join(socket).display()), keeps_alive, location)
            }
        };
        let pool = if keeps_alive { "keepalive 64; keepalive_requests 1000000;" } else { "" };
        format!(
            "upstream b{port} {{ server {address}; {pool} }} server {{ listen 127.0.0.1:{port}; location / {{ {location} }} }}\n"
        )
    }
}
