import type { ComponentChildren } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { Button } from "./actions.js";

/** A fault in one part of the page must not freeze the rest, above all the top bar. */
export function Contained({ children }: { children: ComponentChildren }) {
  const [error, retry] = useErrorBoundary((error) => reportError(error));
  if (!error) return <>{children}</>;
  return (
    <p class="empty" role="alert">
      This part of the page has failed. The stop still works.{" "}
      <Button class="quiet" onPress={retry}>
        Try again
      </Button>
    </p>
  );
}
