//! Bytes, rates and time: their types, how people type them, and how people like to read them.

mod bytes;
mod number;
mod time;

pub use bytes::{Bytes, Rate};
pub(crate) use number::{counted, grouped, percent, significant};
pub use time::{Instant, Span};

/// A quantity as it stands in a scenario: text with a unit, or a bare number in its base unit.
fn text_of<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
    example: &str,
) -> Result<String, D::Error> {
    match serde::Deserialize::deserialize(deserializer)? {
        toml::Value::String(text) => Ok(text),
        toml::Value::Integer(number) => Ok(number.to_string()),
        toml::Value::Float(number) => Ok(number.to_string()),
        _ => Err(serde::de::Error::custom(format!(
            "expected an amount such as \"{example}\""
        ))),
    }
}

/// Deserializes a scenario's key with [`Bytes::of_large_thing`].
pub(crate) fn large_size<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Bytes>, D::Error> {
    Bytes::of_large_thing(&text_of(deserializer, "128MiB")?)
        .map(Some)
        .map_err(serde::de::Error::custom)
}

macro_rules! quantity_in_scenarios {
    ($quantity:ty, $example:literal) => {
        impl<'de> serde::Deserialize<'de> for $quantity {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                text_of(deserializer, $example)?
                    .parse()
                    .map_err(serde::de::Error::custom)
            }
        }

        impl serde::Serialize for $quantity {
            fn serialize<S: serde::Serializer>(
                &self,
                serializer: S,
            ) -> std::result::Result<S::Ok, S::Error> {
                serializer.serialize_str(&self.exact())
            }
        }
    };
}

quantity_in_scenarios!(Bytes, "128MiB");
quantity_in_scenarios!(Rate, "50MB/s");
quantity_in_scenarios!(Span, "2s");

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_binary_unless_spelt_as_decimal() {
        for (text, bytes) in [
            ("128m", 1 << 27),
            ("128MiB", 1 << 27),
            ("256MB", 256_000_000),
            ("1.5 gib", 3 << 29),
            ("1_000", 1000),
        ] {
            assert_eq!(text.parse(), Ok(Bytes(bytes)), "{text}");
        }
        assert_eq!("9007199254740993".parse(), Ok(Bytes(9_007_199_254_740_993)));
        for bad in ["", "MiB", "-1", "12 parsecs", "1e30", "nan", "1,5GiB"] {
            assert!(bad.parse::<Bytes>().is_err(), "{bad}");
        }
    }

    #[test]
    fn rates_tell_bits_from_bytes() {
        for (text, rate) in [
            ("10Gbit/s", 1.25e9),
            ("10Gbps", 1.25e9),
            ("10Gb/s", 1.25e9),
            ("400MB/s", 4e8),
        ] {
            assert_eq!(text.parse(), Ok(Rate(rate)), "{text}");
        }
        for bad in ["0MB/s", "50MB", "50mb/s", "50"] {
            assert!(bad.parse::<Rate>().is_err(), "{bad}");
        }
    }

    #[test]
    fn spans_add_their_parts() {
        for (text, seconds) in [
            ("20ms", 0.02),
            ("10min", 600.0),
            ("1h30m", 5400.0),
            ("2", 2.0),
            ("1:12:30", 4350.0),
        ] {
            assert_eq!(text.parse(), Ok(Span::from_secs(seconds)), "{text}");
        }
        assert!("1 fortnight".parse::<Span>().is_err() && "12:30".parse::<Span>().is_err());
    }

    #[test]
    fn exact_forms_read_back_unchanged() {
        for bytes in [0, 1, 1 << 27, 256_000_000, 1_782_579].map(Bytes) {
            assert_eq!(bytes.exact().parse(), Ok(bytes));
        }
        for rate in [1.25e9, 5e7, 1234.5678].map(Rate) {
            assert_eq!(rate.exact().parse(), Ok(rate));
        }
        for span in [0.0, 0.000_123, 0.02, 1.5, 86_400.0].map(Span::from_secs) {
            assert_eq!(span.exact().parse(), Ok(span));
        }
    }

    #[test]
    fn figures_read_at_a_glance() {
        assert_eq!(Bytes(1_782_579).to_string(), "1.7 MiB");
        assert_eq!(Span::from_secs(754.0).to_string(), "12 min 34 s");
        assert_eq!(grouped(1_234_567), "1,234,567");
        assert_eq!(counted(1, "split"), "1 split");
    }
}
