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

const nodesIn = (node: AnyNode): AnyNode[] => [node, ...childrenOf(node).flatMap(nodesIn)];

export const namesIn = (nodes: AnyNode[]) =>
  nodes.flatMap(nodesIn).flatMap((node) => (node.type === "Identifier" ? node.name : []));

/** The names that a program declares, and those that it gives a new value later. */
export function variablesOf(program: AnyNode) {
  const [declared, changed]: [AnyNode[], AnyNode[]] = [[], []];
  for (const node of nodesIn(program)) {
    if (node.type === "VariableDeclarator") declared.push(node.id);
    if (node.type === "ArrowFunctionExpression") declared.push(...node.params);
    if (node.type === "AssignmentExpression") changed.push(node.left);
    if (node.type === "UpdateExpression") changed.push(node.argument);
  }
  const replaced = changed.filter(({ type }) => type !== "MemberExpression");
  return { declared: namesIn(declared), changed: namesIn(replaced) };
}

export function callOf(name: string, fields: Record<string, string>): string {
  const key = (text: string) => (/^[a-z_]\w*$/i.test(text) ? text : JSON.stringify(text));
  const written = Object.entries(fields).map(([name, value]) => `${key(name)}: ${value}`);
  return written.length > 0 ? `${name}({ ${written.join(", ")} })` : `${name}()`;
}
