//! A place in a body, and what the names on the way to it say of the value there.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;

use crate::delivery::Text;
use crate::mask::{self, FieldPath};
use crate::text;

/// A body that uses data as keys could have millions of places.
const MOST_REMEMBERED: usize = 10_000;

/// Bodies repeat the same few paths, so each place remembers the ones inside it that have been judged.
pub struct BodyPlace {
    pub path: Vec<Text>,
    pub field: FieldPath,
    /// Its name is a field's, and not data used as a key.
    pub has_field_name: bool,
    members: RefCell<HashMap<Box<[u8]>, Rc<BodyPlace>>>,
    /// How many places are remembered under the same root.
    remembered: Rc<Cell<usize>>,
}

impl BodyPlace {
    pub fn root() -> BodyPlace {
        BodyPlace::new(Vec::new(), true, Rc::default())
    }

    fn new(path: Vec<Text>, has_field_name: bool, remembered: Rc<Cell<usize>>) -> BodyPlace {
        BodyPlace { field: FieldPath::new(&path), path, has_field_name, members: RefCell::default(), remembered }
    }

    pub fn is_full(&self) -> bool {
        self.remembered.get() >= MOST_REMEMBERED
    }

    pub fn member(&self, key: &[u8]) -> Rc<BodyPlace> {
        if let Some(member) = self.members.borrow().get(key) {
            return member.clone();
        }
        let name = text::lossy(key);
        let has_field_name = mask::is_field_name(&self.path, &name);
        let path = [&self.path[..], &[name.into()]].concat();
        let member = Rc::new(BodyPlace::new(path, has_field_name, self.remembered.clone()));
        if !self.is_full() {
            self.remembered.update(|count| count + 1);
            self.members.borrow_mut().insert(key.into(), member.clone());
        }
        member
    }
}
