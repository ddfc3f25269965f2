// A graph of three nodes that do no work, checkpointed to SQLite before each goes on. It is a
// process of its own, because its async context tracking slows every promise in a process.
import { Annotation, END, START, StateGraph } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { tasksPerSecond } from "../tasks.mjs";

const checkpointer = SqliteSaver.fromConnString(process.argv[2]);
checkpointer.setup();
checkpointer.db.pragma("synchronous = FULL");

const step = ({ count }) => ({ count: count + 1 });
const graph = new StateGraph(Annotation.Root({ count: Annotation() }))
  .addSequence({ one: step, two: step, three: step })
  .addEdge(START, "one")
  .addEdge("three", END)
  .compile({ checkpointer });

let started = 0;
async function task() {
  const options = { configurable: { thread_id: `task-${started++}` }, durability: "sync" };
  return (await graph.invoke({ count: 0 }, options)).count;
}

process.on("message", async (load) => process.send(await tasksPerSecond(task, load)));
