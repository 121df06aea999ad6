// Bun's and Deno's own interfaces.
type Callback = (...args: any[]) => any;

export function Bun$file(file: any): object {
  const text = async (): Promise<string> => host.read(file);
  const json = async (): Promise<any> => JSON.parse(host.read(file));
  const exists = async (): Promise<boolean> => host.exists(file, "file");
  return { file, text, json, exists, arrayBuffer: text, bytes: text, stream: (): any => new stream.Readable((): string => host.read(file)) };
}
export const Bun$stdin: object = Bun$file(0);
export const Bun$stdout: object = { file: 1, write: (text: string): number => host.write(1, text) };
export const Bun$stderr: object = { file: 2, write: (text: string): number => host.write(2, text) };
export async function Bun$write(target: any, text: string): Promise<number> { return host.write(target.file ?? target, text); }
export async function Bun$readableStreamToText(source: any): Promise<string> { return new Response(source).text(); }
export function Bun$sleep(delay: number): Promise<void> { return timers.promises.setTimeout(delay); }
export function Bun$which(program: string): string | null { return host.needs(program) ? `/usr/bin/${program}` : null; }
export function Bun$spawnSync(command: any, options: any = command): object {
  const [program, ...args]: string[] = command.cmd ?? command;
  const stdio: string[] = [options.stdin === "inherit" ? "inherit" : "pipe", options.stdout, options.stderr];
  const ended: any = child_process.spawnSync(program, args, { cwd: options.cwd, env: options.env, timeout: options.timeout, stdio });
  if (ended.error && !ended.signal) throw ended.error;
  return { ...ended, exitCode: ended.status, get success(): boolean { return ended.status === 0; } };
}
export function Bun$spawn(command: any, options: any = command): object {
  if (options.stdin !== undefined && options.stdin !== "inherit") host.give_up("it feeds a child of `Bun.spawn`");
  const ended: any = Bun$spawnSync(command, options);
  return { ...ended, exited: Promise.resolve(ended.exitCode), kill(): void {}, unref(): void {} };
}
export function Bun$$(): void { host.give_up("Bun's shell has no model"); }

export const Deno$args: string[] = process.argv.slice(2);
export const Deno$stdin: object = { readable: process.stdin, isTerminal: (): boolean => false };
export const Deno$stdout: object = { writeSync: Bun$stdout.write, write: Bun$stdout.write };
export const Deno$stderr: object = { writeSync: Bun$stderr.write, write: Bun$stderr.write };
export function Deno$env$get(name: string): string | undefined { return process.env[name]; }
export function Deno$readTextFileSync(file: string): string { return host.read(file); }
export async function Deno$readTextFile(file: string): Promise<string> { return host.read(file); }
export async function Deno$writeTextFile(file: string, text: string, options?: any): Promise<void> { host.write(file, text, options?.append); }
