import type { Command } from "commander";

export default function (program: Command): void {
  program
    .command("doctor")
    .description("Check that this machine can run agents. It sends nothing to any provider")
    .option("--json", "print the findings as JSON")
    .addHelpText("after", "\nExample:\n  LACUNA_MODEL=openai/gpt-5.4-mini lacuna doctor")
    .action(async ({ json }: { json?: boolean }) => {
      const findings = await (await import("../checkup.ts")).checkup();
      if (findings.some(({ status }) => status === "fail")) process.exitCode = 1;
      const { table } = await import("../table.ts");
      const rows = findings.map(({ name, status, detail }) => [status, name, detail]);
      console.log(json ? JSON.stringify(findings) : table(rows));
    });
}
