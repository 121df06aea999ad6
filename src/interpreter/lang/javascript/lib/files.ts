// The less common functions of `fs`.
type Callback = (...args: any[]) => any;

const opened: (string | number)[] = [0, 1, 2];
const consumed: Set<number> = new Set();

class Stats {
  constructor(private file: string, public name: string) {}
  isFile(): boolean { return !this.isDirectory(); }
  isDirectory(): boolean { return host.exists(this.file, "folder"); }
  isSymbolicLink(): boolean { return false; }
  get mtimeMs(): number {
    const seconds: number = host.time(this.file);
    return host.is_open(seconds) ? seconds : seconds * 1000;
  }
  get mtime(): Date { return new Date(this.mtimeMs); }
  get ctimeMs(): number { return this.mtimeMs; }
  get size(): number { return host.size(this.file); }
  get mode(): number { return host.ambient(`the mode of ${this.file}`); }
}

export function fs$accessSync(file: string): void { if (!host.exists(file)) host.fail("ENOENT", String(file)); }
export function fs$statSync(file: string, options?: any): Stats | undefined {
  if (options?.throwIfNoEntry === false && !host.exists(file)) return undefined;
  return fs$accessSync(file), new Stats(file, path.basename(file));
}
export const fs$lstatSync: Callback = fs$statSync;
export function fs$fstatSync(descriptor: number): Stats { return new Stats(opened[descriptor], ""); }
export function fs$realpathSync(file: string): string { return fs$accessSync(file), host.real_path(file); }
fs$realpathSync.native = fs$realpathSync;
export function fs$readdirSync(folder: string, options?: any): any[] {
  fs$accessSync(folder);
  const names: string[] = host.list(folder, options?.recursive ? "**" : "*");
  return options?.withFileTypes ? names.map((name: string): Stats => new Stats(path.join(folder, name), name)) : names;
}
export function fs$unlinkSync(file: string): void { fs$accessSync(file), host.remove(file); }
export function fs$rmSync(file: string, options?: any): void { options?.force ? host.remove(file) : fs$unlinkSync(file); }
export const fs$rmdirSync: Callback = fs$unlinkSync;
export function fs$copyFileSync(from: string, to: string): void { host.write(to, host.read(from)); }
export function fs$renameSync(from: string, to: string): void { fs$copyFileSync(from, to), host.remove(from); }
export function fs$mkdtempSync(prefix: string): string {
  const folder: string = prefix + host.temporary_name();
  return host.mkdir(folder), folder;
}
export function fs$utimesSync(file: string, accessed: any, modified: any): void {
  fs$accessSync(file), host.set_time(file, host.is_open(modified) || typeof modified === "number" ? modified : modified / 1000);
}

export function fs$truncateSync(file: string, length: number = 0): void {
  if (length !== 0) host.give_up("it cuts a file to a length");
  fs$accessSync(file), fs.writeFileSync(file, "");
}

export function fs$openSync(file: string, flag: string = "r"): number {
  if (typeof flag !== "string") host.give_up("it opens a file with flags that have no model");
  if (flag.startsWith("r")) file === "/dev/stdin" ? host.read(file) : fs$accessSync(file);
  else fs.writeFileSync(file, "", { flag });
  return opened.push(file) - 1;
}
export function fs$writeSync(descriptor: number, text: string, ...place: any[]): number {
  if (place.some((part: any): boolean => typeof part === "number" && part > 0 && part !== text.length)) host.give_up("it writes a part of a buffer");
  return host.write(opened[descriptor], text, true);
}

// What `Buffer.alloc` gives. One read fills it with all that there is.
class Bytes {
  text: string = "";
  constructor(public length: number) {}
  toString(): string { return this.text; }
  slice(): string { return this.text; }
  subarray(): string { return this.text; }
}
export function Buffer$alloc(size: number): Bytes { return new Bytes(size); }
export const Buffer$allocUnsafe: Callback = Buffer$alloc;
export function fs$readSync(descriptor: number, bytes: Bytes): number {
  if (consumed.has(descriptor)) return 0;
  consumed.add(descriptor);
  bytes.text = host.read(opened[descriptor]);
  if (!host.is_open(bytes.text) && bytes.text.length > bytes.length) host.give_up("it reads a file in parts");
  return bytes.text.length;
}

export function fs$createReadStream(file: string): any { return new stream.Readable((): string => host.read(file)); }
export function fs$createWriteStream(file: string, options?: any): object {
  fs.writeFileSync(file, "", { flag: options?.flags });
  const write = (text: string = ""): number => host.write(file, text, true);
  return { write, end: write, on(): void {} };
}
export function dotenv$config(options: any = {}): object {
  // Only a committed file counts, since variables that nothing sets are taken to be unset.
  const parsed: Record<string, string> = {};
  const file: string = options.path ?? ".env";
  const line: RegExp = /^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|([^#\r\n]*))/gm;
  for (const [, name, double, single, plain] of host.is_committed(file) ? host.read(file).matchAll(line) : []) {
    parsed[name] = double ?? single ?? plain.trim();
    if (options.override || !(name in process.env)) process.env[name] = parsed[name];
  }
  return { parsed };
}
// The work waits for the event loop, so an exit that does not wait for it comes first.
export function fs$withPromise(work: Callback, ...args: any[]): Promise<any> {
  return new Promise((done: Callback): void => setImmediate(done)).then((): any => work(...args));
}
export function fs$withCallback(work: Callback, ...args: any[]): void {
  const done: Callback = args.pop();
  setImmediate((): void => {
    let result: any;
    try {
      result = work(...args);
    } catch (error) {
      return host.catches(done), done(error);
    }
    done(null, result);
  });
}
