/** Reads the parsed program, and writes calls as source. */
import type { AnyNode, CallExpression } from "acorn";

export const nameOf = ({ callee }: CallExpression) =>
  callee.type === "Identifier" ? callee.name : "";
export const keyOf = (key: AnyNode) => (key.type === "Identifier" ? key.name : (textOf(key) ?? ""));
export const textOf = (node?: AnyNode) =>
  node?.type === "Literal" && typeof node.value === "string" ? node.value : undefined;

export function fieldOf(object: AnyNode, key: string): AnyNode | undefined {
  const fields = childrenOf(object).filter((field) => field.type === "Property");
  return fields.find((field) => keyOf(field.key) === key)?.value;
}

export function childrenOf(node: AnyNode): AnyNode[] {
  const children: AnyNode[] = Object.values(node)
    .flat()
    .filter((value) => value?.type);
  return children.sort((a, b) => a.start - b.start);
}

export function callOf(name: string, fields: Record<string, string>): string {
  const key = (text: string) => (/^[a-z_]\w*$/i.test(text) ? text : JSON.stringify(text));
  const written = Object.entries(fields).map(([name, value]) => `${key(name)}: ${value}`);
  return written.length > 0 ? `${name}({ ${written.join(", ")} })` : `${name}()`;
}
