import { contextOf, type Register } from "../command.js";
import { serve } from "../serve.js";

export const register: Register = (program) => {
  program
    .command("run")
    .description("run the gateway")
    .action((_, command) => {
      const context = contextOf(command);
      return serve(context, ({ urls }) =>
        context.print(
          { event: "ready", ...urls },
          `Ready. Agents: ${urls.mqtt}  Page: ${urls.web}`,
        ),
      );
    });
};
