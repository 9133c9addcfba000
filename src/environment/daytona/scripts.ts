// Daytona runs a script to its end and returns text. These scripts make a process with streams out of that: each stream
// is a series of numbered files in the command's folder. Every one of them can be run twice.
import { quote } from "../host.ts";
import type { Launch } from "../lazy.ts";

export type Output = "out" | "err";

export const tools = ["base64", "cat", "dd", "mkdir", "mkfifo", "mv", "rm", "setsid", "sleep", "tar"];

/** How many chunks, of a pipe's size at most, wait for the host before the command is held up. */
const window = 12;

/** Starts quick, for commands that end at once. It is 5 seconds in all by the 45th time. */
const nap = `nap() { naps=$((naps + 1)); if [ $naps -le 20 ]; then sleep 0.02; else sleep 0.2; fi; }; naps=0`;

// The mark follows all that the command wrote, also when a background process keeps the pipe open. A write of its size
// is never split, and nor does a read of a whole pipe split it.
const wrapper = `${nap}
pump() {
  n=0
  while dd bs=1048576 count=1 of=$1.part && [ -s $1.part ] && mv $1.part $1.$n; do
    naps=0; while [ -e $1.$((n - ${window - 1})) ]; do nap; done
    n=$((n + 1))
  done
}
feed() {
  n=0
  while :; do
    naps=0; until [ -e in.$n ]; do [ ! -e in.$n.end ] && [ -e running ] || return; nap; done
    cat in.$n || return
    : >in.$n; n=$((n + 1))
  done
}
pump out <out & echo $! >out.pid
pump err <err & echo $! >err.pid
feed >in & echo $! >in.pid
exec 3>out 4>err
setsid /bin/sh ./run
code=$?
rm -f running
printf '%s%03d' "$1" $code >&3
printf '%s%03d' "$1" $code >&4`;

/** Prints `started` and the command's process group. `old` are the folders of commands that are done with. */
export function start(
  folder: string,
  mark: string,
  request: Launch,
  cpuSeconds: number | undefined,
  old: string[],
): string {
  const variables = Object.entries(request.env).map(([name, value]) => quote(`${name}=${value}`));
  const run = [
    "exec <in >&3 2>&4 3>&- 4>&-; rm -f run; echo $$ >group",
    cpuSeconds ? `ulimit -t ${cpuSeconds} || exit 126` : "",
    `cd ${quote(request.cwd)} || exit 127`,
    variables.length > 0 ? `export ${variables.join(" ")}` : "",
    `exec ${request.argv.map(quote).join(" ")}`,
  ];
  // The second setsid forks, since it leads a group. With "&", the command would be left deaf to SIGINT.
  return `${nap}
${old.length > 0 ? `rm -rf ${old.join(" ")}` : ""}
if mkdir -m 700 ${folder}; then
  cd ${folder} && mkfifo in out err && : >running && printf %s ${quote(run.join("\n"))} >run || exit
  setsid setsid /bin/sh -c ${quote(wrapper)} lacuna ${mark} >/dev/null 2>&1
fi
until [ -s ${folder}/group ] || [ $naps -ge 45 ]; do nap; done
[ ! -s ${folder}/group ] || echo started $(cat ${folder}/group)`;
}

/** Removes the chunks before `next`, and prints each later one as a line of base64, and then `.` if no more will come. */
export function read(folder: string, name: Output, next: number, patience: number): string {
  const done = Array.from({ length: Math.min(next, window) }, (_, back) => `${name}.${next - back - 1}`);
  return `${nap}
cd ${folder} 2>/dev/null || { echo .; exit; }
rm -f none ${done.join(" ")}
read -r pump <${name}.pid
${isAlive}
until [ -e ${name}.${next} ] || [ $naps -ge ${patience} ] || ! alive $pump; do nap; done
last=; alive $pump || last=.
n=${next}
while [ -e ${name}.$n ]; do base64 <${name}.$n; echo ,; n=$((n + 1)); done
echo $last`;
}

/** An orphan stays a zombie in a container whose first process reaps none. */
const isAlive = `alive() { read -r _ _ state _ </proc/$1/stat && [ "$state" != Z ]; } 2>/dev/null`;

/** Prints `taken` once the command has read this chunk of its input, or never will. With no data, it only waits. */
export function write(folder: string, index: number, data: Buffer | undefined): string {
  const file = `in.${index}`;
  const put = `[ -e ${file} ] || { printf %s ${data?.toString("base64")} | base64 -d >in.part$$ && mv in.part$$ ${file}; } || exit`;
  return `${nap}
cd ${folder} 2>/dev/null || { echo taken; exit; }
${data ? put : ""}
read -r feeder <in.pid
${isAlive}
while [ -s ${file} ] && alive $feeder; do [ $naps -lt 45 ] || { echo unread; exit; }; nap; done
echo taken`;
}

export const endInput = (folder: string, index: number): string => `: >${folder}/in.${index}.end`;

export const signal = (group: string, name: string): string => `kill -${name.slice(3)} -${group}`;
