// Prints settings.toml: for every key of the Agent SDK's published `Settings` type, the values that the host survives.
// The types say what is meant, and the SDK's own loader says what is fatal, since some keys are forgiven.
// ../README.md says how to run it.

import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { resolveSettings } from "@anthropic-ai/claude-agent-sdk";
import ts from "typescript";

type Json = null | boolean | number | string | Json[] | { [key: string]: Json };
/** Puts a value at one key of otherwise valid settings. */
type Place = (value: Json) => { [key: string]: Json };

interface Shape {
  takes: string[];
  words: string[];
  /** The item type of a list, and the members of an object, where there is only one such form. */
  item?: ts.TypeNode;
  members?: readonly ts.TypeElement[];
}

const SAMPLES: Record<string, Json[]> = {
  null: [null],
  boolean: [true, false],
  number: [1, 1000, 100_000, 0.5],
  string: ["x", "/x", "https://example.com/x", "example.com", "1.0.0", "1", "true"],
  list: [[], ["x"]],
  object: [{}],
};
/** Words that the host takes and the types leave out. */
const UNPUBLISHED: Record<string, string[]> = { "permissions.defaultMode": ["manual"] };
const LARGEST = 2 ** 31;

const project = mkdtempSync(join(tmpdir(), "settings-"));
mkdirSync(join(project, ".claude"));

async function loads(settings: { [key: string]: Json }): Promise<boolean> {
  const hooks = { Stop: [{ hooks: [{ type: "command", command: "true" }] }] };
  writeFileSync(join(project, ".claude/settings.json"), JSON.stringify({ ...settings, hooks }));
  return "hooks" in (await resolveSettings({ cwd: project, settingSources: ["project"] })).effective;
}

function alternatives(type: ts.TypeNode): ts.TypeNode[] {
  if (ts.isParenthesizedTypeNode(type)) return alternatives(type.type);
  return ts.isUnionTypeNode(type) ? type.types.flatMap(alternatives) : [type];
}

function shapeOf(type: ts.TypeNode): Shape {
  const forms = alternatives(type);
  const kind = (form: ts.TypeNode): string => {
    if (ts.isLiteralTypeNode(form)) return ts.isStringLiteral(form.literal) ? "word" : "number";
    if (ts.isArrayTypeNode(form) || ts.isTupleTypeNode(form)) return "list";
    return ts.isTypeLiteralNode(form) ? "object" : form.getText();
  };
  const takes = [...new Set(forms.map(kind))].filter((name) => name in SAMPLES);
  const words = forms.filter((form) => kind(form) === "word").map((form) => form.getText().slice(1, -1));
  const [lists, objects] = [forms.filter(ts.isArrayTypeNode), forms.filter(ts.isTypeLiteralNode)];
  return {
    takes,
    words: takes.includes("string") ? [] : words,
    item: lists.length === 1 ? lists[0].elementType : undefined,
    members: objects.length === 1 ? objects[0].members : undefined,
  };
}

function required(members: readonly ts.TypeElement[] = []): ts.PropertySignature[] {
  return members.filter(ts.isPropertySignature).filter((member) => !member.questionToken);
}

/** The least that an object of this type holds. */
function minimal(members?: readonly ts.TypeElement[]): { [key: string]: Json } {
  const sample = ({ takes, words, members }: Shape): Json =>
    words[0] ?? (takes[0] === "object" ? minimal(members) : takes[0] === "string" ? "/x" : SAMPLES[takes[0]][0]);
  return Object.fromEntries(required(members).map((member) => [member.name.getText(), sample(shapeOf(member.type!))]));
}

async function firstLoading(place: Place, values: Json[]): Promise<Json | undefined> {
  for (const value of values) if (await loads(place(value))) return value;
}

/** The last whole number from `good` towards `far` that loads, unless `far` does. */
async function bound(place: Place, good: number, far: number): Promise<number | undefined> {
  if (await loads(place(far))) return undefined;
  while (Math.abs(far - good) > 1) {
    const middle = Math.trunc((good + far) / 2);
    if (await loads(place(middle))) good = middle;
    else far = middle;
  }
  return good;
}

async function numberLimits(place: Place): Promise<Record<string, Json | undefined>> {
  const good = await firstLoading(place, SAMPLES.number.filter(Number.isInteger));
  if (typeof good !== "number") return {};
  const whole = !(await loads(place(good + 0.5))) && !(await loads(place(good - 0.5)));
  const [least, most] = [await bound(place, good, -LARGEST), await bound(place, good, LARGEST)];
  const above = !whole && least !== undefined && (await loads(place(least - 0.5)));
  return { whole: whole || undefined, most, ...(above ? { above: least - 1 } : { least }) };
}

/** The lines for a key and all below it. None when nothing there is fatal. */
async function measure(path: string, type: ts.TypeNode, place: Place): Promise<string[]> {
  const { takes, words, item, members } = shapeOf(type);
  if (takes.length + words.length === 0) return [];
  for (const word of UNPUBLISHED[path] ?? []) if (await loads(place(word))) words.push(word);
  const others = Object.keys(SAMPLES).filter((kind) => !takes.includes(kind));
  const forgives: string[] = [];
  for (const kind of others) if ((await firstLoading(place, SAMPLES[kind])) !== undefined) forgives.push(kind);
  const whole = minimal(members);
  const needs: string[] = [];
  const below = item ? await measure(`${path}.[]`, item, (value) => place([value])) : [];
  // Without one value that loads, no fault inside the object can be told from another.
  if (members && (await loads(place(whole)))) {
    for (const name of Object.keys(whole)) {
      const { [name]: _, ...rest } = whole;
      if (!(await loads(place(rest)))) needs.push(name);
    }
    below.push(...(await measureMembers(`${path}.`, members, (fields) => place({ ...whole, ...fields }))));
  }
  const limits = takes.includes("number") ? await numberLimits(place) : {};
  if (forgives.length === others.length && needs.length + below.length === 0) return [];
  const fields = Object.entries({ takes, words, forgives, needs, ...limits });
  const stated = fields.filter(([, value]) => value !== undefined && (!Array.isArray(value) || value.length > 0));
  const text = stated.map(([name, value]) => `${name} = ${JSON.stringify(value).replaceAll(",", ", ")}`);
  return [`"${path}" = { ${text.join(", ")} }`, ...below];
}

async function measureMembers(
  prefix: string,
  members: readonly ts.TypeElement[],
  place: (fields: { [key: string]: Json }) => { [key: string]: Json },
): Promise<string[]> {
  const lines: string[] = [];
  for (const member of members) {
    if (!ts.isPropertySignature(member) && !ts.isIndexSignatureDeclaration(member)) continue;
    const name = member.name?.getText() ?? "*";
    const key = name === "*" ? "a@b" : name;
    if (prefix + name !== "hooks") lines.push(...(await measure(prefix + name, member.type!, (value) => place({ [key]: value }))));
  }
  return lines;
}

const sdk = dirname(createRequire(import.meta.url).resolve("@anthropic-ai/claude-agent-sdk"));
const source = ts.createSourceFile("sdk.d.ts", readFileSync(join(sdk, "sdk.d.ts"), "utf8"), ts.ScriptTarget.Latest, true);
const settings = source.statements.filter(ts.isInterfaceDeclaration).find((type) => type.name.text === "Settings")!;
const keys = settings.members.flatMap((member) => member.name?.getText() ?? []);
const lines = await measureMembers("", settings.members, (fields) => fields);
const forgiven = keys.filter((key) => key !== "hooks" && !lines.some((line) => line.startsWith(`"${key}" `)));
const release: string = JSON.parse(readFileSync(join(sdk, "package.json"), "utf8")).claudeCodeVersion;
rmSync(project, { recursive: true });
console.log(`# Written by refresh.mts for the ${keys.length} settings of Claude Code ${release}. ../README.md describes the fields.
# A value that does not fit drops a user, project, local or --settings file whole.

# No value of these is fatal.
forgiven = ${JSON.stringify(forgiven).replaceAll(",", ", ")}

[keys]
${lines.join("\n")}`);
