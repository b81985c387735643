//! Tests of the real binary, with real files, databases and loopback servers.
#![cfg(unix)]

mod support;

mod advice;
mod answers;
mod bad_input;
mod captured;
mod causes;
mod changes;
mod checks;
mod crashes;
mod damaged;
mod decisions;
mod docs;
mod drill;
mod effects;
mod export;
mod findings;
mod formats;
mod histories;
mod holds;
mod ledger;
mod listen;
mod logs;
mod naming;
mod next_steps;
mod other_traffic;
mod outages;
mod postgres;
mod postmortem;
mod privacy;
mod providers;
mod pull;
mod redefined;
mod replay;
mod reports;
mod reruns;
mod rules;
mod secrets;
mod sending;
mod services;
mod signatures;
mod status;
mod tables;
mod upgrades;
mod usability;
