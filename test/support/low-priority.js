// A simulation takes only the CPU time that the real-time tests beside it leave.
import { getPriority, setPriority } from "node:os";

setPriority(Math.max(getPriority(), 15));
