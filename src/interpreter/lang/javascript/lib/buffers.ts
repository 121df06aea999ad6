// `Buffer` and `crypto`. A buffer is an object round the text that holds its bytes.
type Callback = (...args: any[]) => any;

const SPELLINGS: string[] = ["hex", "base64", "base64url"];

export class Buffer$Bytes {
  constructor(public _raw: string) {}
  get length(): number { return host.decode(this._raw, "latin1").length; }
  get byteLength(): number { return this.length; }
  toString(encoding: string = "utf8", start?: number, end?: number): string {
    if (start !== undefined) return this.subarray(start, end).toString(encoding);
    return SPELLINGS.includes(encoding) ? host.spell(this._raw, encoding) : host.decode(this._raw, encoding, "replace");
  }
  subarray(start?: number, end?: number): Buffer$Bytes { return Buffer$from(this.toString("latin1").slice(start, end), "latin1"); }
  slice(start?: number, end?: number): Buffer$Bytes { return this.subarray(start, end); }
  includes(part: any): boolean { return this._raw.includes(typeof part === "number" ? String.fromCharCode(part) : part); }
  indexOf(part: any): number { return this.toString("latin1").indexOf(typeof part === "number" ? String.fromCharCode(part) : part); }
  equals(other: Buffer$Bytes): boolean { return this._raw === other._raw; }
  // It has none of the methods of a string.
  __getattr__(name: string): any {
    return name === "then" || name in String.prototype ? undefined : host.unmodelled(`\`Buffer.${name}\``);
  }
}

export function Buffer$from(source: any, encoding: string = "utf8"): Buffer$Bytes {
  if (!host.is_open(source) && typeof source !== "string" && !Buffer$isBuffer(source)) {
    if (source === undefined || source === null) throw new TypeError("The first argument must be of type string or an instance of Buffer");
    return host.unmodelled("a buffer of numbers");
  }
  const raw: string | null = SPELLINGS.includes(encoding) ? host.unspell(source, encoding) : host.encode(source, encoding, "replace");
  return new Buffer$Bytes(raw ?? `${host.unmodelled(`malformed ${encoding}`)}`);
}
export function Buffer$concat(parts: any[]): Buffer$Bytes { return new Buffer$Bytes(parts.map((part: any): string => host.decode(part, "raw")).join("")); }
export function Buffer$isBuffer(value: any): boolean { return value instanceof Buffer$Bytes; }
export function Buffer$byteLength(value: any, encoding?: string): number { return Buffer$from(value, encoding).length; }
// What a function gives that takes an encoding or options with one.
export function Buffer$read(raw: string, options: any): any {
  const encoding: string | undefined = typeof options === "string" ? options : options?.encoding;
  return encoding && encoding !== "buffer" ? new Buffer$Bytes(raw).toString(encoding) : new Buffer$Bytes(raw);
}
export function btoa(text: string): string { return Buffer$from(text, "latin1").toString("base64"); }
export function atob(text: string): string { return Buffer$from(text, "base64").toString("latin1"); }

class Hash {
  data: string = "";
  constructor(private name: string, private key?: any) {}
  update(data: any, encoding?: string): this { return (this.data += Buffer$from(data, encoding)._raw), this; }
  digest(encoding?: string): any {
    const sum: string = host.digest(this.data, this.name.toLowerCase().replace("-", ""), this.key);
    return encoding === "hex" ? sum : Buffer$read(host.unspell(sum, "hex"), encoding);
  }
}
export function crypto$createHash(name: string): Hash { return new Hash(name); }
export function crypto$createHmac(name: string, key: any): Hash { return new Hash(name, Buffer$from(key)); }
export function crypto$hash(name: string, data: any, encoding: string = "hex"): any { return new Hash(name).update(data).digest(encoding); }
export function crypto$timingSafeEqual(left: any, right: any): boolean {
  if (!Buffer$isBuffer(left) || !Buffer$isBuffer(right)) throw new TypeError("The argument must be an instance of Buffer");
  if (left.equals(right)) return true;
  if (left.length !== right.length) throw new RangeError("Input buffers must have the same byte length");
  return false;
}
