// `child_process`.
type Callback = (...args: any[]) => any;
type Ended = { status: number | null; stdout: string; stderr: string; signal: string | null; error?: Error };

function route(options: any, at: number): string {
  const given: any = Array.isArray(options.stdio) ? options.stdio[at] : options.stdio;
  if (given === undefined || given === null) return "pipe";
  if (typeof given === "string") return given;
  if (given === at || given === [process.stdin, process.stdout, process.stderr][at]) return "inherit";
  return given === 3 - at || given === [null, process.stderr, process.stdout][at] ? host.give_up("it crosses the streams of a child") : "ignore";
}

function failure(message: string, details: object): Error { return Object.assign(new Error(message), details); }

export function child_process$spawnSync(program: string, args: any = [], options: any = {}): Ended {
  if (!host.is_open(args) && !Array.isArray(args)) [args, options] = [[], args ?? options];
  const shell: string = typeof options.shell === "string" ? options.shell : "/bin/sh";
  const argv: string[] = options.shell ? [shell, "-c", [program, ...args].join(" ")] : [program, ...args];
  const input: string | undefined = options.input ?? (route(options, 0) === "inherit" ? undefined : "");
  const ran: any = host.spawn(argv, input, options.env, options.cwd, options.timeout / 1000, route(options, 1), route(options, 2));
  const piped = (at: number, text: string): string | null => (route(options, at) === "pipe" && !ran.missing ? Buffer.read(text, options.encoding) : null);
  const ended: Ended = { status: ran.status, stdout: piped(1, ran.stdout), stderr: piped(2, ran.stderr), signal: null };
  if (!ran.missing && !ran.timed_out) return ended;
  const code: string = ran.timed_out ? "ETIMEDOUT" : ran.status === 126 ? "EACCES" : "ENOENT";
  return { ...ended, status: null, signal: ran.timed_out ? "SIGTERM" : null, error: failure(`spawnSync ${program} ${code}`, { code }) };
}

export function child_process$execFileSync(program: string, args: any = [], options: any = {}): string {
  const ended: Ended = child_process$spawnSync(program, args, options);
  const isQuiet: boolean = (Array.isArray(args) ? options : args).stdio !== undefined;
  if (!isQuiet && !ended.error) process.stderr.write(ended.stderr);
  if (ended.error) throw Object.assign(ended.error, { status: null, signal: ended.signal, stdout: "", stderr: "" });
  if (ended.status !== 0) throw failure(`Command failed: ${program}\n${ended.stderr ?? ""}`, { ...ended, killed: false });
  return ended.stdout;
}
export function child_process$execSync(command: string, options: any = {}): string {
  return child_process$execFileSync(command, [], { ...options, shell: options.shell ?? true });
}

// The child runs once the script has had its turn to write to it.
export function child_process$spawn(program: string, args: any = [], options: any = {}): any {
  if (!Array.isArray(args)) [args, options] = [[], args];
  const child: any = new events.EventEmitter();
  let input: string = "";
  let ended: Ended;
  const write = (text: string = ""): boolean => ((input += text), true);
  const output = (name: string): any => Object.assign(new stream.Readable((): string => ended[name] ?? ""), { flowing: true });
  Object.assign(child, { stdin: { write, end: write, on(): void {} }, stdout: output("stdout"), stderr: output("stderr"), killed: false });
  Object.assign(child, { pid: process.pid, kill: (): boolean => (child.killed = true), loose: false });
  // The script may end before the child's turn comes.
  child.unref = (): void => {
    const argv: string[] = options.shell ? ["/bin/sh", "-c", [program, ...args].join(" ")] : [program, ...args];
    if (!child.loose && !ended) host.detach(argv, "", options.env, options.cwd);
    child.loose = true;
  };
  setImmediate((): void => {
    if (child.loose) return;
    const seconds: number | undefined = loop.patience(options.timeout);
    ended = child_process$spawnSync(program, args, { ...options, encoding: "utf8", input: route(options, 0) === "pipe" ? input : undefined, timeout: seconds * 1000 });
    const close = (): void => ["exit", "close"].forEach((event: string): boolean => child.emit(event, ended.status, ended.signal));
    if (ended.signal) return loop.passed(seconds), void setTimeout((): void => (child.killed || options.timeout ? close() : host.sleep(Infinity)), 1);
    if (ended.error && !child.emit("error", ended.error)) throw ended.error;
    child.stdout.deliver(), child.stderr.deliver(), close();
  });
  return child;
}

export function child_process$execFile(program: string, ...rest: any[]): any {
  const done: Callback = typeof rest.at(-1) === "function" ? rest.pop() : (): void => {};
  const child: any = child_process$spawn(program, ...rest);
  let [stdout, stderr, error]: any[] = ["", "", null];
  child.stdout.on("data", (text: string): string => (stdout += text));
  child.stderr.on("data", (text: string): string => (stderr += text));
  child.on("error", (cause: Error): Error => (error = cause));
  return child.on("close", (code: number, signal: string): void => {
    if (!error && code !== 0) error = failure(`Command failed: ${program}`, { code, signal, killed: signal !== null, stdout, stderr });
    done(error, stdout, stderr);
  });
}
export function child_process$exec(command: string, ...rest: any[]): any {
  const options: object = typeof rest[0] === "object" ? rest.shift() : {};
  return child_process$execFile(command, [], { shell: true, ...options }, ...rest);
}
