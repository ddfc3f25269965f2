import { Option } from "commander";
import { addLoginLink, LINK_MINUTES } from "../../identity/logins.js";
import { operatorRoles } from "../../identity/operators.js";
import { isLocalOnly } from "../../identity/tls/addresses.js";
import { type Context, contextOf, type Register } from "../command.js";
import { call } from "../control.js";
import { changeRecords, readRecords } from "../records.js";

function printToken({ print }: Context, name: string, token: string): void {
  print({ name, token }, `The token of ${name}, shown only now:\n${token}`);
}

export const register: Register = (program) => {
  const operator = program.command("operator").description("manage the people who may log in");
  operator
    .command("add <name>")
    .description("add an operator and print their token")
    .addOption(new Option("--role <role>").choices(operatorRoles).default("operator"))
    .action(async (name: string, { role }, command) => {
      const context = contextOf(command);
      printToken(
        context,
        name,
        await changeRecords(context.folder, ({ operators }, by) =>
          operators.add({ name, role }, by),
        ),
      );
    });
  operator
    .command("list")
    .description("list the operators")
    .action(async (_, command) => {
      const { folder, print } = contextOf(command);
      const all = await readRecords(folder, ({ operators }) => operators.list());
      print(all, all.map(({ name, role }) => `${name}  ${role}`).join("\n"));
    });
  operator
    .command("link <name>")
    .description("print a link and a QR code that log one browser in for a shift")
    .action(async (name: string, _, command) => {
      const { folder, json, print } = contextOf(command);
      // Only the running gateway knows which address it took.
      const { page } = await call<{ page: string }>(folder, "/status");
      const path = await changeRecords(folder, (records, by) => addLoginLink(records, name, by));
      const link = page + path;
      const { default: qrcode } = await import("qrcode");
      const picture = await qrcode.toString(link, { type: "terminal", small: true });
      // Past `print`, which would blank the colours that make it scan on any terminal.
      if (!json) console.log(picture);
      const lines = [link, `It logs ${name} in, once, within ${LINK_MINUTES} minutes.`];
      if (isLocalOnly(new URL(link).hostname)) {
        lines.push("A phone cannot reach this address: set web.host, or page.url.");
      }
      print({ name, link, expiresInSeconds: LINK_MINUTES * 60 }, lines.join("\n"));
    });
  operator
    .command("rotate <name>")
    .description("give an operator a new token, and end their logins")
    .action(async (name: string, _, command) => {
      const context = contextOf(command);
      printToken(
        context,
        name,
        await changeRecords(context.folder, ({ operators }, by) => operators.rotate(name, by)),
      );
    });
  operator
    .command("revoke <name>")
    .description("end an operator's logins, signatures, grants and motions, for good")
    .action(async (name: string, _, command) => {
      const { folder, print } = contextOf(command);
      await changeRecords(folder, ({ operators }, by) => operators.revoke(name, by));
      print({ name, revoked: true }, `Revoked ${name}.`);
    });
};
