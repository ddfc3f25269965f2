import type { TaskStatus } from "../../protocol/task.js";
import type { Transaction } from "../../store/store.js";
import type { WorkTable } from "../work-table.js";
import { statusOf, type Task } from "./task.js";

const ENDED_SHOWN = 50;

/** The status of the open tasks and of the last that ended, kept so that listing unseals nothing. */
export class TaskList {
  private readonly open = new Map<number, TaskStatus>();
  /** Newest first. */
  private ended: TaskStatus[];

  constructor(private readonly tasks: Pick<WorkTable<Task>, "listClosed" | "has">) {
    this.ended = tasks.listClosed(ENDED_SHOWN).map(statusOf);
  }

  /** Those that are open, oldest first, and then those that ended. */
  all(): TaskStatus[] {
    return [...this.open.values(), ...this.ended.filter(({ id }) => this.tasks.has(id))];
  }

  /** Call it for each task that is stored. */
  note(tx: Transaction, task: Task): void {
    const { id } = task;
    const [status, wasOpen, wasEnded] = [statusOf(task), this.open.get(id), this.ended];
    if (task.open) this.open.set(id, status);
    else {
      this.open.delete(id);
      const place = wasEnded.findLastIndex((other) => other.id > id) + 1;
      this.ended = wasEnded.toSpliced(place, 0, status).slice(0, ENDED_SHOWN);
    }
    tx.onUndo(() => {
      this.ended = wasEnded;
      if (wasOpen) this.open.set(id, wasOpen);
      else this.open.delete(id);
    });
  }
}
