//! A statement on a server, and its buffered results.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use tine_runtime::{Arr, Context};

use super::{Manner, Prepared, Remote, Reply, Rows, Server};
use crate::driver::{Bound, Column, Preparation, Statement};
use crate::error::{Outcome, SqlError};
use crate::placeholders::{Dialect, Template};

/// A position from which one fetch gives nothing, and the next the first row.
const BEFORE_FIRST: usize = usize::MAX;

enum Plan {
    Native(Rc<Prepared>, Template),
    /// The template is made at the first execution, and again if the dialect has changed.
    Emulated(Vec<u8>, RefCell<Option<Template>>),
}

impl Plan {
    fn run<S: Server>(&self, server: &mut S, bound: Bound) -> std::io::Result<Reply> {
        match self {
            Plan::Native(prepared, template) => match template.arrange(bound) {
                Ok(values) => server.execute(prepared, template, values),
                Err(name) => Ok(Reply::failed(S::undefined(&name))),
            },
            Plan::Emulated(sql, cached) => match emulate::<S>(sql, cached, server.status().dialect, bound) {
                Ok(sql) => server.query(&sql),
                Err(error) => Ok(Reply::failed(error)),
            },
        }
    }
}

fn emulate<S: Server>(
    sql: &[u8],
    cached: &RefCell<Option<Template>>,
    dialect: Dialect,
    bound: Bound,
) -> Result<Vec<u8>, SqlError> {
    let mut cached = cached.borrow_mut();
    let known = cached.take().filter(|template| template.dialect == dialect);
    let template = cached.insert(known.map_or_else(|| Template::parse(sql, dialect), Ok)?);
    // Without values, the server is left to complain.
    if bound.is_empty() || template.slots == 0 {
        return if template.slots == 0 { template.render(|_, _| Ok(())) } else { Ok(sql.to_vec()) };
    }
    let is_miscounted = bound.len() != template.slots;
    let mismatch = || match is_miscounted {
        true => SqlError::own("HY093", "number of bound variables does not match number of tokens"),
        false => SqlError::own("HY093", "parameter was not defined"),
    };
    let values = template.arrange(bound).map_err(|_| mismatch())?;
    template.render(|slot, out| {
        // A value must not merge with its neighbour, as a negative number after a minus would into a comment.
        if out.last().is_some_and(|byte| !b" \n\t(,=".contains(byte)) {
            out.push(b' ');
        }
        S::literal(values[slot].as_ref().ok_or_else(mismatch)?, dialect, !template.has_later_statement, out)
    })
}

pub(super) struct RemoteStatement<S> {
    remote: Remote<S>,
    plan: Rc<Plan>,
    current: RefCell<Rc<Rows>>,
    /// How many rows lie before the next one.
    position: Cell<usize>,
    later: RefCell<VecDeque<Result<Rows, SqlError>>>,
}

impl<S: Server> RemoteStatement<S> {
    pub fn new(cx: &Context, remote: &Remote<S>, sql: &[u8], way: Preparation) -> Outcome<Self> {
        let plan = match way {
            Preparation::Emulated => Plan::Emulated(sql.to_vec(), RefCell::default()),
            _ => Self::plan(cx, remote, sql, way == Preparation::Transient)?,
        };
        let (current, position, later) = Default::default();
        Ok(RemoteStatement { remote: remote.clone(), plan: Rc::new(plan), current, position, later })
    }

    fn plan(cx: &Context, remote: &Remote<S>, sql: &[u8], is_transient: bool) -> Outcome<Plan> {
        let template = Template::parse(sql, remote.status().dialect)?;
        let sql = template.render(|slot, out| {
            S::placeholder(slot, out);
            Ok(())
        })?;
        let (id, memo, columns) = Default::default();
        let prepared = Rc::new(Prepared { sql, is_transient, id, memo, columns, unused: remote.unused.clone() });
        if let Some(prepare) = S::PREPARE {
            let shared = prepared.clone();
            remote.exchange(cx, Manner::Cancelled, move |server| prepare(server, &shared))?;
            // The server cannot prepare this kind of statement.
            if prepared.id.get().is_none() {
                return Ok(Plan::Emulated(template.sql, RefCell::default()));
            }
        }
        Ok(Plan::Native(prepared, template))
    }

    fn show(&self, rows: Rows) {
        self.current.replace(Rc::new(rows));
        self.position.set(0);
    }

    fn drop_rows(&self) {
        let current = self.current.take();
        self.show(Rows { affected: current.affected, columns: current.columns.clone(), ..Rows::default() });
        self.later.borrow_mut().clear();
    }
}

impl<S: Server> Statement for RemoteStatement<S> {
    fn execute(&self, cx: &Context, bound: Bound) -> Outcome<()> {
        let plan = self.plan.clone();
        let reply = self.remote.exchange(cx, Manner::Cancelled, move |server| plan.run(server, bound).map(Ok));
        let Reply { results, error } = reply.inspect_err(|_| self.drop_rows())?;
        let mut all = results.into_iter().map(Ok).chain(error.map(Err));
        self.show(all.next().transpose().inspect_err(|_| self.drop_rows())?.unwrap_or_default());
        self.later.replace(all.collect());
        Ok(())
    }

    fn casts_integers(&self) -> bool {
        matches!(*self.plan, Plan::Emulated(..))
    }

    fn columns(&self) -> Rc<[Column]> {
        self.current.borrow().columns.clone()
    }

    fn next_row(&self, cx: &Context) -> Outcome<Option<Arr>> {
        let (rows, position) = (self.current.borrow().clone(), self.position.get());
        self.position.set(if position == BEFORE_FIRST { 0 } else { position.min(rows.count()) + 1 });
        rows.get(position).map(|row| S::decode(cx, &rows, row)).transpose()
    }

    fn row_count(&self) -> i64 {
        self.current.borrow().affected
    }

    fn next_rowset(&self) -> Outcome<bool> {
        if !S::HAS_ROWSETS {
            return Err(SqlError::unsupported("driver does not support multiple rowsets").into());
        }
        let next = self.later.borrow_mut().pop_front().transpose().inspect_err(|_| self.show(Rows::default()))?;
        let has_more = next.is_some();
        self.show(next.unwrap_or_default());
        Ok(has_more)
    }

    fn close_cursor(&self, _: &Context) -> Outcome<()> {
        let error = self.later.borrow_mut().pop_back().and_then(Result::err);
        self.drop_rows();
        error.map_or(Ok(()), |error| Err(error.into()))
    }

    fn describe(&self, cx: &Context, column: usize) -> Outcome<Arr> {
        S::describe(&self.remote, cx, &self.columns()[column])
    }

    fn scroll(&self, orientation: i64, offset: i64) {
        let (count, here) = (self.current.borrow().count() as i64, self.position.get() as i64);
        // Counted from 1, in the order of the `FETCH_ORI_` constants.
        let absolute = if offset < 0 { count + 1 + offset } else { offset };
        let rows = [here + 1, here - 1, 1, count, absolute, here.saturating_add(offset)];
        let row = rows.get(orientation as usize).copied().unwrap_or(0);
        self.position.set(if row < 1 { BEFORE_FIRST } else { row as usize - 1 });
    }
}
