const QUIET_SECONDS = 10;

/**
 * Shows on stderr what a long job is doing, and for how long it has run. A terminal gets one line
 * that is redrawn, and a log gets a line for each stage and for every ten seconds.
 */
export function startProgress(firstStage) {
  const { stderr } = process;
  const began = Date.now();
  let [stage, detail] = [firstStage, ""];
  const show = () => {
    const line = `  ${Math.round((Date.now() - began) / 1000)} s: ${stage}${detail}`;
    stderr.write(stderr.isTTY ? `\r${line.slice(0, stderr.columns - 1)}\x1b[K` : `${line}\n`);
  };
  const timer = setInterval(show, stderr.isTTY ? 250 : QUIET_SECONDS * 1000);
  show();
  return {
    update(newStage, newDetail = "") {
      const isNew = newStage !== stage;
      [stage, detail] = [newStage, newDetail];
      if (isNew) show();
    },
    end() {
      clearInterval(timer);
      if (stderr.isTTY) stderr.write("\n");
    },
  };
}
