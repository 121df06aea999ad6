// `Date`, once the time is known. The local zone is UTC.
const ISO: RegExp = /^(\d{4})-(\d\d)(?:-(\d\d))?(?:[T ](\d\d):(\d\d)(?::(\d\d)(?:\.(\d+))?)?(?:Z|([+-])(\d\d):?(\d\d))?)?$/;

export function Date$now(): number {
  const now: number = host.now();
  return host.is_open(now) ? now : Math.round(now * 1000);
}
export const performance$now: () => number = Date$now;
export function Date$UTC(year: number, month: number = 0, day: number = 1, hour: number = 0, minute: number = 0, second: number = 0, rest: number = 0): number {
  const start: number = host.epoch(year + Math.floor(month / 12), (((month % 12) + 12) % 12) + 1, 1, 0, 0, 0);
  return (start + (((day - 1) * 24 + hour) * 60 + minute) * 60 + second) * 1000 + rest;
}
export function Date$parse(written: any): number {
  if (host.is_open(written)) return host.convert("", written);
  const parts: any = ISO.exec(String(written));
  // Other forms are read by rules that differ between runtimes.
  if (!parts) return /\d/.test(String(written)) ? host.unmodelled("this form of a date") : NaN;
  const [, year, month, day = 1, hour = 0, minute = 0, second = 0, fraction = "", sign, hours = 0, minutes = 0]: any[] = parts;
  if (month > 12 || day > 31 || hour > 24 || minute > 59 || second > 59) return NaN;
  const offset: number = (sign === "-" ? -1 : 1) * (hours * 60 + +minutes);
  return Date$UTC(+year, month - 1, +day, +hour, minute - offset, +second, +fraction.padEnd(3, "0").slice(0, 3));
}

class Moment {
  #time: number;
  constructor(time: number) { this.#time = time; }
  part(at: number): number { return Number.isNaN(this.#time) ? NaN : host.civil(this.#time / 1000)[at]; }
  change(at: number, values: number[]): number {
    const parts: number[] = [this.part(0), this.part(1) - 1, this.part(2), this.part(3), this.part(4), this.part(5), this.getMilliseconds()];
    parts.splice(at, values.length, ...values);
    return (this.#time = Date$UTC(...parts));
  }
  getTime(): number { return this.#time; }
  valueOf(): number { return this.#time; }
  setTime(time: number): number { return (this.#time = time); }
  getTimezoneOffset(): number { return 0; }
  getMilliseconds(): number { return this.#time % 1000; }
  toJSON(): string | null { return Number.isNaN(this.#time) ? null : this.toISOString(); }
  toUTCString(): string { return host.strftime(this.#time / 1000, "%a, %d %b %Y %H:%M:%S GMT"); }
  toDateString(): string { return host.strftime(this.#time / 1000, "%a %b %d %Y"); }
  toLocaleString(): string { return `${host.unmodelled("a date in the words of a locale")}`; }
  toString(): string {
    return Number.isNaN(this.#time) ? "Invalid Date" : host.strftime(this.#time / 1000, "%a %b %d %Y %H:%M:%S GMT+0000 (Coordinated Universal Time)");
  }
  toISOString(): string {
    if (Number.isNaN(this.#time)) throw new RangeError("Invalid time value");
    return host.strftime(this.#time / 1000, "%Y-%m-%dT%H:%M:%S.") + String(this.getMilliseconds()).padStart(3, "0") + "Z";
  }
  __getattr__(name: string): any {
    const [, verb, unit]: any[] = /^([gs]et)(?:UTC)?(\w+)$/.exec(name) ?? [];
    const at: number = ["FullYear", "Month", "Date", "Hours", "Minutes", "Seconds", "Day"].indexOf(unit);
    if (at < 0) return name === "then" ? undefined : host.unmodelled(`\`Date.${name}\``);
    if (verb === "set") return (...values: number[]): number => this.change(at, values);
    return (): number => (unit === "Day" ? this.part(at) % 7 : this.part(at) - (unit === "Month"));
  }
}

// `new Date(…)`. A time that is not known stays an open value.
export function Date$make(...args: any[]): any {
  if (args.length > 1 && args.some((arg: any): boolean => host.is_open(arg))) return host.derive("the date", ...args);
  const [first]: any[] = args;
  const time: number = !args.length ? Date$now() : args.length > 1 ? Date$UTC(...args) : host.is_text(first) ? Date$parse(first) : host.is_open(first) ? first : Math.trunc(+first);
  return host.is_open(time) ? time : new Moment(time);
}
