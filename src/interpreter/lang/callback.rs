//! Runs one function of a program as a hook, without running the program.
//!
//! Of each body round the function, only the statements that bind or change a name that it needs are run.

use rustc_hash::FxHashSet;

use super::bind::bound_names;
use super::*;

/// A definition that holds the function, or is it.
#[derive(Clone)]
enum Holder {
    Function(Arc<Function>),
    Class(Arc<Class>),
}

/// The part of a module that a callback needs.
pub struct Slice {
    holders: Vec<Holder>,
    needed: FxHashSet<String>,
}

impl Slice {
    fn new(module: &Block, function: &Loc) -> Self {
        let (holders, file) = (holders(module, function.span), &function.file);
        let (mut class, mut own, mut rest) = (None, None, Vec::from_iter(module));
        for holder in &holders {
            match holder {
                Holder::Class(def) => class = class.or(Some(def.span)),
                Holder::Function(def) => {
                    rest.extend(own.replace(def).into_iter().flat_map(|outer| &outer.body))
                }
            }
        }
        let start = class.or(own.map(|def| def.span)).unwrap_or_default();
        let mut needed: FxHashSet<String> = words(file, start).collect();
        for _ in 0..limits::CALL_DEPTH {
            let more: Vec<&Stmt> = rest.extract_if(.., |stmt| concerns(stmt, file, &needed)).collect();
            if more.is_empty() {
                break;
            }
            needed.extend(more.iter().flat_map(|stmt| words(file, stmt.span)));
        }
        Self { holders, needed }
    }
}

/// See [`crate::interpreter::Entry::Callback`].
pub fn run_callback(run: &mut Run, function: &Loc, permission: bool, process: Process) -> Flow<Output> {
    let Some(language) = Language::of_path(function.path())
        .filter(|found| found.is_javascript() || *found == Language::Python)
    else {
        return give_up(function, "callbacks in this language are not interpreted");
    };
    let mut machine = Machine::new(run, language == Language::Python, &function.file, process);
    let result = machine.callback(function, language, permission);
    machine.finish(result)
}

impl Machine<'_, '_> {
    pub(super) fn make_callback(&mut self, function: &Loc, language: Language) -> Eval {
        (self.tolerant, self.span) = (true, function.span);
        let module = self.parse(&function.file, language)?;
        let slice =
            self.run.scripts.callbacks.get(function.clone(), || Arc::new(Slice::new(&module.body, function)));
        if !matches!(slice.holders.last(), Some(Holder::Function(_))) {
            return self.give_up("the callback is not found");
        }
        self.unit = Arc::new(Unit { marks: module.marks.clone(), ..Unit::new(&function.file, self.scope) });
        let globals = Value::Ref(self.scope);
        if self.python {
            self.prepare_python_module(&globals, &function.file, "callback");
        } else {
            let module = self.module_record(&function.file);
            self.put(&globals, "module", module);
            self.prepare_js_module(&globals, &function.file, true);
        }
        self.reach(&module.body, &slice)
    }

    fn callback(&mut self, function: &Loc, language: Language, permission: bool) -> Eval<i32> {
        let ready = self.skip_to_callback(function, language);
        let callee = ready.map_or_else(|| self.make_callback(function, language), Ok)?;
        (self.tolerant, self.span) = (true, function.span);
        let payload = self.stdin(false);
        let payload = self.parse_data("JSON", payload.as_str().map_or("", |text| text))?;
        let context = self.unmodelled("the callback's context");
        let args = match permission {
            true => [
                self.index_of(&payload, &"tool_name".into())?,
                self.index_of(&payload, &"tool_input".into())?,
                context,
            ],
            false => [payload, "toolu_0".into(), context],
        };
        let result = self.call(&callee, args.into())?;
        let result = self.wait(result)?;
        // The host gets only what the callback returns; what it prints goes to its own program's stdout.
        self.stdout.clear();
        if !result.is_nothing() {
            let output = self.hook_output(&result)?;
            if let Some(site) = self.returned_at.take() {
                (self.file, self.span) = site;
            }
            self.print(Stream::Stdout, &output)?;
        }
        Ok(0)
    }

    fn hook_output(&mut self, result: &Value) -> Eval<String> {
        let result = if self.python {
            self.call_library("claude_agent_sdk.wire_form", [result.clone()])?
        } else {
            result.clone()
        };
        let style = json::Style { separators: (",".into(), ":".into()), ..json::Style::default() };
        let text = self.write_json(&result, &style)?;
        Ok(self.text(&text)?.to_string())
    }

    /// Sets up the scopes from the module's down to the function's, and makes the function there.
    fn reach(&mut self, module: &Block, Slice { holders, needed }: &Slice) -> Eval {
        let outer = &holders[..holders.len().saturating_sub(1)];
        self.run_needed(module, needed)?;
        let mut this = Value::Undefined;
        for (index, holder) in holders.iter().enumerate() {
            let is_method =
                matches!(index.checked_sub(1).and_then(|above| holders.get(above)), Some(Holder::Class(_)));
            match holder {
                Holder::Class(def) => this = self.stand_in(def)?,
                Holder::Function(def) if index == outer.len() && is_method && !def.name.is_empty() => {
                    let method = self.member(&this, &def.name)?;
                    return Ok(if self.python { method } else { self.make(Kind::Bound(this, method)) });
                }
                Holder::Function(def) if index == outer.len() => return self.function(def, None),
                Holder::Function(def) => {
                    self.scope = self.new_scope(Some(self.scope), true);
                    self.stand_in_params(def, Some(&this).filter(|_| is_method && self.python))?;
                    self.run_needed(&def.body, needed)?;
                }
            }
        }
        self.give_up("the callback is not found")
    }

    fn stand_in_params(&mut self, def: &Function, this: Option<&Value>) -> Eval<()> {
        for (index, param) in def.params.iter().enumerate() {
            let value =
                this.filter(|_| index == 0).cloned().unwrap_or_else(|| self.unmodelled("an argument"));
            self.bind(&param.target, value, Binding::Declare)?;
        }
        Ok(())
    }

    /// An instance that was made with arguments that are not known.
    fn stand_in(&mut self, def: &Arc<Class>) -> Eval {
        let class = self.class(def)?;
        let maker = def.methods.iter().find(|method| matches!(&*method.name, "__init__" | "constructor"));
        let count = maker.map_or(0, |maker| maker.params.len().saturating_sub(self.python.into()));
        let args =
            Args { items: (0..count).map(|_| self.unmodelled("an argument")).collect(), named: Vec::new() };
        let this = self.construct(&class, args).unwrap_or_else(|_| self.instance(&class, Kind::Plain));
        let rest = self.unmodelled("the state of the instance");
        self.widen(&this, rest.as_str().cloned());
        self.declare(&"this".into(), this.clone());
        Ok(this)
    }

    fn run_needed(&mut self, body: &Block, needed: &FxHashSet<String>) -> Eval<()> {
        let file = self.file.clone();
        self.run_tolerantly(body.iter().filter(|stmt| concerns(stmt, &file, needed)))
    }

    /// If a statement cannot be followed, what it binds is unmodelled.
    fn run_tolerantly<'s>(&mut self, body: impl Iterator<Item = &'s Stmt>) -> Eval<()> {
        let mut body: Vec<&Stmt> = body.collect();
        body.sort_by_key(|stmt| {
            self.python || !matches!(stmt.kind, StmtKind::Function(_) | StmtKind::Import(_))
        });
        for stmt in body {
            if self.statements(std::slice::from_ref(stmt)).is_err() {
                self.spend(1)?;
                for name in bound_names(stmt) {
                    let value = self.unmodelled(&format!("`{name}`"));
                    self.declare(&name, value);
                }
            }
        }
        Ok(())
    }

    /// Runs the body of a module. For a callback's sake, it leaves out calls that start the program.
    pub fn module_body(&mut self, body: &Block) -> Eval<()> {
        if !self.tolerant {
            return self.statements(body).map(drop);
        }
        self.run_tolerantly(
            body.iter().filter(|stmt| !matches!(&stmt.kind, StmtKind::Expr(expr) if is_bare_call(expr))),
        )
    }
}

/// `main()`, `await main()`, `main().catch(…)` or `asyncio.run(…)`, but not `RULES.append(…)`.
fn is_bare_call(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Await(_) | ExprKind::Unary(UnaryOp::Void, _) => true,
        ExprKind::Call { callee, .. } => match &callee.kind {
            ExprKind::Member { object, name, .. } => &**name == "run" || is_bare_call(object),
            _ => true,
        },
        _ => false,
    }
}

fn words(file: &File, span: Span) -> impl Iterator<Item = String> {
    let text = file.text.get(span.range()).unwrap_or("");
    text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$')
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
}

/// Whether the statement binds or changes a needed name.
fn concerns(stmt: &Stmt, file: &File, needed: &FxHashSet<String>) -> bool {
    let changes = |expr: &Expr| {
        let first = words(file, expr.span).next();
        !is_bare_call(expr) && first.is_some_and(|word| needed.contains(&word) || word == "sys")
    };
    match &stmt.kind {
        StmtKind::Import(import) if import.all || &*import.module == "sys" => true,
        StmtKind::Expr(expr) if changes(expr) => true,
        _ => bound_names(stmt).iter().any(|name| needed.contains(&**name)),
    }
}

/// The definitions from the outermost down to the function that is written at `span`.
fn holders(module: &Block, span: Span) -> Vec<Holder> {
    let (mut holders, mut first_inside) = (Vec::new(), None);
    let mut visit = |node: Node| {
        match node {
            Node::Class(def) if def.span.contains(span) => holders.push(Holder::Class(def.clone())),
            Node::Function(def) if def.span.contains(span) => holders.push(Holder::Function(def.clone())),
            // The place may take in a decorator or `const name =`.
            Node::Function(def) if span.contains(def.span) => {
                first_inside.get_or_insert_with(|| def.clone());
            }
            _ => {}
        };
    };
    module.iter().for_each(|stmt| Node::Stmt(stmt).walk(&mut visit));
    let is_exact = matches!(holders.last(), Some(Holder::Function(def)) if def.span == span);
    holders.extend(first_inside.filter(|_| !is_exact).map(Holder::Function));
    holders
}
