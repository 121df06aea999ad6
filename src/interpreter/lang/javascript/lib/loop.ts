// Promises, timers and the event loop. `await` runs the loop until its promise settles.
type Callback = (...args: any[]) => any;
type Timer = { due: number; run: Callback; args: any[]; every: number; kept: boolean };

const soon: Callback[] = [];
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
    if (!(host.is_open(value) === false && value instanceof Promise)) this.settle(1, value);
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
    return this.then((value: any): any => (last(), value), (error: any): Promise => (last(), loop$rejected(error)));
  }
  static resolve(value: any): Promise { return loop$resolved(value); }
  static reject(error: any): Promise { return loop$rejected(error); }
  static async all(all: any[]): Promise { return [...all].map((one: any): any => loop$wait(loop$resolved(one))); }
  static allSettled(all: any[]): Promise {
    const kept = (value: any): object => ({ status: "fulfilled", value });
    const broken = (reason: any): object => ({ status: "rejected", reason });
    return Promise.all([...all].map((one: any): Promise => loop$resolved(one).then(kept, broken)));
  }
  static race(all: any[]): Promise {
    return new Promise((yes: Callback, no: Callback): void => all.forEach((one: any) => loop$resolved(one).then(yes, no)));
  }
}

export function loop$resolved(value: any): Promise {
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
export const process$nextTick: Callback = queueMicrotask;

export function process$on(event: string, listener: Callback): any {
  if (event === "uncaughtException" || event === "unhandledRejection") host.guards(listener);
  listeners[event] = listener;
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
  const job: Callback | undefined = soon.shift() || input.shift();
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

export function loop$wait(promise: Promise): any {
  if (!(promise instanceof Promise)) return loop$wait(new Promise((yes: Callback, no: Callback): any => promise.then(yes, no)));
  promise.handled = true;
  while (!promise.state) if (!turn()) host.give_up("it awaits a promise that nothing so far settles");
  if (promise.state === 2) throw promise.value;
  return promise.value;
}

export function loop$drain(): void {
  do {
    if (soon.length || !rejections.length) continue;
    const lost: Promise | undefined = rejections.find((promise: Promise): boolean => !promise.handled);
    rejections = [];
    if (lost && !listeners.unhandledRejection) throw lost.value;
    if (lost) host.catches(listeners.unhandledRejection), listeners.unhandledRejection(lost.value);
  } while (turn());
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
