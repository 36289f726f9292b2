//! Choices that users give by name, with one spelling for every interface and for the model file.

/// Defines an enum with `ALL`, `name`, `Display`, `FromStr` and serde, all from one list of names.
/// `$option` is the option that a wrong name is blamed on.
macro_rules! named_enum {
    ($(#[$meta:meta])* pub enum $enum:ident for $option:literal {
        $($(#[$variant_meta:meta])* $variant:ident = $name:literal,)+
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        #[serde(try_from = "String")]
        pub enum $enum {
            $($(#[$variant_meta])* #[serde(rename = $name)] $variant,)+
        }

        impl $enum {
            /// Every choice.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The name that users give.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }
        }

        impl std::fmt::Display for $enum {
            fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                out.pad(self.name())
            }
        }

        impl std::str::FromStr for $enum {
            type Err = $crate::error::Error;

            fn from_str(name: &str) -> $crate::error::Result<Self> {
                Self::ALL.iter().copied().find(|choice| choice.name() == name).ok_or_else(|| {
                    let choices = [$($name),+].join(", ");
                    $crate::error::Error::option($option, format!("{name:?} is not known; choose from {choices}"))
                })
            }
        }

        impl TryFrom<String> for $enum {
            type Error = $crate::error::Error;

            fn try_from(name: String) -> $crate::error::Result<Self> {
                name.parse()
            }
        }
    };
}
pub(crate) use named_enum;
