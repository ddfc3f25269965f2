/** Runs path search on a thread of its own, which starts with the first search. */
export class PathWorker {}
