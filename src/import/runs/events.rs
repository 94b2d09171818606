//! The events of a `.jhist` file, in either of its encodings, with only the fields that we use.

use std::collections::BTreeMap;
use std::fmt;
use std::io::BufRead;

use apache_avro::Schema;
use apache_avro::reader::datum::GenericDatumReader;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, forward_to_deserialize_any};

use super::counters::{Counter, Counts};
use super::run::Damage;
use crate::import::source::{Source, unreadable};
use crate::{Error, Result};

pub(super) const BINARY: &str = "Avro-Binary";
pub(super) const JSON: &str = "Avro-Json";

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(super) enum Kind {
    AmStarted,
    JobSubmitted,
    JobInited,
    JobFinished,
    #[serde(alias = "JOB_ERROR")]
    JobFailed,
    JobKilled,
    TaskStarted,
    #[serde(rename = "MAP_ATTEMPT_STARTED", alias = "REDUCE_ATTEMPT_STARTED")]
    AttemptStarted,
    #[serde(rename = "MAP_ATTEMPT_FINISHED", alias = "REDUCE_ATTEMPT_FINISHED")]
    AttemptFinished,
    #[serde(rename = "MAP_ATTEMPT_FAILED", alias = "REDUCE_ATTEMPT_FAILED")]
    AttemptFailed,
    #[serde(rename = "MAP_ATTEMPT_KILLED", alias = "REDUCE_ATTEMPT_KILLED")]
    AttemptKilled,
    #[serde(other)]
    Other,
}

/// The fields of every kind of event together. Times are epoch milliseconds.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Fields {
    pub jobid: String,
    pub taskid: String,
    pub attempt_id: String,
    /// When the event happened; no event has two of these.
    #[serde(rename = "startTime", alias = "submitTime", alias = "finishTime")]
    pub time: i64,
    pub launch_time: i64,
    pub shuffle_finish_time: i64,
    pub total_maps: i32,
    pub total_reduces: i32,
    pub uberized: bool,
    pub split_locations: String,
    #[serde(alias = "trackerName", alias = "nodeManagerHost")]
    pub hostname: String,
    pub rackname: String,
    #[serde(alias = "totalCounters")]
    pub counters: Counts,
    // Unused, but apache-avro cannot skip a field that is a record.
    #[serde(rename = "mapCounters")]
    _of_maps: Counts,
    #[serde(rename = "reduceCounters")]
    _of_reduces: Counts,
}

/// Takes each event, and gives a note on any damage.
pub(super) type EachEvent = fn(&mut Source, &mut dyn FnMut(Kind, Fields)) -> Result<Option<String>>;

pub(super) fn each_binary(
    source: &mut Source,
    take: &mut dyn FnMut(Kind, Fields),
) -> Result<Option<String>> {
    #[derive(Deserialize)]
    struct Event {
        #[serde(rename = "type")]
        kind: Kind,
        #[serde(deserialize_with = "any_record")]
        event: Fields,
    }

    let mut schema = String::new();
    for _header_then_schema in 0..2 {
        schema.clear();
        source
            .read_line(&mut schema)
            .map_err(|error| unreadable(&source.name, error))?;
    }
    let damaged = |_| {
        Error::input("the schema on line 2 is damaged").remedy("copy the file again, as binary")
    };
    let schema = Schema::parse_str(&schema).map_err(damaged)?;
    let reader = GenericDatumReader::builder(&schema)
        .build()
        .map_err(damaged)?;
    let mut events = 0;
    while !source.fill_buf().is_ok_and(<[u8]>::is_empty) {
        let Ok(Event { kind, event }) = reader.read_deser(source) else {
            return Ok(Some(format!(
                "the file is damaged or cut short after {events} events"
            )));
        };
        take(kind, event);
        events += 1;
    }
    Ok(None)
}

pub(super) fn each_json(
    source: &mut Source,
    take: &mut dyn FnMut(Kind, Fields),
) -> Result<Option<String>> {
    #[derive(Deserialize)]
    struct Event {
        #[serde(rename = "type")]
        kind: Kind,
        /// One entry, under the name of its record.
        event: BTreeMap<String, Fields>,
    }

    let mut started = false;
    let mut damage = Damage::default();
    let outcome = source.each_line(|line, number| {
        // These repeat an attempt's counters, and are nearly half of the file.
        let is_repeat = line.starts_with(r#"{"type":"TASK_FINISHED""#) && line.ends_with("}}}");
        if started && !is_repeat && !line.starts_with(r#"{"type":"record""#) {
            match serde_json::from_str(line) {
                Ok(Event { kind, event }) => {
                    for fields in event.into_values() {
                        take(kind, fields);
                    }
                }
                Err(_) => damage.at_line(number),
            }
        }
        started |= line == JSON;
        Ok(())
    });
    Ok(damage.note(outcome))
}

/// Reads a struct from whichever record of a union is there, where apache-avro would ask for one of the same name.
fn any_record<'de, D: Deserializer<'de>>(union: D) -> Result<Fields, D::Error> {
    struct Untyped<D>(D);

    impl<'de, D: Deserializer<'de>> Deserializer<'de> for Untyped<D> {
        type Error = D::Error;

        fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
            self.0.deserialize_map(visitor)
        }

        forward_to_deserialize_any! {
            bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
            newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
        }
    }

    Fields::deserialize(Untyped(union))
}

#[derive(Deserialize)]
struct JhCounterGroup {
    name: String,
    counts: Vec<JhCounter>,
}

#[derive(Deserialize)]
struct JhCounter {
    name: String,
    value: i64,
}

impl<'de> Deserialize<'de> for Counts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

/// Counters may be null, bare, or in JSON wrapped under their record's name.
impl<'de> Visitor<'de> for Counts {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("counters")
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        #[derive(Deserialize)]
        #[serde(field_identifier)]
        enum Key {
            #[serde(rename = "groups")]
            Groups,
            #[serde(rename = "org.apache.hadoop.mapreduce.jobhistory.JhCounters")]
            Wrapper,
            #[serde(other)]
            Other,
        }

        while let Some(key) = map.next_key()? {
            match key {
                Key::Groups => {
                    let groups: Vec<JhCounterGroup> = map.next_value()?;
                    // A job's own counters may have any name.
                    let builtin = groups
                        .iter()
                        .filter(|group| group.name.starts_with("org.apache.hadoop.mapred"));
                    for JhCounter { name, value } in builtin.flat_map(|group| &group.counts) {
                        if let (Some(counter), Ok(value)) =
                            (Counter::named(name), u64::try_from(*value))
                        {
                            self.add(counter, value);
                        }
                    }
                }
                Key::Wrapper => self = map.next_value()?,
                Key::Other => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(self)
    }
}
