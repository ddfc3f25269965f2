// Every control that asks the gateway for something, but for the stop and the jog.
import { signal, useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import type { OperatorRole } from "../../src/identity/operators.js";
import { may } from "../state.js";

const DOUBLE_TAP_MS = 500;

/**
 * All actions rest for a moment after any of them. The second tap of a double tap may land on
 * another control, such as the next row of a list whose first row has just gone.
 */
const resting = signal(false);

/** Runs one piece of work at a time, and none for the second tap of a double tap. */
function useSingleRun() {
  const pending = useSignal(false);
  const run = async (work: () => unknown) => {
    if (resting.peek() || pending.peek()) return;
    resting.value = pending.value = true;
    setTimeout(() => (resting.value = false), DOUBLE_TAP_MS);
    try {
      await work();
    } finally {
      pending.value = false;
    }
  };
  return { pending, run };
}

interface ButtonProps {
  id?: string;
  class?: string;
  /** Its name for a screen reader, where its text leaves out what it acts on. */
  label?: string;
  disabled?: boolean;
  children: ComponentChildren;
}

type Pressable = ButtonProps & { onPress(): unknown };

/** A button that changes only what the page shows. */
export const Button = ({ label, onPress, ...rest }: Pressable) => (
  <button type="button" aria-label={label} onClick={() => onPress()} {...rest} />
);

/** A button that sends a request. `onPress` should resolve once that is answered. */
export function Action({ label, onPress, ...rest }: Pressable) {
  const { pending, run } = useSingleRun();
  return (
    <button
      type="button"
      aria-label={label}
      aria-disabled={resting.value || pending.value}
      onClick={() => run(onPress)}
      {...rest}
    />
  );
}

export const Submit = ({ label, ...rest }: ButtonProps) => (
  <button type="submit" aria-label={label} aria-disabled={resting.value} {...rest} />
);

interface FormProps<Field extends string> {
  id?: string;
  class?: string;
  onSubmit(fields: Record<Field, string>, form: HTMLFormElement): unknown;
  children: ComponentChildren;
}

/** A form that sends a request. `Field` names its inputs. */
export function Form<Field extends string>({ onSubmit, ...rest }: FormProps<Field>) {
  const { run } = useSingleRun();
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        const form = event.currentTarget;
        const fields = Object.fromEntries(new FormData(form)) as Record<Field, string>;
        void run(() => onSubmit(fields, form));
      }}
      {...rest}
    />
  );
}

interface NeedsProps {
  least: OperatorRole;
  label: string;
  id?: string;
  class?: string;
  children: ComponentChildren;
}

/** Disables its controls for a lesser role, and whenever the page's picture may be out of date. */
export const Needs = ({ least, label, ...rest }: NeedsProps) => (
  <fieldset aria-label={label} disabled={!may(least)} {...rest} />
);
