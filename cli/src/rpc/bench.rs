//! `tine rpc bench`

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use clap::value_parser;
use tine_diagnostics::Report;
use tine_rpc_client::{Error, ErrorKind, Options};
use tine_rpc_load::Load;
use tine_tl_json::JsonCodec;

use super::{CallArguments, error, seconds};
use crate::tl::print_output;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    call: CallArguments,
    /// The time to measure, after a warm-up of a tenth of it
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    duration: Duration,
    /// Calls at once, over all connections
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = value_parser!(u32).range(1..=1_000_000))]
    in_flight: u32,
    /// Connections to spread the calls over, at most one for each call in flight
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..))]
    connections: u16,
    /// Start this many calls a second, and count latency from when each was due [default: as many as possible]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    rate: Option<u32>,
}

impl Arguments {
    pub fn run(&self) -> Result<(), Report> {
        let schema = self.call.schema()?;
        let request = self.call.request(&schema, &JsonCodec::new(&schema))?;
        let clients = (0..self.in_flight.min(self.connections.into())).map(|_| self.call.client());
        let clients = clients.collect::<Result<Vec<_>, _>>()?;
        let call = |lane: usize| clients[lane % clients.len()].call_raw(&request, &Options::default());
        // Without a connection there is nothing to measure.
        if let Some(failure) = call(0).err().filter(|failure| !matches!(failure.kind(), ErrorKind::Remote(_))) {
            return Err(error("call-failed")(failure));
        }

        let failures = RefCell::new(BTreeMap::<i32, (u64, Error)>::new());
        let note = |failure: Error| failures.borrow_mut().entry(failure.code()).or_insert((0, failure)).0 += 1;
        let Self { duration, rate, .. } = *self;
        let load = Load { in_flight: self.in_flight as usize, warm_up: duration / 10, duration, rate };
        let meter = load.run(|lane| call(lane).map_err(note).is_ok()).map_err(error("call-failed"))?;

        let mut text = format!("calls    {}\nrate     {:.0} a second\n", meter.calls(), meter.calls_per_second());
        if meter.calls() > 0 {
            for (name, percent) in [("p50", 50.0), ("p90", 90.0), ("p99", 99.0), ("p99.9", 99.9), ("max", 100.0)] {
                text += &format!("{name:8} {:.1} us\n", meter.microseconds(percent));
            }
        }
        print_output(text.as_bytes())?;
        let failures = failures.into_inner().into_values();
        let summary = failures.map(|(count, first)| format!("{count} calls failed like this: {first}"));
        summary.reduce(|all, next| all + "\n" + &next).map(error("call-failed")).map_or(Ok(()), Err)
    }
}
