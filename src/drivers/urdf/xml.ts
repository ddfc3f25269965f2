import { XMLParser, XMLValidator } from "fast-xml-parser";
import { Refusal } from "../../protocol/problem.js";

export const MAX_URDF_BYTES = 4 * 1024 * 1024;
const MAX_DEPTH = 64;
const PLACE = XMLParser.getMetaDataSymbol() as unknown as symbol;

/** As fast-xml-parser gives it: the children under the tag's name, the attributes under ":@". */
type RawNode = Record<string | symbol, unknown>;

const parser = new XMLParser({
  preserveOrder: true,
  ignoreAttributes: false,
  attributeNamePrefix: "",
  parseTagValue: false,
  ignoreDeclaration: true,
  ignorePiTags: true,
  captureMetaData: true,
  maxNestedTags: MAX_DEPTH,
});

/** An XML element whose errors name the file and the line. */
export class Element {
  readonly tag: string;
  readonly attributes: Partial<Record<string, string>>;

  constructor(
    private readonly raw: RawNode,
    private readonly document: { source: string; text: string },
  ) {
    this.tag = Object.keys(raw)[0] as string;
    this.attributes = raw[":@"] ?? {};
  }

  /** Its direct children, all or those with this tag. */
  children(tag?: string): Element[] {
    return (this.raw[this.tag] as RawNode[])
      .filter((child) => (tag ? Object.hasOwn(child, tag) : !("#text" in child)))
      .map((child) => new Element(child, this.document));
  }

  /** The child with this tag, if there is one. It refuses a second that says something else. */
  child(tag: string): Element | undefined {
    const [first, ...others] = this.children(tag);
    const second = others.find(({ raw }) => JSON.stringify(raw) !== JSON.stringify(first?.raw));
    if (second) throw second.fault(`a second <${tag}> in one <${this.tag}>`);
    return first;
  }

  required(attribute: string): string {
    const value = this.attributes[attribute];
    if (!value) throw this.fault(`<${this.tag}> needs ${attribute}="…"`);
    return value;
  }

  fault(cause: string): Refusal {
    const { source, text } = this.document;
    const { startIndex = 0 } = (this.raw[PLACE] ?? {}) as { startIndex?: number };
    const line = text.slice(0, startIndex).split("\n").length;
    return new Refusal("invalid_args", `${source}:${line}: ${cause.slice(0, 400)}`);
  }
}

/** The document's root. `source` names it in errors. */
export function parseXml(input: string, source: string): Element {
  const refusal = (cause: string) => new Refusal("invalid_args", source + cause.slice(0, 400));
  if (input.length > MAX_URDF_BYTES) throw refusal(`: larger than ${MAX_URDF_BYTES} bytes`);
  if (input.includes("\0")) throw refusal(": not UTF-8 text; save it as UTF-8");
  const text = withoutRemarks(input.replace(/\r\n?/g, "\n"))
    // ROS's parser takes a bare ampersand, as in a plugin's address, for itself.
    .replace(/&(?!#?\w+;)/g, "&amp;");
  if (text.includes("<!ENTITY")) throw refusal(": XML entities are not read; write them out");
  const verdict = XMLValidator.validate(text);
  if (verdict !== true) throw refusal(`:${verdict.err.line}: not XML: ${verdict.err.msg}`);
  try {
    const [root] = new Element({ all: parser.parse(text) }, { source, text }).children();
    if (root) return root;
  } catch (error) {
    throw refusal(`: cannot be read as XML of at most ${MAX_DEPTH} levels: ${error}`);
  }
  throw refusal(": holds no XML element");
}

/** Drops comments and the declaration, wherever it stands, but keeps the line numbers true. */
function withoutRemarks(text: string): string {
  // One that is never closed is matched to the end and left as it is, so no text is scanned twice.
  return text.replace(/<!--.*?(-->|$)|<\?xml\s.*?(\?>|$)/gs, (remark, comment, declaration) =>
    comment || declaration ? remark.replace(/[^\n]+/g, "") : remark,
  );
}
