//! The lines of each listing of hosts.

use super::Mention;
use crate::import::console::{check_count, is_chatter, not_understood, word};
use crate::import::hosts::{is_address, without_port};
use crate::import::source::Source;
use crate::{Error, Result};

pub(super) const COMMANDS: &str = "give the output of `hdfs dfsadmin -printTopology`, `hdfs dfsadmin -report` or \
                                   `yarn node -list`, or a `host /rack` line for each host";

/// Adds the hosts that `source` mentions, and names its form.
pub(super) fn read(source: &mut Source, mentions: &mut Vec<Mention>) -> Result<&'static str> {
    let head = source.head()?;
    let has = |opening: &str| head.lines().any(|line| line.trim_start().starts_with(opening));
    let (form, read): (_, fn(&mut Source) -> _) = if has("Name: ") || has("Configured Capacity") {
        ("hdfs dfsadmin -report", report)
    } else if has("Rack: ") {
        ("hdfs dfsadmin -printTopology", printed_topology)
    } else if has("Total Nodes") || has("Node-Id") {
        ("yarn node -list", node_list)
    } else {
        ("a host-to-rack table", table)
    };
    let found = read(source)?;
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
        names.insert(0, name.to_owned());
        rest = after.trim();
    }
    Some((Mention { names, ..Mention::default() }, rest))
}

fn printed_topology(source: &mut Source) -> Result<Vec<Mention>> {
    let (mut mentions, mut rack) = (Vec::new(), None);
    source.each_line(|line, _| {
        if let Some(name) = line.strip_prefix("Rack: ") {
            rack = Some(name.trim().to_owned());
        } else if let Some((host, state)) = datanode(line) {
            let in_service = (!matches!(state, "" | "In Service")).then_some(false);
            mentions.push(Mention { rack: rack.clone(), in_service, ..host });
        } else if rack.is_some() && !is_chatter(line) {
            return Err(not_understood(line, "hdfs dfsadmin -printTopology"));
        }
        Ok(())
    })?;
    Ok(mentions)
}

fn report(source: &mut Source) -> Result<Vec<Mention>> {
    let (mut mentions, mut announced, mut live) = (Vec::<Mention>::new(), 0, true);
    source.each_line(|line, _| {
        if let Some((section, count)) = line.strip_suffix("):").and_then(|line| line.split_once(" datanodes (")) {
            live = section == "Live";
            announced += count.parse::<u32>().map_or(0, u64::from);
        }
        let Some((key, value)) = line.split_once(':') else { return Ok(()) };
        match (key.trim_end(), value.trim(), mentions.last_mut()) {
            ("Name", value, _) => {
                let (host, _) = datanode(value).ok_or_else(|| not_understood(line, "hdfs dfsadmin -report"))?;
                mentions.push(Mention { in_service: Some(live), ..host });
            }
            ("Hostname", name, Some(host)) if !name.is_empty() => host.names.insert(0, name.to_owned()),
            ("Rack", rack, Some(host)) => host.rack = Some(rack.to_owned()),
            ("Decommission Status", status, Some(host)) if status != "Normal" => host.in_service = Some(false),
            _ => {}
        }
        Ok(())
    })?;
    check_count(announced, mentions.len() as u64, "DataNodes")?;
    Ok(mentions)
}

fn node_list(source: &mut Source) -> Result<Vec<Mention>> {
    const OTHER_LINES: [&str; 6] =
        ["Node-Id", "Detailed Node", "Configured Resources", "Allocated Resources", "Resource Util", "Node-Labels"];
    let (mut mentions, mut announced) = (Vec::new(), 0);
    source.each_line(|line, _| {
        let (id, rest) = word(line);
        // A node that is lost has the port -1.
        let host = id.strip_suffix(":-1").or(without_port(id));
        if let Some(count) = line.strip_prefix("Total Nodes:") {
            announced += count.trim().parse::<u32>().map_or(0, u64::from);
        } else if let Some(host) = host.filter(|_| !word(rest).1.is_empty()) {
            let in_service = Some(word(rest).0 == "RUNNING");
            mentions.push(Mention { names: vec![host.to_owned()], rack: None, in_service });
        } else if !mentions.is_empty() && !is_chatter(line) && !OTHER_LINES.iter().any(|other| line.starts_with(other))
        {
            return Err(not_understood(line, "yarn node -list"));
        }
        Ok(())
    })?;
    check_count(announced, mentions.len() as u64, "nodes")?;
    Ok(mentions)
}

/// A line is a host, perhaps under both its address and its names, and then perhaps its rack.
fn table(source: &mut Source) -> Result<Vec<Mention>> {
    let is_host = |name: &&str| name.chars().all(|letter| letter.is_alphanumeric() || "-._:".contains(letter));
    let mut mentions = Vec::new();
    source.each_line(|line, _| {
        let cells = line.split('#').next().unwrap_or(line).split([' ', '\t', ',', ';', '=', '"']);
        let mut cells: Vec<&str> = cells.filter(|cell| !cell.is_empty()).collect();
        let Some(&last) = cells.last() else { return Ok(()) };
        if last.eq_ignore_ascii_case("rack") || line.starts_with('[') || is_chatter(line) {
            return Ok(());
        }
        let names_rack = last.starts_with('/')
            || last.parse::<u32>().is_ok()
            || last.to_ascii_lowercase().starts_with("rack")
            || cells.len() == 2 && !cells.iter().any(|cell| is_address(cell));
        let rack = (names_rack && cells.len() > 1).then(|| format!("/{}", last.trim_start_matches('/')));
        cells.truncate(cells.len() - usize::from(rack.is_some()));
        if !cells.iter().all(is_host) || cells.len() > 1 && !cells.iter().any(|cell| is_address(cell)) {
            return Err(not_understood(line, "a listing of hosts").remedy(COMMANDS));
        }
        let name = |cell: &&str| without_port(cell).filter(|_| !is_address(cell)).unwrap_or(cell).to_owned();
        mentions.push(Mention { names: cells.iter().map(name).collect(), rack, in_service: None });
        Ok(())
    })?;
    Ok(mentions)
}
