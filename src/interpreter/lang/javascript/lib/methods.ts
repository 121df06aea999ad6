// The less common methods of built-in types. Each takes its receiver first.
type Callback = (...args: any[]) => any;

export function Array_concat(list: any[], ...more: any[]): any[] {
  const all: any[] = [...list];
  for (const part of more) host.splice(all, Infinity, 0, Array.isArray(part) ? part : [part]);
  return all;
}
export function Array_indexOf(list: any[], wanted: any, from: number = 0): number {
  return list.includes(wanted) ? list.findIndex((item: any, at: number): boolean => at >= from && item === wanted) : -1;
}
export function Array_includes(list: any[], wanted: any, from: number): boolean { return list.slice(from).includes(wanted); }
export function Array_lastIndexOf(list: any[], wanted: any, from: number = -1): number {
  return list.findLastIndex((item: any, at: number): boolean => at <= (from < 0 ? list.length + from : from) && item === wanted);
}
export function Array_reduceRight(list: any[], step: Callback, ...start: any[]): any {
  return [...list.entries()].reverse().slice(start.length ? 0 : 1).reduce((total: any, [at, item]: any[]): any => step(total, item, at, list), start.length ? start[0] : list.at(-1));
}
export function Array_with(list: any[], at: number, value: any): any[] { return list.toSpliced(at, 1, value); }
export function Array_toSpliced(list: any[], ...change: any[]): any[] {
  const copy: any[] = [...list];
  return copy.splice(...change), copy;
}
export function Array_findLastIndex(list: any[], test: Callback): number {
  return [...list.keys()].reverse().find((at: number): any => test(list[at], at, list)) ?? -1;
}
export function Array_findLast(list: any[], test: Callback): any { return list[list.findLastIndex(test)]; }
export function Array_reduce(list: any[], step: Callback, ...start: any[]): any {
  if (!start.length && !list.length) throw new TypeError("Reduce of empty array with no initial value");
  let total: any = start.length ? start[0] : list[0];
  list.forEach((item: any, at: number): void => {
    if (start.length || at) total = step(total, item, at, list);
  });
  return total;
}
export function Array_flat(list: any[], depth: number = 1): any[] {
  return [].concat(...list.map((item: any): any => (depth > 1 && Array.isArray(item) ? item.flat(depth - 1) : item)));
}
export function Array_flatMap(list: any[], change: Callback): any[] { return list.map(change).flat(); }
export function Array_unshift(list: any[], ...items: any[]): number { return host.splice(list, 0, 0, items), list.length; }
export function Array_toReversed(list: any[]): any[] {
  const reversed: any[] = [];
  for (const item of list) host.splice(reversed, 0, 0, [item]);
  return reversed;
}
export function Array_reverse(list: any[]): any[] { return host.splice(list, 0, undefined, list.toReversed()), list; }
export function Array_toSorted(list: any[], order?: Callback): any[] { return [...list].sort(order); }
export function Array_fill(list: any[], value: any, start: number = 0, end?: number): any[] {
  const part: any[] = list.slice(start, end).map((): any => value);
  return host.splice(list, start, part.length, part), list;
}
export function Array_keys(list: any[]): number[] { return list.map((_: any, at: number): number => at); }
export function Array_values(list: any[]): any[] { return [...list]; }
export function Array_entries(list: any[]): any[] { return list.map((item: any, at: number): any[] => [at, item]); }
export function Iterator_toArray(items: any): any[] { return [...items]; }
export function Iterator_next(items: any): object {
  for (const value of items) return { value, done: false };
  return { value: undefined, done: true };
}
export function Generator_toArray(items: any): any[] { return [...items]; }
export function Generator_next(frame: any, value: any): object { return host.resume(frame, value, false); }
export function Generator_throw(frame: any, error: any): object { return host.resume(frame, error, true); }
export function Map_forEach(map: Map<any, any>, visit: Callback): void { for (const [key, value] of map) visit(value, key, map); }
export function Set_forEach(set: Set<any>, visit: Callback): void { for (const item of set) visit(item, item, set); }

export function Function_apply(callee: Callback, receiver: any, args: any[]): any { return host.invoke(callee, receiver, args); }
export function Function_bind(callee: Callback, receiver: any, ...first: any[]): Callback {
  return (...rest: any[]): any => host.invoke(callee, receiver, [...first, ...rest]);
}

function padding(text: string, width: number, fill: string): string {
  return fill.repeat(Math.max(width, 0)).slice(0, Math.max(width - text.length, 0));
}
export function String_padStart(text: string, width: number, fill: string = " "): string { return padding(text, width, fill) + text; }
export function String_padEnd(text: string, width: number, fill: string = " "): string { return text + padding(text, width, fill); }
export function String_concat(...parts: string[]): string { return parts.join(""); }
export function String_substr(text: string, from: number, count?: number): string { return text.slice(from).slice(0, count); }
export function String_localeCompare(left: string, right: string, locale?: any, options?: any): number {
  if (options || !/^[a-z0-9 ]*$/i.test(left + right)) return left === right ? 0 : host.unmodelled("the order of a locale");
  return left === right ? 0 : left.toLowerCase() < right.toLowerCase() ? -1 : 1;
}
// The `$1` and `$&` of a replacement.
export function String_expand(template: string, found: any): string {
  return template.replace(/\$(?:([$&])|(\d)|<(\w+)>)/g, (whole: string, sign: string, number: string, name: string): string => {
    if (sign) return sign === "$" ? "$" : found[0];
    if (name) return found.groups ? found.groups[name] ?? "" : whole;
    return number > 0 && number < found.length ? found[number] ?? "" : whole;
  });
}
export function Number_toString(value: number, radix: number): string {
  if (!Number.isInteger(value) || value < 0) return host.unmodelled("a fraction in another base");
  return (value >= radix ? Math.floor(value / radix).toString(radix) : "") + "0123456789abcdefghijklmnopqrstuvwxyz"[value % radix];
}
