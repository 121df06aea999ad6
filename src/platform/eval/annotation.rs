//! What a type annotation says of a value.

use super::Machine;
use super::scope::Scope;
use super::value::Value;
use crate::platform::sources::Family;
use std::rc::Rc;

/// Types that hold one value and stand for it.
const WRAPPERS: [&str; 21] = [
    "Optional",
    "Annotated",
    "Awaitable",
    "Final",
    "ClassVar",
    "Promise",
    "Readonly",
    "ReturnType",
    "Awaited",
    "Option",
    "Result",
    "Box",
    "Arc",
    "Rc",
    "Mutex",
    "RwLock",
    "OnceLock",
    "LazyLock",
    "OnceCell",
    "Parameters",
    "Json",
];

impl Machine<'_> {
    /// `value`, or what its annotation tells where that is more.
    pub(super) fn annotated(&mut self, value: Value, ty: Option<&str>, scope: &Rc<Scope>) -> Value {
        let is_vague = |choice: &Value| {
            matches!(choice, Value::Unknown | Value::Input | Value::Null | Value::Library(_))
        };
        let Some(ty) = ty.filter(|_| value.choices().iter().all(is_vague) && !matches!(value, Value::Null))
        else {
            return value;
        };
        let traced = value
            .choices()
            .iter()
            .any(|choice| matches!(choice, Value::Library(library) if library.origin.is_some()));
        match self.typed(ty, scope) {
            Some(Value::Object(object)) if value.is_chosen() => {
                object.class.as_ref().map_or(value, |class| class.instance(Value::Input))
            }
            Some(typed @ Value::Library(_))
                if scope.family().is_compiled() && !matches!(value, Value::Input) =>
            {
                typed
            }
            Some(Value::Unopened(_)) if value.is_chosen() => value,
            Some(typed) if !traced && !matches!(value, Value::Input) => typed,
            _ => value,
        }
    }

    /// A value of this type, if the type is the repository's or the catalog's.
    pub(super) fn typed(&mut self, ty: &str, scope: &Rc<Scope>) -> Option<Value> {
        let mut parts = type_path(ty)?.split(['.', ':']).filter(|part| !part.is_empty());
        let first = parts.next()?;
        let root = match scope.family() {
            Family::Rust => self.name(first, scope),
            _ => self.lookup(first, scope)?,
        };
        match parts.fold(root, |value, part| self.member(&value, part)) {
            Value::Class(class) => (!self.is_enum(&class)).then(|| class.instance(Value::Unknown)),
            Value::Library(library) => {
                self.meaning(&library.path).leads_on.then_some(Value::Library(library))
            }
            Value::Object(object) => object.class.as_ref().map(|class| class.instance(Value::Unknown)),
            unopened @ Value::Unopened(_) => Some(unopened),
            _ => None,
        }
    }
}

/// The name in an annotation that says what its value is: `git.Repo` in `Optional["git.Repo"]`.
fn type_path(mut ty: &str) -> Option<&str> {
    loop {
        ty = ty.trim_start_matches(['*', '&', '"', '\'', ' ', '\n']);
        ty = ["typeof ", "None |", "null |", "undefined |"]
            .iter()
            .find_map(|word| ty.strip_prefix(word))
            .unwrap_or(ty)
            .trim_start();
        let end =
            ty.find(|letter: char| !letter.is_alphanumeric() && !"_.:$".contains(letter)).unwrap_or(ty.len());
        let (path, rest) = ty.split_at(end);
        match rest.strip_prefix(['[', '<']) {
            Some(inner) if inner.starts_with(']') => return None,
            Some(inner) if WRAPPERS.contains(&path.rsplit(['.', ':']).next()?) => ty = inner,
            _ => return Some(path).filter(|path| !path.is_empty()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::type_path;

    #[test]
    fn wrappers_are_seen_through() {
        assert_eq!(type_path("Optional[\"git.Repo\"]"), Some("git.Repo"));
        assert_eq!(type_path("anyhow::Result<Arc<kube::Api<Pod>>>"), Some("kube::Api"));
        assert_eq!(type_path("Octokit | null"), Some("Octokit"));
        assert_eq!((type_path("Client[]"), type_path("[]*Client")), (None, None));
    }
}
