//! What the commands do: load evidence, plan a replay, settle operations. It returns typed results, and
//! prints nothing.

mod consult;
pub mod evidence;
pub mod find;
pub mod follow;
pub mod refused;
pub mod release;
pub mod replay;
pub mod rules;
pub mod settle;
pub mod status;
pub mod trail;
