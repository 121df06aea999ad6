// Events, readable streams and stdin. A stream delivers all its text as one chunk.
type Callback = (...args: any[]) => any;

export class events$EventEmitter {
  
  listening: Record<string, Callback[]> = {};
  on(event: string, listener: Callback): this {
    (this.listening[event] ||= []).push(listener);
    return this;
  }
  once(event: string, listener: Callback): this {
    const first = (...args: any[]): any => (this.off(event, first), host.invoke(listener, this, args));
    return this.on(event, first);
  }
  addListener(event: string, listener: Callback): this { return this.on(event, listener); }
  off(event: string, listener: Callback): this {
    this.listening[event] = (this.listening[event] || []).filter((other: Callback): boolean => other !== listener);
    return this;
  }
  removeListener(event: string, listener: Callback): this { return this.off(event, listener); }
  removeAllListeners(event?: string): this {
    if (event) this.listening[event] = [];
    else this.listening = {};
    return this;
  }
  emit(event: string, ...args: any[]): boolean {
    const listeners: Callback[] = [...(this.listening[event] || [])];
    for (const listener of listeners) host.invoke(listener, this, args);
    if (event === "error" && !listeners.length) throw args[0];
    return listeners.length > 0;
  }
}

export class stream$Readable extends events$EventEmitter {
  constructor(fetch: () => string) {
    super();
    Object.assign(this, { fetch, isTTY: undefined, fd: 0, readable: true, readableEnded: false, destroyed: false, flowing: false });
  }
  on(event: string, listener: Callback): this {
    super.on(event, listener);
    return event === "data" || event === "readable" ? this.resume() : this;
  }
  resume(): this {
    if (!this.flowing) setImmediate((): void => this.deliver());
    this.flowing = true;
    return this;
  }
  deliver(): void {
    if (this.destroyed) return;
    const chunk: string | null = this.emit("readable") ? null : this.read();
    if (chunk !== null) this.emit("data", chunk);
    this.readableEnded = true;
    this.emit("end");
    this.emit("close");
  }
  read(): string | null {
    const text: string = this.fetch ? this.fetch() : "";
    this.fetch = undefined;
    return host.is_open(text) || text ? text : null;
  }
  __iter__(): string[] { return [this.read()].filter((chunk: string | null): boolean => chunk !== null); }
  async toArray(): Promise<string[]> { return await loop.arrival(this), this.__iter__(); }
  pipe(target: any): any { return this.on("data", (chunk: string): any => target.write(chunk)), target; }
  setEncoding(encoding: string): this { return /^(utf-?8)?$/i.test(encoding ?? "") ? this : host.give_up("it reads a stream in an encoding that has no model"); }
  pause(): this { return this; }
  unref(): this { return this; }
  destroy(): this { return (this.destroyed = true), this; }
}

export const process$stdin: stream$Readable = new stream$Readable((): string => host.stdin());
export async function stream$consumers$text(source: any): Promise<string> { return [...(await loop.arrival(source))].join(""); }
export async function stream$consumers$json(source: any): Promise<any> { return JSON.parse(await stream$consumers$text(source)); }
export const stream$consumers$buffer: Callback = stream$consumers$text;
export function events$once(source: any, event: string): Promise<any[]> {
  return new Promise((done: Callback): void => source.once(event, (...args: any[]): void => done(args)));
}

class Lines extends events$EventEmitter {
  constructor(private source: any) {
    super();
    setImmediate((): void => {
      if (this.listening.line) for (const line of this.__iter__()) this.emit("line", line);
      this.close();
    });
  }
  __iter__(): string[] {
    const text: string = [...this.source].join("");
    return text ? text.replace(/\r?\n$/, "").split(/\r?\n/) : [];
  }
  close(): void {
    const listening: Callback[] = this.listening.close || [];
    this.removeAllListeners();
    listening.forEach((listener: Callback): void => listener());
  }
}
export function readline$createInterface(options: any): Lines { return new Lines(options instanceof stream$Readable ? options : options.input); }
