/** One line of `interlock doctor`. One that is `ok` and has a `fix` is a warning. */
export interface Finding {
  name: string;
  ok: boolean;
  detail: string;
  fix?: string;
}

export function passed(name: string, detail: string): Finding {
  return { name, ok: true, detail };
}

export function warned(name: string, detail: string, fix: string): Finding {
  return { name, ok: true, detail, fix };
}

export function failed(name: string, detail: string, fix: string): Finding {
  return { name, ok: false, detail, fix };
}
