//! One request with its redirections, step by step. Dropping it midway closes its connection.

use std::cell::RefCell;
use std::io::{self, ErrorKind};
use std::rc::Rc;
use std::time::Duration;

use tine_connections::interruption;
use tine_http::request::{Headers, Request, basic};
use tine_http::response::{Flaw, Head};
use tine_http::url::Url;
use tine_runtime::{Context, Obj, Result as Thrown};

use crate::constants::*;
use crate::cookies::Jar;
use crate::failure::{Failure, Stop};
use crate::handle::{Handle, Verb};
use crate::info::Info;
use crate::plan::{Plan, allowed};
use crate::route::{Link, Pool};

/// The most compressed bytes that are inflated at once: they can grow a thousandfold.
const COMPRESSED_PIECE: usize = 8 << 10;

pub enum Event {
    Head(Vec<u8>),
    Body(Vec<u8>),
    /// A piece of a body that is to be inflated. The last is empty.
    Compressed(Vec<u8>),
}

pub enum Step {
    Event(Event),
    End(Option<Failure>),
}

enum Stage {
    Request,
    /// An interim head has come.
    Head(Link),
    /// Whether it is to be inflated.
    Body(Link, bool),
    /// The body is of no interest.
    Redirection(Link, Url, u16),
    Ended(Option<Failure>),
}

pub struct Transfer {
    /// Redirections change it.
    plan: Plan,
    stage: Stage,
    is_connecting: bool,
    pool: Rc<Pool>,
    jar: Rc<RefCell<Jar>>,
    info: Rc<RefCell<Info>>,
}

impl Transfer {
    /// Clears what the handle has of the transfer before.
    pub fn begin(cx: &Context, object: &Obj, handle: &Handle, pool: &Rc<Pool>) -> Thrown<Result<Transfer, Failure>> {
        let (settings, info) = (handle.settings.borrow().clone(), Rc::new(RefCell::new(Info::starting())));
        handle.info.replace(info.clone());
        handle.content.take();
        handle.inflater.take();
        handle.failure.take();
        let (pool, jar) = (pool.clone(), handle.jar.clone());
        let plan = Plan::new(cx, object, &settings)?;
        Ok(plan.map(|plan| Transfer { plan, stage: Stage::Request, is_connecting: false, pool, jar, info }))
    }

    /// Fails only if the fork is interrupted.
    pub fn next(&mut self) -> tine_fibers::Result<Step> {
        let elapsed = self.info.borrow().elapsed();
        let left = self.plan.timeout.map_or(Duration::MAX, |timeout| timeout.saturating_sub(elapsed));
        let outcome = tine_fibers::with_timeout(left, || self.advance());
        Info::mark(&self.info, |info| &mut info.total);
        Ok(match outcome {
            Ok(step) => step,
            Err(Stop::Failed(failure)) => Step::End(Some(failure)),
            Err(Stop::Interrupted(error)) if let Some(interruption) = interruption(&error) => return Err(interruption),
            Err(Stop::Interrupted(error)) if error.kind() == ErrorKind::TimedOut => Step::End(Some(self.timed_out())),
            Err(Stop::Interrupted(error)) => Step::End(Some(Failure::receiving(&error))),
        })
    }

    fn timed_out(&self) -> Failure {
        let info = self.info.borrow();
        let (time, received) = (info.total.as_millis(), info.received);
        let message = match info.content_length {
            _ if self.is_connecting => format!("Connection timed out after {time} milliseconds"),
            Some(due) => {
                format!("Operation timed out after {time} milliseconds with {received} out of {due} bytes received")
            }
            None => format!("Operation timed out after {time} milliseconds with {received} bytes received"),
        };
        Failure::new(CURLE_OPERATION_TIMEDOUT, message)
    }

    fn advance(&mut self) -> Result<Step, Stop> {
        let receiving = |error| Stop::unless_interrupted(error, Failure::receiving);
        loop {
            let stage = std::mem::replace(&mut self.stage, Stage::Ended(None));
            if let Stage::Ended(failure) = stage {
                return Ok(Step::End(failure));
            }
            // A server that never pauses must meet the deadline too.
            tine_fibers::check_interrupt().map_err(|error| Stop::Interrupted(error.into()))?;
            let (link, head) = match stage {
                Stage::Request | Stage::Ended(_) => self.request()?,
                Stage::Head(mut link) => {
                    let head = link.reader.head(&link.connection, self.is_bodiless()).map_err(receiving)?;
                    (link, head)
                }
                Stage::Body(link, is_compressed) => match self.read_body(link, is_compressed)? {
                    piece if is_compressed => return Ok(Step::Event(Event::Compressed(piece))),
                    piece if piece.is_empty() => continue,
                    piece => return Ok(Step::Event(Event::Body(piece))),
                },
                Stage::Redirection(mut link, url, status) => {
                    // A short body is passed over, which saves the connection.
                    link.connection.set_blocking(false);
                    (0..8).all(|_| link.reader.body(&link.connection, usize::MAX).is_ok_and(|piece| !piece.is_empty()));
                    link.connection.set_blocking(true);
                    self.release(link);
                    self.redirect(url, status);
                    continue;
                }
            };
            self.stage = self.after_head(link, &head).unwrap_or_else(|failure| Stage::Ended(Some(failure)));
            return Ok(Step::Event(Event::Head(head.raw)));
        }
    }

    fn method(&self) -> &[u8] {
        self.plan.custom_method.as_deref().unwrap_or(match self.plan.verb {
            Verb::Get => b"GET",
            Verb::Head => b"HEAD",
            Verb::Post => b"POST",
            Verb::Put => b"PUT",
        })
    }

    fn is_bodiless(&self) -> bool {
        self.method() == b"HEAD"
    }

    fn headers(&self, proxy: Option<&Url>) -> Headers {
        let Plan { url, given, implied, .. } = &self.plan;
        let (mut before, mut after) = (Headers::default(), Headers::default());
        before.add("Host", url.authority());
        proxy.and_then(Url::login).inspect(|login| before.add("Proxy-Authorization", basic(login)));
        url.login()
            .filter(|_| !implied.has("Authorization"))
            .inspect(|login| before.add("Authorization", basic(login)));
        before.0.extend_from_slice(&implied.0);
        let stored = if self.plan.uses_cookies { self.jar.borrow().header_for(url) } else { None };
        if let Some(stored) = stored {
            before.remove(&["Cookie"]);
            before
                .add("Cookie", implied.get("Cookie").map(|own| [&stored, &b"; "[..], own].concat()).unwrap_or(stored));
        }
        if matches!(self.plan.verb, Verb::Post | Verb::Put) {
            if given.get("Transfer-Encoding").is_none_or(<[u8]>::is_empty) {
                after.add("Content-Length", self.plan.body.len().to_string());
            }
            self.plan.content_type.as_ref().inspect(|kind| after.add("Content-Type", kind));
        }
        let boundary = self.plan.content_type.as_ref().and_then(|kind| kind.find("; boundary=").map(|at| &kind[at..]));
        let mut lines = Vec::new();
        // `Name:` takes a header away, and `Name;` sends it empty.
        for line in &given.0 {
            let Some(at) = line.iter().position(|byte| b":;".contains(byte)) else { continue };
            let (name, rest) = (String::from_utf8_lossy(&line[..at]), line[at..].trim_ascii());
            match rest {
                b":" if name.eq_ignore_ascii_case("Content-Length") => continue,
                b":" => {}
                b";" => lines.push([name.as_bytes(), b":"].concat()),
                _ if name.eq_ignore_ascii_case("Content-Type") => {
                    lines.push([line, boundary.unwrap_or("").as_bytes()].concat())
                }
                _ => lines.push(line.clone()),
            }
            before.remove(&[&name]);
            after.remove(&[&name]);
        }
        Headers([before.0, lines, after.0].concat())
    }

    fn request(&mut self) -> Result<(Link, Head), Stop> {
        let Plan { url, route, body, is_http10, .. } = &self.plan;
        let proxy = route.proxy_for(url)?.filter(|_| !url.is_secure);
        let (headers, target) =
            (self.headers(proxy), if proxy.is_some() { url.absolute() } else { url.target.clone() });
        let (method, is_bodiless) = (self.method().to_vec(), self.is_bodiless());
        let request =
            Request { method: &method, target: &target, is_http10: *is_http10, headers: &headers, body }.encode();
        let request = request.map_err(|error| Failure::new(CURLE_BAD_FUNCTION_ARGUMENT, error.to_string()))?;
        self.info.borrow_mut().note_request(&self.plan, &method, &request.head);
        let mut pool = Some(&*self.pool);
        loop {
            self.is_connecting = true;
            let mut link = route.link(url, pool, &self.info)?;
            self.is_connecting = false;
            self.info.borrow_mut().ends = link.ends;
            Info::mark(&self.info, |info| &mut info.ready);
            // A server that refuses a body may answer and hang up before it has all been sent.
            let head = match request.send(&link.connection) {
                Err(error) if error.raw_os_error().is_none() => Err(error),
                _ => link.reader.head(&link.connection, is_bodiless),
            };
            match head {
                Ok(head) => return Ok((link, head)),
                // The server has closed an idle connection just as it was taken.
                Err(error) if link.is_reused && is_hang_up(&error) => pool = None,
                Err(error) => return Err(Stop::unless_interrupted(error, Failure::receiving)),
            }
        }
    }

    fn after_head(&mut self, link: Link, head: &Head) -> Result<Stage, Failure> {
        let plan = &self.plan;
        let next = head.redirection().map(|location| plan.url.join(location));
        let unfollowed = next.as_ref().and_then(|next| next.as_ref().ok());
        self.info.borrow_mut().note_response(head, unfollowed, plan.body.len());
        if plan.uses_cookies {
            head.headers.all("Set-Cookie").for_each(|value| self.jar.borrow_mut().accept(&plan.url, value));
        }
        let redirections = self.info.borrow().redirections;
        match (next, plan.most_redirections) {
            _ if head.is_interim() => Ok(Stage::Head(link)),
            (Some(_), Some(most)) if redirections >= most => {
                Err(Failure::new(CURLE_TOO_MANY_REDIRECTS, format!("Maximum ({most}) redirects followed")))
            }
            (Some(next), Some(_)) => {
                Ok(Stage::Redirection(link, allowed(next, plan.redirection_protocols)?, head.status))
            }
            _ if plan.fails_on_error && head.status >= 400 => Err(Failure::new(
                CURLE_HTTP_RETURNED_ERROR,
                format!("The requested URL returned error: {}", head.status),
            )),
            _ if plan.verb == Verb::Head && !link.reader.is_at_end() => Ok(Stage::Ended(None)),
            _ if plan.largest_body.is_some_and(|largest| head.content_length > Some(largest)) => {
                Err(Failure::plain(CURLE_FILESIZE_EXCEEDED))
            }
            _ => {
                let coding = head.headers.get("Content-Encoding").filter(|_| plan.decodes && !link.reader.is_at_end());
                Ok(Stage::Body(link, is_compressed(coding.unwrap_or_default())?))
            }
        }
    }

    fn redirect(&mut self, url: Url, status: u16) {
        let plan = &mut self.plan;
        if !plan.trusts_redirections && !url.has_origin_of(&plan.url) {
            plan.given.remove_secrets();
            plan.implied.remove_secrets();
        }
        let becomes_get = match (status, plan.verb) {
            (301..=303, Verb::Post) => plan.keeps_post & 1 << (status - 301) == 0,
            (status, verb) => status == 303 && verb == Verb::Put,
        };
        if becomes_get {
            (plan.verb, plan.body) = (Verb::Get, Vec::new());
            plan.given.remove(&["Content-Length", "Transfer-Encoding"]);
        }
        if plan.sets_referer {
            plan.implied.remove(&["Referer"]);
            plan.implied.add("Referer", plan.url.absolute());
        }
        (plan.url, self.stage) = (url, Stage::Request);
        self.info.borrow_mut().redirections += 1;
        Info::mark(&self.info, |info| &mut info.redirected);
    }

    fn read_body(&mut self, mut link: Link, is_compressed: bool) -> Result<Vec<u8>, Stop> {
        let limit = if is_compressed { COMPRESSED_PIECE } else { usize::MAX };
        let piece = link.reader.body(&link.connection, limit);
        let piece = piece.map_err(|error| Stop::unless_interrupted(error, Failure::receiving))?.to_vec();
        self.info.borrow_mut().received += piece.len() as u64;
        if self.plan.largest_body.is_some_and(|largest| self.info.borrow().received > largest) {
            return Err(Failure::plain(CURLE_FILESIZE_EXCEEDED).into());
        }
        if piece.is_empty() {
            self.release(link)
        } else {
            self.stage = Stage::Body(link, is_compressed)
        }
        Ok(piece)
    }

    fn release(&self, link: Link) {
        if link.reader.is_reusable() && !self.plan.route.is_single_use {
            self.pool.keep(link);
        }
    }
}

fn is_compressed(coding: &[u8]) -> Result<bool, Failure> {
    match &coding.to_ascii_lowercase()[..] {
        b"" | b"identity" | b"none" => Ok(false),
        b"gzip" | b"x-gzip" | b"deflate" => Ok(true),
        _ => Err(Failure::new(
            CURLE_BAD_CONTENT_ENCODING,
            format!("Unrecognized content encoding {}", coding.escape_ascii()),
        )),
    }
}

fn is_hang_up(error: &io::Error) -> bool {
    Flaw::of(error) == Some(Flaw::Empty) || error.kind() == ErrorKind::ConnectionReset
}
