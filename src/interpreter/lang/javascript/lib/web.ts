// `URL`, `fetch`, `http` and `https`.
type Callback = (...args: any[]) => any;

export class URL {
  constructor(written: any, base?: any) {
    let text: string = String(written);
    if (base !== undefined && !/^[a-z][\w+.-]*:/i.test(text)) {
      const from: URL = new URL(base);
      text = `${from.protocol}//${from.host}` + (text.startsWith("/") ? text : path.join(from.pathname.replace(/[^/]*$/, ""), text));
    }
    const parts: any = /^([a-z][\w+.-]*:)(?:\/\/(?:([^/?#]*)@)?(\[[^\]]*\]|[^/?#:]*)(?::(\d+))?)?([^?#]*)(\?[^#]*)?(#.*)?$/i.exec(text.trim());
    if (!parts) throw Object.assign(new TypeError("Invalid URL"), { code: "ERR_INVALID_URL" });
    const [, scheme, user = "", name = "", given = "", written_place, search = "", hash = ""]: string[] = parts;
    const isKnown: boolean = !host.is_open(text);
    const port: string = isKnown && { "http:": "80", "https:": "443" }[scheme.toLowerCase()] === given ? "" : given;
    const place: string = isKnown && /\/\.\.?(\/|$)/.test(written_place) ? path.normalize(written_place) : written_place;
    if (isKnown && /^https?:$/i.test(scheme) && (!name || /[\\ %]|^(0x|\d+$)/.test(user + name))) host.give_up("it parses an unusual URL");
    if (isKnown && /^https?:$/i.test(scheme) && /[^!-~]|["<>\\`{}]/.test(text.trim())) host.give_up("it parses a URL that has to be encoded");
    const [protocol, hostname]: string[] = [scheme.toLowerCase(), name.toLowerCase()];
    const address: string = port ? `${hostname}:${port}` : hostname;
    Object.assign(this, { protocol, hostname, port, search, hash, host: address, origin: `${protocol}//${address}`, pathname: place || "/" });
    const href: string = isKnown && /^https?:$/.test(protocol) ? `${protocol}//${user && user + "@"}${address}${this.pathname}${search}${hash}` : text;
    Object.assign(this, { username: user.split(":")[0], password: user.split(":")[1] ?? "", href });
  }
  get searchParams(): URLSearchParams { return (this.params ??= new URLSearchParams(this.search)); }
  toString(): string { return this.params?.changed ? `${this.origin}${this.pathname}?${this.params}${this.hash}` : this.href; }
  static canParse(written: any): boolean { return /^[a-z][\w+.-]*:/i.test(written); }
  toJSON(): string { return this.href; }
  __fspath__(): string { return this.pathname; }
}
export const url$URL: any = URL;

export class URLSearchParams {
  pairs: string[][];
  changed: boolean = false;
  constructor(given: any = "") {
    const pair = (part: string): string[] => /^([^=]*)=?(.*)$/.exec(part.replaceAll("+", " ")).slice(1).map((text: string): string => decodeURIComponent(text));
    this.pairs = typeof given === "string" ? given.replace(/^\?/, "").split("&").filter(Boolean).map(pair) : Array.isArray(given) ? given : Object.entries(given);
  }
  getAll(name: string): string[] { return this.pairs.filter(([own]: string[]): boolean => own === name).map(([, value]: string[]): string => value); }
  get(name: string): string | null { return this.getAll(name)[0] ?? null; }
  has(name: string): boolean { return this.getAll(name).length > 0; }
  append(name: string, value: any): void { this.pairs.push([name, String(value)]), (this.changed = true); }
  delete(name: string): void { (this.pairs = this.pairs.filter(([own]: string[]): boolean => own !== name)), (this.changed = true); }
  set(name: string, value: any): void { this.delete(name), this.append(name, value); }
  keys(): string[] { return this.pairs.map(([name]: string[]): string => name); }
  values(): string[] { return this.pairs.map(([, value]: string[]): string => value); }
  entries(): string[][] { return this.pairs; }
  __iter__(): string[][] { return this.pairs; }
  toString(): string { return this.pairs.map((pair: string[]): string => pair.map((text: string): string => encodeURIComponent(text)).join("=")).join("&").replaceAll("%20", "+"); }
}
export const url$URLSearchParams: any = URLSearchParams;

export class AbortSignal {
  aborted: boolean = false;
  constructor(public limit?: number) {}
  static timeout(limit: number): AbortSignal { return new AbortSignal(limit); }
  addEventListener(): void {}
}
export class AbortController {
  signal: AbortSignal = new AbortSignal();
  abort(): void { this.signal.aborted = true; }
}

export class Response {
  constructor(private body: any, public status: number = 200) {}
  get ok(): boolean { return host.is_open(this.status) ? host.is_success(this.status) : this.status < 300; }
  get statusText(): string { return `${this.status}`; }
  get headers(): any { return host.is_open(this.status) ? host.derive("the headers", this.status) : host.unmodelled("the headers"); }
  async text(): Promise<string> { return this.body instanceof stream.Readable ? this.body.read() ?? "" : `${this.body ?? ""}`; }
  async json(): Promise<any> { return JSON.parse(await this.text()); }
}

export async function fetch(address: any, options: any = {}): Promise<Response> {
  const seconds: number | undefined = loop.patience(options.signal?.limit);
  const reply: any = host.http(options.method ?? "GET", address, seconds, options.body ?? "");
  if (reply.outcome === "answered") await new Promise((done: Callback): void => setImmediate(done));
  if (reply.outcome === "answered") return new Response(reply.body, reply.status);
  if (reply.outcome === "failed") throw new TypeError("fetch failed");
  loop.passed(seconds);
  // The timer that interrupted the request fires now. Unless it aborts it, the request stays open.
  if (!options.signal) return new Promise((): any => setTimeout((): void => host.sleep(Infinity), 1));
  if (!options.signal.limit) await new Promise((done: Callback): any => setTimeout(done, 1));
  throw Object.assign(new Error("The operation was aborted"), { name: options.signal.limit ? "TimeoutError" : "AbortError" });
}

function send(scheme: string, args: any[]): any {
  const request: any = new events.EventEmitter();
  const options: any = args.find((arg: any): boolean => arg.constructor === Object) ?? {};
  const port: string = options.port ? `:${options.port}` : "";
  const address: string = options === args[0] ? `${scheme}://${options.hostname ?? options.host ?? "localhost"}${port}${options.path ?? "/"}` : String(args[0]);
  let body: string = "";
  let limit: number | undefined = options.timeout;
  if (typeof args.at(-1) === "function") request.on("response", args.at(-1));
  const fail = (error?: Error): void => {
    request.destroyed = true;
    error ??= Object.assign(new Error("connect ECONNREFUSED"), { code: "ECONNREFUSED" });
    if (!request.emit("error", error)) throw error;
  };
  const start = (): void => {
    const seconds: number | undefined = loop.patience(limit);
    const reply: any = host.http(options.method ?? "GET", address, seconds, body);
    if (reply.outcome === "failed") return fail();
    if (reply.outcome === "answered") return void request.emit("response", Object.assign(new stream.Readable((): string => reply.body), { statusCode: reply.status }));
    loop.passed(seconds);
    request.emit("timeout");
    setTimeout((): void => request.destroyed || host.sleep(Infinity), 1);
  };
  const limited = (delay: number, listener?: Callback): any => ((limit = delay), listener ? request.on("timeout", listener) : request);
  const write = (text: string = ""): void => void (body += text);
  const end = (text?: string): any => (write(text), setImmediate(start), request);
  return Object.assign(request, { destroyed: false, write, setHeader(): void {}, end, destroy: fail, abort: fail, setTimeout: limited });
}
export function http$request(...args: any[]): any { return send("http", args); }
export function https$request(...args: any[]): any { return send("https", args); }
export function http$get(...args: any[]): any { return send("http", args).end(); }
export function https$get(...args: any[]): any { return send("https", args).end(); }
