//! A session's `@variables`. Their names ignore case, and their values count against the memory budget.

use std::collections::HashMap;

use varve_store::Reservation;
use varve_types::{Collation, Result, SqlType, TextSize, Value};

use crate::errors;

const MAX_NAME_CHARS: usize = 64;
/// What a variable takes besides its value's bytes.
const ENTRY_BYTES: usize = 256;

pub(crate) struct UserVariables {
    values: HashMap<String, (Value, SqlType)>,
    held_bytes: usize,
    memory: Reservation,
}

impl UserVariables {
    pub fn new(memory: Reservation) -> Self {
        Self { values: HashMap::new(), held_bytes: 0, memory }
    }

    pub fn copy(&self, mut memory: Reservation) -> Result<Self> {
        memory.resize(self.held_bytes)?;
        Ok(Self { values: self.values.clone(), held_bytes: self.held_bytes, memory })
    }

    pub fn get(&self, name: &str) -> Option<&(Value, SqlType)> {
        self.values.get(&name.to_lowercase())
    }

    /// As [`Self::set`], for a name in lower case and a LONGTEXT. It reuses the memory of an earlier string.
    pub fn set_text(&mut self, name: &str, text: Option<&[u8]>, ty: SqlType) -> Result<()> {
        match (self.values.get_mut(name), text) {
            (Some((Value::Bytes(old), old_ty)), Some(text)) if old.capacity() <= text.len() + ENTRY_BYTES => {
                let held_bytes = self.held_bytes + text.len() - old.len();
                self.memory.resize(held_bytes)?;
                (self.held_bytes, *old_ty) = (held_bytes, ty);
                text.clone_into(old);
                Ok(())
            }
            _ => self.set(name, text.map_or(Value::Null, |text| Value::Bytes(text.into())), ty),
        }
    }

    /// A variable keeps only the kind of its value's type, not its width.
    pub fn set(&mut self, name: &str, value: Value, ty: SqlType) -> Result<()> {
        if name.chars().count() > MAX_NAME_CHARS {
            return Err(errors::illegal_user_variable(name));
        }
        let (value, ty) = match (value, ty.collation()) {
            (value @ (Value::Temporal(_) | Value::Member(..) | Value::Json(_)), collation) => {
                let collation = collation.unwrap_or(Collation::DEFAULT);
                (
                    Value::Bytes(value.as_datum().with_text(<[u8]>::to_vec)),
                    SqlType::Text { size: TextSize::Long, collation },
                )
            }
            (Value::Bit(_, number), _) => (Value::UInt(number), SqlType::UBIGINT),
            (value, Some(collation)) => (value, SqlType::Text { size: TextSize::Long, collation }),
            (Value::Float(value), None) => (Value::Double(value.into()), SqlType::Double),
            (value, None) => {
                let ty = varve_expr::type_of(value.as_datum());
                (value, ty)
            }
        };
        let size = |value: &Value| ENTRY_BYTES + value.as_datum().with_text(<[u8]>::len);
        let held_bytes = self.held_bytes + size(&value) - self.get(name).map_or(0, |(old, _)| size(old));
        self.memory.resize(held_bytes)?;
        self.held_bytes = held_bytes;
        self.values.insert(name.to_lowercase(), (value, ty));
        Ok(())
    }
}
