include!(concat!(env!("OUT_DIR"), "/telegram.rs"));
