import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { check, finish, main, mend, project } from "../../../../test/support/code.ts";
import { serve } from "../../../../test/support/eval.ts";
import { tempDir } from "../../../../test/support/temp.ts";

function terminal({ folder, env }: Awaited<ReturnType<typeof project>>, flags = "") {
  const socket = join(tempDir(), "tmux");
  const tmux = (...args: string[]) =>
    execFileSync("tmux", ["-u", "-f", "/dev/null", "-S", socket, ...args], {
      encoding: "utf8",
      env: { ...process.env, ...env },
    });
  const command = `${process.execPath} ${main} code ${flags}; echo "exit code $?"; sleep 600`;
  tmux("new-session", "-d", "-x", "80", "-y", "30", "-c", folder, command);
  onTestFinished(() => void tmux("kill-server"));
  const screen = () => tmux("capture-pane", "-p", "-S", "-");
  const press = (key: string) => tmux("send-keys", key);
  return {
    tmux,
    screen,
    press,
    type: (text: string) => [tmux("send-keys", "-l", text), press("Enter")],
    async see(text: string | RegExp) {
      await expect.poll(screen, { timeout: 90_000, interval: 300 }).toMatch(text);
      if (process.env.SHOW_SCREENS) console.log(screen().trimEnd());
    },
  };
}

test("it shows cells, diffs, jobs and tokens, is steered by typing, and undoes", async () => {
  const start = `this.todos.add("Mend a.txt", "Run the tests"); this.todos.mark(1, "doing");
${mend}
this.shell.start("sleep 600");
console.log((await this.shell.run("printf '\\\\033[2J\\\\t日本語%0200d\\\\n'; seq 20")).output)`;
  const place = await project([
    { text: "I will mend **a.txt** first.", code: start },
    { text: "Waiting for the tests." },
    { code: `this.jobs.list()[0].cancel(); ${finish("Mended `a.txt`.\n\n- It now says right.", check)}` },
  ]);
  const { see, type, press, tmux, screen } = terminal(place);
  await see("/help");
  type("Mend it");
  await see(
    /› Mend it.*I will mend a.txt first.*± a.txt \+1 -1.*-wrong.*\+right.*the tests\..*\[>\] 1.*◆ \d+s sleep 600/s,
  );
  expect(screen()).toMatch(/more lines.*[1-9][\d.]*K tokens in/s);
  press("C-o");
  await see(/┊ 9\n┊ 10\n/);
  press("C-o");
  tmux("resize-window", "-x", "44");
  type("Do not wait");
  await see(`✓ Fails before, passes now`);
  expect(place.provider.requests[2]!.last).toContain("Do not wait");
  type("/undo");
  await see("Undone.");
  expect(place.read()).toBe("wrong\n");
  press("C-d");
  await see(/--resume.*exit code 0/s);
});

test("Esc interrupts a streaming reply, and a resumed conversation shows its past and goes on", async () => {
  const place = await project([
    { code: finish("One file.") },
    { hang: "midway", reasoning: "Pondering the matter at length." },
    { code: finish("Went on.") },
  ]);
  const first = terminal(place, "'What is here?'");
  // The answer, and not the cell that gives it: a message that is typed while the cell runs would steer the call.
  await first.see(/(?<!")One file\./);
  first.type("Think hard");
  await first.see("Pondering");
  first.press("Escape");
  await first.see("Interrupted.");
  first.type("/exit");
  await first.see("exit code 130");
  const second = terminal(place, "--resume");
  await second.see(/What is here\?.*One file\..*Think hard.*unfinished/s);
  second.type("/continue");
  await second.see("Went on.");
});

test("cells and hosts are approved inline", async () => {
  const { port } = new URL((await serve([])).url);
  const connect = `await this.shell.run('curl -s --noproxy "" -x "$HTTP_PROXY" http://127.0.0.1:${port}/')`;
  const place = await project([{ code: mend }, { code: connect }, { hang: true }]);
  const { see, type } = terminal(place, "--confirm 'Mend it'");
  await see(/files\.replace.*Run this cell\?/s);
  type("leave that file alone");
  await see(/curl.*Run this cell\?/s);
  expect([place.read(), place.provider.requests[1]!.last]).toEqual(["wrong\n", expect.stringContaining("leave that")]);
  type("y");
  await see(`Let commands connect to 127.0.0.1:${port}?`);
  type("n");
  await see(`${port}? No.`);
});
