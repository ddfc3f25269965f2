import { signal } from "@preact/signals";
import { panel } from "../../state.js";

/** The mission whose report is on show, if any. */
export const openedReport = signal<string>();

export function openReport(id: string | undefined): void {
  openedReport.value = id;
  panel.value = "missions";
}
