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
    const [, scheme, user = "", name = "", port = "", place, search = "", hash = ""]: string[] = parts;
    const [protocol, hostname]: string[] = [scheme.toLowerCase(), name.toLowerCase()];
    const address: string = port ? `${hostname}:${port}` : hostname;
    Object.assign(this, { protocol, hostname, port, search, hash, host: address, origin: `${protocol}//${address}`, pathname: place || "/" });
    Object.assign(this, { username: user.split(":")[0], password: user.split(":")[1] ?? "", href: text });
  }
  toString(): string { return this.href; }
  toJSON(): string { return this.href; }
  __fspath__(): string { return this.pathname; }
}
export const url$URL: any = URL;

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
  get headers(): any { return host.derive("the headers", this.status); }
  async text(): Promise<string> { return this.body instanceof stream.Readable ? this.body.read() ?? "" : this.body; }
  async json(): Promise<any> { return JSON.parse(await this.text()); }
}

export async function fetch(address: any, options: any = {}): Promise<Response> {
  const seconds: number | undefined = loop.patience(options.signal?.limit);
  const reply: any = host.http(options.method ?? "GET", address, seconds);
  if (reply.outcome === "answered") return new Response(reply.body, reply.status);
  if (reply.outcome === "failed") throw new TypeError("fetch failed");
  loop.passed(seconds);
  // The timer that interrupted the request fires now. Unless it aborts it, the request stays open.
  if (!options.signal) return new Promise((): any => setTimeout((): void => host.sleep(Infinity), 1));
  if (!options.signal.limit) await new Promise((done: Callback): any => setTimeout(done, 1));
  throw Object.assign(new Error("The operation was aborted"), { name: options.signal.limit ? "TimeoutError" : "AbortError" });
}

export function http$request(...args: any[]): any {
  const request: any = new events.EventEmitter();
  const options: any = args.find((arg: any): boolean => arg.constructor === Object) ?? {};
  const address: string = options === args[0] ? `${options.hostname ?? options.host}${options.path ?? ""}` : String(args[0]);
  let limit: number | undefined = options.timeout;
  if (typeof args.at(-1) === "function") request.on("response", args.at(-1));
  const fail = (error?: Error): void => {
    request.destroyed = true;
    error ??= Object.assign(new Error("connect ECONNREFUSED"), { code: "ECONNREFUSED" });
    if (!request.emit("error", error)) throw error;
  };
  const send = (): void => {
    const seconds: number | undefined = loop.patience(limit);
    const reply: any = host.http(options.method ?? "GET", address, seconds);
    if (reply.outcome === "failed") return fail();
    if (reply.outcome === "answered") return void request.emit("response", Object.assign(new stream.Readable((): string => reply.body), { statusCode: reply.status }));
    loop.passed(seconds);
    request.emit("timeout");
    setTimeout((): void => request.destroyed || host.sleep(Infinity), 1);
  };
  const limited = (delay: number, listener?: Callback): any => ((limit = delay), listener ? request.on("timeout", listener) : request);
  const end = (): void => setImmediate(send);
  return Object.assign(request, { destroyed: false, write(): void {}, setHeader(): void {}, end, destroy: fail, abort: fail, setTimeout: limited });
}
export function http$get(...args: any[]): any {
  const request: any = http$request(...args);
  return request.end(), request;
}
export const https$request: Callback = http$request;
export const https$get: Callback = http$get;
