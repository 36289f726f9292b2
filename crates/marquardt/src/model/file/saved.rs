//! The means by which the file's own structs are declared, each beside the type that it stands for.
//!
//! A declaration lists, for each key of the file, its type there and the field that it fills. So a field can be
//! renamed without changing any file, and a new field does not compile until it is given a place.

use std::collections::BTreeMap;

use crate::data::{Coding, Task};
use crate::likelihood::ErrorLoss;
use crate::network::Activation;
use crate::options::Solver;

/// The form in which a file holds a value of the library.
pub trait Saved {
    type Value;

    fn save(value: &Self::Value) -> Self;

    fn restore(self) -> Self::Value;
}

impl<S: Saved> Saved for Option<S> {
    type Value = Option<S::Value>;

    fn save(value: &Self::Value) -> Self {
        value.as_ref().map(S::save)
    }

    fn restore(self) -> Self::Value {
        self.map(S::restore)
    }
}

impl<S: Saved> Saved for Vec<S> {
    type Value = Vec<S::Value>;

    fn save(values: &Self::Value) -> Self {
        values.iter().map(S::save).collect()
    }

    fn restore(self) -> Self::Value {
        self.into_iter().map(S::restore).collect()
    }
}

impl<A: Saved, B: Saved> Saved for (A, B) {
    type Value = (A::Value, B::Value);

    fn save((first, second): &Self::Value) -> Self {
        (A::save(first), B::save(second))
    }

    fn restore(self) -> Self::Value {
        (self.0.restore(), self.1.restore())
    }
}

macro_rules! saved_as_it_is {
    ($($type:ty),+) => {$(
        impl Saved for $type {
            type Value = Self;

            fn save(value: &Self) -> Self {
                value.clone()
            }

            fn restore(self) -> Self {
                self
            }
        }
    )+};
}
saved_as_it_is!(bool, u32, u64, usize, f64, String, BTreeMap<String, f64>);
// These are written by the names that users give, which do not depend on their names in the code.
saved_as_it_is!(Activation, Coding, ErrorLoss, Solver, Task);

/// Declares a struct of the file as lines of `key: Type => field`. Fields listed `without` are not in the
/// description, and are restored to their defaults.
macro_rules! saved_struct {
    ($(#[$meta:meta])* $saved:ident for $value:ident {
        $($(#[$key_meta:meta])* $key:ident: $type:ty => $field:ident,)+
    } $(without { $($unsaved:ident),+ })?) => {
        #[derive(serde::Serialize, serde::Deserialize)]
        $(#[$meta])*
        pub struct $saved {
            $($(#[$key_meta])* pub $key: $type,)+
        }

        impl Saved for $saved {
            type Value = $value;

            fn save(value: &$value) -> Self {
                Self { $($key: Saved::save(&value.$field),)+ }
            }

            fn restore(self) -> $value {
                $value { $($field: self.$key.restore(),)+ $($($unsaved: Default::default(),)+)? }
            }
        }
    };
}
pub(super) use saved_struct;

/// Declares an enum of the file as lines of `Name => Variant`, with any contents after the name.
macro_rules! saved_enum {
    ($(#[$meta:meta])* $saved:ident for $value:ident {
        $($name:ident $(($only:ident: $only_type:ty))? $({ $($key:ident: $type:ty => $field:ident),+ $(,)? })?
            => $variant:ident,)+
    }) => {
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "snake_case")]
        $(#[$meta])*
        pub enum $saved {
            $($name $(($only_type))? $({ $($key: $type),+ })?,)+
        }

        impl Saved for $saved {
            type Value = $value;

            fn save(value: &$value) -> Self {
                match value {
                    $($value::$variant $(($only))? $({ $($field),+ })?
                        => Self::$name $((Saved::save($only)))? $({ $($key: Saved::save($field)),+ })?,)+
                }
            }

            fn restore(self) -> $value {
                match self {
                    $(Self::$name $(($only))? $({ $($key),+ })?
                        => $value::$variant $(($only.restore()))? $({ $($field: $key.restore()),+ })?,)+
                }
            }
        }
    };
}
pub(super) use saved_enum;
