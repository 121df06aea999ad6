// The less common functions of global objects, `path`, `url` and `util`.
type Callback = (...args: any[]) => any;

export function Array$from(source: any, change?: Callback): any[] {
  if (host.is_open(source) && !change) return source;
  const isCount: boolean = !host.is_open(source) && source.constructor === Object && source.length !== undefined;
  const items: any[] = isCount ? Array(source.length) : [...source];
  return change ? items.map(change) : items;
}
export function Array$of(...items: any[]): any[] { return items; }
export function Object$fromEntries(entries: any): object {
  const made: Record<string, any> = {};
  for (const [key, value] of entries) made[key] = value;
  return made;
}
export function Object$is(left: any, right: any): boolean { return left === right; }
export function Object$defineProperty(target: any, name: string, how: any): object {
  return Object.assign(target, { [name]: how.get ? how.get() : how.value });
}
export function Object$groupBy(items: any[], key: Callback): object {
  const groups: Record<string, any[]> = {};
  for (const item of items) (groups[key(item)] ??= []).push(item);
  return groups;
}
// `JSON.parse` with a reviver.
export function JSON$revive(text: string, reviver: Callback): any {
  const walk = (holder: any, key: string): any => {
    const value: any = holder[key];
    if (host.is_open(value)) return host.unmodelled("what a reviver makes of JSON");
    for (const name of value && typeof value === "object" ? Object.keys(value) : []) {
      const part: any = walk(value, name);
      if (host.same(part, undefined)) delete value[name];
      else value[Array.isArray(value) ? +name : name] = part;
    }
    return host.invoke(reviver, holder, [key, value]);
  };
  return walk({ "": JSON.parse(text) }, "");
}
// `JSON.stringify` with a replacer, or a list of keys.
export function JSON$replace(whole: any, replacer: any, indent?: any): string {
  const walk = (holder: any, key: string): any => {
    const given: any = !host.is_open(holder[key]) && holder[key]?.toJSON ? holder[key].toJSON() : holder[key];
    const value: any = Array.isArray(replacer) ? given : host.invoke(replacer, holder, [key, given]);
    if (host.is_open(value) || !value || typeof value !== "object") return value;
    if (Array.isArray(value)) return value.map((_: any, at: number): any => walk(value, String(at)));
    return Object.fromEntries((Array.isArray(replacer) ? replacer : Object.keys(value)).map((name: string): any[] => [name, walk(value, name)]));
  };
  return JSON.stringify(walk({ "": whole }, ""), null, indent);
}
export function structuredClone(value: any): any {
  if (host.is_open(value) || !value || typeof value !== "object" || value instanceof RegExp) return value;
  if (Array.isArray(value)) return value.map(structuredClone);
  if (value instanceof Set || value instanceof Map) return new value.constructor(structuredClone([...value]));
  return value instanceof Date ? new Date(value) : Object.fromEntries(structuredClone(Object.entries(value)));
}
export function encodeURIComponent(text: any): string {
  return String(text).replace(/[^\w.!~*'()-]/g, (letter: string): string => host.spell(letter, "hex").toUpperCase().replace(/../g, "%$&"));
}
export function decodeURIComponent(text: any): string {
  if (!host.is_open(text) && /%(?![\da-f]{2})/i.test(text)) throw new URIError("URI malformed");
  return String(text).replace(/(%[\da-f]{2})+/gi, (codes: string): string => Buffer.from(codes.replaceAll("%", ""), "hex").toString());
}
export function decodeURI(text: any): string { return decodeURIComponent(String(text).replace(/%(2[346BCF]|3[ABDF]|40)/gi, "%25$1")); }

export class TextDecoder {
  constructor(private encoding: string = "utf-8") {}
  decode(bytes: any): string { return host.decode(bytes ?? "", this.encoding.replace(/^utf-?8$/i, "utf-8-sig"), "replace"); }
}
export class TextEncoder { encode(text: string): any { return Buffer.from(text); } }
export const buffer$Buffer: any = Buffer;

export function assert$ok(value: any, message: any = "The assertion failed"): void {
  if (!value) throw message instanceof Error ? message : Object.assign(new Error(message), { name: "AssertionError", code: "ERR_ASSERTION" });
}
export function assert$strictEqual(left: any, right: any, message?: any): void { assert$ok(left === right, message); }
export function assert$notStrictEqual(left: any, right: any, message?: any): void { assert$ok(left !== right, message); }
export function assert$match(text: string, pattern: RegExp, message?: any): void { assert$ok(pattern.test(text), message); }
export function assert$doesNotMatch(text: string, pattern: RegExp, message?: any): void { assert$ok(!pattern.test(text), message); }

export function path$parse(file: string): object {
  const ext: string = path.extname(file);
  const dir: string = file.includes("/") ? path.dirname(file) : "";
  return { root: path.isAbsolute(file) ? "/" : "", dir, base: path.basename(file), ext, name: path.basename(file, ext) };
}
export function url$fileURLToPath(place: any): string { return String(place).replace("file://", ""); }
export function url$pathToFileURL(file: string): URL { return new URL("file://" + path.resolve(file)); }
export function module$createRequire(place: any): Callback { return host.require_from(url$fileURLToPath(place)); }
export function timers$promises$setTimeout(delay: number): Promise<void> {
  return new Promise((done: Callback): void => setTimeout(done, delay));
}
export function util$promisify(start: any): Callback {
  const isExec: boolean = start === child_process.exec || start === child_process.execFile;
  return (...args: any[]): Promise<any> => new Promise((yes: Callback, no: Callback): void => {
    start(...args, (error: any, stdout: any, stderr: any): void => (error ? no(error) : yes(isExec ? { stdout, stderr } : stdout)));
  });
}
