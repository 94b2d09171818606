//! YARN: one ResourceManager for all applications, its two schedulers, and a master's side of the talk with it.

mod asks;
mod capacity;
mod client;
mod container;
mod fair;
mod manager;
mod open_nodes;
mod policy;
mod requests;
mod site;
mod state;
mod submission;

pub(crate) use client::Client;
pub(crate) use container::{Container, Priority};
pub(crate) use manager::ResourceManager;
pub(crate) use requests::{AnywhereAsk, Assignment, MapRequests};
pub(crate) use site::Site;
pub(crate) use submission::{Admission, Request};
