//! Recognises each listing of hosts, and reads those that Hadoop's tools print.

use super::mention::{COMMANDS, Mention};
use super::{bare, table};
use crate::import::console::{check_count, is_chatter, not_understood, word};
use crate::import::hosts::{rack_path, without_port};
use crate::import::settings::{holds_settings, misplaced_settings};
use crate::import::source::Source;
use crate::{Error, Result};

/// Adds the hosts that `source` mentions, and names its form.
pub(super) fn read(
    source: &mut Source,
    mentions: &mut Vec<Mention>,
    notes: &mut Vec<String>,
) -> Result<&'static str> {
    const TABLE: &str = "a host-to-rack table";
    let head = source.head()?;
    let has = |opening: &str| {
        head.lines()
            .any(|line| line.trim_start().starts_with(opening))
    };
    let (form, found) = if table::recognises(&head) {
        (TABLE, table::read(source, notes)?)
    } else if has("Name: ") || has("Configured Capacity") {
        ("hdfs dfsadmin -report", report(source)?)
    } else if has("Rack: ") {
        ("hdfs dfsadmin -printTopology", printed_topology(source)?)
    } else if has("Total Nodes") || has("Node-Id") {
        ("yarn node -list", node_list(source)?)
    } else if holds_settings(&head) {
        return Err(misplaced_settings("hosts"));
    } else {
        (TABLE, bare::read(source, notes)?)
    };
    if found.is_empty() {
        return Err(Error::input("it names no hosts").remedy(COMMANDS));
    }
    mentions.extend(found);
    Ok(form)
}

/// `10.0.0.1:9866 (dn1.example.com)`, and what follows it.
fn datanode(text: &str) -> Option<(Mention, &str)> {
    let (address, mut rest) = word(text);
    let mut names = vec![without_port(address)?.to_owned()];
    if let Some(named) = rest.strip_prefix('(') {
        let (name, after) = named.split_once(')')?;
        if !name.is_empty() {
            names.insert(0, name.to_owned());
        }
        rest = after.trim();
    }
    let mention = Mention {
        names,
        ..Mention::default()
    };
    Some((mention, rest))
}

fn printed_topology(source: &mut Source) -> Result<Vec<Mention>> {
    let mut mentions = Vec::new();
    let mut rack = None;
    source.each_line(|line, _| {
        if let Some(name) = line.strip_prefix("Rack: ") {
            rack = Some(rack_path(name.trim()));
        } else if let Some((host, state)) = datanode(line) {
            let in_service = match state {
                "" | "In Service" => None,
                _ => Some(false),
            };
            mentions.push(Mention {
                rack: rack.clone(),
                in_service,
                ..host
            });
        } else if rack.is_some() && !is_chatter(line) {
            return Err(not_understood("hdfs dfsadmin -printTopology"));
        }
        Ok(())
    })?;
    Ok(mentions)
}

fn report(source: &mut Source) -> Result<Vec<Mention>> {
    let mut mentions = Vec::<Mention>::new();
    let mut announced = 0;
    let mut live = true;
    source.each_line(|line, _| {
        if let Some((section, count)) = line
            .strip_suffix("):")
            .and_then(|line| line.split_once(" datanodes ("))
        {
            live = section == "Live";
            announced += count.parse::<u32>().map_or(0, u64::from);
        }
        let Some((key, value)) = line.split_once(':') else {
            return Ok(());
        };
        match (key.trim_end(), value.trim(), mentions.last_mut()) {
            ("Name", value, _) => {
                let (host, _) =
                    datanode(value).ok_or_else(|| not_understood("hdfs dfsadmin -report"))?;
                mentions.push(Mention {
                    in_service: Some(live),
                    ..host
                });
            }
            ("Hostname", name, Some(host)) if !name.is_empty() => {
                host.names.insert(0, name.to_owned())
            }
            ("Rack", rack, Some(host)) => host.rack = Some(rack_path(rack)),
            ("Decommission Status", status, Some(host)) if status != "Normal" => {
                host.in_service = Some(false)
            }
            _ => {}
        }
        Ok(())
    })?;
    check_count(announced, mentions.len() as u64, "DataNodes")?;
    Ok(mentions)
}

fn node_list(source: &mut Source) -> Result<Vec<Mention>> {
    const OTHER_LINES: [&str; 6] = [
        "Node-Id",
        "Detailed Node",
        "Configured Resources",
        "Allocated Resources",
        "Resource Util",
        "Node-Labels",
    ];
    let mut mentions = Vec::new();
    let mut announced = 0;
    source.each_line(|line, _| {
        let (id, rest) = word(line);
        let (state, after_state) = word(rest);
        // A node that is lost has the port -1.
        let host = id.strip_suffix(":-1").or(without_port(id));
        if let Some(count) = line.strip_prefix("Total Nodes:") {
            announced += count.trim().parse::<u32>().map_or(0, u64::from);
        } else if let Some(host) = host
            && !after_state.is_empty()
        {
            mentions.push(Mention {
                names: vec![host.to_owned()],
                in_service: Some(state == "RUNNING"),
                ..Mention::default()
            });
        } else if !mentions.is_empty()
            && !is_chatter(line)
            && !OTHER_LINES.iter().any(|other| line.starts_with(other))
        {
            return Err(not_understood("yarn node -list"));
        }
        Ok(())
    })?;
    check_count(announced, mentions.len() as u64, "nodes")?;
    Ok(mentions)
}
