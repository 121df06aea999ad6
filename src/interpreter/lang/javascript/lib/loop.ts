// Promises, timers and the event loop.
type Callback = (...args: any[]) => any;
type Timer = { due: number; run: Callback; args: any[]; every: number; kept: boolean };

const soon: Callback[] = [];
const ticks: Callback[] = [];
const input: Callback[] = [];
const listeners: Record<string, Callback> = {};
let timers: Timer[] = [];
let rejections: Promise[] = [];
let now: number = 0;

export class Promise {
  constructor(start: Callback) {
    this.state = 0;
    this.waiting = [];
    if (!start) return;
    try {
      start((value: any): void => this.adopt(value), (error: any): void => this.settle(2, error));
    } catch (error) {
      this.settle(2, error);
    }
  }
  adopt(value: any): void {
    if (host.is_open(value) || typeof value?.then !== "function") this.settle(1, value);
    else value.then((result: any): void => this.settle(1, result), (error: any): void => this.settle(2, error));
  }
  settle(state: number, value: any): void {
    if (this.state) return;
    this.state = state;
    this.value = value;
    if (state === 2) rejections.push(this);
    soon.push(...this.waiting);
  }
  then(fulfilled?: Callback, rejected?: Callback): Promise {
    const next: Promise = new Promise();
    this.handled = true;
    (this.state ? soon : this.waiting).push((): void => {
      const handler: Callback | undefined = this.state === 1 ? fulfilled : rejected;
      if (!handler) return next.settle(this.state, this.value);
      if (this.state === 2) host.catches(handler);
      try {
        next.adopt(handler(this.value));
      } catch (error) {
        next.settle(2, error);
      }
    });
    return next;
  }
  catch(rejected: Callback): Promise { return this.then(undefined, rejected); }
  finally(last: Callback): Promise {
    return this.then(
      (value: any): Promise => loop$resolved(last()).then((): any => value),
      (error: any): Promise => loop$resolved(last()).then((): Promise => loop$rejected(error)),
    );
  }
  static resolve(value: any): Promise { return loop$resolved(value); }
  static reject(error: any): Promise { return loop$rejected(error); }
  static all(all: any[]): Promise {
    const promises: Promise[] = [...all].map((one: any): Promise => loop$resolved(one));
    return new Promise((yes: Callback, no: Callback): void => {
      const check = (): void => {
        if (promises.every((one: Promise): boolean => one.state === 1)) yes(promises.map((one: Promise): any => one.value));
      };
      promises.forEach((one: Promise): Promise => one.then(check, no));
      if (!promises.some((): boolean => true)) yes([]);
    });
  }
  static any(all: any[]): Promise {
    return new Promise((yes: Callback, no: Callback): void => {
      Promise.all([...all].map((one: any): Promise => loop$resolved(one).then(yes, (): void => {}))).then((): void => no(new Error("All promises were rejected")));
    });
  }
  static withResolvers(): object {
    const made: any = {};
    made.promise = new Promise((resolve: Callback, reject: Callback): object => Object.assign(made, { resolve, reject }));
    return made;
  }
  static allSettled(all: any[]): Promise {
    const kept = (value: any): object => ({ status: "fulfilled", value });
    const broken = (reason: any): object => ({ status: "rejected", reason });
    return Promise.all([...all].map((one: any): Promise => loop$resolved(one).then(kept, broken)));
  }
  static race(all: any[]): Promise {
    return new Promise((yes: Callback, no: Callback): void => all.forEach((one: any) => loop$resolved(one).then(yes, no)));
  }
}

// Runs an async function on from each `await` to its end.
export function loop$follow(frame: any, first: any): Promise {
  const result: Promise = new Promise();
  const follow = (awaited: any): void => {
    const promise: Promise = loop$resolved(awaited);
    promise.handled = true;
    (promise.state ? soon : promise.waiting).push((): void => {
      try {
        const next: any = host.resume(frame, promise.value, promise.state === 2);
        next.done ? result.adopt(next.value) : follow(next.value);
      } catch (error) {
        result.settle(2, error);
      }
    });
  };
  return follow(first), result;
}

// What `for await` goes through. A stream has nothing before the loop has looked for input.
export function loop$arrival(source: any): any {
  if (host.is_open(source) || !(source instanceof events.EventEmitter)) return source;
  return new Promise((done: Callback): void => setImmediate(done, source));
}

export function loop$resolved(value: any): Promise {
  if (!host.is_open(value) && value instanceof Promise) return value;
  const promise: Promise = new Promise();
  promise.adopt(value);
  return promise;
}
export function loop$rejected(error: any): Promise {
  const promise: Promise = new Promise();
  promise.settle(2, error);
  return promise;
}

function schedule(run: Callback, delay: any, args: any[], repeats: boolean): Timer {
  const wait: number = host.is_open(delay) ? 1 : Math.max(Number(delay) || 1, 1);
  const timer: Timer = { due: now + wait, run, args, every: repeats ? wait : 0, kept: true };
  timer.unref = (): Timer => ((timer.kept = false), timer);
  timer.ref = timer.refresh = (): Timer => timer;
  timers.push(timer);
  return timer;
}
export function setTimeout(run: Callback, delay: number, ...args: any[]): Timer { return schedule(run, delay, args, false); }
export function setInterval(run: Callback, delay: number, ...args: any[]): Timer { return schedule(run, delay, args, true); }
export function setImmediate(run: Callback, ...args: any[]): void { input.push((): any => run(...args)); }
export function clearTimeout(timer: Timer): void { timers = timers.filter((other: Timer): boolean => other !== timer); }
export const clearInterval: Callback = clearTimeout;
export function queueMicrotask(run: Callback, ...args: any[]): void { soon.push((): any => run(...args)); }
export function process$nextTick(run: Callback, ...args: any[]): void { ticks.push((): any => run(...args)); }

export function process$on(event: string, listener: Callback): any {
  if (event === "uncaughtException" || event === "unhandledRejection") host.guards(listener);
  const earlier: Callback | undefined = listeners[event];
  listeners[event] = earlier ? (value: any): void => (earlier(value), listener(event === "exit" ? process.exitCode ?? 0 : value)) : listener;
  return process;
}
export const process$once: Callback = process$on;

function nextTimer(): Timer | undefined {
  return timers.find((timer: Timer): boolean => timers.every((other: Timer): boolean => timer.due <= other.due));
}

// The seconds that a call may take before its own limit passes or a timer interrupts it.
export function loop$patience(limit?: number): number | undefined {
  const timer: Timer | undefined = nextTimer();
  return limit > 0 ? limit / 1000 : timer && (timer.due - now) / 1000;
}
export function loop$passed(seconds: number): void { now += seconds * 1000; }

function turn(): boolean {
  const job: Callback | undefined = ticks.shift() || soon.shift() || input.shift();
  if (job) return job(), true;
  if (!timers.some((timer: Timer): boolean => timer.kept)) return false;
  const timer: Timer = nextTimer();
  host.sleep(Math.max(timer.due - now, 0) / 1000);
  now = Math.max(timer.due, now);
  if (timer.every) timer.due += timer.every;
  else clearTimeout(timer);
  timer.run(...timer.args);
  return true;
}

// `await` outside an async function, which runs the loop until the value is there.
export function loop$wait(awaited: any): any {
  const promise: Promise = loop$resolved(awaited);
  let waits: boolean = true;
  promise.handled = true;
  (promise.state ? soon : promise.waiting).push((): boolean => (waits = false));
  while (waits) {
    check();
    if (!turn()) host.give_up("it awaits a promise that nothing settles");
  }
  if (promise.state === 2) throw promise.value;
  return promise.value;
}

// A rejection that nothing has taken by the end of a task is an exception.
function check(): void {
  if (soon.length || ticks.length || !rejections.length) return;
  const lost: Promise | undefined = rejections.find((promise: Promise): boolean => !promise.handled);
  rejections = [];
  if (lost && !listeners.unhandledRejection) throw lost.value;
  if (lost) host.catches(listeners.unhandledRejection), listeners.unhandledRejection(lost.value);
}

export function loop$drain(): void {
  do check();
  while (turn());
  const last: Callback | undefined = listeners.beforeExit;
  delete listeners.beforeExit;
  if (last) last(process.exitCode ?? 0), loop$drain();
}

// Whether a listener takes an exception that nothing caught.
export function loop$rescue(error: any): boolean {
  if (!listeners.uncaughtException) return false;
  host.catches(listeners.uncaughtException);
  listeners.uncaughtException(error);
  return true;
}

export function loop$exiting(): void {
  const listener: Callback | undefined = listeners.exit;
  delete listeners.exit;
  if (listener) listener(process.exitCode ?? 0);
}
