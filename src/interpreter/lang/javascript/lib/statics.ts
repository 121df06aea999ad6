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
export function structuredClone(value: any): any { return JSON.parse(JSON.stringify(value)); }
export function encodeURIComponent(text: any): string {
  const escape = (letter: string): string => "%" + letter.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0");
  return String(text).replace(/[^\w.!~*'()-]/g, (letter: string): string => (letter > "~" ? host.unmodelled("an escape") : escape(letter)));
}
export function decodeURIComponent(text: any): string {
  const letter = (_: string, code: string): string => (code > "8" ? host.unmodelled("an escape") : String.fromCharCode(parseInt(code, 16)));
  return String(text).replace(/%([\da-f]{2})/gi, letter);
}
export const decodeURI: Callback = decodeURIComponent;

export class TextDecoder { decode(bytes: any): string { return String(bytes ?? ""); } }
export class TextEncoder { encode(text: string): string { return text; } }
export const buffer$Buffer: any = Buffer;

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
