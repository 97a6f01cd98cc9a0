//! Macros for values that are written as text.

/// Declares an enum without fields, each of whose variants has a fixed spelling.
///
/// The enum gets `ALL`, `as_str`, `Display`, `FromStr`, `Serialize` and `Deserialize`, and derives
/// `Clone`, `Copy`, `Debug`, `Hash` and the comparisons. The literal after its name says what a
/// value is, for the error that lists the spellings.
///
/// ```
/// dpk::spelled_enum! {
///     /// What to do with a name.
///     pub enum Action: "an action" {
///         /// Let it resolve.
///         Allow = "allow",
///         /// Answer that it does not exist.
///         Block = "block",
///     }
/// }
///
/// assert_eq!("block".parse(), Ok(Action::Block));
/// let error = "drop".parse::<Action>().unwrap_err();
/// assert_eq!(error.to_string(), r#""drop" is not an action (one of allow, block)"#);
/// ```
#[macro_export]
macro_rules! spelled_enum {
    (
        $(#[$meta:meta])*
        pub enum $name:ident: $what:literal {
            $($(#[$variant_meta:meta])* $variant:ident = $text:literal,)+
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $($(#[$variant_meta])* $variant,)+
        }

        impl $name {
            /// Every value, in ascending order.
            pub const ALL: &'static [Self] = &[$(Self::$variant,)+];

            /// Returns the value's spelling in files and messages.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)+
                }
            }
        }

        impl core::fmt::Display for $name {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl core::str::FromStr for $name {
            type Err = $crate::Error;

            fn from_str(text: &str) -> $crate::Result<Self> {
                match text {
                    $($text => Ok(Self::$variant),)+
                    _ => Err($crate::Error::new(
                        $crate::ErrorKind::InvalidArgument,
                        format_args!(
                            "{} is not {} (one of {})",
                            $crate::Quoted(text),
                            $what,
                            [$($text,)+].join(", "),
                        ),
                    )),
                }
            }
        }

        $crate::serde_as_text!($name);
    };
}

/// Implements `Serialize` and `Deserialize` for a type through its `Display` and `FromStr`.
///
/// ```
/// # use std::{fmt, num::ParseIntError, str::FromStr};
/// struct Port(u16);
/// # impl fmt::Display for Port {
/// #     fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result { self.0.fmt(f) }
/// # }
/// # impl FromStr for Port {
/// #     type Err = ParseIntError;
/// #     fn from_str(text: &str) -> Result<Self, ParseIntError> { text.parse().map(Self) }
/// # }
///
/// dpk::serde_as_text!(Port);
///
/// assert_eq!(serde_json::to_string(&Port(53))?, r#""53""#);
/// assert_eq!(serde_json::from_str::<Port>(r#""853""#)?.0, 853);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[macro_export]
macro_rules! serde_as_text {
    ($name:ty) => {
        impl $crate::serde::Serialize for $name {
            fn serialize<S: $crate::serde::Serializer>(
                &self,
                serializer: S,
            ) -> core::result::Result<S::Ok, S::Error> {
                $crate::text::serialize(self, serializer)
            }
        }

        impl<'de> $crate::serde::Deserialize<'de> for $name {
            fn deserialize<D: $crate::serde::Deserializer<'de>>(
                deserializer: D,
            ) -> core::result::Result<Self, D::Error> {
                $crate::text::deserialize(deserializer)
            }
        }
    };
}
