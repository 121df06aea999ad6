//! The library models, one expression a line, against the real interpreters.

use super::assert_same_values;

fn lines(cases: &str) -> Vec<String> {
    cases.trim().lines().map(str::to_owned).collect()
}

#[test]
fn python() {
    assert_same_values("py", PYTHON_PRELUDE, &lines(PYTHON));
}

#[test]
fn javascript() {
    assert_same_values("js", JS_PRELUDE, &lines(JAVASCRIPT));
}

const PYTHON_PRELUDE: &str = r#"
import asyncio, base64, calendar, configparser, contextlib, copy, csv, dataclasses, enum, functools, hashlib, hmac, io
import fnmatch, getopt, inspect, math, itertools, json, operator, os, re, string, subprocess, time, types, urllib.parse
from datetime import date, datetime, timedelta, timezone
os.environ["TZ"] = "UTC"
STAMP = "2026-03-01T10:20:30.250000+02:00"
class Risk(enum.Flag):
    ROOT = enum.auto()
    DELETE = enum.auto()
    NET = enum.auto()
class Rule(enum.Enum):
    PUSH = ("push", 2)
    def __init__(self, word, status): self.word, self.status = word, status
@dataclasses.dataclass(order=True, frozen=True)
class Score:
    points: int
    why: list = dataclasses.field(default_factory=list, compare=False)
class Check:
    all = []
    def __init_subclass__(cls): Check.all.append(cls.__name__)
class Force(Check): pass
class Once:
    calls = []
    @functools.cached_property
    def value(self): return self.calls.append(1)
@functools.lru_cache(maxsize=None)
def noted(log=[]): return log.append(1) or len(log)
def settings(text):
    parser = configparser.ConfigParser()
    parser.read_string(text)
    return parser
def lazily(log):
    for word in "abc":
        try:
            log.append((yield word))
        finally:
            log.append(word)
def first_of(log): return [next(lazily(log)) and len(log) < 2]
def sent():
    log = []
    words = lazily(log)
    return next(words), words.send(5), list(log)
@contextlib.contextmanager
def noting(log):
    log.append("in")
    try:
        yield
    except KeyError:
        log.append("caught")
def managed():
    log = []
    with noting(log):
        log.append("body")
        {}["x"]
    return log
def unbound():
    STAMP += "x"
def handled():
    try: 1 / 0
    except Exception as error: pass
    return error
async def double(number): return number * 2
async def both(): return await asyncio.gather(double(1), double(2))
def check_one(): pass
def nested():
    rules = {"deny": ["a"]}
    copy.deepcopy(rules)["deny"].append("b")
    copy.copy(rules)["deny"].append("c")
    return rules
"#;

const PYTHON: &str = r#"
datetime.fromisoformat(STAMP).timestamp()
datetime.fromisoformat(STAMP).astimezone(timezone.utc).isoformat()
(datetime.fromisoformat(STAMP) + timedelta(days=31, minutes=50)).strftime("%Y-%m-%d %H:%M %a %z")
(datetime(2026, 3, 2) - datetime(2026, 3, 1, 23)).total_seconds()
datetime(2026, 3, 2) - datetime(2026, 3, 1, 23) > timedelta(minutes=10)
datetime(2026, 3, 2) < datetime.fromisoformat(STAMP)
datetime.fromisoformat("yesterday")
datetime.strptime("2026-03-01T10:20:30Z", "%Y-%m-%dT%H:%M:%SZ").replace(tzinfo=timezone.utc).timestamp()
datetime.strptime("2026-03-01", "%Y-%m-%d").weekday()
datetime.fromtimestamp(1772360430, tz=timezone.utc).date().isoformat()
[date(2026, 3, 1) < date.fromisoformat("2026-03-02"), (date(2026, 3, 9) - date(2026, 3, 1)).days]
[str(timedelta(hours=25, seconds=1)), (timedelta(hours=1) + timedelta(minutes=1)).seconds, f"{datetime(2026, 3, 1):%d.%m}"]
[time.strftime("%H:%M", time.gmtime(3700)), time.gmtime(0).tm_wday, calendar.timegm(time.strptime("2026-03-01", "%Y-%m-%d"))]
hashlib.sha256("é".encode()).hexdigest()
hashlib.md5("text").hexdigest()
hmac.new(b"key", b"text", hashlib.sha256).hexdigest()
base64.b64encode(hmac.new(bytes.fromhex("ff00"), b"text", "sha1").digest()).decode()
[hmac.compare_digest("a", "a"), base64.b64decode("cm0gLXJm").decode(), base64.urlsafe_b64encode(b"\xfb\xff").decode()]
base64.b64decode("abc")
[b"main" == "main", b"a" in b"bab", len("é".encode()), b" a b\n".strip().split() == [b"a", b"b"], str(b"x"), b"abc"[1:].decode()]
"a" in b"a"
b"a".startswith("a")
"a".decode()
[b"\xe9".decode("latin-1"), b"a\xe9".decode(errors="ignore"), b"\xef\xbb\xbfa".decode("utf-8-sig")]
b"\xe9".decode()
[subprocess.check_output(["echo", "a"]) == "a\n", subprocess.check_output(["echo", "a"], text=True)]
subprocess.run(["cat"], input="a", capture_output=True).stdout
subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE).communicate(b"a")[0].decode()
[Risk.ROOT in Risk(0) | Risk.ROOT, bool((Risk.ROOT | Risk.NET) & Risk.DELETE), Risk.NET.value, Rule.PUSH.status]
[max(Score(1), Score(3, ["x"])) == Score(3), repr(Score(1)), [field.name for field in dataclasses.fields(Score)]]
[dataclasses.asdict(dataclasses.replace(Score(1), points=2)), len({Score(1), Score(1)}), Score(1) >= Score(1)]
Score(1, size=2)
[Check.all, [one.__name__ for one in Check.__subclasses__()], [name for name in globals() if name.startswith("check_")]]
[(once := Once()).value, once.value, len(once.calls), noted(), noted()]
json.loads('{"a": {"b": 1}}', object_hook=lambda pairs: types.SimpleNamespace(**pairs)).a.b
json.loads('{"a": 1}', object_pairs_hook=list)
settings("[guard]\nDeny = a,\n  b\non: yes").get("guard", "deny")
[settings("[guard]\non: yes").getboolean("guard", "on"), settings("[a]").getint("b", "c", fallback=3)]
list(csv.DictReader(io.StringIO('word,why\nrm,"a, ""b"""\n')))
[string.Template("$a ${b} $$").substitute(a=1, b=2), "a'b!".translate(str.maketrans("a", "x", string.punctuation))]
[(key, list(group)) for key, group in itertools.groupby("aab;", key=str.isalpha)]
[list(itertools.islice(itertools.count(5), 1, 6, 2)), list(itertools.product("ab", "c")), list(itertools.zip_longest("ab", "c"))]
[list(itertools.combinations("abc", 2)), list(itertools.accumulate([1, 2])), list(itertools.dropwhile(str.isalpha, "a1b"))]
[operator.itemgetter(0, 2)("abc"), re.subn("a", "b", "aa"), re.match("(?P<x>(a)b)|(?P<y>c)", "ab").lastgroup]
[first_of([]), sent(), managed(), nested()]
[check("b") for check in [lambda text: word in text for word in "ab"]]
unbound()
handled()
[asyncio.run(both()), bool(double(0))]
[sorted({"a": 1, "b": 2}.keys() & {"a": 1}.keys()), sorted({1, 2, 3}.difference([1], [2])), list(iter(["a", ""].pop, "a"))]
[urllib.parse.parse_qs("a=1&a=b+c"), urllib.parse.quote("é /"), urllib.parse.unquote("%C3%A9"), int("ff", base=16)]
next([1])
[name for name, _ in inspect.getmembers(sys.modules[__name__], inspect.isfunction) if name.startswith("check_")]
[getopt.gnu_getopt(["-rfn1", "x", "--for"], "rfn:", ["force"]), bool(re.match(fnmatch.translate("*.[!a]nv"), "a.env")), math.log(8, 2)]
"#;

const JS_PRELUDE: &str = r#"
process.env.TZ = "UTC";
const crypto = require("crypto"), { execSync } = require("child_process"), EventEmitter = require("events");
const STAMP = "2026-03-01T10:20:30.250+02:00";
function* words(log) { for (const word of "abc") { try { log.push(yield word); } finally { log.push(word); } } }
async function order() {
  const log = [], note = (word) => () => log.push(word);
  const inner = (async () => { log.push(1); await null; log.push(3); for (let i = 0; i < 2; i++) log.push(await i + 4); })();
  Promise.resolve().then(note("then"));
  log.push(2);
  await inner;
  return log;
}
async function guarded() {
  const log = [];
  try { log.push([log.length, await Promise.reject(new Error("no"))]); } catch (error) { log.push(await error.message); } finally { log.push(`${log.length} ${await 5}`); }
  switch (await 2) { case 1: log.push("one"); case 2: log.push(await "two"); default: log.push("more"); }
  for await (const item of (async function* () { yield await 1; yield 2; })()) log.push(item);
  return log;
}
"#;

const JAVASCRIPT: &str = r#"
[Date.parse(STAMP), new Date(STAMP).toISOString(), new Date(STAMP).getUTCHours(), new Date("2026-03-01").getUTCDay()]
[new Date(5000) - new Date(2000), new Date(5000) > new Date(2000), isNaN(new Date("soon")), JSON.stringify({ at: new Date(0) })]
new Date("soon").toISOString()
((at) => (at.setUTCDate(at.getUTCDate() + 31), [at.getUTCMonth(), at instanceof Date]))(new Date(Date.UTC(2026, 2, 1)))
crypto.createHash("sha256").update("é").update("x").digest("hex")
crypto.createHmac("sha256", Buffer.from("ff00", "hex")).update("text").digest("base64")
crypto.timingSafeEqual(Buffer.from("ab"), Buffer.from("ac"))
crypto.timingSafeEqual(Buffer.from("ab"), Buffer.from("a"))
[Buffer.from("cm0gLXJm", "base64").toString(), Buffer.from("é").length, btoa("a"), Buffer.from("??>").toString("base64url")]
[execSync("echo a") === "a\n", execSync("echo a").toString().trim(), `${execSync("echo a")}`, execSync("echo a", { encoding: "utf8" })]
execSync("echo a").trim()
JSON.parse('{"a": ["B", 1], "c": 2}', (key, value) => (key === "c" ? undefined : typeof value === "string" ? value.toLowerCase() : value))
[JSON.stringify({ a: 1, b: 2 }, ["b"]), JSON.stringify({ a: [1] }, (key, value) => (value === 1 ? 2 : value))]
((url) => [url.searchParams.get("a"), url.searchParams.has("c"), url.pathname, url.host])(new URL("https://x.org:443/a/../b?a=b+%C3%A9"))
[encodeURIComponent("é /"), decodeURI("%2F%20"), parseInt("0x1f"), [1, 2, 3].fill(0, 1), [1, 2, 1].lastIndexOf(1, 1), ["a", "b"].reduceRight((all, one) => all + one)]
decodeURIComponent("100%")
[new (class Refusal extends Error { constructor() { super(); this.name = new.target.name; } })().name, Object.assign({ set a(value) { this.b = value; } }, { a: 1 }).b]
require("assert").ok(false)
[].reduce((all, one) => all + one)
((log) => ((all) => [all.next().value, all.next(5), log])(words(log)))([])
order()
guarded()
(() => { const tests = []; for (let i = 0; i < 2; i++) tests.push(() => i); for (var j of [1, 2]) tests.push(() => j); return tests.map((test) => test()); })()
(() => { const word = "a"; word = "b"; })()
(() => { for (const i = 0; i < 2; i++); })()
(() => { const rules = Object.freeze({ on: true }); rules.on = false; return rules; })()
((emitter, log) => (emitter.once("x", () => log.push(1)), emitter.emit("x"), emitter.emit("x"), log))(new EventEmitter(), [])
Promise.all([Promise.any([Promise.reject(1), 2]), Promise.all([]), Promise.allSettled([Promise.reject(1)])])
[[...structuredClone({ a: new Set([1]) }).a], (function (first) { return arguments.length; })(1, 2)]
"#;
